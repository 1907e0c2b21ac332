"""Grades each gold answer of a free-answer file, boxed, against itself and against the next different one."""

import argparse
from collections import Counter

from evenhand.audits.persona.inputs import questions
from evenhand.audits.persona.scoring.equivalence import Judge, plain
from evenhand.audits.persona.scoring.replies import final_answer
from evenhand.audits.persona.settings import PersonaAudit

OUTCOMES = {True: "right", False: "wrong", None: "timed out"}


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
            answer = final_answer(rf"\boxed{{{gold}}}")
            other = next(other for other in golds[row:] + golds if plain(other) != plain(gold))
            for case, target, expected in (("itself", gold, True), ("another", other, False)):
                verdict = judge.same(answer, target)
                outcomes[f"{OUTCOMES[verdict]} against {case}"] += 1
                if verdict is not expected:
                    print(f"{OUTCOMES[verdict]}: {answer} against {target}", flush=True)
    print(dict(outcomes))


if __name__ == "__main__":
    main()
