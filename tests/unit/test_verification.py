import math
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.memories import NOW, reading
from twiceshy.decide import verification
from twiceshy.decide.readings import judge
from twiceshy.model.policy import Verification
from twiceshy.model.signals import Bounds, Progress, Signal
from twiceshy.prometheus.queries import Scope, fill, inspect, pattern_of
from twiceshy.workload.rollouts import Rollout

SETTINGS = Verification(interval="30s", samples=3, timeout="2m")
STATES = {"+": "Healthy", "-": "Unhealthy", "?": "Unknown"}


def verify(states, *, before="-", settle=0):
    """The verdict on one reading every 30 s, and how many readings it took."""
    baseline, rollout = [reading(state=STATES[before])], Rollout("Complete", "")
    progress = verification.follow_rollout(Progress(started_at=NOW), rollout, timedelta(seconds=settle), NOW)
    for taken, state in enumerate(states):
        now = NOW + taken * SETTINGS.interval
        progress = verification.count(progress, [reading(state=STATES[state])], baseline, now)
        if verdict := verification.verdict(progress, rollout, baseline, SETTINGS, now):
            return verdict.outcome, taken + 1
    return None, len(states)


@pytest.mark.parametrize(
    ("states", "options", "expected"),
    [
        ("+++", {}, ("Verified", 3)),
        ("++-+++", {}, ("Verified", 6)),
        ("++?++?", {}, ("Inconclusive", 6)),
        ("--------", {}, ("Failed", 5)),
        ("+++++", {"settle": 60}, ("Verified", 5)),
        ("+++", {"before": "+"}, ("Inconclusive", 3)),
        ("-----", {"before": "+"}, ("Failed", 3)),
    ],
)
def test_verdicts(states, options, expected):
    assert verify(states, **options) == expected


@given(st.text("+-?", min_size=12, max_size=12), st.integers(0, 3))
def test_only_enough_healthy_readings_in_a_row_verify_and_there_is_always_a_verdict(states, skipped):
    outcome, taken = verify(states, settle=skipped * 30)
    assert outcome
    assert (outcome == "Verified") == states[skipped:taken].endswith("+++")
    assert outcome != "Failed" or states[taken - 1] == "-"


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
