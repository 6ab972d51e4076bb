"""Run a machine: observe for it, store what it has decided, and only then perform its effects."""

import asyncio
from typing import Any, TypeVar

from twiceshy import clock
from twiceshy.api.base import API_VERSION
from twiceshy.api.incident import Incident
from twiceshy.api.remediation import FINALIZER, Remediation
from twiceshy.api.resource import Place
from twiceshy.choose import ledger
from twiceshy.clients.cluster.api import ApiError
from twiceshy.clients.cluster.events import announce
from twiceshy.controllers.inspecting import (
    alerting_beside,
    expectation_for,
    history_of,
    inspect,
    open_incident,
    read_other,
)
from twiceshy.controllers.observe import Observer, note_slot
from twiceshy.controllers.persist import save_remediation
from twiceshy.controllers.recall import Recollection
from twiceshy.controllers.services import Services
from twiceshy.controllers.stored import Stored, is_made_for, load
from twiceshy.controllers.unowned_pods import inspect_pods
from twiceshy.evidence.sharing import together
from twiceshy.execute import applier, guard, holds, locks
from twiceshy.machine import effects
from twiceshy.state.fields import GoneError
from twiceshy.state.snapshots import snapshot
from twiceshy.state.writes import OverwrittenError

_DEPENDENCIES_READ = 32
_Result = TypeVar("_Result")


class Runner:
    def __init__(self, services: Services, namespace: str, incident: Stored[Incident] | None) -> None:
        self._services, self._cluster, self._namespace, self._incident = services, services.cluster, namespace, incident
        # By name: all that a machine has been given, and may have changed.
        self.remediations: dict[str, Stored[Remediation]] = {}
        self._recollection: Recollection | None = None

    async def run(
        self, routine: effects.Routine[_Result], step: effects.Step, subject: Remediation | None = None
    ) -> _Result:
        """With a `subject`, the routine changes no other Remediation."""
        answer: Any = None
        try:
            while True:
                step.now = clock.now()
                try:
                    request = routine.throw(answer) if isinstance(answer, Exception) else routine.send(answer)
                except StopIteration as done:
                    await self._persist(subject)
                    result: _Result = done.value
                    return result
                if isinstance(request, effects.Effect):
                    await self._persist(subject)
                answer = await self._answer(request)
        except effects.DeniedError as error:
            raise ApiError(403, str(error)) from error
        finally:
            if self._recollection:
                self._recollection.cancel()

    async def _persist(self, subject: Remediation | None) -> None:
        for stored in [self._stored(subject)] if subject else self.remediations.values():
            await save_remediation(self._services, stored)

    def _stored(self, remediation: Remediation) -> Stored[Remediation]:
        return self.remediations[remediation.metadata.name]

    async def _answer(self, request: effects.Request[Any]) -> Any:
        """An error that a machine has a use for is its answer too. Any other ends the step, which is tried again."""
        try:
            return await (self._perform(request) if isinstance(request, effects.Effect) else self._read(request))
        except (GoneError, OverwrittenError) as error:
            return error
        except ApiError as error:
            if not error.denied:
                raise
            return effects.DeniedError(str(error))

    async def _read(self, request: effects.Request[Any]) -> Any:
        services, cluster, namespace, incident = self._services, self._cluster, self._namespace, self._incident
        if isinstance(request, effects.Observe):
            subject = self._stored(request.remediation) if request.remediation else incident
            assert subject
            if incident and effects.Need.MEMORY in request.needs and not self._recollection:
                self._recollection = Recollection(services, incident.model, with_lessons=True)
            return await Observer(services, request, incident, subject.raw).observe()
        if isinstance(request, effects.ReadNearby):
            return list(services.index.changes_in(namespace, clock.now()))
        assert incident
        match request:
            case effects.ClaimObjects(refs):
                return services.watched.claim(namespace, refs, incident.model.metadata.name)
            case effects.InspectPods():
                return await inspect_pods(services.sources, incident.model, services.settings.alert_labels)
            case effects.Recall(with_lessons=with_lessons):
                begun, self._recollection = self._recollection, None
                return await (begun or Recollection(services, incident.model, with_lessons=with_lessons)).finish(
                    request
                )
            case effects.ReadIncident(name, elsewhere):
                other = await load(cluster, Incident, elsewhere or namespace, name)
                return other and other.model
            case effects.Inspect(places, breach):
                return [each for each in await together(*(inspect(services, it, breach) for it in places)) if each]
            case effects.InspectAlerting(place, breach):
                others = await alerting_beside(services, place)
                return [each for each in await together(*(inspect(services, it, breach) for it in others)) if each]
            case effects.ReadHistories(called):
                return await together(*(history_of(services, each) for each in called))
            case effects.ReadIncidentsOf(workloads):
                names = services.watched.incidents_of(namespace, workloads)[-_DEPENDENCIES_READ:]
                found = await together(*(load(cluster, Incident, namespace, name) for name in names))
                return [each.model for each in found if each]
            case effects.ReadRemediation(name):
                stored = self.remediations.get(name) or await load(cluster, Remediation, namespace, name)
                if not stored or not is_made_for(stored.model, incident.model.metadata.uid):
                    return None
                return self.remediations.setdefault(name, stored).model
            case effects.ReadSigners(hold):
                return await holds.signed_by(cluster, hold)
            case effects.IsGuarded(annotation):
                return await guard.is_guarded(cluster, incident.raw, annotation)
            case effects.ReadExpectation(breached):
                target = incident.model.spec.target
                assert target
                return expectation_for(
                    services, Place(kind=target.kind, namespace=namespace, name=target.name), breached
                )
            case effects.ReadWorkload(target):
                return await read_other(services, namespace, target)
            case effects.ReadSuggestions():
                return await services.inbox.read(cluster, namespace, incident.model.metadata.name)
            case effects.IsSigned(suggestion):
                return await guard.suggestions_are_signed(cluster, suggestion.metadata)
            case effects.DrawName(part):
                return f"{incident.model.metadata.name[:200].rstrip('.-')}-{part}-{services.chance.getrandbits(16):04x}"
        raise NotImplementedError(request)

    async def _perform(self, effect: effects.Effect[Any]) -> Any:
        cluster, slots = self._cluster, self._services.automatic_slots
        match effect:
            case effects.Create():
                return await self._create(effect)
            case effects.OpenIncident():
                assert self._incident
                return await open_incident(self._services, self._incident.model, effect)
            case effects.Claim(lock):
                assert self._incident
                await locks.take(cluster, lock, self._incident.model.metadata, {})
            case effects.DryRun(it, live):
                await holds.place(cluster, it, dry_run=True)
                return snapshot(await applier.write(cluster, live, it.spec.writes, dry_run=True))
            case effects.TryOut(live, changes):
                return await applier.write(cluster, live, changes, dry_run=True)
            case effects.AnswerSuggestion(suggestion, answer):
                assert self._incident
                key = self._namespace, suggestion.metadata.name
                await self._services.inbox.answer(cluster, key, answer, self._incident.model)
            case effects.TakeSlot(it):
                return await note_slot(effects.Observed(), slots.take(it, clock.now()), slots.limits.at_once)
            case effects.Reserve(it, wanted, entry):
                # Always in the same order, so that no two wait for each other.
                for lock in sorted(wanted, key=lambda each: str(each.of["metadata"]["uid"])):
                    await locks.take(cluster, lock, it.metadata, entry if lock is wanted[0] else {})
                await self._stored(it).set_finalizer(FINALIZER, present=True)
            case effects.PlaceHolds(it):
                await holds.place(cluster, it, dry_run=False)
            case effects.LiftHolds(it):
                await holds.lift(cluster, it)
            case effects.Write(live, changes, True):
                await applier.write(cluster, live, changes, dry_run=False)
            case effects.Write(live, changes):
                await applier.apply(cluster, live, changes)
            case effects.HandOver(live, changes):
                await applier.hand_over(cluster, live, changes)
            case effects.RestoreObjects(changes):
                await applier.restore_objects(cluster, self._namespace, changes)
            case effects.DeletePod(live, pod):
                # The copy may be late, and the pod may have recovered since.
                await cluster.delete(pod, if_unchanged=True)
                said = f"Deleted pod {pod['metadata']['name']}, which stayed broken and blocked the rollout"
                announce(cluster, live.workload, "DeletedStuckPod", said)
            case effects.NoteSteps(live, spec):
                lock = await locks.read(cluster, live.workload, "Remediation", None)
                await locks.note(cluster, lock, ledger.with_steps(lock.lease, spec))
            case effects.NoteUndone(live, writes):
                lock = await locks.read(cluster, live.workload, "Remediation", None)
                await locks.note(cluster, lock, ledger.with_undone(lock.lease, writes, clock.now()))
            case _:
                raise NotImplementedError(effect)
        return None

    async def _create(self, wanted: effects.Create) -> tuple[Remediation, bool]:
        assert self._incident
        meta = self._incident.model.metadata
        # Only an owner: with the Incident's labels, a GitOps tool would take it for its own and prune it.
        owner = {"apiVersion": API_VERSION, "kind": "Incident", "name": meta.name, "uid": meta.uid, "controller": True}
        body = {"metadata": {"name": wanted.name, "ownerReferences": [owner]}, "spec": wanted.spec.to_json()}
        is_guarded, raw = await asyncio.gather(
            guard.decisions_are_guarded(self._cluster, self._incident.raw),
            self._cluster.create("Remediation", meta.namespace, body),
        )
        stored = self.remediations[wanted.name] = Stored(self._cluster, Remediation, raw, is_new=True)
        return stored.model, is_guarded
