"""Which release runs and since when, and which earlier ones an undo may restore.

Revisions are one release if they differ only by restarts, by a chart's checksum, or by our own changes.
"""

import itertools
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from twiceshy.api.base import Json, digest
from twiceshy.api.digests import salted
from twiceshy.state import managers
from twiceshy.state.live import Live
from twiceshy.state.pods import condition, is_ready, last_seen
from twiceshy.state.revisions import Revision, created_at
from twiceshy.state.salted import release_in
from twiceshy.state.targets.target_registry import kind_of
from twiceshy.state.templates import containers, content_hash, without_stamps

_START_FAILURES = ("BackOff", "Failed", "FailedCreate", "FailedMount", "FailedScheduling")
# The kubelet tries a failing container, and says so, at least this often.
_LONGEST_BACKOFF = timedelta(minutes=6)
# Kubernetes cuts the prefix of a generated name to this.
_LONGEST_PREFIX = 58
_CONTROLLER_LAG = timedelta(seconds=30)


@dataclass(frozen=True)
class Release:
    revision: int
    template: Json
    previous: Revision
    at: datetime
    by: str | None
    # True if it went back to an earlier release. That is someone's fix, and no suspect.
    is_rollback: bool = False


class Releases:
    def __init__(self, live: Live, warnings: Sequence[Json] = ()) -> None:
        self._live, self._warnings = live, warnings
        self._unstamped = {
            salted(content_hash(each.template), each.salt): digest(without_stamps(each.template, live.stamps))
            for each in live.revisions
        }
        self._oldest_first = sorted(live.revisions, key=lambda each: (each.created, each.first_number or 0))
        self._running = self._unstamped.get(release := release_in(live), release)

    def _release(self, revision: Revision) -> str:
        return self._unstamped.get(revision.release, revision.release)

    def earlier(self) -> Iterator[tuple[Revision, str | None]]:
        """The revisions of other releases, newest first, each with the reason why it must not run again."""
        for revision in self._live.revisions:
            if self._release(revision) != self._running:
                yield revision, self._why_not(revision)

    def _why_not(self, revision: Revision) -> str | None:
        # By its images too: a rollback through Git often brings other small changes with it.
        has_other_images = _images(revision) != _images(self._live.revisions[0])
        if self._was_taken_back(revision, self._release) or (
            has_other_images and self._was_taken_back(revision, _images)
        ):
            return "was rolled back"
        return "never became ready" if self._never_became_ready(revision) else None

    def _was_taken_back(self, revision: Revision, name: Callable[[Revision], Hashable]) -> bool:
        """Whether something that ran before it was rolled out again after it."""
        own = name(revision)
        first = next(each for each in self._oldest_first if name(each) == own)
        older = {name(each) for each in itertools.takewhile(lambda each: each is not first, self._oldest_first)}
        return any(name(each) in older and each.was_rolled_to_after(first) for each in self._live.revisions)

    def _never_became_ready(self, revision: Revision) -> bool:
        live = self._live
        if any(revision.runs_in(pod) and is_ready(pod) for pod in live.pods):
            return False
        # A rollout that ends leaves no pod of an older revision, and a StatefulSet names the last one that did end.
        completed = live.workload.get("status", {}).get("currentRevision")
        older = (each for each in live.revisions if each.number < revision.number)
        return any(each.name == completed or any(map(each.runs_in, live.pods)) for each in older) or self._kept_failing(
            revision
        )

    def _kept_failing(self, revision: Revision) -> bool:
        """From its start until it was replaced, as far as Events still tell."""
        replaced = min((each.created for each in self._live.revisions if each.created > revision.created), default=None)
        if not replaced or revision.reused:
            return False
        is_hashed = kind_of(self._live.workload).pod_names == "Hashed"
        prefix = f"{revision.name if is_hashed else self._live.target.name}-"[:_LONGEST_PREFIX]
        for event in self._warnings:
            about, began = event["involvedObject"], created_at(event)
            name = about.get("name", "")
            is_its_pod = about.get("kind") == "Pod" and name.startswith(prefix) and len(name) <= len(prefix) + 5
            if (
                event.get("reason") in _START_FAILURES
                and (is_its_pod or about.get("uid") == revision.uid)
                and revision.created <= began < min(replaced, revision.created + _LONGEST_BACKOFF)
                # For longer than it did not: a pod that waited a moment for a volume or a database has got over it.
                and replaced - last_seen(event) <= min(_LONGEST_BACKOFF, max(last_seen(event) - began, _CONTROLLER_LAG))
            ):
                return True
        return False

    def latest(self) -> list[Release]:
        """The rollout that brought what runs. After a rollback, also the one that first brought it."""
        revisions = self._live.revisions
        current = list(itertools.takewhile(lambda each: self._release(each) == self._running, revisions))
        if not current or len(current) == len(revisions):
            return []
        arrival, previous = current[-1], revisions[len(current)]
        at = self._rolled_at(arrival)
        write = managers.last_by_others(self._live.workload, "spec", "template", since=at - _CONTROLLER_LAG)
        # Whoever restarted it since did not release it.
        by = write.manager if write and not (len(current) > 1 and write.at and write.at > at) else None
        order = [self._release(each) for each in self._oldest_first]
        first = order.index(self._running)
        is_rollback = first < order.index(self._release(previous))
        found = [Release(arrival.number, self._live.template, previous, at, by, is_rollback)]
        if is_rollback and first:
            origin = self._oldest_first[first]
            number = origin.first_number or origin.number
            found.append(Release(number, origin.template, self._oldest_first[first - 1], origin.created, None))
        return found

    def _rolled_at(self, revision: Revision) -> datetime:
        if not revision.reused:
            return revision.created
        # A reused ReplicaSet does not say when. None of these is before its rollout, so the earliest is closest.
        progressed = condition(self._live.workload, "Progressing").get("lastUpdateTime")
        after = max(each.created for each in self._live.revisions if each.number <= revision.number)
        pods = (created_at(pod) for pod in self._live.pods if revision.runs_in(pod))
        bounds = [revision.written, *([datetime.fromisoformat(progressed)] if progressed else []), *pods]
        return min((each for each in bounds if each > after), default=after)


def _images(revision: Revision) -> Hashable:
    return tuple(each.get("image") for each in containers(revision.template["spec"]))
