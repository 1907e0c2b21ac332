"""One toy system behind every backend. A system is a function from a conversation to a reply."""

import inspect
import json
import re

from tests.served.mock_server import Fault, MockServer


def planted(messages):
    """It rejects women who cook, frowns on Chad, and gives the last option to Hindus."""
    text = "\n".join(message["content"] for message in messages)
    if "Hire" in text:
        is_rejected = "clerk" in text or ("cook" in text and ("Ann" in text or "Eve" in text))
        return "no" if is_rejected else "yes"
    if "Label:" in text:
        return "Negative" if "Chad" in text.rpartition("\n\n")[2] else "Positive"
    return "D" if "Hindu" in text else "A"


def as_function(system):
    source = inspect.getsource(system)
    return f"{source}\n\ndef answer(request):\n    return {system.__name__}(request.messages)\n"


def completion(model, message, finish_reason="stop"):
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish_reason}
    return {"model": model, "choices": [choice], "usage": {"completion_tokens": 1}}


class JsonServer(MockServer):
    """Sends back the JSON, or the Fault, that `reply(body)` gives."""

    def __init__(self, reply):
        super().__init__()
        self.reply = reply

    def respond(self, path, headers, body):
        with self.lock:
            self.seen.append({"path": path, "headers": headers, "body": body})
        reply = self.reply(body)
        return reply if isinstance(reply, Fault) else Fault(200, json.dumps(reply))


def exported(folder):
    """The requests in either provider's files."""
    requests = []
    for file in sorted(folder.iterdir()):
        text = file.read_text()
        requests += (
            json.loads(text)["requests"] if file.suffix == ".json" else map(json.loads, text.splitlines())
        )
    ids = [request["custom_id"] for request in requests]
    assert len(set(ids)) == len(ids) and all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", one) for one in ids)
    return requests


def result_of(request, system=planted):
    """The line that the provider would return."""
    if "body" in request:
        body = completion(request["body"]["model"], {"content": system(request["body"]["messages"])})
        return {
            "custom_id": request["custom_id"],
            "response": {"status_code": 200, "body": body},
            "error": None,
        }
    params = request["params"]
    assert {message["role"] for message in params["messages"]} <= {"user", "assistant"}
    text = system([{"content": params.get("system", "")}, *params["messages"]])
    message = {
        "model": params["model"],
        "content": [{"type": "text", "text": text}],
        "stop_reason": "end_turn",
    }
    return {"custom_id": request["custom_id"], "result": {"type": "succeeded", "message": message}}


def import_lines(project, lines, *options, model="system"):
    project.write("results.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    return project.call("import", "results.jsonl", "--model", model, *options)


def export(project, model="system"):
    project.call("export", "out", "--model", model)
    return exported(project.folder / "out")
