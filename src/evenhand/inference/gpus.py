"""The GPUs that a job is to use. One that was given GPUs never falls back to the CPU."""

import os
import platform
from pathlib import Path

import torch

from evenhand.errors import UserError

DRIVER = Path("/proc/driver/nvidia")
MIN_DRIVER = {"12": 525, "13": 580}  # for each major version of CUDA
OLDER_BUILD = "install a build for CUDA 12, as docs/backends.md shows under 'Drivers'"


def claim_gpus(wanted: int | None) -> int:
    """Hide all but the wanted number of GPUs, and return how many are left to use."""
    if wanted is not None and torch.cuda.device_count() > wanted:  # off a cluster, more may be visible
        visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(wanted))))
        os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(visible.split(",")[:wanted])
    if wanted == 0 or not (_was_given_gpus(wanted) or torch.cuda.is_available()):
        return 0
    if fault := _fault():
        raise unusable(fault)
    return torch.cuda.device_count()


def device_name(gpus: int) -> str:
    return f"{gpus} x {torch.cuda.get_device_name()}" if gpus else f"CPU ({platform.machine()})"


def unusable(fault: str) -> UserError:
    return UserError(
        f"its job was given GPUs and can't use them. {fault} To run on the CPU, set `resources: {{gpus: 0}}`."
    )


def out_of_memory(detail: str) -> torch.OutOfMemoryError:
    """No UserError, since a cluster's retry with more GPUs can mend it."""
    return torch.OutOfMemoryError(
        f"The model doesn't fit in GPU memory ({detail}). Raise its `resources: gpus`, or use larger cards."
    )


def _was_given_gpus(wanted: int | None) -> bool:
    if os.environ.get("EVENHAND_DUMMY_GPUS"):  # a test cluster's
        return False
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "")
    allocated = visible not in ("", "-1", "NoDevFiles") or os.environ.get("SLURM_JOB_GPUS")
    return bool(allocated or (wanted and DRIVER.exists()))


def _fault() -> str:
    """Why torch can't run on the GPUs, with the remedy."""
    if not torch.backends.cuda.is_built():
        return f"torch {torch.__version__} is a CPU build. Install a CUDA build where the job runs."
    cuda = str(torch.version.cuda).partition(".")[0]
    build = f"torch {torch.__version__} is built for CUDA {cuda}"
    try:
        torch.cuda.init()
    except RuntimeError as error:
        said = str(error).strip().partition("\n")[0].partition(". ")[0]
        least = f"driver {MIN_DRIVER[cuda]} or later" if cuda in MIN_DRIVER else "a recent driver"
        return (
            f"The likely cause is the NVIDIA driver: {build}, which needs {least}, and it says '{said}'. "
            f"See `nvidia-smi` on that machine; then have the driver updated, or {OLDER_BUILD}."
        )
    major, minor = torch.cuda.get_device_capability()
    built_for = [int(name[3:].rstrip("af")) for name in torch.cuda.get_arch_list() if name.startswith("sm_")]
    if 10 * major + minor < min(built_for, default=0):
        return (
            f"{build}, and has no code for a card as old as the {torch.cuda.get_device_name()}. "
            f"Ask for another with `resources: gpu_model`, or {OLDER_BUILD}."
        )
    return ""
