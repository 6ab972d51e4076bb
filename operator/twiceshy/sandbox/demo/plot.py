"""Play the engineer in two incidents, and fail if the operator does not do what the story says."""

from collections.abc import Callable
from typing import Protocol

from twiceshy.api.base import Json
from twiceshy.api.incident import Incident, IncidentStatus
from twiceshy.api.remediation import Remediation
from twiceshy.sandbox.client import Client, until
from twiceshy.sandbox.demo.stage import Stage
from twiceshy.sandbox.failure import SandboxError
from twiceshy.sandbox.postgres import start_postgres
from twiceshy.sandbox.stack import Stack
from twiceshy.sandbox.traffic import Flow, Traffic

NAMESPACE = "shop"
_MAX_CONNECTIONS = 50
REQUESTS_PER_SECOND = 20
# New customers a second. Each takes a connection in each pod.
USUAL, _RUSH = 0.9, 6
_CORRECTION = "Postgres takes 50 connections, and two pools of 40 are already too many"


def expect(holds: object, what: str) -> None:
    if not holds:
        raise SandboxError(f"the story did not happen: expected {what}")


class Load(Protocol):
    new_customers_per_second: float

    def failing(self, seconds: float) -> float: ...


class Story:
    def __init__(self, stage: Stage, get: Callable[[str, str], Json], flow: Load) -> None:
        self._stage, self._get, self._flow = stage, get, flow
        self._told: set[str] = set()

    def tell(self) -> None:
        incidents = [self._first_incident(), self._second_incident()]
        self._stage.scene("Side by side")
        self._stage.compare(incidents)

    def _first_incident(self) -> tuple[Incident, Remediation]:
        name, stage = "payment-500s", self._stage
        stage.scene("1. The first incident")
        stage.say("A payment service, and the policy that says what twiceshy may do to it.")
        stage.kubectl("apply", "-f", "payment.yaml", "-f", "policy.yaml")
        self._break_payments()
        stage.kubectl("apply", "-f", "first-incident.yaml")
        restart = self.proposal(name, 1, "restart")
        self.decide(restart, "twiceshy.io/approved=true")

        larger = self.proposal(name, 2, "larger-pool")
        expect(self._incident(name).status.attempts[0].outcome in ("Relapsed", "Failed"), "the restart to fail")
        stage.say("The engineer knows better, says why, and names the fix.")
        self.decide(larger, f"twiceshy.io/rejected={_CORRECTION}", "twiceshy.io/instead=smaller-pool")
        self.decide(self.proposal(name, 3, "smaller-pool"), "twiceshy.io/approved=true")
        ended = self.resolved(name)
        stage.say("The Incident and its Remediations are deleted. What they taught is in Hindsight.")
        stage.kubectl("-n", NAMESPACE, "delete", "incident", name)
        return ended, restart

    def _second_incident(self) -> tuple[Incident, Remediation]:
        name, stage = "checkout-errors", self._stage
        stage.scene("2. The fault comes back")
        stage.say("Nobody put the fix in Git, and the service is deployed afresh from the old manifests.")
        stage.kubectl("replace", "--force", "-f", "payment.yaml")
        self._break_payments()
        stage.kubectl("apply", "-f", "second-incident.yaml")
        proposal = self.proposal(name, 1, "smaller-pool")
        why = "\n".join(proposal.spec.why)
        expect("restart failed" in why and _CORRECTION in why, "it to cite the failure and the correction")
        expect(proposal.spec.without_memory == "restart", "a restart without memory")
        self.decide(proposal, "twiceshy.io/approved=true")
        return self.resolved(name), proposal

    def _break_payments(self) -> None:
        self._stage.kubectl("-n", NAMESPACE, "rollout", "status", "deployment/payment", "--timeout=60s")
        until(lambda: self._flow.failing(2) < 0.1, "payments to work")
        self._stage.say("A rush of customers fills the connection pools, until Postgres takes no more.")
        self._flow.new_customers_per_second = _RUSH
        until(lambda: self._flow.failing(6) > 0.8, "payments to fail")
        self._flow.new_customers_per_second = USUAL
        self._stage.report(f"{self._flow.failing(2):.0%} of payments fail")

    def decide(self, remediation: Remediation, *notes: str) -> None:
        self._stage.kubectl("-n", NAMESPACE, "annotate", "remediation", remediation.metadata.name, *notes)

    def _incident(self, name: str) -> Incident:
        return Incident.model_validate(self._get("Incident", name))

    def follow(self, name: str, done: Callable[[IncidentStatus], object], what: str) -> Incident:
        def look() -> Incident | None:
            incident = self._incident(name)
            for moment in incident.status.timeline:
                line = f"{moment.at:%H:%M:%S} {moment.reason}: {moment.message}"
                if line not in self._told and moment.reason not in ("Opened", "AwaitingApproval"):
                    self._told.add(line)
                    self._stage.report(line)
            return incident if done(incident.status) else None

        return until(look, what, 120)

    def proposal(self, name: str, number: int, action: str) -> Remediation:
        status = self.follow(name, lambda it: len(it.attempts) >= number or it.phase == "Resolved", action).status
        expect(status.phase == "AwaitingApproval", f"{name} to await approval, not to be {status.phase}")
        remediation = Remediation.model_validate(self._get("Remediation", str(status.remediation)))
        self._stage.proposal(remediation)
        expect(remediation.spec.action == action, f"{action} as proposal {number}, not {remediation.spec.action}")
        return remediation

    def resolved(self, name: str) -> Incident:
        def is_retained(status: IncidentStatus) -> bool:
            true = {condition.type for condition in status.conditions if condition.status == "True"}
            return {"Resolved", "Retained"} <= true

        incident = self.follow(name, is_retained, f"{name} to be resolved and retained")
        expect(incident.status.reason == "Fixed" and self._flow.failing(5) < 0.05, "payments to work again")
        self._stage.kubectl("-n", NAMESPACE, "get", "incidents,remediations")
        return incident


def play(stack: Stack) -> None:
    url = start_postgres(stack.site, "payment-postgres", max_connections=str(_MAX_CONNECTIONS))
    client, stage = Client(stack.plane, NAMESPACE), Stage(stack.plane.kubectl)
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "payment-database"}}
    client.create({**secret, "stringData": {"DATABASE_URL": url}})
    with Traffic(Client(stack.plane, NAMESPACE).ready_pods) as traffic:
        flow = traffic.flows["payment"] = Flow(REQUESTS_PER_SECOND, USUAL)
        Story(stage, client.get, flow).tell()
