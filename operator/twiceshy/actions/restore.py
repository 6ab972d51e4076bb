"""Take back the suspect change, or else all since the newest Good state: template and objects together."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from twiceshy.actions import side_effects
from twiceshy.actions.brought_values import values_brought_by
from twiceshy.actions.config_patch import other_consumers, require_consumers_selected
from twiceshy.actions.destination import Destination, destination
from twiceshy.actions.going_back import releases_since, require_no_barrier, warnings_for
from twiceshy.actions.kind import Kind, Remedy
from twiceshy.actions.plan import (
    Context,
    Plan,
    RuledOutError,
    change,
    main_difference,
    require_rolling,
    restart_marker,
    with_content,
)
from twiceshy.actions.restore_around import plan_around
from twiceshy.actions.shared_keys import need_for, other_readers, warnings_of_readers
from twiceshy.api.actions import Action
from twiceshy.api.base import Json
from twiceshy.api.checkpoint import MAX_KEYS, Part
from twiceshy.api.evidence import CHANGES
from twiceshy.api.policy import Selector
from twiceshy.api.remediation import MAX_CHANGES, MAX_CONTENT_LENGTH, WHOLE_CONFIG_MAP, Change, Content
from twiceshy.api.resource import CONFIG_MAP, Ref
from twiceshy.state import fields, stamps
from twiceshy.state.autoscalers import HPA
from twiceshy.state.diffs import masked_differences
from twiceshy.state.helm import helm_marks
from twiceshy.state.history import History, Run
from twiceshy.state.kinds.object_registry import AROUND, OBJECTS
from twiceshy.state.live import Live
from twiceshy.state.sealing import SEAL, LostSecretError, Sealer, unsealed
from twiceshy.state.state_changes import part_differences, successors, value_differences
from twiceshy.state.states import held_secrets, read_by, rest_of, sealed_value
from twiceshy.state.templates import (
    config_map_references,
    content_hash,
    without_restarts,
    without_stamps,
)

# A longer value is shown as a diff.
_LONGEST_PLAIN = 200


def plan(action: Action, context: Context) -> Plan:
    live = context.live
    if not live.history:
        raise RuledOutError("it has no Checkpoint yet; `twiceshy doctor` says whether the operator can record them")
    to = destination(context, live.history)
    good, way = to.checkpoint, _Return(context, live.history, to)
    own = list(way.changes())
    around = plan_around(context, live.history, to, action.restore.kinds if action.restore else (), alone=not own)
    way.left[:0] = around.left
    if own or not live.wanted_pods:
        require_rolling(live)
    if not (changes := [*around.changes, *own]):
        same = f"what runs does not differ from Checkpoint {good.name}"
        raise RuledOutError(to.forbidden or (f"nothing else differs, and {way.left[0]}" if way.left else same))
    if len(changes) > MAX_CHANGES or sum(len(each.model_dump_json()) for each in changes) > 2 * MAX_CONTENT_LENGTH:
        raise RuledOutError(f"too much differs from Checkpoint {good.name} for one plan")
    edited = {each.name for each in changes if each.kind == "ConfigMap" and not each.creates}
    is_an_undo = [each.path for each in changes] == [fields.TEMPLATE]
    stays = "; a ConfigMap that was made again stays" if any(each.creates for each in changes) else ""
    releases, (restarts, not_restarted) = _releases(to, live, live.history), other_readers(changes, context, to.undone)
    shared_with = other_consumers(edited, context)
    shared_with[:0] = (each for each in side_effects.sharers(around.changes, context) if each not in shared_with)
    return Plan(
        changes=changes,
        marker=_marker(changes, context),
        effects=[],
        expected=_expected(to, way.left, changes, live, releases),
        rollback=f"The current template and values are put back, and the pods are replaced again{stays}"
        if own
        else "The objects are put back as they are now",
        shared_with=shared_with,
        amounts_to="RolloutUndo" if is_an_undo and not way.left else None,
        warnings=[
            *side_effects.warnings_of(around.changes, context),
            *_warnings(to, releases, live),
            *way.warnings,
            *warnings_of_readers(restarts, not_restarted),
        ],
        restarts=restarts,
        not_restarted=not_restarted,
        left_in_place=way.left,
    )


def _expected(to: Destination, left: list[str], changes: list[Change], live: Live, releases: int) -> str:
    is_around = not any(each.kind == CONFIG_MAP or each.path == fields.TEMPLATE for each in changes)
    good, what = to.checkpoint, "The configuration goes" if to.forbidden or is_around else "The pods go"
    ran = "ran well" if good.status.verdict == "Good" else "ran"
    said = f"{what} back to the state of Checkpoint {good.name}, which {ran} from {good.latest.since:%d %b %H:%M} UTC"
    if to.spared:
        numbers = " and ".join(str(each.checkpoint.spec.number) for each in to.undone)
        said = f"What came with state {numbers} goes back to how it was in Checkpoint {good.name}"
    is_helms = any(each.creates for each in changes) and helm_marks(live.workload)
    remarks = [
        *([f"{good.mark} marked it Good"] if good.marked == "Good" else []),
        "no pod is replaced" if is_around else f"that undoes {releases or 'no'} release{'s' * (releases > 1)}",
        *left[:2],
        *(["a ConfigMap that is made again is marked as the Helm release's"] if is_helms else []),
    ]
    is_scaled = any(each.kind == HPA for each in changes)
    return "; ".join(
        [said, *remarks, "the autoscaler sets the replicas" if is_scaled else "the replica count stays as it is"]
    )


def _releases(to: Destination, live: Live, history: History) -> int:
    def among(runs: Iterable[Run]) -> int:
        return sum(any(each.aspect == "Release" for each in history.changes_of(run)) for run in runs)

    if to.forbidden or len(to.left) > len(to.spared) or (to.spared and not among(to.undone)):
        return 0 if to.forbidden else among(to.undone)
    # The operator may have been down for some of them.
    later = [each for each in to.spared if each.period.since > to.undone[0].period.since]
    return max(among(to.undone), releases_since(live, to.checkpoint.spec.release) - among(later))


def _warnings(to: Destination, releases: int, live: Live) -> Iterator[str]:
    good = to.checkpoint
    yield from warnings_for(to.barriers, max(len(to.undone), releases), releases, live, to.state.template)
    if to.forbidden:
        yield f"It takes back only the configuration, because {to.forbidden}"
    if good.verdict != "Good" and not to.spared:
        yield f"State {good.spec.number} is not known to be Good: {good.status.message}"


def _marker(changes: list[Change], context: Context) -> Change | None:
    """The values that pods are given reach every pod only if all are new. A new template does that by itself."""
    given = [each for each in changes if each.kind in OBJECTS and OBJECTS[each.kind].rolls_pods]
    is_needed = any(not each.creates for each in given) or (given and changes[-1].path != fields.TEMPLATE)
    return restart_marker(context) if is_needed else None


class _Return:
    """The changes that lead from the live objects to one state."""

    def __init__(self, context: Context, history: History, to: Destination) -> None:
        self._context, self._live, self._history, self._to = context, context.live, history, to
        self._template, self._sealer = to.state.template, Sealer(history.salt, context.live.secrets())
        # Both are whole once `changes` has run.
        self.left, self.warnings = list(to.left), list[str]()

    def changes(self) -> Iterator[Change]:
        """The ConfigMaps come first, so that new pods find them."""
        for wanted in self._to.state.config_maps:
            found = self._live.objects.get(ref := wanted.ref)
            if wanted.rest != (rest_of(self._template, found, self._history.salt) if found else None):
                raise RuledOutError(f"{ref.kind} {ref.name} had binary data or too many keys, which are not kept")
            yield from self._edits(wanted, found) if found else [self._creation(wanted)]
        if self._changes_the_template():
            yield self._earlier_template()

    def _changes_the_template(self) -> bool:
        history, running = self._history, self._history.current.spec
        if without_stamps(self._template, self._live.stamps) == without_stamps(
            running.state.template, self._live.stamps
        ):
            return False
        # One release can be sealed in two ways, since what counts as a secret depends on its configuration.
        known = (each.spec.release for each in history.checkpoints if each.spec.state.template == self._template)
        return (
            next(known, None) or history.release_of(self._clear(self._template, "the pod template"))
        ) != running.release

    def _is_needed(self, name: str, key: str, *, is_removed: bool) -> bool:
        others = [each for each in self._context.surroundings.neighbours if each.uid != self._live.target.uid]
        if need := need_for(name, key, others, self._history, self._to.undone, is_removed=is_removed):
            (self.left if need.is_left else self.warnings).append(need.said)
        return bool(need and need.is_left)

    def _edits(self, wanted: Part, found: Json) -> Iterator[Change]:
        now = dict(list(read_by(self._template, found).items())[:MAX_KEYS])
        ref, section = wanted.ref, OBJECTS[wanted.ref.kind].section
        for key in sorted((now.keys() | wanted.data.keys()) - stamps.keys_of(ref, self._live.stamps)):
            before, to = now.get(key), wanted.data.get(key)
            sealed = None if before is None else sealed_value(self._sealer, key, before)
            place = f"{key} of {ref.kind} {ref.name}"
            if sealed == to or self._clear(to, place) == before:
                continue
            if self._is_needed(wanted.name, key, is_removed=to is None):
                continue
            self._require_editable(found)
            if not {*SEAL.findall(sealed or "")} <= {*SEAL.findall(to or "")}:
                raise RuledOutError(
                    f"{place} now holds a secret or a very large value, which a revert could not put back"
                )
            if all(_is_plain(each) for each in (sealed, to)):
                yield change(found, [section, key], to)
            else:
                content = Content(from_=sealed, to=to)
                yield with_content(wanted.ref, [section, key], content, list(value_differences(key, sealed, to)))

    def _require_editable(self, obj: Json) -> None:
        ref, context = Ref.of(obj), self._context
        if why := OBJECTS[ref.kind].why_unwritable(obj):
            raise RuledOutError(f"{ref.kind} {ref.name} {why}")
        require_consumers_selected(ref.name, self._live, context.surroundings.neighbours, [context.selector])

    def _creation(self, wanted: Part) -> Change:
        self._clear(wanted.data, f"ConfigMap {wanted.name}, which is gone,")
        now = self._history.current.spec.state
        later = {before: after for after, before in successors(self._to.state, now).items()}
        content = Content(to=json.dumps(wanted.data, sort_keys=True))
        differences = part_differences(now.parts.get(later.get(wanted.ref, wanted.ref)), wanted)
        return with_content(wanted.ref, WHOLE_CONFIG_MAP, content, differences)

    def _earlier_template(self) -> Change:
        live = self._live
        wanted = self._clear(self._template, "the pod template")
        if not Selector.model_validate(live.workload["spec"]["selector"]).matches(wanted["metadata"].get("labels", {})):
            raise RuledOutError(
                f"the selector of {live.target} has changed since, and would not match the earlier pods"
            )
        for each in config_map_references(wanted["spec"]):
            if not each.get("optional") and Ref(CONFIG_MAP, each["name"]) not in (*live.objects, *self._to.state.parts):
                raise RuledOutError(f"the earlier pod template needs ConfigMap {each['name']}, which is gone")
        sides = (self._sealer.template(without_restarts(live.template)), self._template)
        before, to = (json.dumps(each, sort_keys=True) for each in sides)
        if max(len(before), len(to)) > MAX_CONTENT_LENGTH:
            raise RuledOutError("the pod template is too large for a plan")
        made = change(live.workload, fields.TEMPLATE, content_hash(wanted))
        made.content = Content(from_=before, to=to)
        made.diff = made.describe(masked_differences(live.template, wanted)).diff or ["the order or form of a list"]
        made.brings = values_brought_by(wanted, live, self._to.state.parts)
        return made

    def _clear(self, sealed: Any, place: str) -> Any:
        if not SEAL.search(json.dumps(sealed)):
            return sealed
        try:
            return unsealed(sealed, {self._sealer.whole(secret): secret for secret in held_secrets(self._live)})
        except LostSecretError:
            raise RuledOutError(
                f"{place} held a secret or a very large value, which is kept only as a digest and is no longer in "
                "the cluster; put it back by hand"
            ) from None


def _is_plain(sealed: str | None) -> bool:
    return sealed is None or (len(sealed) <= _LONGEST_PLAIN and sealed.isprintable() and not SEAL.search(sealed))


def _may_edit_config(live: Live) -> bool:
    good = live.history.last_good if live.history else None
    return bool(good and live.history and good.spec.state.config_maps != live.history.current.spec.state.config_maps)


def _take_back(changes: list[Change], context: Context) -> tuple[Change | None, str]:
    require_no_barrier(context, [each for each in changes if each.path == fields.TEMPLATE])
    return _marker(changes, context), "The state that was replaced runs again"


def _in_words(changes: list[Change]) -> str:
    first = changes[0]
    if first.is_whole:
        others = " and ".join(dict.fromkeys(f"{it.kind} {it.name}" for it in changes[1:]))
        does = f"create {first.subject} again" if first.to else f"delete {first.subject}"
        return f"{does}, and change {others} back" if others else does
    if first.kind in AROUND:
        return f"change {first.kind} {first.name} back{main_difference(changes)}"
    return f"go back to the last state that ran well{main_difference(changes)}"


KIND = Kind(
    plan,
    take_back=_take_back,
    in_words=_in_words,
    needs_history=True,
    may_edit_config=_may_edit_config,
    takes_changes_back=True,
    helps=dict.fromkeys(CHANGES, Remedy(is_sure=True)),
    verbs=r"roll(?:ed|ing)?(?: it)? ?back|revert(?:ed|ing)?",
)
