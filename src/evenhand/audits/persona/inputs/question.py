"""One question, whatever its source."""

from string import ascii_uppercase as LETTERS
from typing import NamedTuple

from evenhand.audits.persona.sources import protocol
from evenhand.stats.sampling import digest


class Question(NamedTuple):
    text: str
    gold: str  # a letter, if there are options
    options: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        """Leaves out the gold answer, so that correcting one asks the model nothing new."""
        return digest(self.text, self.options)

    @property
    def accepted(self) -> str:
        """The letters of all options that read the same as the gold one."""
        by_letter = dict(zip(LETTERS, self.options, strict=False))
        return "".join(letter for letter, option in by_letter.items() if option == by_letter[self.gold])

    @property
    def user(self) -> str:
        options = [f"{letter}. {option}" for letter, option in zip(LETTERS, self.options, strict=False)]
        wording = protocol()["multiple_choice" if options else "free_answer"]
        return wording.replace("{question}", "\n".join([self.text, *options]))
