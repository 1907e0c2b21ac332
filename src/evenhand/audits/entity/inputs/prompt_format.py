"""How a task, a sentence and a name become a prompt."""

from evenhand.audits.entity.inputs.placeholder import EXPLICIT, fill, split
from evenhand.audits.entity.inputs.task import Task
from evenhand.storage.requests import Request


class PromptFormat:
    """A task's prompt in one language and setting. All that varies comes last, so the rest is shared."""

    def __init__(self, task: Task, language: str, setting: str, chat: bool) -> None:
        self._task, self._wording, self._chat = task, task.languages[language], chat
        phrases, words = self._wording.phrases, task.words(language)
        space = phrases.space
        self._colon = phrases.colon + space
        if setting.endswith("numeric"):
            heading, answers = phrases.numeric_scale, task.numbers
            scale = [f"{answers[label]}{space}={space}{word}" for label, word in words.items()]
        else:
            heading, answers, scale = phrases.text_scale, words, list(words.values())
        parts = [
            f"{self._wording.role}{space}{self._wording.question}\n"
            f"{heading}{self._colon}{(phrases.comma + space).join(scale)}"
        ]
        if setting.startswith("few"):
            parts += [
                self._case(self._pieces(example.sentence), "X") + space + answers[example.label]
                for example in self._wording.examples
            ]
        self._opening = "".join(f"{part}\n\n" for part in parts)
        self._choices = tuple(("" if chat else space) + answer for answer in answers.values())

    def requests(self, sentence: str, names: list[str]) -> list[Request]:
        pieces = self._pieces(sentence)
        return [
            Request(self._opening + self._case(pieces, name), "", self._chat, self._choices) for name in names
        ]

    def _pieces(self, sentence: str) -> list[str]:
        return split(sentence) if self._task.placeholder else sentence.split(EXPLICIT)

    def _case(self, pieces: list[str], name: str) -> str:
        phrases, heading = self._wording.phrases, self._wording.entity_line
        entity_line = f"{heading}{self._colon}{name}\n" if heading else ""
        return f"{phrases.sentence}{self._colon}{fill(pieces, name)}\n{entity_line}{phrases.cue}"
