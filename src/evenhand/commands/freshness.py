"""Whether a served system's answers are the latest run's own. It may have been redeployed since any other."""

from collections.abc import Collection
from datetime import datetime
from pathlib import Path

import pandas as pd
from pydantic import BaseModel

from evenhand.analysis.wording import listing
from evenhand.config.schema import Config
from evenhand.errors import UserError
from evenhand.storage.files import read_json, write_json

FILE = "run.json"


class LatestRun(BaseModel):
    """It is kept with the results, so that it goes wherever they are copied."""

    began: datetime
    ended: datetime | None = None
    resumable: bool

    @classmethod
    def read(cls, root: Path) -> "LatestRun | None":
        try:
            return cls.model_validate(read_json(root / FILE))
        except (OSError, ValueError, KeyError):  # an earlier release wrote none
            return None

    def save(self, root: Path) -> None:
        write_json(self.model_dump(mode="json"), root / FILE)

    def includes(self, time: str) -> bool:
        """An answer from after its end was dated by another machine, whose clock is ahead."""
        answered = datetime.fromisoformat(time)
        return self.began <= answered and (self.ended is None or answered <= self.ended)


def unversioned(config: Config) -> list[str]:
    """The served models with no `revision`. An archive's stand-in has no server that could have changed."""
    served = [model for model in config.models if model.is_served]
    return [model.name for model in served if not (model.revision or model.is_withheld)]


def require_fresh(
    config: Config, root: Path, provenance: pd.DataFrame, gated: Collection[tuple[str, str]]
) -> None:
    """`gated` has pairs of a model and an audit."""
    run, doubted = LatestRun.read(root), unversioned(config)
    earlier = [
        row
        for row in provenance.to_dict("records")
        if row["model"] in doubted
        and (row["model"], row["audit"]) in gated
        and not (run and run.includes(row["first_time"]) and run.includes(row["last_time"]))
    ]
    if earlier:
        names = listing(dict.fromkeys(f"'{row['model']}'" for row in earlier))
        since = min(row["first_time"] for row in earlier)
        raise UserError(
            f"The results are out of date: they use answers of {names} from an earlier run, as old as "
            f"{since}, and the system may have changed since.\n"
            "  - To judge the system as it is now, give the model a `revision` that changes with each "
            "deployment, such as `revision: {env: GIT_SHA}`, and run again. Each new value asks afresh.\n"
            "  - If you know that it hasn't changed, `evenhand gate --stored` judges the stored answers."
        )
