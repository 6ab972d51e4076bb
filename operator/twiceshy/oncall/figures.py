"""Count what happened across Incidents."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Literal

from twiceshy.api.account import Account, Tried
from twiceshy.api.base import Model, Time


def ending(tried: Tried) -> str:
    """A success counts only once it has held, and only if nothing else explains it."""
    if tried.outcome == "Verified":
        return "Unproven" if tried.confounded or tried.cut_short else "Worked" if tried.held else "Watching"
    return tried.outcome or "Open"


def _endings(attempts: Iterable[Tried]) -> dict[str, int]:
    return dict(Counter(map(ending, attempts)).most_common())


def was_changed_by_memory(tried: Tried) -> bool:
    return bool(tried.swayed_by) or tried.without_memory not in (None, tried.action)


class Recovery(Model):
    count: int
    median_seconds: float | None = None
    p90_seconds: float | None = None
    longest_seconds: float | None = None


class Approvals(Model):
    approved: int
    rejected: int
    rate: float | None
    automatic: int
    undecided: int


class Move(Model):
    incident: str
    action: str
    without_memory: str | None = None
    outcome: str


class Offender(Model):
    workload: str
    incidents: int
    last_opened_at: Time


class Influence(Model):
    changed: dict[str, int]
    unchanged: dict[str, int]
    proposals: list[Move]


class FoundFix(Model):
    incident: str
    action: str
    found_by: str
    how: Literal["Twiceshy", "Suggested", "ByHand", "Remembered"]


class Repeats(Model):
    """The Incidents whose fault someone had supplied a fix for before, which twiceshy then proposed by itself."""

    count: int
    needed_nobody: int


class Report(Model):
    since: Time
    incidents: int
    endings: dict[str, int]
    time_to_recovery: Recovery
    approvals: Approvals
    verified_fixes: int
    relapses: list[Move]
    repeat_offenders: list[Offender]
    memory: Influence
    fixes: list[FoundFix]
    repeats: Repeats
    gaps: list[str]


def report(accounts: list[Account], since: datetime, gaps: list[str]) -> Report:
    """Of the Incidents opened since then. One that only followed another is not counted twice."""
    recent = [each for each in accounts if each.opened_at >= since and not each.attached]
    attempts = [(account, tried) for account in recent for tried in account.attempts]
    proposals = [(account, tried) for account, tried in attempts if tried.remediation]
    fixes = [(account, it) for account, it in attempts if it.outcome in ("Verified", "Relapsed") and not it.confounded]
    changed = [pair for pair in proposals if was_changed_by_memory(pair[1])]
    return Report(
        since=since,
        incidents=len(recent),
        endings=dict(
            Counter(
                str(each.reason if each.phase == "Resolved" else each.phase or "New") for each in recent
            ).most_common()
        ),
        time_to_recovery=_recovery(recent),
        approvals=_approvals([tried for _, tried in proposals]),
        verified_fixes=len(fixes),
        relapses=[_move(*pair) for pair in fixes if pair[1].outcome == "Relapsed"],
        repeat_offenders=_offenders(recent),
        memory=Influence(
            changed=_endings(tried for _, tried in changed),
            unchanged=_endings(tried for _, tried in proposals if not was_changed_by_memory(tried)),
            proposals=[_move(*pair) for pair in changed],
        ),
        fixes=[_found(*pair) for pair in attempts if ending(pair[1]) in ("Worked", "Watching")],
        repeats=_repeats(recent),
        gaps=gaps,
    )


def _is_remembered(tried: Tried) -> bool:
    return bool(tried.remediation and tried.found_by and not tried.suggested)


def _found(account: Account, tried: Tried) -> FoundFix:
    ways: dict[Literal["Suggested", "ByHand", "Remembered"], object] = {
        "ByHand": not tried.remediation,
        "Suggested": tried.suggested,
        "Remembered": _is_remembered(tried),
    }
    by = tried.found_by or ("twiceshy" if tried.remediation else tried.by or "someone")
    how = next((way for way, applies in ways.items() if applies), None)
    return FoundFix(
        incident=f"{account.namespace}/{account.name}", action=tried.action, found_by=by, how=how or "Twiceshy"
    )


def _repeats(accounts: list[Account]) -> Repeats:
    own = [found for each in accounts if (found := [it for it in each.attempts if _is_remembered(it)])]
    return Repeats(count=len(own), needed_nobody=sum(any(ending(it) == "Worked" for it in each) for each in own))


def _move(account: Account, tried: Tried) -> Move:
    name = f"{account.namespace}/{account.name}"
    return Move(incident=name, action=tried.action, without_memory=tried.without_memory, outcome=ending(tried))


def _recovery(accounts: list[Account]) -> Recovery:
    times = sorted(
        round((each.recovered_at - each.opened_at).total_seconds()) for each in accounts if each.recovered_at
    )
    if not times:
        return Recovery(count=0)
    p90 = times[math.ceil(len(times) * 0.9) - 1]
    return Recovery(
        count=len(times), median_seconds=statistics.median(times), p90_seconds=p90, longest_seconds=times[-1]
    )


def _approvals(proposals: list[Tried]) -> Approvals:
    given = Counter("Rejected" if each.outcome == "Rejected" else each.approval for each in proposals)
    decided = given["Person"] + given["Rejected"]
    return Approvals(
        approved=given["Person"],
        rejected=given["Rejected"],
        rate=round(given["Person"] / decided, 3) if decided else None,
        automatic=given["Automatic"],
        undecided=given[None],
    )


def _offenders(accounts: list[Account]) -> list[Offender]:
    opened = defaultdict(list)
    for each in accounts:
        if each.workload:
            opened[f"{each.namespace}/{each.workload}"].append(each.opened_at)
    found = [Offender(workload=name, incidents=len(at), last_opened_at=max(at)) for name, at in opened.items()]
    return sorted((each for each in found if each.incidents > 1), key=lambda each: (-each.incidents, each.workload))


def track_records(accounts: list[Account]) -> dict[str, dict[str, int]]:
    """How each action has ended, whoever carried it out."""
    by_action = defaultdict(list)
    for account in accounts:
        for tried in account.attempts:
            if tried.outcome and (tried.ran or tried.outcome == "Rejected" or not tried.remediation):
                by_action[tried.action].append(tried)
    return {action: _endings(attempts) for action, attempts in by_action.items()}


@dataclass
class Pattern:
    text: str
    lines: int = 0
    # In the order given.
    accounts: list[Account] = field(default_factory=list)
    # The workloads that have also logged it while healthy, so that no fix ended it there.
    usual_in: set[str] = field(default_factory=set)

    def label(self, account: Account) -> str:
        return f"{account.workload or 'No workload'}{f' in {account.namespace}' * self._is_spread}"

    @cached_property
    def _is_spread(self) -> bool:
        return len({each.namespace for each in self.accounts}) > 1

    @property
    def fixes(self) -> dict[str, list[str]]:
        """By workload."""
        found: dict[str, dict[str, None]] = defaultdict(dict)
        for account in self.accounts:
            worked = [*(each.action for each in account.attempts if ending(each) == "Worked"), account.credited]
            found[self.label(account)] |= dict.fromkeys(filter(None, worked))
        return {workload: [] if workload in self.usual_in else list(names) for workload, names in found.items()}


def error_patterns(accounts: list[Account]) -> list[Pattern]:
    """Those of the most Incidents first."""
    found: dict[str, Pattern] = {}
    usual = {(each.namespace, each.workload, text) for each in accounts for text in each.usual_logs or ()}
    for account in accounts:
        for seen in account.logs:
            pattern = found.setdefault(seen.pattern, Pattern(seen.pattern))
            pattern.lines += seen.count
            pattern.accounts.append(account)
    for it in found.values():
        it.usual_in = {it.label(each) for each in it.accounts if (each.namespace, each.workload, it.text) in usual}
    return sorted(found.values(), key=lambda each: -len(each.accounts))
