"""The annotation that holds the state of each alert among an Incident's findings."""

import contextlib

from pydantic import TypeAdapter, ValidationError

from twiceshy.api.annotations import ALERTS

# By the alert's id: when it began to fire, in Unix time, and whether it has resolved.
Stages = dict[str, tuple[int, bool]]
_ADAPTER = TypeAdapter(Stages)


def stages_in(annotations: dict[str, str]) -> Stages:
    with contextlib.suppress(ValidationError):
        return _ADAPTER.validate_json(annotations.get(ALERTS, "{}"))
    return {}


def as_annotation(stages: Stages) -> dict[str, str]:
    return {ALERTS: _ADAPTER.dump_json(stages).decode()}


def have_all_resolved(annotations: dict[str, str], findings: int) -> bool:
    """And nobody has added a finding of their own."""
    stages = stages_in(annotations)
    return 0 < findings == len(stages) and all(resolved for _, resolved in stages.values())
