"""What every action type is given, and what it gives back."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from typing import Literal

from twiceshy.actions.brought_values import is_told_by_the_template
from twiceshy.api import annotations
from twiceshy.api.actions import ActionType
from twiceshy.api.base import Json, copied, digest
from twiceshy.api.edits import FieldValue
from twiceshy.api.evidence import Difference
from twiceshy.api.memory import Effect
from twiceshy.api.policy import Selector
from twiceshy.api.remediation import Change, Consumer, Content
from twiceshy.api.resource import Ref
from twiceshy.state import fields
from twiceshy.state.fields import GoneError
from twiceshy.state.kinds.config_map import source_name
from twiceshy.state.live import Live, Surroundings
from twiceshy.state.rollouts import why_it_cannot_roll
from twiceshy.state.salted import release_in
from twiceshy.state.targets.target_registry import kind_of
from twiceshy.state.templates import containers, content_hash, template_of

_NAMED_IN_A_SENTENCE = 3


class RuledOutError(Exception):
    """The action is not possible now. The message says why."""


@contextlib.contextmanager
def distrusting() -> Iterator[None]:
    """For work on values from outside, which may have any shape. Raises RuledOutError, and quotes none of them."""
    try:
        yield
    except (GoneError, LookupError, TypeError, AttributeError, ValueError, ArithmeticError) as error:
        raise RuledOutError("a field has a name, a type or a shape that the object cannot hold") from error


class AlreadyAppliedError(RuledOutError):
    def __init__(self, how: str) -> None:
        super().__init__(f"already applied: {how}")


@dataclass(frozen=True)
class Context:
    live: Live
    surroundings: Surroundings
    # Of the policy that allows the action.
    selector: Selector
    # The same whenever this attempt is planned again, and new for every other.
    fresh_value: str
    # The replicas when it was proposed, if it is planned again. An autoscaler may have moved them since.
    proposed_at_replicas: int | None = None
    # The number of the Checkpoint that a person has asked to go to.
    state: int | None = None
    # The numbers of the Checkpoints whose changes are the suspects. Without any, the whole last Good state is meant.
    suspects: tuple[int, ...] = ()
    # What an Edit is to write.
    values: tuple[FieldValue, ...] = ()


@dataclass(frozen=True)
class Plan:
    changes: list[Change]
    marker: Change | None
    effects: list[Effect]
    expected: str
    rollback: str
    # The one container that it changes, if it changes only one.
    container: str | None = None
    # The others that consume a ConfigMap which it changes.
    shared_with: list[Consumer] = field(default_factory=list)
    # Another type of action that would make the very same change.
    amounts_to: ActionType | None = None
    # What an approver must know first. With any, it is neither High nor automatic.
    warnings: list[str] = field(default_factory=list)
    left_in_place: list[str] = field(default_factory=list)
    # Of the other consumers that have read a value which it takes back, the ones that it restarts and the rest.
    restarts: list[Change] = field(default_factory=list)
    not_restarted: list[Consumer] = field(default_factory=list)
    # A digest of the change that it takes back.
    undoes: str | None = None

    @property
    def writes(self) -> list[Change]:
        return [*self.changes, *filter(None, [self.marker]), *self.restarts]


def change(obj: Json, path: list[str], to: str | None) -> Change:
    return Change(kind=obj["kind"], name=obj["metadata"]["name"], path=path, from_=fields.read(obj, path), to=to)


def with_content(ref: Ref, path: list[str], content: Content, differences: list[Difference]) -> Change:
    before, to = (None if text is None else digest(text) for text in (content.from_, content.to))
    return Change(kind=ref.kind, name=ref.name, path=path, from_=before, to=to, content=content).describe(differences)


def changed_template(live: Live, changes: list[Change]) -> Json:
    patched = copied(live.workload)
    for each in changes:
        fields.write(patched, each.path, each.to)
    return template_of(patched)


def restart_marker(context: Context) -> Change:
    return change(context.live.workload, fields.template_annotation(annotations.RESTART), context.fresh_value)


def patch_marker(live: Live, changes: list[Change]) -> Change:
    """Marks the new template as the running release plus our changes, so that no undo takes it for a release."""
    mark = f"{release_in(live)}>{content_hash(changed_template(live, changes))}"
    return change(live.workload, fields.template_annotation(annotations.PATCHED), mark)


def require_rolling(live: Live) -> None:
    if reason := why_it_cannot_roll(live.workload):
        raise RuledOutError(reason)
    if not live.wanted_pods:
        raise RuledOutError("there are no pods to replace")


def require_lasting_pods(live: Live) -> None:
    require_rolling(live)
    if kind_of(live.workload).runs_jobs:
        raise RuledOutError(f"a {live.target.kind} has no pods or releases to replace, because each run starts afresh")


def container_named(live: Live, name: str | None) -> Json:
    """With no name, the only ordinary container, or else the one that stands for the pod."""
    spec, notes = live.template["spec"], live.template["metadata"].get("annotations", {})
    if not name and spec["containers"][1:]:
        name = notes.get("kubectl.kubernetes.io/default-container", live.target.name)
    matching: list[Json] = [each for each in containers(spec) if each["name"] == name] if name else spec["containers"]
    if len(matching) != 1:
        raise RuledOutError(f"`container` must be one of {', '.join(each['name'] for each in containers(spec))}")
    return matching[0]


def main_difference(changes: list[Change]) -> str:
    """In brackets: all that will differ, or else only how much. To name just some would hide the others."""
    brought = [each for it in changes for each in it.brings or ()]
    # A ConfigMap that is made again, and the name by which a template asks for it, only carry those values.
    own = [
        each
        for it in changes
        if not is_told_by_the_template(it, changes)
        for each in it.differences or [Difference(field=it.path[-1], from_=it.from_ or "unset", to=it.to or "unset")]
        if not (brought and _is_a_new_hash(each))
    ]
    count = len(found := [*brought, *own]) + sum(each.more or 0 for each in changes)
    if count > _NAMED_IN_A_SENTENCE:
        return f" ({count} values differ)"
    said = (f"{re.sub(r'^containers[.][^.]+[.](env[.])?', '', it.field)} from {it.from_} to {it.to}" for it in found)
    return f" ({'; '.join(said)})"


def _is_a_new_hash(it: Difference) -> bool:
    is_a_name = re.search(r"configMap(Ref|KeyRef)?\.name$", it.field)
    return bool(is_a_name) and source_name(it.from_) == source_name(it.to)


def direction(before: str | None, after: str | None) -> Literal["Up", "Down"] | None:
    try:
        old, new = Decimal(before or ""), Decimal(after or "")
        return "Up" if new > old else "Down" if new < old else None
    except InvalidOperation:
        return None
