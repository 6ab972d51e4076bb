"""The faults. The seed fixes their order and their delays, but not the servers' timing."""

import contextlib
import functools
import itertools
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import requests

from benchmarks import rig
from benchmarks.faults.play import Play
from benchmarks.faults.run import FaultRun
from twiceshy.sandbox.client import until
from twiceshy.sandbox.processes import Server

SERVERS = ("kube-apiserver", "prometheus", "hindsight")
KINDS = ("Incident", "Remediation", "RemediationPolicy", "Deployment", "Namespace")
PHASES = (
    "Investigating",
    "AwaitingApproval",
    "Executing",
    "Verifying",
    "Reverting",
    "Watching",
    "Resolved",
    "Escalated",
)
# These last milliseconds, so they are caught by a write: its resource, and which one of the play it is.
_BRIEF = {"Investigating": ("remediations", 2), "Executing": ("configmaps", 1), "Reverting": ("configmaps", 2)}


def _is_real(write: rig.Write, resource: str) -> bool:
    return write.resource == resource and not write.dry_run and write.stored


def _is_a_revert(write: rig.Write) -> bool:
    return _is_real(write, "configmaps") and "MARK" not in str(write.body)


# What the operator has just written when it is struck.
STEPS: dict[str, Callable[[rig.Write], bool]] = {
    "a lock": lambda it: _is_real(it, "leases") and it.namespace.startswith("faults-"),
    "a new Remediation": lambda it: it.resource == "remediations" and it.verb == "create",
    "an Incident's status": lambda it: _is_real(it, "incidents"),
    "a Remediation's status": lambda it: _is_real(it, "remediations") and it.subresource == "status",
    "a dry run": lambda it: it.dry_run and it.resource == "deployments",
    "the finalizer": lambda it: _is_real(it, "remediations") and it.verb == "patch" and not it.subresource,
    "the first half of a change": lambda it: _is_real(it, "configmaps") and not _is_a_revert(it),
    "the second half of a change or revert": lambda it: _is_real(it, "deployments"),
    "the first half of a revert": _is_a_revert,
}


def _reach(run: FaultRun, step: str, at_once: int) -> None:
    for _ in range(40):
        run.keep_playing(at_once)
        if run.wait_for(STEPS[step], 3):
            return
    raise TimeoutError(f"the operator never wrote {step}")


def _steps(run: FaultRun, names: Sequence[str]) -> Iterator[str]:
    while True:
        yield from run.chance.sample(names, len(names))


def kills(run: FaultRun, count: int, at_once: int = 6) -> None:
    operator = run.stack.site.servers["operator"]
    for step in itertools.islice(_steps(run, [*STEPS, "a random moment"]), count):
        if step in STEPS:
            _reach(run, step, at_once)
        else:
            operator.wait()
            time.sleep(run.chance.uniform(0, 1))
        operator.send(signal.SIGKILL)
        operator.stop()
        operator.start()
        run.result.faults[f"killed after {step}"] += 1
    operator.wait()


@contextlib.contextmanager
def _frozen(server: Server) -> Iterator[None]:
    server.send(signal.SIGSTOP)
    try:
        yield
    finally:
        server.send(signal.SIGCONT)


def _leads(server: Server) -> bool:
    return "twiceshy_leader 1" in requests.get(f"http://{server.env['TWICESHY_LISTEN']}/metrics", timeout=10).text


def failovers(run: FaultRun, steps: Sequence[str]) -> None:
    """The leader is frozen in mid-action, and woken once the other has gone on with the work."""
    stack, settings = run.stack, {"LEASE_DURATION": "3s", "LEADER_NAMESPACE": "twiceshy-system"}
    stack.site.servers["operator"].stop()
    with rig.another_operator(stack, "one", **settings) as one, rig.another_operator(stack, "two", **settings) as two:
        for step in steps:
            leader = until(lambda: next(filter(_leads, (one, two)), None), "a leader")
            _reach(run, step, 2)
            with _frozen(leader):
                until(functools.partial(_leads, two if leader is one else one), "the other to lead")
                run.wait_for(STEPS["a Remediation's status"], 10)
                time.sleep(run.chance.uniform(0, 2))
            run.result.faults[f"frozen after {step}"] += 1
        for play in run.plays:
            play.join(120)
    stack.site.servers["operator"].start().wait()


def outages(run: FaultRun, cases: Sequence[tuple[str, str]], seconds: float) -> None:
    for (name, how), step in zip(cases, _steps(run, list(STEPS)), strict=False):
        server = run.stack.site.servers[name]
        _reach(run, step, 3)
        for play in run.plays:
            # With no readings, Inconclusive is the right end.
            play.must_be_fixed &= not (name == "prometheus" and play.is_alive())
        if how == "hanging":
            with _frozen(server):
                time.sleep(seconds)
        else:
            server.stop()
            time.sleep(seconds if how == "down" else 0)
            server.start().wait()
        run.result.faults[f"{name} {how}"] += 1


def deletions(run: FaultRun, cases: Sequence[tuple[str, Sequence[str]]]) -> None:
    def strike(play: Play, kind: str, phase: str) -> None:
        play.delete(kind)
        run.result.faults[f"{kind} deleted while {phase}"] += 1

    for phase, kinds in cases:
        plays = {kind: run.new_play() for kind in kinds}
        writes = run.follow(120)
        for kind, play in plays.items():
            play.rejects_all, play.must_be_fixed = phase == "Escalated", False
            if phase not in _BRIEF:
                play.in_phase = phase, functools.partial(strike, play, kind, phase)
            play.start()
        waiting = {play.api.namespace: kind for kind, play in plays.items() if phase in _BRIEF}
        counts: Counter[str] = Counter()
        while waiting:
            write, (resource, which) = next(writes), _BRIEF[phase]
            if _is_real(write, resource) and (resource == "configmaps" or write.verb == "create"):
                counts[write.namespace] += 1
                if counts[write.namespace] == which and write.namespace in waiting:
                    kind = waiting.pop(write.namespace)
                    with _frozen(run.stack.site.servers["operator"]):
                        strike(plays[kind], kind, phase)
        for play in plays.values():
            play.join(120)
