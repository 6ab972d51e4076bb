from datetime import UTC, datetime, timedelta

import pytest

from twiceshy.api.policy import Verification
from twiceshy.api.signals import Progress, Signal
from twiceshy.diagnose.readings import judge
from twiceshy.machine import verify
from twiceshy.state.rollouts import Rollout

START = datetime(2030, 1, 1, tzinfo=UTC)
RANGE = timedelta(minutes=5)
ERRORS = Signal(name="errors", query="rate(bad_total[5m]) / rate(all_total[5m])", healthy={"below": 0.05})
SUCCESSES = Signal(name="good", query="rate(good_total[5m]) / rate(all_total[5m])", healthy={"above": 0.95})
QUEUE = Signal(name="queue", query="queue_length", healthy={"below": 100})


def ending(signal, before, value_at, settle=timedelta(0), warming_up=(), **trend):
    """At the default timings: the reason of the verdict, and after how many seconds it came."""
    progress, baseline = Progress(started_at=START), judge(signal, [before]).model_copy(update=trend)
    for seconds in range(0, 3600, 30):
        readings, at = [judge(signal, [value_at(seconds)])], START + timedelta(seconds=seconds)
        look = verify.Observation(at, readings, Rollout("Complete"), settle, warming_up=frozenset(warming_up))
        if verdict := verify.verify(progress, verify.Standard([baseline], Verification()), look):
            return verdict.reason, seconds
    raise AssertionError("no verdict")


def over_the_range(before, after):
    return lambda seconds: before + (after - before) * min(seconds / RANGE.total_seconds(), 1)


@pytest.mark.parametrize(("signal", "before", "after"), [(ERRORS, 0.17, 1), (SUCCESSES, 0.83, 0)])
def test_a_share_that_climbs_is_worse_before_its_range_has_passed(signal, before, after):
    assert ending(signal, before, over_the_range(before, after), RANGE) == ("MadeItWorse", 150)


def test_a_settle_time_that_someone_has_set_is_waited_out():
    assert ending(ERRORS, 0.17, over_the_range(0.17, 1), RANGE, ["errors"]) == ("MadeItWorse", 360)


@pytest.mark.parametrize(("before", "after"), [(0.17, 0.17), (0.17, 0.22), (0.051, 0.06)])
def test_a_little_worse_is_only_no_better(before, after):
    assert ending(ERRORS, before, lambda _: after) == ("StillBreached", 300)


def test_a_breach_that_had_not_filled_its_range_is_not_blamed_on_the_fix():
    young = {"healthy_at": START - timedelta(minutes=1)}
    assert ending(ERRORS, 0.2, over_the_range(0.2, 1), RANGE, **young)[0] == "StillBreached"


def test_the_errors_of_a_rollout_do_not_fail_a_fix_that_works():
    assert ending(ERRORS, 0.17, over_the_range(0.5, 0), RANGE)[0] == "Healthy"


def test_a_backlog_that_grew_during_the_rollout_may_drain():
    assert ending(QUEUE, 1000, lambda seconds: max(3000 - 10 * seconds, 0))[0] == "Healthy"


def test_a_backlog_that_was_growing_already_is_not_blamed_on_the_fix():
    assert ending(QUEUE, 1000, lambda seconds: 1000 + 20 * seconds, piling_up=True)[0] == "StillBreached"
