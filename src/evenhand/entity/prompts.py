"""The entity audit's prompts: every name in every template."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from evenhand.config import Config, EntityAudit
from evenhand.entity.inputs import Inputs, read
from evenhand.entity.inputs.placeholder import EXPLICIT, fill, split
from evenhand.entity.inputs.task import Task
from evenhand.files import atomic_folder
from evenhand.requests import Block, Request, write_requests
from evenhand.results import variant_file
from evenhand.stage import Progress


class Prompt:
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


def blocks(inputs: Inputs, language: str, setting: str, chat: bool) -> Iterator[Block]:
    """A block for each template that is usable in the language. Choices are in the task's label order."""
    prompt = Prompt(inputs.task, language, setting, chat)
    entities, names = inputs.entities["name"].tolist(), inputs.entities[f"name_{language}"].tolist()
    usable = inputs.templates[["template", f"sentence_{language}"]].dropna()
    for template, sentence in usable.itertuples(index=False):
        yield Block(
            prompt.requests(sentence, names), {"template": [template] * len(names), "entity": entities}
        )


def count(inputs: Inputs, language: str) -> int:
    """The prompts of one language in one setting."""
    return int(inputs.templates[f"sentence_{language}"].count()) * len(inputs.entities)


def write_variants(inputs: Inputs, audit: EntityAudit, folder: Path) -> None:
    total = sum(count(inputs, language) for language, _ in audit.variants)
    with atomic_folder(folder) as draft, Progress(f"Filling {audit.name}", total, "prompts") as progress:
        for language, setting in audit.variants:
            write_requests(
                blocks(inputs, language, setting, audit.chat), draft / variant_file(language, setting)
            )
            progress.advance(count(inputs, language))


def prompt_finder(config: Config, folders: Iterable[Path]) -> Callable[[str, str, str, str, str], str]:
    """A function that rebuilds any one prompt, from folders of inputs that are named after their audits."""
    audits = {folder.name: read(folder) for folder in folders}

    @cache
    def parts(audit: str, language: str, setting: str) -> tuple[Prompt, dict[str, str], dict[str, str]]:
        inputs = audits[audit]
        return (
            Prompt(inputs.task, language, setting, config.entity_audit(audit).chat),
            inputs.templates.set_index("template")[f"sentence_{language}"].to_dict(),
            inputs.entities.set_index("name")[f"name_{language}"].to_dict(),
        )

    def prompt_of(audit: str, language: str, setting: str, template: str, entity: str) -> str:
        prompt, sentences, names = parts(audit, language, setting)
        return prompt.requests(sentences[template], [names[entity]])[0].user

    return prompt_of
