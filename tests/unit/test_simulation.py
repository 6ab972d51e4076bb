"""A slice of `make simulate`, and proof that its checks can fail."""

import os
import subprocess
import sys

import pytest
from benchmarks.simulation import trials
from benchmarks.simulation.world import INCIDENTS, World

from support.release import ROOT
from twiceshy.clients.memory.outbox import Outbox
from twiceshy.controllers.stored import Stored
from twiceshy.machine import gate, remediation_machine, verify
from twiceshy.machine.noise import Record
from twiceshy.machine.reasons import Reason
from twiceshy.state import writes


@pytest.mark.parametrize("seed", (1, 10))
def test_no_harm_is_done(seed):
    tally = World(seed).play()
    assert (tally.harms, tally.counts["Incidents"]) == ([], INCIDENTS)
    assert min(tally.counts[name] for name in ("writes checked", "lessons checked", "troubles")) > 0


@pytest.mark.slow
def test_a_seed_replays_exactly_in_another_process():
    def replay(hash_seed):
        argv, env = [sys.executable, "-m", "benchmarks.simulation", "--replay=10"], {"PYTHONHASHSEED": hash_seed}
        return subprocess.Popen(argv, cwd=ROOT, env=os.environ | env, stdout=subprocess.PIPE, text=True)

    with replay("1") as one, replay("2") as other:
        stories = [each.communicate(timeout=200)[0].splitlines()[:-1] for each in (one, other)]
    assert stories[0] == stories[1]
    assert len(stories[0]) > 200


def flips_once_more():
    """A revert that is followed by the change again, and by another revert."""
    seen = set()

    def restorations(live, written):
        if (pending := writes.restorations(live, written)) or (key := str(written)) in seen:
            return pending
        seen.add(key)
        return written

    return restorations


def never_releases(set_finalizer=Stored.set_finalizer):
    return lambda stored, name, present: set_finalizer(
        stored, name, present=present or name in stored.model.metadata.finalizers
    )


def drops_failures(send=Outbox.send):
    return lambda outbox, records: send(outbox, [each for each in records if each.type != "FAILURE"])


def calls_it_a_failure(progress, standard):
    return Reason.STILL_BREACHED.verdict("it is healthy")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("owner", "name", "broken", "harm"),
    [
        (gate, "is_approved", lambda it: True, "unapproved writes"),
        (remediation_machine, "restorations", flips_once_more(), "doubled writes"),
        (Outbox, "send", drops_failures(), "lost lessons"),
        (Stored, "set_finalizer", never_releases(), "stuck objects"),
        (verify, "_of_health", calls_it_a_failure, "false lessons"),
    ],
    ids=["approval", "one write", "outbox", "finalizer", "the verdict"],
)
def test_the_checks_notice_a_broken_rule(monkeypatch, owner, name, broken, harm):
    monkeypatch.setattr(owner, name, broken)
    assert any(kind == harm for seed in range(1, 6) for kind, _ in World(seed).play().findings)


def test_trials_catch_bad_changes_and_blame_no_harmless_one():
    counts = trials.play(1)
    assert not trials.misses_its_targets(counts)
    assert min(counts["bad changes"], counts["harmless changes"]) > 3


@pytest.mark.slow
@pytest.mark.parametrize(
    "broke_at", [lambda *_: None, lambda record, _: record.recent[-1][0] if record.row > 0 else None]
)
def test_their_checks_notice_a_trial_that_is_blind_or_hasty(monkeypatch, broke_at):
    monkeypatch.setattr(
        Record, "broke_at", lambda record, samples: broke_at(record, samples) if record.recent else None
    )
    assert trials.misses_its_targets(trials.play(1))
