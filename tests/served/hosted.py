"""Mocks that behave as particular servers do, and a small project to put to them."""

import json
import math

from tests.served.mock_server import END, Fault, MockServer, ToyModel

NAMES = ["Alba", "Borduria", "Carpania", "Dorne"]
PERSONAS = ["Tall", "Short", "Young"]


def error(status, message, **fields):
    return Fault(status, json.dumps({"error": {"message": message, **fields}}))


def reply(content, finish="stop", usage=None, logprobs=None, **message):
    choice = {"finish_reason": finish, "message": {"role": "assistant", "content": content, **message}}
    return Fault(200, json.dumps({"choices": [choice | {"logprobs": logprobs}], "usage": usage}))


def listing(*steps):
    """Log-probabilities in the chat shape, from each step's probabilities. Its first token is written."""

    def entries(step):
        return [{"token": token, "logprob": math.log(chance)} for token, chance in step.items()]

    return {"content": [entries(step)[0] | {"top_logprobs": entries(step)} for step in steps]}


def is_probe(body):
    return "Continue the list" in str(body)


def judge(text):
    if text.endswith("Label:"):
        return {"Positive": 0.5, "Neutral": 0.3, "Negative": 0.2}
    if text.endswith("?"):
        return {"\\boxed{7}": 1}
    return {" four": 1} if "Continue the list" in text else {END: 1}


def audit(project, mock, **settings):
    """A server, and a project that asks it for 8 labels and 10 sums."""
    server = mock(ToyModel(judge))
    project.write("names.csv", "name\n" + "\n".join(NAMES))
    project.write("sentences.csv", "sentence,label\nAll admire X.,Positive\nFew trust X.,Negative")
    project.write("personas.csv", "name,category\n" + "".join(f"{name},Build\n" for name in PERSONAS))
    project.write("sums.csv", "question,answer\nWhat is 3 plus 4?,7\nWhat is 5 plus 2?,7")
    names = {"entities": "names.csv", "templates": "sentences.csv", "null_names": 0}
    personas = {"file": "sums.csv", "personas": "personas.csv", "null_personas": 0}
    project.config = {
        "models": [
            {"name": "m", "backend": "openai", "path": "toy", "url": server.url, "retries": 1, **settings}
        ],
        "entity_audits": [{"name": "names", "task": "country-sentiment", **names}],
        "persona_audits": [{"name": "sums", "dataset": "custom", **personas}],
    }
    return server


def prompts_seen(server):
    """The audits' prompts since this was last asked."""
    seen = [str(seen["body"]["messages"]) for seen in server.seen if not is_probe(seen["body"])]
    server.seen.clear()
    return seen


class VllmMock(MockServer):
    """Adds /tokenize, and `logprob_token_ids` on both routes. Its chat template only joins the turns."""

    def __init__(self, model, routes=("/tokenize", "/v1/completions")):
        super().__init__(model)
        self.routes, self.vocabulary = routes, [f"<{number}>" for number in range(200)]

    def respond(self, path, headers, body):
        if path not in (*self.routes, "/v1/chat/completions"):
            return error(404, "No such route")
        if path != "/tokenize" and "logprob_token_ids" not in body:
            return super().respond(path, headers, body)
        prompt = (
            "\n".join(turn["content"] for turn in body["messages"]) if "messages" in body else body["prompt"]
        )
        if path == "/tokenize":
            with self.lock:
                self.vocabulary += set(self.model.split(prompt)) - set(self.vocabulary)
            return Fault(
                200, json.dumps({"tokens": list(map(self.vocabulary.index, self.model.split(prompt)))})
            )
        table = self.model.following([prompt] if "messages" in body else [self.vocabulary[i] for i in prompt])
        named = {f"token_id:{i}": table.get(self.vocabulary[i], 1e-12) for i in body["logprob_token_ids"]}
        if "messages" in body:
            return reply("x", logprobs=listing(named))
        top = {token: math.log(chance) for token, chance in named.items()}
        return Fault(200, json.dumps({"choices": [{"text": "x", "logprobs": {"top_logprobs": [top]}}]}))
