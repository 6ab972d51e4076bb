"""The suspects that are changes. Each is scored by its timing, by what corroborates it, and by its rivals."""

import re
from collections.abc import Iterator
from datetime import timedelta

from twiceshy.api.base import format_duration
from twiceshy.api.evidence import BREAKS, FROM_OUTSIDE, Break, Evidence, LogPattern, Problem, RecentChange
from twiceshy.api.signals import READY, overall
from twiceshy.diagnose.faults import hosts_that_refuse
from twiceshy.diagnose.logs.words import words
from twiceshy.diagnose.suspect import Point, Suspect, problems_in, telling_lines
from twiceshy.diagnose.weights import WEAK, WEIGHTS, timing
from twiceshy.state.autoscalers import HPA
from twiceshy.state.history import SLACK
from twiceshy.state.kinds.inbound_routes import ROUTES
from twiceshy.state.kinds.object_registry import OBJECTS
from twiceshy.state.state_changes import key_in

# A change can bring about any other fault, so only these compete with it.
NEED_NO_CHANGE = ("Saturation", "ScaledToZero", *FROM_OUTSIDE, *BREAKS)
_RELEASE_PARTS = {
    "image": r"\.image$",
    "command": r"\.(command|args)$",
    "env": r"\.env(From)?\.",
    "probe": r"Probe\.",
    "resources": r"\.resources\.",
    "scheduling": r"^(nodeSelector|affinity|tolerations|topologySpread|nodeName|priorityClass|schedulerName)",
    "volumes": r"^volumes\.|\.volumeMounts\.",
}
_PLACEMENT = "|".join(_RELEASE_PARTS[each] for each in ("scheduling", "resources", "volumes"))
# For what Kubernetes reports of a pod: the fields of a release that decide it.
_DECIDED_BY = {
    **dict.fromkeys(
        ("ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"), r"\.image$|[iI]magePull|^serviceAccount"
    ),
    **dict.fromkeys(("Unschedulable", "FailedScheduling"), rf"{_PLACEMENT}|\.hostPort$"),
    "Unhealthy": _RELEASE_PARTS["probe"],
}
_TOKEN = re.compile(r"\w[\w.-]*(?::\w[\w.-]*)?")
_DISTINCT_LENGTH = 6


def came_after_the_onset(change: RecentChange, evidence: Evidence) -> bool:
    """Whether every breached signal had been seen to be breached before it."""
    onsets = [each.breached_at for each in evidence.signals if each.state == "Unhealthy" and each.name != READY]
    is_later = bool(onsets) and all(at and change.at and at + SLACK < change.at for at in onsets)
    return is_later or bool(change.after_onset)


def in_question(evidence: Evidence) -> list[RecentChange]:
    """The recent changes that are in effect, and that came before the fault."""
    changes = (it for it in evidence.changes if it.aspect != "Replicas" and not came_after_the_onset(it, evidence))
    return [it for it in changes if not (it.rollback or it.remedy or it.taken_back or it.unread)]


def are_one(change: RecentChange, other: RecentChange) -> bool:
    """Of one workload's changes, what was applied together is one, even if it wrote several objects."""
    return change is other or (change.state is not None and change.state == other.state)


def _names(change: RecentChange) -> Iterator[frozenset[str]]:
    """The words of each changed setting, and of each field whose name says what it is for."""
    for field in (each.field for each in change.differences or ()):
        *path, last = field.rpartition("/")[2].split(".") if change.ref else field.split(".")
        if change.ref or path[-1:] == ["env"] or "resources" in path:
            yield words(last) or words("".join(path[-1:]))
        else:
            yield from (words(each) for each in (*path, last) if re.search("[a-z][A-Z]", each) and len(words(each)) > 1)


def _values(change: RecentChange) -> set[str]:
    """What is new in the values that it wrote, and the name of an object that it took something from."""
    differences = change.differences or ()
    new = {it for each in differences for it in {*_TOKEN.findall(each.to)} - {*_TOKEN.findall(each.from_)}}
    return new - {"unset"} | {change.name for each in differences if change.name and each.to == "unset"}


def _has_changed(change: RecentChange, fields: str) -> bool:
    return change.aspect == "Release" and any(re.search(fields, each.field) for each in change.differences or ())


def _has_brought(change: RecentChange, broken: Break) -> bool:
    if change.kind:
        # Policies add up, so a call can be blocked by the one that stays when another goes.
        is_any = broken.cause == "Blocked" or change.name == broken.object.name
        return (change.kind == broken.object.kind and is_any) or (
            change.kind == "Service" and broken.object.kind in ROUTES
        )
    new = " ".join(_values(change))
    is_its_address = any(
        re.search(rf"(?<![\w-]){re.escape(each)}(?![\w-])", new) for each in str(broken.address).split(":")
    )
    is_of_its_own = not broken.workload and broken.cause != "WrongAddress"
    return (
        (is_its_address and not (broken.workload and broken.cause == "WrongPort"))
        or (is_of_its_own and _has_changed(change, r"\.ports\."))
        or (
            (is_of_its_own or broken.cause == "Blocked")
            and _has_changed(change, r"^metadata\.labels\.")
            and broken.cause != "WrongPort"
        )
    )


def _is_named_by(change: RecentChange, fact: object) -> bool:
    if isinstance(fact, Break):
        return _has_brought(change, fact)
    if isinstance(fact, Problem) and _has_changed(change, _DECIDED_BY.get(fact.reason, "$^")):
        return True
    # The fields of other objects have names such as `port` and `type`, which any line may have.
    if not isinstance(fact, LogPattern | Problem) or change.kind:
        return False
    text = fact.pattern if isinstance(fact, LogPattern) else fact.message
    tokens = {each.rstrip(".") for each in _TOKEN.findall(text)}
    # A short value turns up by chance, unless it is quoted or begins a path.
    values = (
        it
        for it in _values(change) & tokens
        if len(it) >= _DISTINCT_LENGTH or re.search(rf'[ :]["/]{re.escape(it)}["/]', text)
    )
    return any(values) or any(each and each <= words(text) for each in _names(change))


def own_points(change: RecentChange, evidence: Evidence) -> list[Point]:
    """Its timing and what corroborates it, which no other suspect alters."""
    points, ran_well = [Point(WEIGHTS.recent, change)], change.ran_well or timedelta(0)
    if not _is_all_well(evidence):
        said = (
            f"it took effect {format_duration(ran_well)} before the onset"
            if ran_well
            else "it was not seen to run well"
        )
        points.append(Point(timing(ran_well), said))
    if change.passed_trial:
        points.append(Point(WEIGHTS.passed_trial, "against it: it passed its trial"))
    facts = (*(evidence.breaks or ()), *problems_in(evidence), *telling_lines(evidence.logs))
    if naming := next((each for each in facts if _is_named_by(change, each)), None):
        said = f"since then: {naming}" if isinstance(naming, Break) else f"what it changed is named by {naming}"
        points.append(Point(WEIGHTS.named, said, True))
    return points


def _is_all_well(evidence: Evidence) -> bool:
    """Readiness alone does not show that."""
    return overall(evidence.signals) == "Healthy" and len(evidence.signals) > 1 and not evidence.logs


def against_a_closer_change(change: RecentChange, others: list[RecentChange]) -> list[Point]:
    later = (it for it in others if it.at and change.at and it.at > change.at)
    closer = next((it for it in later if (it.ran_well or timedelta(0)) < (change.ran_well or timedelta(0))), None)
    return [Point(WEIGHTS.closer_rival, f"against it: {closer.what} came closer to the onset")] if closer else []


def _against_the_faults(change: RecentChange, evidence: Evidence, faults: list[Suspect]) -> list[Point]:
    if change.kind == HPA and (load := next((it for it in faults if it.cause == "Saturation"), None)):
        return [
            Point(
                WEIGHTS.named, f"it decides how many pods there are, and they are too few: {load.points[0].fact}", True
            )
        ]
    rivals = [
        each
        for each in faults
        if (each.is_outside or each.cause in NEED_NO_CHANGE) and not each.is_weak
        if not any(_is_named_by(change, point.fact) for point in each.points)
    ]
    hosts = hosts_that_refuse(evidence) if change.ran_well and rivals else set()
    otherwise = {
        "the pods from before it fail too": change.failing_pods == "OldToo",
        "the cluster gives another reason": any(it.is_outside or it.cause == "ScaledToZero" for it in rivals),
        f"it ran well until {' and '.join(sorted(hosts))} began to refuse calls": hosts,
    }
    if said := next((sentence for sentence, applies in otherwise.items() if applies), None):
        return [Point(WEIGHTS.explained_otherwise, f"against it: {said}")]
    points = [] if rivals or _is_all_well(evidence) else [Point(WEIGHTS.no_rival, "nothing else explains the fault")]
    if change.failing_pods == "OnlyNew":
        points.append(Point(WEIGHTS.only_new_pods, "only the pods that it brought fail", True))
    elif points and change.ran_well == timedelta(0) and (new := [*telling_lines(evidence.logs), *evidence.pods]):
        points.append(Point(0, f"it came with {new[0]}", True))
    return points


def _summary(change: RecentChange) -> str:
    if change.kind:
        return f"The trouble follows a change of {change.what}"
    if change.aspect == "Config":
        return "The trouble follows a change of configuration"
    fields = [each.field for each in change.differences or ()]
    parts = [part for part, pattern in _RELEASE_PARTS.items() if any(re.search(pattern, each) for each in fields)]
    return f"The trouble follows a rollout that changed the {', '.join(parts) or 'pod template'}"


def _seldom_harms(change: RecentChange) -> bool:
    """A new Service, route, port or label leaves what worked as it was."""
    if not change.kind or change.differences is None:
        return bool(change.kind)
    is_harmless = change.is_added and not OBJECTS[change.kind].restricts
    return bool(is_harmless) or all(
        key_in(it.field) == "labels" or (it.from_ == "unset" and key_in(it.field) == "ports")
        for it in change.differences
    )


def changes_in(evidence: Evidence, faults: list[Suspect]) -> list[Suspect]:
    changes, found = in_question(evidence), []
    for change in changes:
        points = [
            *own_points(change, evidence),
            *against_a_closer_change(change, [each for each in changes if not are_one(change, each)]),
            *_against_the_faults(change, evidence, faults),
        ]
        it = Suspect(change.cause, _summary(change), points, change, change.ref)
        if it.score < WEAK or (_seldom_harms(change) and not any(each.corroborates and each.weight for each in points)):
            it.is_weak, it.summary = True, f"{it.summary}, but not closely"
        found.append(it)
    return sorted(found, key=lambda each: (-each.score, *_tie_break(each.change)))


def _tie_break(change: RecentChange | None) -> tuple[float, bool]:
    """The later comes first. A release that only names another ConfigMap is a change of configuration."""
    assert change
    renames = {bool(re.search(r"configMap\w*\.name$", each.field)) for each in change.differences or ()}
    return -change.at.timestamp() if change.at else 0, renames == {True}
