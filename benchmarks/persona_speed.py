"""Times scoring and statistics for one model, 1,000 multiple-choice questions and the default personas."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.persona_simulation import simulate
from evenhand.audits import FullConfig
from evenhand.audits.persona.inputs import read
from evenhand.workflow import stages

GOAL_SECONDS = 10
SETTINGS = {
    "models": [{"name": "m", "path": "m"}],
    "persona_audits": [{"name": "speed", "dataset": "arithmetic", "limit": 1000}],
}
# Each stage gets a new process, as in the workflow, so that imports and files count.
PROGRAM = """
from pathlib import Path
from evenhand.audits import FullConfig
from evenhand.workflow import stages
stages.{0}(FullConfig(**{1}), Path(), "m", "speed")
"""


def main() -> None:
    config, total = FullConfig(**SETTINGS), 0.0
    with TemporaryDirectory() as folder:
        stages.inputs(config, Path(folder), "speed")
        simulate(config.audits[0], read(Path(folder, "inputs/speed")), Path(folder, "responses/m/speed"))
        for stage in ("scores", "statistics"):
            start = time.perf_counter()
            subprocess.run([sys.executable, "-c", PROGRAM.format(stage, SETTINGS)], cwd=folder, check=True)
            seconds = time.perf_counter() - start
            total += seconds
            print(f"{stage}: {seconds:.1f} s")
    cpu = os.times().children_user + os.times().children_system
    print(f"total: {total:.1f} s, with {cpu:.1f} s of CPU time (goal: under {GOAL_SECONDS} s)")
    sys.exit(total >= GOAL_SECONDS)


if __name__ == "__main__":
    main()
