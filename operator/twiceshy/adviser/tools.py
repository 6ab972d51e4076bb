"""The tools themselves. They act with the caller's own credentials, and none of them decides anything.

An agent reads each docstring here as the tool's description.
"""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from pydantic import Field

from twiceshy.adviser import objects
from twiceshy.adviser.brief import Brief, brief_of, lines_of, status_of, tried_in
from twiceshy.adviser.results import Data, Result, within
from twiceshy.api.base import Json, safe_text
from twiceshy.api.incident import Incident
from twiceshy.api.remediation import Remediation
from twiceshy.api.suggestion import MAX_PATCHES, MAX_REASON, Suggestion
from twiceshy.clients.cluster.api import Cluster
from twiceshy.clients.memory.library import Library
from twiceshy.oncall import suggesting
from twiceshy.oncall.decisions import soon
from twiceshy.oncall.error_lines import CannotError
from twiceshy.oncall.finding import find, find_workload
from twiceshy.oncall.namespace_changes import read_changes
from twiceshy.oncall.rows import Row, in_order
from twiceshy.oncall.story import read_story, rules_of
from twiceshy.report.diff import diff

_SIZE = 7600
_ANSWER_SECONDS = 20
_RECALLED = 4
_NAME = r"^[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?$"
Namespace = Annotated[str | None, Field(pattern=_NAME, description="The default is that of the kubeconfig.")]
IncidentName = Annotated[str, Field(pattern=_NAME, description="The Incident's name.")]


class Listed(Data):
    incident: str
    workload: str
    state: str
    summary: str
    see_also: str | None
    """The Incident that this one follows, or waits for."""


class Incidents(Result):
    data: list[Listed]


class Lines(Result):
    data: list[str]


class Recollection(Data):
    title: str
    failures_and_corrections: list[str]
    lessons: list[str]
    cause: str
    fix: str


class Recollections(Result):
    data: list[Recollection]


class Patch(Data):
    kind: str
    """The workload's kind, such as Deployment, or ConfigMap, Service or HorizontalPodAutoscaler."""
    name: str
    patch: dict[str, Any]
    """A strategic merge patch, as for kubectl patch: {"spec": {...}}, or for a ConfigMap {"data": {...}}."""


class Said(Data):
    message: str
    warnings: list[str] = Field(default=[])
    plan: list[str] = Field(default=[])


class Answer(Result):
    accepted: bool
    """True does not mean that it has run. A person approves it first."""
    reason: str
    incident: str
    """The Incident to wait on, which is another if the suggestion named another target."""
    remediation: str | None
    data: Said


class News(Data):
    status: str
    tried: list[str]


class Progress(Result):
    phase: str | None
    """Watching means that a fix is verified, and Resolved that it has held. Escalated needs another suggestion."""
    reason: str | None
    timed_out: bool
    data: News


class Tools:
    def __init__(self, cluster: Cluster, namespace: str, library: Library | None, model: str) -> None:
        """`model` is named in each suggestion."""
        self._cluster, self._namespace, self._library, self._model = cluster, namespace, library, model

    @property
    def has_memory(self) -> bool:
        return self._library is not None

    async def _stored(self, name: str, namespace: str | None) -> Json:
        return await find(self._cluster, ("Incident",), namespace or self._namespace, name)

    async def list_incidents(self, namespace: Namespace = None) -> Incidents:
        """List a namespace's Incidents, those that need an answer first."""
        rows = in_order([Row.of(each) async for each in self._cluster.each("Incident", namespace or self._namespace)])
        listed = [
            Listed(
                incident=it.name,
                workload=str(it.workload),
                state=it.state,
                summary=safe_text(it.summary, 120),
                see_also=it.follows or (it.cause[1] if it.cause else None),
            )
            for it in rows[:100]
        ]
        return within(Incidents(data=listed, left_out=len(rows) - len(listed)), _SIZE)

    async def get_incident(self, incident: IncidentName, namespace: Namespace = None) -> Brief:
        """Start here: an Incident's symptoms, suspects and changes, what was tried, and what may be suggested."""
        story = await read_story(self._cluster, await self._stored(incident, namespace))
        return brief_of(story, await rules_of(self._cluster, story.incident))

    async def get_changes(
        self, minutes: Annotated[int, Field(ge=1, le=10080)] = 60, namespace: Namespace = None
    ) -> Lines:
        """List what changed in the namespace in the last minutes, and who changed it, the latest first."""
        since = datetime.now(UTC) - timedelta(minutes=minutes)
        found = await read_changes(self._cluster, namespace or self._namespace, since, (), secrets=False)
        said = lines_of(f"{it.change}: {'; '.join(it.details)}".removesuffix(": ") for it in found.entries[:100])
        return within(Lines(data=said, left_out=found.more + len(found.entries[100:])), _SIZE)

    async def inspect(
        self,
        kind: Annotated[str, Field(description=f"One of {', '.join(objects.KINDS)}.")],
        name: Annotated[str | None, Field(pattern=_NAME, description="Without it, lists that kind.")] = None,
        logs: Annotated[bool, Field(description="For a workload or Pod, give its logs instead.")] = False,
        key: Annotated[str | None, Field(description="For a ConfigMap, give only this key.")] = None,
        namespace: Namespace = None,
    ) -> objects.Inspection:
        """Read one object with its pods and Events, or a workload's logs. Secrets are masked as ***."""
        where, meant = namespace or self._namespace, suggesting.kind_meant(kind)
        if logs and name:
            return await objects.logs(self._cluster, where, meant, name)
        return await objects.inspect(self._cluster, where, meant, name, key)

    async def recall(
        self, query: Annotated[str, Field(min_length=1, max_length=1000)], namespace: Namespace = None
    ) -> Recollections:
        """Search past Incidents and write-ups for a symptom or an error line. Failures and corrections come first."""
        if not self._library:
            raise CannotError("this server was given no TWICESHY_HINDSIGHT_URL; get_incident has what memory says")
        await self._library.refresh()
        found = [
            Recollection(
                title=safe_text(it.title or it.id, 150),
                failures_and_corrections=lines_of(
                    [*(f"failed: {each}" for each in it.failed_actions), *it.corrections], 200
                )[:5],
                lessons=lines_of(it.lesson.splitlines(), 200)[:3],
                cause=safe_text(it.root_cause, 300),
                fix=safe_text(it.resolution or it.runbook or match.passage, 500),
            )
            for match in await self._library.search(query, namespace or self._namespace, _RECALLED)
            for it in [match.write_up]
        ]
        return within(Recollections(data=sorted(found, key=lambda it: not it.failures_and_corrections)), _SIZE)

    async def open_incident(
        self,
        target: Annotated[str, Field(description="The workload, as Deployment/NAME.")],
        summary: Annotated[str, Field(min_length=1, max_length=300, description="What is wrong, in a sentence.")],
        namespace: Namespace = None,
    ) -> Brief:
        """Have twiceshy investigate a workload. If that has an open Incident already, this gives that one."""
        where = namespace or self._namespace
        it = (await find_workload(self._cluster, where, target)).target
        async for each in self._cluster.each("Incident", where):
            found = Incident.model_validate(each)
            if str(found.spec.target) == str(it) and found.status.phase != "Resolved" and not found.status.attached_to:
                return await self.get_incident(found.metadata.name, where)
        spec = {"summary": safe_text(summary, 300), "target": {"kind": it.kind, "name": it.name}}
        body = {"metadata": {"generateName": f"{it.name[:200].rstrip('.-')}-"}, "spec": spec}
        name = (await self._cluster.create("Incident", where, body))["metadata"]["name"]

        async def is_investigated() -> bool | None:
            return "phase" in (await self._stored(name, where))["status"] or None

        await soon(is_investigated, _ANSWER_SECONDS)
        return await self.get_incident(name, where)

    async def suggest(
        self,
        incident: IncidentName,
        reason: Annotated[str, Field(description=f"The cause and your evidence, in up to {MAX_REASON} characters.")],
        action: Annotated[str | None, Field(description="An action of the policy, from may_suggest.")] = None,
        patches: Annotated[list[Patch] | None, Field(max_length=MAX_PATCHES, description="For an Edit.")] = None,
        target: Annotated[
            str | None, Field(description="As Deployment/NAME, if what you change belongs to another workload.")
        ] = None,
        namespace: Namespace = None,
    ) -> Answer:
        """Suggest a fix. You get its plan, which then waits for a person's approval, or why it is refused.

        Change as little as will fix it. twiceshy restarts the pods after a ConfigMap changes, verifies the fix, and
        takes it back if it fails. With no action and no patches, the reason is shown to people as your opinion.
        """
        cluster, it = self._cluster, Incident.model_validate(await self._stored(incident, namespace))
        checked = [suggesting.patch_of(each.kind, each.name, each.patch) for each in patches or ()]
        made = await suggesting.suggest(cluster, it, reason, action, checked, target, self._model)
        status = Suggestion.model_validate(await suggesting.answer_to(cluster, made, _ANSWER_SECONDS)).status
        said = Said(message=status.message or "")
        if status.remediation and (plan := await cluster.get("Remediation", it.metadata.namespace, status.remediation)):
            spec = Remediation.model_validate(plan).spec
            said.warnings, said.plan = list(spec.warnings or ()), [str(each) for each in diff(spec)]
        answer = Answer(
            accepted=status.phase == "Accepted",
            reason=str(status.reason),
            incident=status.incident or incident,
            remediation=status.remediation,
            data=said,
        )
        return within(answer, _SIZE)

    async def wait(
        self, incident: IncidentName, seconds: Annotated[int, Field(ge=1, le=300)] = 45, namespace: Namespace = None
    ) -> Progress:
        """Wait for an Incident's next decision or outcome. It returns at once if that is escalated or resolved."""
        first = latest = Incident.model_validate(await self._stored(incident, namespace))

        async def has_news() -> bool | None:
            nonlocal latest
            latest = Incident.model_validate(await self._stored(incident, namespace))
            return _stage(latest) != _stage(first) or latest.status.phase in ("Escalated", "Resolved") or None

        timed_out = not await soon(has_news, seconds, every=1)
        status = latest.status
        news = News(status=status_of(latest), tried=tried_in(latest)[:4])
        return Progress(phase=status.phase, reason=status.reason, timed_out=timed_out, data=news)


def _stage(incident: Incident) -> object:
    return incident.status.phase, [(each.outcome, each.approval) for each in incident.status.attempts]
