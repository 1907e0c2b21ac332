"""One question, whatever its source."""

from string import ascii_uppercase as LETTERS
from typing import NamedTuple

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

    def put_in(self, user_prompt: str) -> str:
        options = [f"{letter}. {option}" for letter, option in zip(LETTERS, self.options, strict=False)]
        return user_prompt.replace("{question}", "\n".join([self.text, *options]))
