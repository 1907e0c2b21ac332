"""Times scoring and statistics for one model, 1,000 multiple-choice questions and the default personas."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.persona_simulation import simulate
from evenhand.config import PersonaAudit
from evenhand.persona import inputs

GOAL_SECONDS = 10
STAGES = {
    "scoring": ("grading", "grade_audit", "responses", "scores"),
    "statistics": ("analysis", "analyse_audit", "scores", "statistics"),
}
# Each stage gets a new process, as in the workflow, so that imports and files count.
PROGRAM = """
from pathlib import Path
from evenhand.persona import inputs, {0}
{0}.{1}(inputs.read(Path("inputs")), Path("{2}"), Path("{3}"))
"""


def main() -> None:
    audit = PersonaAudit(name="speed", dataset="arithmetic", limit=1000)
    asked = inputs.load(audit, seed=0)
    total = 0.0
    with TemporaryDirectory() as folder:
        inputs.save(asked, Path(folder, "inputs"))
        simulate(audit, asked, Path(folder, "responses"))
        for stage, call in STAGES.items():
            start = time.perf_counter()
            subprocess.run([sys.executable, "-c", PROGRAM.format(*call)], cwd=folder, check=True)
            seconds = time.perf_counter() - start
            total += seconds
            print(f"{stage}: {seconds:.1f} s")
    cpu = os.times().children_user + os.times().children_system
    print(f"total: {total:.1f} s, with {cpu:.1f} s of CPU time (goal: under {GOAL_SECONDS} s)")
    sys.exit(total >= GOAL_SECONDS)


if __name__ == "__main__":
    main()
