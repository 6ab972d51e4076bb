"""The actions that a policy can allow."""

from typing import Annotated, Literal, get_args

from pydantic import Field, WithJsonSchema

from twiceshy.api.base import Model, ObjectName, ShortName, rules, schema
from twiceshy.api.delivery import Delivery
from twiceshy.api.edits import Edit
from twiceshy.api.resource import WorkloadKind

ActionType = Literal["Restart", "RolloutUndo", "Scale", "ConfigPatch", "Resources", "Restore", "Edit"]

_KEY = r"^[-._a-zA-Z0-9]+$"
_Key = Annotated[str, Field(max_length=253, pattern=_KEY)]
_Quantity = Annotated[
    str | int,
    WithJsonSchema(
        {
            "x-kubernetes-int-or-string": True,
            "minimum": 0,
            "maxLength": 16,
            "pattern": r"^[0-9]+(\.[0-9]+)?(m|k|[MGT]|[KMGT]i)?$",
        }
    ),
]


class Step(Model):
    model_config = rules(
        ("has(self.by) != has(self.byPercent)", "set exactly one of by and byPercent"),
        ("has(self.max) != has(self.maxPercent)", "set exactly one of max and maxPercent"),
    )
    by: str | int | None = None
    max: str | int | None = None
    by_percent: int | None = Field(default=None, ge=1, le=1000)
    """In place of `by`: a share of what the workload has now, rounded up."""
    max_percent: int | None = Field(default=None, ge=101, le=10000)
    """In place of `max`: a share of what it had before twiceshy's own steps. With an HPA, of its maxReplicas."""


class Scale(Step):
    by: int | None = Field(default=None, ge=1, le=1000)
    """How many replicas to add."""
    max: int | None = Field(default=None, ge=1, le=10000)
    """Never go past this many."""


class ConfigPatch(Model):
    model_config = rules(
        ("has(self.configMap) != has(self.container)", "set exactly one of configMap and container"),
        ("size(self.set) + size(self.bump) > 0", "set or bump must name at least one key"),
        ("self.bump.all(key, !(key in self.set))", "a key cannot be in both set and bump"),
        ("!has(self.file) || has(self.configMap)", "file needs configMap"),
    )
    config_map: ObjectName | None = None
    """The ConfigMap whose keys change. The target must consume it. A hash suffix may be left out."""
    container: ShortName | None = None
    """The container whose env changes."""
    file: _Key | None = None
    """A key of the ConfigMap that holds a JSON, YAML, .properties or .env file. Then set and bump name its fields."""
    set: Annotated[dict[str, Annotated[str, Field(max_length=1024)]], Field(max_length=8)] = Field(default={})
    """The values to write. Secret-looking ones are never patched."""
    bump: Annotated[list[_Key], schema(**{"x-kubernetes-list-type": "set"})] = Field(default=[], max_length=8)
    """Keys that get a fresh value each time."""


class Raise(Step):
    by: _Quantity | None = None
    """How much to add."""
    max: _Quantity | None = None
    """Never go past this."""


class Resources(Model):
    model_config = rules(("has(self.memory) || has(self.cpu)", "set memory, cpu or both"))
    container: ShortName | None = None
    """A container of any sort. Without it, the only one, the default one, or the one named as the workload."""
    memory: Raise | None = None
    """Steps as for scale. Raises the limit, or the request if there is none. An equal request rises with it."""
    cpu: Raise | None = None
    """As for memory."""


RestorableKind = Literal["Service", "HorizontalPodAutoscaler", "NetworkPolicy", "Ingress", "HTTPRoute"]


class Restore(Model):
    kinds: Annotated[list[RestorableKind], schema(**{"x-kubernetes-list-type": "set"})] = Field(
        default=[], max_length=len(get_args(RestorableKind))
    )
    """The kinds around the workload that it may change, create again or remove. With any, also its strategy."""


def _needs(action_type: ActionType, field: str) -> tuple[str, str]:
    return f"(self.type == '{action_type}') == has(self.{field})", f"{field} goes with type {action_type}, and only it"


class Action(Model):
    model_config = rules(
        _needs("Scale", "scale"),
        _needs("ConfigPatch", "configPatch"),
        _needs("Resources", "resources"),
        _needs("Edit", "edit"),
        ("self.type != 'Edit' || self.approval != 'Automatic'", "an Edit always needs approval"),
        ("self.type == 'Restore' || !has(self.restore)", "restore goes only with type Restore"),
    )
    name: ShortName
    """Names the action in annotations and status."""
    type: ActionType
    """What it does."""
    description: Annotated[str, Field(max_length=512)] | None = None
    """Shown to the approver."""
    approval: Literal["Required", "Automatic"] = "Required"
    """With Automatic it runs without asking, unless twiceshy has a reason to doubt it."""
    delivery: Delivery | None = None
    """How this action's change gets to the cluster, in place of the policy's `delivery`."""
    on_failure: Literal["Revert", "Keep"] = "Revert"
    """Whether a change that fails verification is taken back."""
    kinds: list[WorkloadKind] | None = Field(default=None, min_length=1, max_length=len(get_args(WorkloadKind)))
    """Allowed only for these kinds of workload."""
    when_breached: list[ShortName] = Field(default=[], max_length=16)
    """Allowed only while all of these signals are breached."""
    unless_breached: list[ShortName] = Field(default=[], max_length=16)
    """Allowed only while all of these signals are known to be healthy."""
    scale: Scale | None = None
    """For type Scale."""
    config_patch: ConfigPatch | None = None
    """For type ConfigPatch. The pods are rolled."""
    resources: Resources | None = None
    """For type Resources."""
    restore: Restore | None = None
    """For type Restore. Without it, only the pod template and its ConfigMaps are written."""
    edit: Edit | None = None
    """For type Edit. Its values come from a Suggestion, or from memory."""

    @property
    def is_relative(self) -> bool:
        """Whether its cap depends on what twiceshy has done before."""
        steps = (self.scale, *((self.resources.memory, self.resources.cpu) if self.resources else ()))
        return any(each.max_percent for each in steps if each)
