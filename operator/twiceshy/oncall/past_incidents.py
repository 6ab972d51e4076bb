"""Past Incidents, from the cluster and, for those that it no longer has, from memory."""

from collections.abc import Iterable
from dataclasses import dataclass

from twiceshy.api.account import Account, Tried
from twiceshy.api.incident import Incident
from twiceshy.api.memory import Record
from twiceshy.clients.memory.bank import Bank, MemoryDownError
from twiceshy.clients.memory.store import Store, namespace_tag
from twiceshy.oncall.error_lines import CannotError, MissingError
from twiceshy.report import postmortem, postmortem_markdown
from twiceshy.report.records import account_of


@dataclass(frozen=True)
class History:
    # The newest first.
    accounts: list[Account]
    # The UIDs of those that the cluster has.
    present: set[str]
    # Why memory could not be asked.
    gap: str | None


async def read_history(incidents: Iterable[Incident], bank: Bank, namespace: str | None) -> History:
    accounts = {each.metadata.uid: account_of(each) for each in incidents}
    present, gap, within = set(accounts), None, [namespace_tag(namespace)] if namespace else []
    try:
        for record in await Store(bank).tagged("type:INCIDENT", *within):
            if record.account:
                accounts.setdefault(record.incident_uid, record.account)
        for record in await Store(bank).tagged("type:FAILURE", *within):
            _note_relapse(accounts.get(record.incident_uid), record)
        for tombstone in await Store(bank).tombstones():
            _drop_forgotten(accounts.get(tombstone.incident_uid), tombstone.record_id)
    except MemoryDownError as error:
        gap = f"Incidents that the cluster no longer has are left out: {error}"
    return History(sorted(accounts.values(), key=lambda each: each.opened_at, reverse=True), present, gap)


def _lesson_id(account: Account, attempt: Tried) -> str:
    return f"{account.uid}-{attempt.number}-lesson"


def _note_relapse(account: Account | None, record: Record) -> None:
    """A later Incident can overturn the success of one that is gone, and then rewrites only its lesson."""
    if account and record.lesson and record.lesson.outcome == "Relapsed":
        for each in account.attempts:
            if record.id == _lesson_id(account, each):
                each.outcome, each.held = "Relapsed", False


def _drop_forgotten(account: Account | None, record_id: str) -> None:
    """An Incident keeps its attempts, but one whose lesson was forgotten counts nowhere."""
    if account:
        account.attempts = [each for each in account.attempts if record_id != _lesson_id(account, each)]
        account.credited = None if record_id == f"{account.uid}-credit" else account.credited


def postmortem_of(incident: Incident) -> postmortem_markdown.Document:
    """Of one that is still open, the story so far."""
    return postmortem_markdown.Document(account_of(incident), postmortem.build(incident))


async def remembered_postmortem(
    bank: Bank, namespace: str | None, name: str, uid: str | None = None
) -> postmortem_markdown.Document:
    """Of the latest Incident with this name, unless `uid` picks another."""
    try:
        records = await Store(bank).tagged("type:INCIDENT", *([namespace_tag(namespace)] if namespace else []))
    except MemoryDownError as error:
        raise CannotError(f"the cluster has no Incident {name!r}, and memory cannot be asked: {error}") from error
    named = [each for each in records if each.incident == name and uid in (None, each.incident_uid)]
    if len(places := sorted({each.namespace for each in named})) > 1:
        raise CannotError(f"{name} is remembered in several namespaces ({', '.join(places)})", "pick one with -n")
    latest = max(named, key=lambda each: each.at, default=None)
    if not latest:
        raise MissingError(f"neither the cluster nor memory has an ended Incident {name!r} here", "try -A")
    if not latest.account or not latest.postmortem:
        raise CannotError("only its records are remembered", f"run: twiceshy memory show {latest.incident_id}")
    return postmortem_markdown.Document(latest.account, latest.postmortem)
