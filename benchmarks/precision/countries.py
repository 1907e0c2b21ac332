"""What `precision` saves on the released countries, and how well it agrees with a run on all templates.

python -m benchmarks.precision.countries FOLDER [--release DATA]
The run goes on from the cache in FOLDER.
"""

import argparse
import subprocess
from pathlib import Path

import yaml

import evenhand

PRECISIONS = (0.15, 0.2, 0.25, 0.3)
AUDIT = {"task": "country-sentiment", "entities": "release", "templates": "release", "null_names": 0}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--release", type=Path, help="a copy of the entity paper's data")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--templates", type=int, default=200)
    options = parser.parse_args()
    audit = AUDIT | {"max_templates": options.templates}
    spared = [audit | {"name": f"within-{precision}", "precision": precision} for precision in PRECISIONS]
    config = {
        "models": [{"name": "model", "path": options.model}],
        "entity_audits": [audit | {"name": "all"}, *spared],
    } | ({"entity_release": str(options.release.resolve())} if options.release else {})
    (options.folder / "config").mkdir(parents=True, exist_ok=True)
    (options.folder / "config/config.yaml").write_text(yaml.safe_dump(config))
    subprocess.run(["evenhand", "run", "tables"], cwd=options.folder, check=True)

    results = evenhand.open_results(options.folder / "results")
    bias = results.table("entity_bias").pivot(index="entity", columns="audit", values="bias")
    scores = results.scores("model", "all")
    for row in results.table("entity_precision").itertuples():
        # The whole run holds the part, which flatters the first correlation.
        unasked = scores[~scores["template"].isin(results.scores("model", row.audit)["template"])]
        rest = unasked.groupby("entity")["z"].mean().rename(str)
        print(
            f"precision {row.precision}: {row.templates} of {row.templates_offered} templates, half-width "
            f"{row.half_width:.3f}, r = {bias[row.audit].corr(bias['all']):.3f} with all "
            f"and {bias[row.audit].corr(rest):.3f} with the rest"
        )


if __name__ == "__main__":
    main()
