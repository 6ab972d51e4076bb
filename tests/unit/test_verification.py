import math
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.memories import NOW, reading
from twiceshy.api.policy import Verification
from twiceshy.api.remediation import Proof
from twiceshy.api.signals import Bounds, Progress, Signal
from twiceshy.clients.prometheus.queries import Scope, fill, inspect, pattern_of
from twiceshy.diagnose.readings import judge
from twiceshy.machine import verify
from twiceshy.state.live import Live
from twiceshy.state.rollouts import Rollout, is_untouched

SETTINGS = Verification(interval="30s", samples=3, timeout="2m", watch="5m")
STATES = {"+": "Healthy", "-": "Unhealthy", "?": "Unknown"}
COMPLETE = Rollout("Complete")


def read(mark, name="errors"):
    """A mark is one of STATES, or the gap of a breach. It was 100 before the change."""
    gap = 100 if mark == "-" else mark
    return reading(name, STATES.get(mark, "Unhealthy"), gap=None if mark in ("+", "?") else gap)


def play(marks, *, before="-", settle=0, rollouts=(), added=None):
    """One reading every 30 s. Gives the verdict, the number of readings that it took, and the progress."""

    def readings(mark):
        return [read(mark), *([read(added, "mine")] if added else [])]

    progress, standard = Progress(started_at=NOW), verify.Standard(readings(before), SETTINGS, ["mine"])
    for taken, mark in enumerate(marks):
        rollout = rollouts[taken] if taken < len(rollouts) else COMPLETE
        at, wait = NOW + taken * SETTINGS.interval, timedelta(seconds=settle)
        if verdict := verify.verify(progress, standard, verify.Observation(at, readings(mark), rollout, wait)):
            return verdict, taken + 1, progress
    return None, len(marks), progress


def rolling(*ready):
    return [Rollout("Progressing", "some pods", ready=each) for each in ready]


@pytest.mark.parametrize(
    ("marks", "options", "reason", "taken"),
    [
        ("+++", {}, "Healthy", 3),
        ("++-+++", {}, "Healthy", 6),
        ("--------", {}, "StillBreached", 5),
        ("+++++", {"settle": 60}, "Healthy", 5),
        ("+++", {"before": "+"}, "NothingBreached", 3),
        ("-----", {"before": "+"}, "MadeItWorse", 3),
        ("????-", {}, "NoData", 5),
        ("-+-" * 10, {}, "Unsteady", 25),
        ([*range(99, 0, -9), *"+++"], {}, "Healthy", 14),
        ([*range(900, 0, -60), *"+++"], {}, "Healthy", 18),
        (range(99, 0, -2), {}, "StillImproving", 25),
        ([40] * 9, {}, "Improved", 5),
        ([95, 99, 90, 97, 94], {}, "StillBreached", 5),
        ("+" * 9, {"added": "-"}, "AddedSignalBreached", 5),
        ("-" * 9, {"added": "-"}, "StillBreached", 5),
        ("-" * 50 + "+++", {"rollouts": rolling(*range(50))}, "Healthy", 53),
        ("-" * 50, {"rollouts": rolling(0, 1, *[2] * 48)}, "RolloutTimeout", 23),
    ],
)
def test_verdicts(marks, options, reason, taken):
    verdict, count, _ = play(list(marks), **options)
    assert (verdict.reason, count) == (reason, taken)


@given(st.text("+-?", min_size=32, max_size=32), st.integers(0, 3))
def test_there_is_always_a_verdict_and_it_rests_on_readings_in_a_row(marks, skipped):
    verdict, taken, _ = play(marks, settle=skipped * 30)
    counted = marks[skipped:taken]
    assert (verdict.outcome == "Verified") == counted.endswith("+++")
    if verdict.outcome == "Failed":
        assert counted.replace("?", "").endswith("---")
        assert counted.count("?") * 2 <= len(counted)


@pytest.mark.parametrize(
    ("marks", "added", "reason"),
    [
        ("+" * 11, "+", "Held"),
        ("+-+-++-++++", "+", "Held"),
        ("++---", "+", "BreachReturned"),
        ("?" * 14 + "+", "+", "NoData"),
        ("+" * 15, "-", "AddedSignalBreached"),
        ("+-" * 18, "+", "Unsteady"),
    ],
)
def test_how_a_watch_ends(marks, added, reason):
    progress, proof = Progress(started_at=NOW, counts_from=NOW), Proof(settings=SETTINGS, added_signals=["mine"])
    verdicts = (
        verify.watch(progress, proof, [read("-")], [read(mark), read(added, "mine")], NOW + at * SETTINGS.interval)
        for at, mark in enumerate(marks)
    )
    assert next(filter(None, verdicts)).reason == reason


@given(st.lists(st.floats()))
def test_a_signal_is_healthy_only_if_every_series_is_a_number_in_range(values):
    state = judge(Signal(name="s", query="q", healthy=Bounds(above=0, below=1)), values).state
    assert (state == "Healthy") == (bool(values) and all(0 < value < 1 for value in values))
    assert state != "Unhealthy" or not all(map(math.isnan, values))


@pytest.mark.parametrize(
    ("query", "seconds"),
    [
        ("up", 0),
        ("rate(a[2m]) / rate(b[5m])", 300),
        ("max_over_time(rate(a[1m])[10m:30s])", 660),
        ("rate(a[1m] offset 2m)", 180),
        ("rate(a[1m]) / rate(a[1m] offset 1d)", 60),
    ],
)
def test_readings_wait_for_the_longest_reach_of_the_query(query, seconds):
    assert inspect(query).lookback == timedelta(seconds=seconds)


def test_variables_are_filled_in_and_no_pods_match_nothing():
    scope = Scope("shop", "web", pattern_of(["web.1-b", "web-a"]))
    assert fill('x{n="$namespace",p=~"${pods}",q="$podsx"}', scope) == 'x{n="shop",p=~"web-a|web[.]1-b",q="$podsx"}'
    assert pattern_of([]) == "NO_PODS"


def test_taking_a_bad_pod_away_is_an_effect_though_no_new_one_is_ready():
    good = {"metadata": {"creationTimestamp": "2026-01-01T00:00:00Z"}}
    assert is_untouched(Live({}, pods=[good, good]), NOW, pods_before=2)
    assert not is_untouched(Live({}, pods=[good]), NOW, pods_before=2)


def test_the_incidents_signals_in_a_proof_that_an_earlier_release_stored_are_confined():
    signals = [{"name": name, "query": "up", "healthy": {"above": 0}} for name in ("of-the-policy", "mine")]
    proof = Proof.model_validate({"signals": signals, "addedSignals": ["mine"]})
    assert [each.confined for each in proof.signals] == [None, True]
