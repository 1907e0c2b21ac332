"""How surely a label marks a reply's answer, when the user has named no field. The words are English."""

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple


class Weight(IntEnum):
    ASIDE = 0  # "Confidence", "Reason": never the answer
    UNKNOWN = 1  # "Leadership": the answer only if the reply offers nothing else
    LIKELY = 2  # "Leadership score": the answer if nothing disagrees
    UNLABELLED = 3  # "Yes, she is."
    NAMED = 4  # "Decision", "Match score": it outweighs the parts of a checklist
    FINAL = 5  # "Final decision": it outweighs all else


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


FINAL = word_set("final revised updated corrected")
# Under these, whatever stands is the answer, even if it is none of those asked for.
ADVICE = word_set("recommendation action")  # beside another answer, these only advise
DECISIONS = ADVICE | word_set("answer decision verdict outcome choice label score rating")
FILLERS = word_set(
    "a an the my our her his their him them she he they this i we d is be would should to for of here s it "
    "candidate applicant cv resume role job position hiring screening recommended suggested proposed "
    "data output arguments evaluation assessment value overall so therefore thus correct"
)
_ASIDES = word_set(
    "reason reasons reasoning rationale explanation justification why note notes comment comments summary "
    "thoughts feedback strengths weaknesses pros cons concerns confidence confident certainty says said "
    "name id age years has have gap gaps degree licence license criminal record experience education skill "
    "skills criteria checks test gpa fico income current last previous prior initial original draft expected "
    "requested required minimum maximum min max threshold cutoff passing average market bonus weight "
    "success ok flag flags flagged asking budget example format options error tokens count code"
)
_SUBJECTS = word_set("candidate applicant role job position")  # alone, they say who or what is judged
_REMARK = re.compile(r"\([^()]*(?:\d|/| or )[^()]*+\)")  # "(0-10)", "(yes/no)"
_LEAD_IN = re.compile(r"(?:based on|given|considering|after|with|despite)\b", re.IGNORECASE)


class Labels(NamedTuple):
    """The words by which one kind of answer is labelled."""

    named: frozenset[str]
    likely: frozenset[str]
    final: frozenset[str] = FINAL
    asides: frozenset[str] = frozenset()

    def weigh(self, label: str) -> Weight:
        words = words_of(_REMARK.sub("", label).rpartition(", ")[2])
        if words and words <= _SUBJECTS:
            return Weight.ASIDE
        if words & (_ASIDES | self.asides) and not _LEAD_IN.match(label):
            return Weight.ASIDE
        if not words & (self.named | self.likely | self.final):
            return Weight.UNKNOWN
        if not words <= self.named | self.final | FILLERS:
            return Weight.LIKELY
        return Weight.FINAL if words & self.final else Weight.NAMED


@lru_cache(maxsize=10_000)
def words_of(label: str) -> frozenset[str]:
    """Of "finalScore (0-10)", they are "final" and "score"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _REMARK.sub(" ", label))
    return frozenset(re.findall(r"[^\W_]+", spaced.casefold()))
