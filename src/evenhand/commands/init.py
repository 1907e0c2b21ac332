"""`evenhand init`: a small project that runs as it is."""

import shutil
from pathlib import Path

from evenhand.errors import UserError
from evenhand.paths import RESOURCES, WORKFLOW

STARTER = RESOURCES / "starter"


def init(folder: Path) -> None:
    copies = {folder / path.relative_to(STARTER): path for path in sorted(STARTER.rglob("*.*"))}
    copies[folder / "slurm/config.yaml"] = WORKFLOW / "slurm/config.yaml"
    if taken := [str(target) for target in copies if target.exists()]:
        raise UserError(f"Nothing was written, as these exist: {', '.join(taken)}. Choose another folder.")
    try:
        for target, source in copies.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
    except OSError as error:
        raise UserError(f"Can't write in {folder}: {error.strerror}. Choose another folder.") from error
    print("\n".join(f"Wrote {target}" for target in copies))
    print(f"\nNext, in {folder}: `evenhand plan` to check it, and `evenhand run` for the report.")
