"""Where the workflow's own files are: inside the package for a wheel, or at the top of a checkout."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
WORKFLOW = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[1]
RESOURCES = WORKFLOW / "resources"
RESULTS = Path("results")  # in the working directory
TRIAL = "trial"  # the batch of a model's inference that only tries it out
# The batches of an audit that asks in rounds. Its pilot goes in the first, with all other audits.
ROUNDS = ("audits", *(f"round{number}" for number in range(2, 8)))
RATINGS = "ratings"  # the batch in which a judge or a classifier rates other models' replies
STALE = "stale"  # in it, an earlier run's tables, figures and report, until a new run ends
KEPT_CONFIG = "config.yaml"  # in it, the configuration that made the tables
PINS = Path("pins")  # in an unpacked archive, what stands in for each model
