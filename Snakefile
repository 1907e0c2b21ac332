# Evenhand: inputs -> requests -> responses -> scores -> statistics -> tables, figures and the report.

from snakemake.utils import min_version

from evenhand.workflow import forks, hooks, slurm
from evenhand.workflow.placement import Placement
from evenhand.workflow.retries import Retries

min_version("9.27")

# As another workflow's module, it has the `config` that it is given, and the files are that workflow's.
FILES = workflow.configfiles if workflow.modifier.is_main_snakefile() else []
CONFIG = hooks.configure(config, FILES, workflow.config_settings.config)
hooks.watch_for_run(CONFIG, workflow)
PLACEMENT, RETRIES = Placement(CONFIG, workflow), Retries(CONFIG, workflow)
hooks.start_without_hooks(workflow, PLACEMENT.start, RETRIES.start)
slurm.adapt_plugin()


include: "rules/common.smk"
include: "rules/inputs.smk"
include: "rules/inference_inputs.smk"
include: "rules/inference.smk"
include: "rules/trial.smk"
include: "rules/records.smk"
include: "rules/analysis.smk"
include: "rules/report.smk"


rule all:
    default_target: True
    input:
        "results/report.html",
    localrule: True


onstart:
    forks.start(workflow)
    hooks.start(CONFIG, workflow)
    PLACEMENT.start()
    RETRIES.start()


onsuccess:
    hooks.finish(workflow)


onerror:
    hooks.print_errors(workflow)
