"""The state diagrams of docs/architecture.md, drawn from the machines' own lists of transitions."""

import re
from collections.abc import Mapping
from typing import Any

from twiceshy.machine import incident_machine, remediation_machine


def _diagram(transitions: Mapping[Any, Mapping[Any, str]]) -> str:
    arrows = (
        f"  {start or '[*]'} --> {end}: {why}" for start, ends in transitions.items() for end, why in ends.items()
    )
    return "\n".join(["```mermaid", "stateDiagram-v2", *arrows, "```"])


def with_diagrams(page: str) -> str:
    """Fills the page's two Mermaid blocks: first the Incident's, then the Remediation's."""
    diagrams = iter((_diagram(incident_machine.TRANSITIONS), _diagram(remediation_machine.TRANSITIONS)))
    return re.sub(r"```mermaid\n.*?```", lambda _: next(diagrams), page, flags=re.DOTALL)
