from pathlib import Path

from evenhand.inference.pins import Pin, pin_model
from evenhand.progress import log
from evenhand.workflow.job import job

with job(snakemake) as config:
    path = Path(snakemake.output[0])
    earlier = Pin.read(path) if path.is_file() else None
    model = config.model(snakemake.wildcards.model)
    pin = pin_model(model, earlier, on_cluster=bool(snakemake.resources.on_cluster), cache=config.cache)
    pin.save(path)
    log.info("Pinned %s", pin)
