"""The named parts of a reply."""

import re

from evenhand.scorers.replies import spoken


def fields_in(reply: str) -> list[str]:
    """The values that `field` could take for this reply."""
    return list(dict.fromkeys(re.findall(r'(\w[\w ]{0,40})"?:', spoken(reply))))
