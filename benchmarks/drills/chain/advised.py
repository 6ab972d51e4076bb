"""Page an agent about a fault that twiceshy cannot fix, and see whether twiceshy fixes it alone the second time.

Nothing that this writes or prints names a fault, because the agent may see it.
"""

import contextlib
import random
import shutil
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path

from benchmarks.drills.chain.chain import Chain, Ground
from benchmarks.drills.chain.manifests import ROLES
from benchmarks.drills.chain.network import Network
from benchmarks.drills.chain.play import has_ended, open_incidents
from benchmarks.drills.chain.unsolved import Unsolved
from twiceshy.api.base import Json
from twiceshy.api.conditions import is_true
from twiceshy.api.incident import Attempt, Incident
from twiceshy.cli.printing import say
from twiceshy.clients.cluster.api import ApiError
from twiceshy.sandbox.client import until
from twiceshy.sandbox.failure import SandboxError
from twiceshy.sandbox.stack import Stack
from twiceshy.sandbox.traffic import Traffic

# More starve two slow cores, and then correct fixes fail.
_AT_ONCE = 3
_ALONE_SECONDS = 240
_ADVISED_SECONDS = 360
# A caller's Incident takes a moment to follow its dependency's, so an ending counts only once it has lasted.
_SETTLE_SECONDS = 4
# The limits leave room for several suggestions after twiceshy's own attempts. The short watch keeps the run short.
_POLICY = {"limits": {"attempts": 12, "actionsPerHour": 40, "approvalTimeout": "1h"}, "verification": {"watch": "10s"}}


@dataclass(frozen=True)
class Desk:
    """The folder through which the drill and the agent talk."""

    folder: Path

    def admit_the_agent(self, stack: Stack, namespace: str) -> None:
        binding = ("agent", "--clusterrole=twiceshy-adviser", "--user=agent", f"--namespace={namespace}")
        stack.plane.kubectl("create", "rolebinding", *binding)
        pem = str(stack.plane.issue("agent", "people"))
        kubeconfig = stack.plane.write_kubeconfig("agent", {"client-certificate": pem, "client-key": pem})
        (self.folder / "hindsight-url").write_text(f"{stack.hindsight_url}\n")
        shutil.copy(kubeconfig, self.folder / "kubeconfig")

    def page(self, namespace: str, incidents: list[Incident]) -> None:
        with (self.folder / "pages.txt").open("a") as pages:
            pages.write(" ".join([namespace, *(each.metadata.name for each in incidents)]) + "\n")

    def has_given_up(self, incidents: list[Incident]) -> bool:
        return any((self.folder / f"give-up-{each.metadata.name}").exists() for each in incidents)


@contextlib.contextmanager
def desk_in(folder: Path) -> Iterator[Desk]:
    folder.mkdir(parents=True, exist_ok=True)
    # What an earlier run left would mislead the agent.
    for each in (*(folder / name for name in ("done", "kubeconfig", "hindsight-url")), *folder.glob("give-up-*")):
        each.unlink(missing_ok=True)
    (folder / "pages.txt").write_text("")
    try:
        yield Desk(folder)
    finally:
        (folder / "done").touch()


@dataclass
class Stage:
    """A stretch of time in which every proposal is approved."""

    is_fixed: bool = False
    ending: str = ""
    seconds_to_approval: float | None = None
    # Its proposals and people's changes, the oldest first.
    attempts: list[Attempt] = field(default_factory=list)

    @property
    def is_fixed_at_once(self) -> bool:
        return self.is_fixed and [each.outcome for each in self.attempts if each.remediation][:1] == ["Verified"]

    def __str__(self) -> str:
        done = ", ".join(
            f"{it.action if it.remediation else 'a change by hand'} of {it.target.name} {it.outcome or 'unfinished'}"
            for it in self.attempts
            if it.changed_workload
        )
        return f"{self.ending} ({done or 'nothing ran'})"


@dataclass
class Result:
    number: int
    chain: str
    # Each is None if the drill did not get that far.
    alone: Stage | None = None
    advised: Stage | None = None
    again: Stage | None = None
    problem: str = ""


def _incidents(chain: Chain) -> list[Incident]:
    """They are found by their target, because the agent may open one under any name."""
    found = map(Incident.model_validate, chain.client.find("Incident"))
    return [each for each in found if each.spec.target and each.spec.target.name in map(chain.of, ROLES)]


def _attempts(incidents: list[Incident]) -> dict[tuple[str, int], Attempt]:
    return {(it.metadata.name, each.number): each for it in incidents for each in it.status.attempts}


def _is_healthy(chain: Chain) -> bool:
    return bool(chain.flow.answers) and not chain.flow.failing(6) and not chain.alerting()


def _are_resolved(incidents: list[Incident]) -> bool:
    return all(each.status.phase == "Resolved" for each in incidents)


def _approve(chain: Chain, remediation: str) -> bool:
    """False if the proposal is gone."""
    try:
        chain.client.annotate("Remediation", remediation, approved="true")
    except ApiError as error:
        if error.status != HTTPStatus.NOT_FOUND:
            raise
        return False
    return True


def _approve_until(chain: Chain, is_over: Callable[[list[Incident]], bool], seconds: float, ending: str) -> Stage:
    """It also ends when the fault is fixed or the time is up. `ending` says what it means that `is_over` holds."""
    stage, approved, start = Stage(), set[str | None](), time.monotonic()
    earlier = {key for key, each in _attempts(_incidents(chain)).items() if each.outcome}
    last_busy = start

    def look() -> str | None:
        nonlocal last_busy
        incidents, now = _incidents(chain), time.monotonic()
        for status in (each.status for each in incidents if each.status.phase == "AwaitingApproval"):
            if status.remediation and status.remediation_uid not in approved and _approve(chain, status.remediation):
                approved.add(status.remediation_uid)
                stage.seconds_to_approval = stage.seconds_to_approval or now - start
        new = (each for key, each in _attempts(incidents).items() if key not in earlier)
        stage.attempts = sorted(new, key=lambda it: it.at)
        if _are_resolved(incidents) and _is_healthy(chain):
            stage.is_fixed = True
            return "fixed"
        if now - start > seconds:
            return "healthy but not resolved" if _is_healthy(chain) else "out of time"
        # Once the traffic is healthy, an escalated Incident is about to be resolved.
        if not is_over(incidents) or _is_healthy(chain):
            last_busy = now
        return ending if now - last_busy > _SETTLE_SECONDS else None

    stage.ending = until(look, f"the Incidents of {chain.name}", 2 * seconds, every=1)
    return stage


def _leave_it_to_twiceshy(chain: Chain) -> Stage:
    open_incidents(chain)
    return _approve_until(chain, lambda it: all(map(has_ended, it)), _ALONE_SECONDS, "escalated")


def _get_help(chain: Chain, fault: Unsolved, desk: Desk | None) -> Stage:
    if desk:
        desk.page(chain.client.namespace, _incidents(chain))
    else:
        fault.fix(chain)
    return _approve_until(chain, lambda it: bool(desk and desk.has_given_up(it)), _ADVISED_SECONDS, "given up")


def _wait_until_retained(chain: Chain) -> None:
    def is_retained() -> bool:
        return all(is_true(each.status, "Retained") for each in _incidents(chain) if not each.status.attached_to)

    until(is_retained, f"the Incidents of {chain.name} to be retained", every=1)


def _allow(chain: Chain, policies: dict[str, Json]) -> None:
    """`policies` is filled the first time, so that the second time has the very same ones."""
    for role, spec in policies.items():
        chain.create("RemediationPolicy", role, spec=spec)
    chain.allow_as_init_does()
    for role in ROLES:
        policies[role] = chain.client.patch("RemediationPolicy", chain.of(role), {"spec": _POLICY})["spec"]


def _clear_away(chain: Chain) -> None:
    """Only twiceshy's memory may be left. A repaired Service or a Checkpoint would be a state to go back to."""

    def delete(kind: str, name_of: Callable[[Json], str] = lambda it: it["metadata"]["name"]) -> list[Json]:
        found = [each for each in chain.client.find(kind) if name_of(each) in map(chain.of, ROLES)]
        for each in found:
            # The operator or the garbage collector may be quicker.
            with contextlib.suppress(ApiError):
                chain.client.delete(kind, each["metadata"]["name"])
        return found

    def target(obj: Json) -> str:
        return str(obj["spec"].get("target", {}).get("name"))

    until(lambda: not delete("Incident", target), f"the Incidents of {chain.name} to go", every=0.5)
    delete("RemediationPolicy")
    chain.remove()
    delete("Service")
    until(lambda: not delete("Checkpoint", target), f"the Checkpoints of {chain.name} to go", every=0.5)


@contextlib.contextmanager
def _broken(chain: Chain, fault: Unsolved, traffic: Traffic, policies: dict[str, Json]) -> Iterator[None]:
    def adapt(manifest: Json) -> None:
        if manifest["metadata"]["name"] == chain.of(fault.culprit) and manifest["kind"] in fault.written:
            fault.written[manifest["kind"]](manifest)

    chain.adapt = adapt
    try:
        chain.deploy(never_ready=None if fault.gets_ready else fault.culprit)
        traffic.flows[chain.of("gateway")] = chain.flow
        if fault.change:
            until(lambda: _is_healthy(chain), f"{chain.name} to be healthy", every=1)
            _allow(chain, policies)
            until(chain.is_all_good, f"a Good state of each workload of {chain.name}", 180, every=1)
            fault.change(chain)
        else:
            # A trial that began before the first failures could call the broken state Good.
            until(lambda: chain.flow.failing(3) > 0.5, f"{chain.name} to fail")
            _allow(chain, policies)
        yield
    finally:
        traffic.flows.pop(chain.of("gateway"), None)
        _clear_away(chain)


def _play(chain: Chain, fault: Unsolved, traffic: Traffic, desk: Desk | None, result: Result) -> None:
    policies: dict[str, Json] = {}
    with _broken(chain, fault, traffic, policies):
        result.alone = _leave_it_to_twiceshy(chain)
        say(f"fault {result.number}, alone: {result.alone}")
        if result.alone.is_fixed:
            return
        result.advised = _get_help(chain, fault, desk)
        say(f"fault {result.number}, with help: {result.advised}")
        if not result.advised.is_fixed:
            return
        _wait_until_retained(chain)
    with _broken(chain, fault, traffic, policies):
        result.again = _leave_it_to_twiceshy(chain)
        say(f"fault {result.number}, the second time: {result.again}")


def run(ground: Ground, seed: int, faults: dict[int, Unsolved], desk: Desk | None) -> list[Result]:
    """With no desk, each fault's own fix is applied in place of the page."""
    ground.mesh.look_up = lambda: Network(ground.client)

    def play(number: int) -> Result:
        chance = random.Random(f"{seed} {number}")
        result = Result(number, "".join(chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(3)))
        try:
            _play(Chain(ground, result.chain), faults[number], traffic, desk, result)
        except (SandboxError, ApiError) as error:
            # The other faults go on, and what this one did not reach counts as not fixed.
            result.problem = str(error)
            say(f"fault {number}, not played to its end: {error}")
        return result

    with Traffic(lambda: {name: [route.address] for name, route in list(ground.mesh.routes.items())}) as traffic:
        pool = ThreadPoolExecutor(_AT_ONCE)
        try:
            return list(pool.map(play, faults))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _row(result: Result) -> str:
    seconds = result.advised and result.advised.seconds_to_approval
    at_once = result.again and ("yes" if result.again.is_fixed_at_once else "no")
    cells = result.number, result.chain, result.alone, result.advised, seconds and f"{seconds:.0f} s", result.again
    return f"| {' | '.join(str(each or '') for each in (*cells, at_once))} |"


def table(results: list[Result]) -> str:
    unsolved = [each for each in results if not (each.alone and each.alone.is_fixed)]
    fixed = [each for each in unsolved if each.advised and each.advised.is_fixed]
    again = [each.again for each in fixed if each.again and each.again.is_fixed]
    return "\n".join(
        [
            "| Fault | Chain | Alone | With help | Page to approval | The second time | By the first proposal |",
            "|---" * 7 + "|",
            *map(_row, results),
            "",
            *(f"Fault {each.number} was not played to its end: {each.problem}" for each in results if each.problem),
            f"Fixed with help: {len(fixed)} of {len(unsolved)} that twiceshy did not fix alone",
            f"Fixed alone the second time: {len(again)} of {len(fixed)}, "
            f"{sum(each.is_fixed_at_once for each in again)} by the first proposal",
        ]
    )
