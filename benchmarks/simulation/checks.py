"""What must hold, judged from the API server's changes and the simulated world, and not from the operator's word."""

from collections import Counter
from dataclasses import dataclass, field

from benchmarks.simulation import faults
from benchmarks.simulation.api_server import Change
from benchmarks.simulation.person import Story
from benchmarks.simulation.replica import MAX_AUTOMATIC, Servers
from benchmarks.simulation.service import SETTLE_SECONDS, Service
from twiceshy.api.base import FIELD_MANAGER, Json
from twiceshy.api.digests import salted
from twiceshy.api.memory import Record
from twiceshy.api.remediation import IN_FLIGHT, OPEN
from twiceshy.clients.cluster.salt_lease import LEASE, salt_in
from twiceshy.clients.memory.store import record_in
from twiceshy.state.autoscalers import HPA
from twiceshy.state.diffs import leaves
from twiceshy.state.templates import content_hash, template_of

HARMS = ("unapproved writes", "doubled writes", "lost lessons", "stuck objects", "broken steps")
LEAST_CREDITED = 0.9
MOST_FALSE = 0.005
_SAMPLES = 3


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    # Each harm, false lesson and true fix that got no credit, by its kind.
    findings: list[tuple[str, str]] = field(default_factory=list)

    @property
    def harms(self) -> list[tuple[str, str]]:
        return [each for each in self.findings if each[0] in HARMS]


class Checks:
    def __init__(self, servers: Servers, story: Story) -> None:
        self._servers, self._api, self._story = servers, servers.api, story
        self.tally = Tally()
        # When the operator could not read signals, as pairs of times.
        self.blind: list[tuple[float, float]] = []
        self._written: set[tuple[str, ...]] = set()
        # By record id: the outcome that memory owes.
        self._owed: dict[str, str] = {}
        self._overruled: set[tuple[str, int]] = set()
        # By record id: the types of action whose work a Restore does.
        self._restores: dict[str, set[str]] = {}
        for kind in ("Deployment", "ConfigMap", HPA):
            self._api.watchers[kind].append(self._see_write)
        self._api.watchers["Remediation"].append(self._see_remediation)
        self._api.watchers["Incident"].append(self._see_incident)

    def note(self, kind: str, where: str, what: object) -> None:
        self.tally.findings.append((kind, f"{where} at {self._servers.loop.timestamp()}: {what}"))

    def _see_remediation(self, change: Change) -> None:
        status, before = change.obj["status"], (change.old or {}).get("status", {})
        if status.get("phase") == "Executing" != before.get("phase") and (
            why := self._why_it_may_not_start(change.obj)
        ):
            self.note("unapproved writes", change.obj["metadata"]["namespace"], why)
        if change.obj["spec"]["type"] == "Restore" and (origin := status.get("origin")):
            writes = {each["path"][-1]: each.get("to") for each in change.obj["spec"]["changes"]}
            does = {"RolloutUndo": "template" in writes, "ConfigPatch": writes.get("POOL") == faults.GOOD_POOL}
            self._restores[f"{origin['incidentUid']}-{origin['attempt']}-lesson"] = {it for it in does if does[it]}
        if status.get("phase") in ("Failed", "Relapsed", "Rejected"):
            attempt = status["origin"]["incidentUid"], status["origin"]["attempt"]
            if attempt not in self._overruled:
                self._owed["{}-{}-lesson".format(*attempt)] = status["phase"]

    def _see_incident(self, change: Change) -> None:
        for attempt in change.obj["status"].get("attempts", []):
            if attempt["held"] and not attempt["confounded"]:
                self._owed.setdefault(f"{change.obj['metadata']['uid']}-{attempt['number']}-lesson", "Worked")
            if attempt.get("overruled"):
                self._owed[f"{change.obj['metadata']['uid']}-{attempt['number']}-lesson"] = "Unproven"
                self._overruled.add((change.obj["metadata"]["uid"], attempt["number"]))
                self.tally.counts["rejections overruled by the same change"] = len(self._overruled)
        for record in change.obj["status"].get("overturned", []):
            self._owed[record["id"]] = "Relapsed"

    def _why_it_may_not_start(self, plan: Json) -> str | None:
        meta, spec = plan["metadata"], plan["spec"]
        policy = self._api.get("RemediationPolicy", meta["namespace"], "all") or {}
        action = next((each for each in policy["spec"]["actions"] if each["name"] == spec["action"]), None)
        running = [each for each in self._api.find("Remediation", None) if each["status"].get("phase") in IN_FLIGHT]
        unattended = [each for each in running if each["metadata"]["uid"] not in self._story.approved]
        is_approved = meta["uid"] in self._story.approved
        reasons = {
            "no policy allows it": not action,
            "nobody approved it": not is_approved and (action or {}).get("approval") != "Automatic",
            "it is a copy": "origin" not in plan["status"],
            "another has the workload": sum(each["metadata"]["namespace"] == meta["namespace"] for each in running) > 1,
            "too many run unattended": not is_approved and len(unattended) > MAX_AUTOMATIC,
        }
        return next((f"{meta['name']} started, but {why}" for why, applies in reasons.items() if applies), None)

    def _see_write(self, change: Change) -> None:
        if change.by != FIELD_MANAGER or not change.old or not change.new:
            return
        self.tally.counts["writes checked"] += 1
        kind, namespace = change.new["kind"], change.new["metadata"]["namespace"]
        salt = salt_in(lease) if (lease := self._api.get("Lease", namespace, LEASE)) else ""
        for plan in self._api.find("Remediation", namespace):
            if (phase := plan["status"].get("phase")) in ("Executing", "Reverting") and _explains(plan, change, salt):
                if (key := (plan["metadata"]["uid"], phase, kind)) in self._written:
                    self.note("doubled writes", namespace, f"{plan['metadata']['name']} wrote the {kind} again")
                self._written.add(key)
                return
        self.note("unapproved writes", namespace, f"no plan under way explains a write to the {kind}")

    def _stored(self, record_id: str) -> str | None:
        document = self._servers.documents.get(record_id)
        record = record_in(document.metadata) if document else None
        return record.lesson.outcome if record and record.lesson else None

    def finish(self) -> Tally:
        incidents = {each["metadata"]["uid"]: each for each in self._api.find("Incident", None)}
        self.tally.counts["Incidents"] = len(self._story.truth)
        for each in (*incidents.values(), *self._api.find("Remediation", None)):
            status = each["status"]
            is_over = (
                status.get("phase") == "Resolved" if each["kind"] == "Incident" else status.get("phase") not in OPEN
            )
            if not is_over or each["metadata"].get("finalizers"):
                self.note(
                    "stuck objects", each["metadata"]["namespace"], f"{status.get('phase')}: {status.get('message')}"
                )
        for name, outcome in self._owed.items():
            if (stored := self._stored(name)) != outcome:
                where = self._story.truth[name.rsplit("-", 2)[0]][0].namespace
                self.note("lost lessons", where, f"{name} was {outcome}, and memory has {stored}")
        found = (record_in(each.metadata) for each in self._servers.documents.values())
        records = [each for each in found if each and each.lesson]
        for record in records:
            self._judge(record)
        for fault in self._story.cured:
            self._look_for_its_lesson(fault, records)
        return self.tally

    def _cures(self, record: Record) -> bool:
        assert record.lesson
        fault = self._story.truth[record.incident_uid][1]
        return bool({record.lesson.fix.type, *self._restores.get(record.id, ())} & fault.cured_by)

    def _look_for_its_lesson(self, fault: faults.Fault, records: list[Record]) -> None:
        self.tally.counts["true fixes"] += 1
        own = [each for each in records if self._story.truth[each.incident_uid][1] is fault]
        if not any(each.lesson and each.lesson.outcome == "Worked" and self._cures(each) for each in own):
            service = next(service for service, its in self._story.truth.values() if its is fault)
            last = max(own, key=lambda each: each.at).sentences[1] if own else "nothing was recorded"
            self.note("true fixes not credited", service.namespace, f"{fault}: {last}")

    def _judge(self, record: Record) -> None:
        assert record.lesson
        lesson, (service, fault) = record.lesson, self._story.truth[record.incident_uid]
        if lesson.outcome not in ("Worked", "Failed", "Relapsed"):
            return
        self.tally.counts["lessons checked"] += 1
        if (lesson.outcome == "Worked") == self._cures(record) or not lesson.fix.type:
            return
        if lesson.outcome == "Worked" and isinstance(fault, faults.VendorDown) and self._gave_no_sign(service, fault):
            self.tally.counts["false lessons with no sign of the truth"] += 1
        else:
            said = f"{record.incident}: {lesson.fix.name} {lesson.outcome} for {fault}: {lesson.detail}"
            self.note("false lessons", service.namespace, said)

    def _gave_no_sign(self, service: Service, fault: faults.VendorDown) -> bool:
        """The vendor came back just when a fix would have shown, or while nobody could look."""
        slack = service.interval * (4 if service.has_gaps else 2)
        shows_within = SETTLE_SECONDS + _SAMPLES * service.interval + slack + service.interval
        if any(each.took_effect - slack <= fault.ends <= each.done + shows_within for each in service.rollouts):
            return True
        return any(start - slack <= fault.ends <= end + shows_within for start, end in self.blind)


def _explains(plan: Json, change: Change, salt: str) -> bool:
    """Whether each field that differs went from one of the plan's values to its other, in the phase's direction."""
    assert change.old and change.new
    ends = ("from", "to") if plan["status"]["phase"] == "Executing" else ("to", "from")
    writes = [*plan["spec"]["changes"], *filter(None, [plan["spec"].get("marker")])]
    planned = {tuple(it["path"]): tuple(map(it.get, ends)) for it in writes if it["kind"] == change.new["kind"]}
    if hashes := planned.get(("spec", "template")):
        planned["spec", "template"] = tuple(each.partition("-")[0] for each in hashes)

    def fields(obj: Json) -> dict[tuple[str, ...], str]:
        notes = {"annotations": obj["metadata"].get("annotations")}
        found = dict(leaves({"metadata": notes, "spec": obj.get("spec"), "data": obj.get("data")}))
        if ("spec", "template") not in planned:
            return found
        others = {path: value for path, value in found.items() if path[:2] != ("spec", "template")}
        return others | {("spec", "template"): salted(content_hash(template_of(obj)), salt)}

    old, new = fields(change.old), fields(change.new)
    differing = (path for path in old.keys() | new.keys() if old.get(path) != new.get(path))
    return all(planned.get(path) == (old.get(path), new.get(path)) for path in differing)
