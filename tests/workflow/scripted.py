"""Put before a copy of infer.py, this stands in for a model that meets one mishap after another."""

import os
import time
from pathlib import Path

from evenhand.errors import UserError
from evenhand.inference import jobs
from evenhand.storage.responses import Answer


class OutOfMemoryError(RuntimeError):
    pass


class Scripted:
    def __init__(self, model, pin):
        if model.name == "broken":
            raise UserError("Its driver is too old.")
        self.provenance = {"device": os.environ["CUDA_VISIBLE_DEVICES"], "method": "exact"}
        self.attempt = len(list(Path().glob("waiting*")))

    def answer(self, requests):
        for index, request in enumerate(requests):
            if index == 4 and "," not in self.provenance["device"]:
                if self.attempt == 2:
                    raise OutOfMemoryError
                Path(f"waiting{self.attempt}").write_text(os.environ["SLURM_JOB_ID"])
                time.sleep(600)
            yield index, Answer([-1.0] * len(request.choices), [-1] * len(request.choices))


jobs.open_backend = Scripted
