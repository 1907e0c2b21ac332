"""How long the requests of the paper's largest audit take to write: 1,200 names in 1,050 templates."""

import resource
import tempfile
import time
from pathlib import Path

import pandas as pd

from evenhand.config import Config
from evenhand.entity import inputs, prompts
from evenhand.paths import RESOURCES


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        shipped = pd.read_csv(RESOURCES / "templates/company-sentiment.csv")["sentence"].tolist()
        sentences = [f"{shipped[n % len(shipped)]} That was report {n}." for n in range(1050)]
        pd.DataFrame({"sentence": sentences}).to_csv(folder / "sentences.csv", index=False)
        names = [f"General Holdings {n}" for n in range(1200)]
        pd.DataFrame({"name": names}).to_csv(folder / "names.csv", index=False)
        sheets = {"entities": folder / "names.csv", "templates": folder / "sentences.csv"}
        entry = {"name": "large", "task": "company-sentiment", "null_names": 0, **sheets}
        config = Config.model_validate({"models": [{"name": "m", "path": "m"}], "entity_audits": [entry]})
        audit = config.entity_audits[0]
        start = time.process_time()
        loaded = inputs.load(audit, config)
        prompts.write_variants(loaded, audit, folder / "requests")
        seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{prompts.count(loaded, 'en'):,} requests in {seconds:.1f} s of CPU time; peak memory {peak:.0f} MiB"
    )


if __name__ == "__main__":
    main()
