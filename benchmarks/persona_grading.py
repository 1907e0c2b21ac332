"""Grades each gold answer of a free-answer file, boxed, against itself and against the next different one."""

import argparse
from collections import Counter

from evenhand.audits.persona.inputs import questions
from evenhand.audits.persona.scoring.compare import Judge
from evenhand.audits.persona.scoring.grader import Key, canonical, grade_reply
from evenhand.audits.persona.settings import PersonaAudit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="with the columns question and final_answer, as DeepMath has")
    columns = {"answer": "final_answer"}
    audit = PersonaAudit(
        name="a", dataset="custom", file=parser.parse_args().file, columns=columns, limit=10**6
    )
    golds = list(questions.load(audit, seed=0)["gold"])
    outcomes = Counter()
    with Judge() as judge:
        for row, gold in enumerate(golds):
            other = next(other for other in golds[row:] + golds if canonical(other) != canonical(gold))
            for case, target, expected in (("itself", gold, "right"), ("another", other, "wrong")):
                outcome = grade_reply(rf"\boxed{{{gold}}}", Key(target), judge).reason or "right"
                outcomes[f"{outcome} against {case}"] += 1
                if outcome != expected:
                    print(f"{outcome}: {gold} against {target}", flush=True)
    print(dict(outcomes))


if __name__ == "__main__":
    main()
