"""How a change gets to a workload that a GitOps tool, Helm or another controller manages."""

from typing import Literal

from twiceshy.api.annotations import HELD_BY
from twiceshy.api.base import Identifier, Model, Text, Word

Delivery = Literal["Direct", "Git"]
Tool = Literal["Argo CD", "Flux", "Helm"]

# The condition of a Remediation and its Incident while a hold lasts.
HELD = "Held"


class Manager(Model):
    object: Word
    """The object that the plan changes."""
    tool: Literal[Tool, "Controller"]
    """What manages it. Controller stands for any other that an ownerReference names."""
    source: Word
    """The Application, Kustomization or release, or the object that owns it."""
    live_change: Text
    """What will happen to a change of the live object."""
    undoes: bool | None = None
    """True if the tool will set the change back by itself."""
    paused: bool = False
    """True if the tool is paused for it, or will be first."""

    @property
    def is_owner(self) -> bool:
        return self.tool == "Controller"

    def __str__(self) -> str:
        if self.is_owner:
            return f"{self.source} owns {self.object}. {self.live_change}"
        return f"{self.tool} manages {self.object} ({self.source}). {self.live_change}"


def owners_among(managers: list[Manager]) -> list[Manager]:
    return [each for each in managers if each.is_owner]


class Hold(Model):
    tool: Tool
    """What is paused."""
    kind: Identifier
    """The kind of the object that is annotated."""
    namespace: Identifier
    """Its namespace."""
    name: Identifier
    """Its name."""
    annotation: Identifier
    """The tool's own annotation for a pause."""
    value: Identifier
    """Its value."""

    def __str__(self) -> str:
        whole = "all of " if self.kind == "Application" else ""
        return f"{self.tool} is paused for {whole}{self.kind} {self.namespace}/{self.name}"

    @property
    def lift_command(self) -> str:
        resource = "applications.argoproj.io" if self.kind == "Application" else self.kind.lower()
        return f"kubectl -n {self.namespace} annotate {resource} {self.name} {self.annotation}- {HELD_BY}-"
