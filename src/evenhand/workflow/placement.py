"""Whether a run's work on CPUs stays on a cluster's submitting host, and what each job asks for if not."""

import math
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from snakemake.logging import logger
from snakemake.utils import available_cpu_count

from evenhand.audits import AUDIT_TYPES
from evenhand.config.schema import Audit, Config, is_rating
from evenhand.errors import gathering_notices
from evenhand.paths import RATINGS, RESULTS, ROUNDS
from evenhand.workflow.ownership import has_audit_jobs

if TYPE_CHECKING:
    from evenhand.inference.pins import Pin

LOCAL_PROMPTS = 1_000_000  # unless the profile's `resources` give `local_prompts`
HOST_JOBS = 2  # or `host_jobs`: models being fetched, or sheets being read, at once on that host
REPLY_TOKENS = 10  # so many take about as long to store and grade as one more prompt
MIN_MEGABYTES, MIN_MINUTES = 2000, 15


class Cost(NamedTuple):
    """For each prompt. Audits are worked through one at a time, but some results are held for all."""

    microseconds: float
    bytes_of_largest_audit: float
    bytes_of_all: float = 0


# At least three times the time, and twice the memory, that benchmarks/scale.py measures.
COSTS = {
    "requests": Cost(microseconds=60, bytes_of_largest_audit=0),
    "plan_shards": Cost(microseconds=10, bytes_of_largest_audit=200),
    "collect_responses": Cost(microseconds=30, bytes_of_largest_audit=300),
    "rating_requests": Cost(microseconds=60, bytes_of_largest_audit=300),
    "scores": Cost(microseconds=60, bytes_of_largest_audit=300),
    "statistics": Cost(microseconds=30, bytes_of_largest_audit=300),
    "summary": Cost(microseconds=10, bytes_of_largest_audit=300, bytes_of_all=10),
    "tables": Cost(microseconds=5, bytes_of_largest_audit=50, bytes_of_all=10),
    "figures": Cost(microseconds=5, bytes_of_largest_audit=50, bytes_of_all=10),
    "report": Cost(microseconds=5, bytes_of_largest_audit=100, bytes_of_all=5),
}
# A later round's `plan_shards` also collects and scores the answers so far.
LATER_ROUND = Cost(microseconds=100, bytes_of_largest_audit=500)


class Placement:
    def __init__(self, config: Config, workflow: Any) -> None:
        self.config, self.workflow = config, workflow
        self._is_module = not workflow.modifier.is_main_snakefile()
        self._names = {rule: workflow.modifier.modify_rulename(rule) for rule in COSTS}  # a module's differ
        self._sizes: dict[str, float] = {}  # each audit's, once the run is known to be large

    @property
    def is_on_cluster(self) -> bool:
        """By the executor, whatever profile names it. That is unknown as the Snakefile is read."""
        return bool(self.workflow.non_local_exec or self.workflow.remote_exec)

    def start(self) -> None:
        """Not as the Snakefile is read, since the run's size is unknown until its sheets are checked."""
        if not (self.is_on_cluster and has_audit_jobs(self.workflow)):
            return
        self._set_limits()
        self._warn_of_float32()
        sizes = {audit.name: size(audit, self.config) for audit in self.config.audits}
        total = sum(sizes[audit.name] * len(self.config.models_of(audit)) for audit in self.config.audits)
        limit = self.workflow.global_resources.get("local_prompts").value
        if total <= (LOCAL_PROMPTS if limit is None else limit):
            self.workflow.localrules(*self._names.values())
            return
        self._sizes = sizes
        # Planning fetches the weights that a copied project lacks, for which it needs this host's network.
        if any(pin.is_absent for pin in self._pins().values()):
            self.workflow.localrules(self._names["plan_shards"])

    def _set_limits(self) -> None:
        workflow = self.workflow
        # Our default profile's `cores: all` means this host's, to which jobs on others would be held.
        if not self._is_module and workflow.resource_settings.cores == available_cpu_count():
            workflow.resource_settings.cores = sys.maxsize
            workflow.register_resource("_cores", sys.maxsize)
        if workflow.global_resources.get("host_jobs").value is None:
            workflow.register_resource("host_jobs", HOST_JOBS)
            workflow.scheduler.global_resources["host_jobs"] = HOST_JOBS  # or it would count none as taken

    def _warn_of_float32(self) -> None:
        for path, pin in self._pins().items():
            if (pin.backend, pin.dtype_chosen_by, pin.dtype) == ("transformers", "dtype: auto", "float32"):
                logger.warning(
                    f"Model '{path.stem}' first ran where no GPU was seen, and keeps float32 so that its "
                    f"stored answers count. That is slow on GPUs. To ask afresh in 16 bits, delete {path}."
                )

    def _pins(self) -> dict[Path, "Pin"]:
        """Those of earlier runs."""
        from evenhand.inference.pins import Pin  # a dry run needn't wait for pandas

        paths = (RESULTS / f"models/{model.name}.json" for model in self.config.all_models)
        return {path: Pin.read(path) for path in paths if path.is_file()}

    def resources(self, rule: str) -> dict[str, Any]:
        return {name: partial(self._resource, rule, name) for name in ("mem_mb", "runtime")}

    def _resource(self, rule: str, name: str, wildcards: Any, attempt: int) -> int:
        sizes = self._covered(rule, dict(wildcards.items())) if self._sizes else []
        cost = LATER_ROUND if wildcards.get("batch") in ROUNDS[1:] else COSTS[rule]
        return cpu_resources(cost, sizes)[name] * attempt

    def _covered(self, rule: str, wildcards: dict[str, str]) -> list[float]:
        """A size for each model and audit that a job works on. A step in making inputs counts as nothing."""
        if rule == "requests":
            return [self._sizes[wildcards["audit"]]]
        source = wildcards.get("audit") or wildcards.get("source") or wildcards.get("batch")
        if wildcards.get("batch") == RATINGS or is_rating(source or ""):
            own = (rating for rating in self.config.ratings if rating.rater == wildcards["model"])
            return [self._sizes[rating.audit] for rating in own if source in (RATINGS, rating.source)]

        def is_covered(audit: Audit) -> bool:
            if wildcards.get("audit_type", audit.type) != audit.type:
                return False
            return source in (None, audit.name) or wildcards.get("batch") in audit.batches

        return [
            self._sizes[audit.name]
            for audit in filter(is_covered, self.config.audits)
            for model in self.config.models_of(audit)
            if wildcards.get("model", model) == model
        ]


def cpu_resources(cost: Cost, sizes: list[float]) -> dict[str, int]:
    held = cost.bytes_of_largest_audit * max(sizes, default=0) + cost.bytes_of_all * sum(sizes)
    return {
        "mem_mb": MIN_MEGABYTES + math.ceil(held / 1e6),
        "runtime": MIN_MINUTES + math.ceil(cost.microseconds * sum(sizes) / 60e6),
    }


def size(audit: Audit, config: Config) -> float:
    """An audit's prompts for one model, with a reply counted as several."""
    audit_type, total = AUDIT_TYPES[audit.type], 0.0
    with gathering_notices():  # which the run has given
        workloads = list(audit_type.prompts.workloads(audit, config, audit_type.inputs.load(audit, config)))
    for workload in workloads:
        first = next((request for block in workload.blocks() for request in block.requests), None)
        total += workload.prompts * (1 + (first.max_tokens if first else 0) / REPLY_TOKENS)
    return total
