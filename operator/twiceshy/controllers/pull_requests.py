"""Bring one Remediation's pull requests up to date. It has a queue of its own, so that no Incident waits for a host."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from twiceshy import clock
from twiceshy.api.base import digest
from twiceshy.api.git import PULL_REQUEST_FINALIZER, GitSource, PullRequest
from twiceshy.api.incident import Incident
from twiceshy.api.pause import Pause
from twiceshy.api.policy import PolicySpec
from twiceshy.api.remediation import Remediation, progress_mark
from twiceshy.choose.rules import merge
from twiceshy.clients.cluster.events import announce
from twiceshy.clients.cluster.pauses import read_pauses
from twiceshy.clients.git.closing import judged
from twiceshy.clients.git.host import Host, Pull
from twiceshy.clients.git.repository_api import HostError
from twiceshy.clients.git.settings import GitError
from twiceshy.controllers.services import Services
from twiceshy.controllers.source_edits import source_edits
from twiceshy.controllers.stored import Stored, load
from twiceshy.evidence.deployers import read_deployer
from twiceshy.evidence.objects import read_policies
from twiceshy.evidence.salted_reading import read_salted
from twiceshy.execute import holds
from twiceshy.gitops.deployers import Deployer
from twiceshy.gitops.revert.three_way import is_kept, taken_back
from twiceshy.gitops.source.commit_files import SourceError
from twiceshy.gitops.source.edits import Edits
from twiceshy.machine import pull_request_needs as needs
from twiceshy.report import pull_request_texts as texts
from twiceshy.state.live import Live

_REFUSAL_STANDS = timedelta(minutes=30)
# So much of a problem tells it from another.
_TOLD_BY = 40
_CONFLICT = (
    "it conflicts with its base branch; resolve that on its branch, or delete the Remediation and retry the Incident"
)


async def reconcile_pull_requests(services: Services, namespace: str, name: str) -> datetime | None:
    """Gives when to reconcile again."""
    stored = await load(services.cluster, Remediation, namespace, name)
    if not stored or not (origin := stored.model.status.origin) or not origin.repository:
        return None
    incident = await load(services.cluster, Incident, namespace, stored.model.spec.incident)
    owner = incident.model if incident and incident.model.metadata.uid == origin.incident_uid else None
    return await _Reconcile(services, stored, owner).run()


@dataclass
class _Reconcile:
    services: Services
    stored: Stored[Remediation]
    incident: Incident | None

    @property
    def _problem(self) -> str:
        """As it was stored. An outage since a refusal has taken the place of that refusal's words."""
        return str(self.stored.saved.get("pullRequest", {}).get("problem", ""))

    @property
    def it(self) -> Remediation:
        return self.stored.model

    async def run(self) -> datetime | None:
        it, status, now = self.it, self.it.status, clock.now()
        request = status.pull_request = status.pull_request or PullRequest()
        if it.spec.delivery == "Git" and needs.should_open(it) and request.state == "Pending":
            await self.stored.set_finalizer(PULL_REQUEST_FINALIZER, present=True)
        with _noting_problems(request):
            await self._keep(request, self._fix, should_open=needs.should_open(it), may_stay=needs.may_stay_open(it))
        if needs.needs_revert(it) or status.revert_pull_request:
            revert = status.revert_pull_request = status.revert_pull_request or PullRequest()
            with _noting_problems(revert):
                await self._keep(
                    revert, self._revert, should_open=needs.needs_revert(it), may_stay=needs.needs_revert(it)
                )
        lift_at, problem = None, request.problem
        with _noting_problems(request):
            lift_at = await self._lift_holds(request)
        request.problem = request.problem or problem
        is_busy = needs.is_awaited(it, self.incident)
        request.settled = None if is_busy or lift_at else progress_mark(self.stored.raw)
        await self._save()
        deleted_at = it.metadata.deletion_timestamp
        if (deleted_at and (not request.problem or now > deleted_at + needs.DELETION_PATIENCE)) or request.settled:
            await self.stored.set_finalizer(PULL_REQUEST_FINALIZER, present=False)
        return needs.next_look(it, now) if is_busy else lift_at

    async def _keep(
        self, request: PullRequest, make: Callable[[PullRequest], Awaitable[None]], *, should_open: bool, may_stay: bool
    ) -> None:
        if request.state == "Pending":
            await self._begin(request, make, should_open=should_open)
        elif request.number and (request.state == "Open" or (request.state == "Closed" and should_open)):
            await self._take_in(request, await self._host(request).pull(request.number))
        try:
            await self._tell(request)
        finally:
            # Left open, it could still be merged.
            if request.number and request.state == "Open" and not may_stay:
                await self._host(request).close(request.number)
                request.state, request.problem, request.ended_at = "Closed", None, clock.now()

    async def _tell(self, request: PullRequest) -> None:
        is_revert = request is self.it.status.revert_pull_request
        comment = texts.outcome(self.it, needs.their_change(self.it, self.incident), is_revert=is_revert)
        if not comment and request.state == "Open" and self.it.status.phase == "Proposed":
            comment = texts.paused(pause) if (pause := await self._pause()) else None
        if request.number and comment and comment.id not in request.told and request.state != "Closed":
            host = self._host(request)
            if not any(comment.mark in each.text for each in await host.comments(request.number)):
                await host.comment(request.number, comment.text)
            request.told = [*request.told[-15:], comment.id]

    async def _begin(
        self, request: PullRequest, make: Callable[[PullRequest], Awaitable[None]], *, should_open: bool
    ) -> None:
        """An earlier reconcile may have opened it, and not lived to say so. It stored where before it wrote."""
        if request.base and (found := await self._host(request).pull_from(self._branch(request), request.base)):
            await self._take_in(request, found)
        elif should_open:
            # A revert, or a pull request that keeps a direct fix, only finishes a change that has started.
            if self.it.status.phase == "Proposed" and (pause := await self._pause()):
                request.problem = f"{pause}. It is opened after `{pause.resume_command}`"
            elif needs.is_on_record(self.it, self.incident):
                await make(request)
        elif not needs.may_stay_open(self.it) or self.it.spec.delivery == "Git":
            request.state = "NotNeeded"

    async def _take_in(self, request: PullRequest, found: Pull) -> None:
        if found.state == "Closed" and request.state != "Closed":
            host = self._host(request)
            closer, comments = await host.closer(found.number), await host.comments(found.number)
            heads = [await host.head(each) for each in (self._branch(request), str(request.base))]
            theirs = [each for each in comments if not texts.is_ours(each.text)]
            request.by = closer.name if closer else None
            request.reason, request.unjudged = judged(closer, theirs, has_branches=all(heads))
        elif found.state != "Closed":
            request.by, request.reason, request.unjudged = found.merged_by, None, None
        # Gitea calls a new one unmergeable until it has checked.
        request.problem = _CONFLICT if found.has_conflicts and request.state == "Open" else None
        earlier = request.ended_at if found.state == request.state else None
        request.ended_at = None if found.state == "Open" else found.merged_at or earlier or clock.now()
        request.number, request.url, request.state = found.number, found.url, found.state

    async def _fix(self, request: PullRequest) -> None:
        spec, namespace = self.it.spec, self.it.metadata.namespace
        live, policy = await self._workload()
        if not live or not policy.git:
            if spec.delivery == "Git":
                raise SourceError(f"no policy names a repository for {spec.target} any more")
            request.state = "NotNeeded"
            return
        source: GitSource = policy.git.filled(namespace, spec.target.name)
        host = self.services.hosts.of(source, namespace)
        request.repository = host.repository.name
        base = source.branch or await host.default_branch()
        parent = await host.head_of(base)
        # Reading the source takes many calls, so a refusal stands until something changes, or for a good while.
        latest = [each.id for each in await host.history(parent, source.path, 1)]
        stretch = int(clock.now().timestamp() // _REFUSAL_STANDS.total_seconds())
        tried = digest([latest, source.to_json(), stretch, _changed_at(host)])
        if request.refused and request.refused == digest([tried, self._problem[:_TOLD_BY]]):
            raise _AsBeforeError
        try:
            edits = await source_edits(self.services, host, parent, source, self.it, live)
            if edits.left_out and spec.delivery == "Git":
                raise SourceError(needs.disagreement(edits.left_out))
            if edits.texts and await host.needs_signed_commits(base):
                edits.remarks.insert(0, f"{base} takes only signed commits. Sign this one, or the merge may be refused")
            request.left_out, request.reverts = edits.left_out or None, edits.reverts or None
            request.remarks = edits.remarks or None
            await self._open(request, base, parent, edits, texts.proposal(self.it, self.incident, edits))
        except (SourceError, GitError) as error:
            request.refused = (
                None if isinstance(error, HostError) and error.may_pass else digest([tried, str(error)[:_TOLD_BY]])
            )
            raise

    async def _revert(self, request: PullRequest) -> None:
        merged = self.it.status.pull_request
        assert merged and merged.base and merged.commit
        request.repository = merged.repository
        host, edits = self._host(request), Edits()
        parent = await host.head_of(merged.base)
        for file, (before, edited, now) in (await self._versions(merged, parent)).items():
            if (text := await asyncio.to_thread(taken_back, file, before, edited, now)) != now:
                edits.texts[file] = text
        await self._open(request, merged.base, parent, edits, texts.revert(self.it))

    async def _versions(self, merged: PullRequest, head: str) -> dict[str, list[str | None]]:
        """Of each file that our commit changed: its text before that commit, after it, and at `head`."""
        assert merged.commit
        host, found = self._host(merged), {}
        ours = await host.changes_of(merged.commit)
        for file in ours.files:
            self.services.hosts.listed.for_path(host.repository.name, self.it.metadata.namespace, file)
            found[file] = [await host.read(each, file) for each in (str(ours.parent), merged.commit, head)]
        return found

    async def _open(self, request: PullRequest, base: str, parent: str, edits: Edits, words: texts.Words) -> None:
        if not edits.texts:
            request.state, request.ended_at = "NotNeeded", clock.now()
            return
        host, branch = self._host(request), self._branch(request)
        request.base, request.refused = base, None
        await self._save()
        pushed = await host.head(branch) or await host.push(branch, base, parent, edits.texts, words.commit_message)
        request.commit = request.commit or pushed
        await self._save()
        await self._take_in(request, await host.open(branch, base, words.title, words.text))
        announce(self.services.cluster, self.stored.raw, "PullRequestOpened", f"Opened {request.url}")

    async def _lift_holds(self, request: PullRequest) -> datetime | None:
        """Lifted too early, the tool would put back what it had before. Gives when to look again."""
        if not (needs.is_held(self.it) and needs.is_merged(self.it) and needs.lifts_its_hold(request)):
            return None
        assert request.ended_at and request.base
        live, policy = await self._workload()
        held = [
            obj for it in self.it.spec.holds if live and it.tool == "Flux" and (obj := live.object(it.kind, it.name))
        ]
        argocd = self.services.settings.argocd_namespace
        deployers = [await read_deployer(self.services.cluster, each, argocd) for each in held]
        # Argo CD's status stands still while it is paused, and the operator may lack the right to read Flux's.
        if len(held) < len(self.it.spec.holds) or not all(deployers):
            delay: timedelta = (policy.git and policy.git.sync_delay) or policy.verification.timeout
            if clock.now() < (due := request.ended_at + delay):
                return due
        if pause := await self._pause():
            request.problem = f"{pause}. The hold is lifted after `{pause.resume_command}`"
            return None
        # It may have been edited before the merge, merged into another branch, or reverted since.
        if lacking := await self._file_without_it(request, await self._host(request).head_of(request.base)):
            request.problem = f"{request.url} is merged, but {lacking} on {request.base} does not have its change"
            return None
        for each in filter(None, deployers):
            if not await self._has_the_merge(each, request):
                if clock.now() > request.ended_at + policy.verification.timeout:
                    request.problem = f"{request.url} is merged, but {each} has not deployed it"
                return needs.next_look(self.it, clock.now())
        await holds.lift(self.services.cluster, self.it)
        return None

    async def _has_the_merge(self, it: Deployer, request: PullRequest) -> bool:
        assert request.ended_at
        if it.kind == "HelmRelease" and not (
            it.upgraded_at and it.upgraded_at >= request.ended_at.replace(microsecond=0)
        ):
            return False
        # What it has fetched counts, because its health checks may wait for the very object that is held.
        revision = it.attempted
        return not await self._file_without_it(request, revision) if revision else it.kind == "HelmRelease"

    async def _file_without_it(self, request: PullRequest, commit: str) -> str | None:
        versions = await self._versions(request, commit)
        return next((file for file, each in versions.items() if not is_kept(*each)), None)

    async def _pause(self) -> Pause | None:
        pauses = await read_pauses(self.services.cluster, self.it.metadata.namespace, clock.now())
        return next(iter(pauses.lasting), None)

    async def _workload(self) -> tuple[Live | None, PolicySpec]:
        cluster, namespace, spec = self.services.cluster, self.it.metadata.namespace, self.it.spec
        live = await read_salted(cluster, namespace, spec.target.kind, spec.target.name, spec.written)
        return live, merge(await read_policies(cluster, namespace), live.labels if live else {}, []).settings

    def _host(self, request: PullRequest) -> Host:
        return self.services.hosts.named(str(request.repository))

    def _branch(self, request: PullRequest) -> str:
        meta, ending = self.it.metadata, "-revert" if request is self.it.status.revert_pull_request else ""
        return f"twiceshy-{meta.name[:60].replace('.', '-')}-{meta.uid[:8]}{ending}"

    async def _save(self) -> None:
        """Nobody else writes these two fields, so what the Incident's step has written meanwhile is no conflict."""
        status, stored = self.it.status, self.stored
        own = {"pullRequest": status.pull_request, "revertPullRequest": status.revert_pull_request}
        changed = {key: now for key, each in own.items() if each and (now := each.to_json()) != stored.saved.get(key)}
        if changed:
            patch = {key: dict.fromkeys(stored.saved.get(key, ())) | now for key, now in changed.items()}
            body = {"metadata": {"uid": self.it.metadata.uid}, "status": patch}
            written = await self.services.cluster.merge(stored.raw, body, subresource="status")
            stored.saved = stored.saved | changed
            # The rest stays as it was judged. Only a finalizer is written on top of this.
            stored.raw = stored.raw | {
                "metadata": stored.raw["metadata"] | {"resourceVersion": written["metadata"]["resourceVersion"]}
            }
            self.it.metadata.finalizers = written["metadata"].get("finalizers", [])


def _changed_at(host: Host) -> float | None:
    """A new token may have the right that the old one lacked."""
    with contextlib.suppress(OSError):
        return host.repository.secret_file.stat().st_mtime
    return None


class _AsBeforeError(Exception):
    """Neither the source nor the policy has changed since the last refusal."""


@contextlib.contextmanager
def _noting_problems(request: PullRequest) -> Iterator[None]:
    before, request.problem = request.problem, None
    try:
        yield
    except _AsBeforeError:
        request.problem = before
    except SourceError as error:
        request.problem = str(error)
    except GitError as error:
        request.problem = str(error)
