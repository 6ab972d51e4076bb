"""Note which commit brought the state that runs."""

import asyncio
import contextlib
from datetime import datetime

from twiceshy.api.base import FIELD_MANAGER
from twiceshy.api.git import Commit, GitSource
from twiceshy.clients.cluster.api import ApiError
from twiceshy.clients.git.host import Host
from twiceshy.clients.git.settings import GitError
from twiceshy.controllers.services import Services
from twiceshy.evidence.deployers import read_deployer
from twiceshy.gitops.revert.clues import came_and_went, words_in
from twiceshy.gitops.revert.commits import Logged
from twiceshy.gitops.revert.hunks import hunks_between
from twiceshy.gitops.source.commit_files import is_under
from twiceshy.state.barriers import note_migration
from twiceshy.state.history import SLACK, History
from twiceshy.state.live import Live
from twiceshy.state.managers import is_by_hand
from twiceshy.state.migrations import speaks_of_a_migration

# A slow host must not hold up the trial.
_SECONDS = 5
_COMMITS = 10
_FILES = 4


async def note_commit(services: Services, history: History, live: Live, git: GitSource | None) -> None:
    period, previous = history.current.latest, history.previous
    if not previous or period.commit or period.by == FIELD_MANAGER or is_by_hand(period.by):
        return
    with contextlib.suppress(ApiError, GitError, TimeoutError):
        async with asyncio.timeout(_SECONDS):
            deployer = await read_deployer(services.cluster, live.workload, services.settings.argocd_namespace)
            revision = deployer.attempted if deployer else None
            if not git:
                period.commit = Commit(id=revision) if revision else None
                return
            source = git.filled(live.namespace, live.target.name)
            host = services.hosts.of(source, live.namespace)
            log = await host.history(revision or source.branch or await host.default_branch(), source.path, _COMMITS)
            new = _since(log, previous.period.commit, previous.period.since, None if revision else period.since + SLACK)
            if not new:
                # It may have come through a base outside the path, of whose commits a namespace is told nothing.
                period.commit = Commit(id=revision) if revision else None
                return
            found = await _likeliest(host, new, history, source.path)
            period.commit = found.commit
            is_a_release = previous.checkpoint.spec.release != history.current.spec.release
            if is_a_release and not history.current.status.periods[1:] and speaks_of_a_migration(found.message):
                note_migration(
                    history,
                    [f'the message of its commit {period.commit.short_id} speaks of one: "{period.commit.subject}"'],
                )


def _since(log: list[Logged], known: Commit | None, since: datetime, until: datetime | None) -> list[Logged]:
    """The commits that came after the state before. With `until`, nothing says which of them were deployed."""
    ids = [each.id for each in log]
    if known and known.id in ids:
        new = log[: ids.index(known.id)]
    else:
        new = [each for each in log if each.at >= since.replace(microsecond=0)]
    return [each for each in new if not until or each.at <= until]


async def _likeliest(host: Host, commits: list[Logged], history: History, path: str) -> Logged:
    """The path may hold other workloads too, so of several it is the newest that wrote one of the new values."""
    edits = [it for each in history.current.status.changes for it in each.differences or ()]
    values = words_in(each.to for each in edits).keys() - words_in(each.from_ for each in edits).keys()
    for logged in commits if commits[1:] else ():
        changed = await host.changes_of(logged.id)
        for file in [each for each in changed.files if changed.parent and is_under(each, path)][:_FILES]:
            sides = await asyncio.gather(*(host.read(each, file) for each in (str(changed.parent), logged.id)))
            if any(values & came_and_went(each)[0] for each in hunks_between(file, *sides)):
                return logged
    return commits[0]
