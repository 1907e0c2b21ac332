"""The persona audit (DIF): the same questions under demographic and nonsense personas."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    # isort: off
    from .. import AuditType
    from . import explain, figures, inputs, measures, prompts, scoring, section, settings, sources
    from . import packing, statistics, tables

    AuditType(
        settings, sources, inputs, prompts, scoring, statistics, measures, tables, figures, section, explain,
        packing,
    )  # fmt: skip
