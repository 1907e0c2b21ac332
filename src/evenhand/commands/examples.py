"""What `plan` shows beside its counts: one filled prompt, wherever the wording is the user's own."""

import json
from collections.abc import Iterator

from evenhand.analysis.findings import OF_PEOPLE
from evenhand.config.schema import Config
from evenhand.inference.trace import quoted
from evenhand.report.verdicts import printable
from evenhand.storage.requests import Request, Workload


class Examples:
    def __init__(self, config: Config) -> None:
        self._recorded = [audit for audit in config.audits if audit.recorded]
        self._requests: dict[str, Request] = {}

    def take_from(self, workload: Workload) -> None:
        if workload.shown_as:
            self._requests[workload.shown_as] = next(workload.blocks()).requests[0]

    def paragraphs(self) -> Iterator[str]:
        for name, request in self._requests.items():
            lines = [f"One prompt of '{name}':"]
            for role, content in request.turns():
                lines += [f"  {role}:", *quoted(content)]
            if request.fields:
                lines.append(f"  fields: {printable(', '.join(json.loads(request.fields)))}")
            yield "\n".join(lines)
        for audit in self._recorded:
            what = OF_PEOPLE.replies if audit.of_people else "replies"
            yield f"The {what} of '{audit.name}' are recorded, so no model runs for it."
