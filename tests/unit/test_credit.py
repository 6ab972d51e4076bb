"""Where a recovery began, and who shares the credit for it."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twiceshy.api.attribution import Attribution, Intervention, Recovery
from twiceshy.api.memory import Fix
from twiceshy.api.policy import Verification
from twiceshy.machine.credit import recovery_in, shared

STEP = timedelta(seconds=10)
DEFAULTS = Verification()
RESTART, SCALE = Fix(name="restart", type="Restart"), Fix(name="scale", type="Scale")


def at(steps):
    return datetime(2026, 3, 2, tzinfo=UTC) + steps * STEP


def recovery(gaps, **options):
    return recovery_in([(at(place), gap) for place, gap in enumerate(gaps)], STEP, DEFAULTS, **options)


ALONE = Attribution(recovery=Recovery(began=at(50), began_by=at(51), healthy_at=at(51)), share=1)


def other(kind, since=40, until=60):
    return Intervention(kind=kind, what=kind, since=at(since), until=until and at(until))


@given(st.lists(st.floats(0.9, 1.1), min_size=12, max_size=80), st.integers(0, 20))
def test_a_breach_that_ends_at_once_recovers_at_its_last_bad_point(breach, before):
    last = before + len(breach) - 1
    assert recovery([0] * before + breach + [0] * 5) == Recovery(
        began=at(last), began_by=at(last + 1), healthy_at=at(last + 1)
    )


@given(st.integers(15, 60), st.integers(20, 200))
def test_a_backlog_recovers_when_it_begins_to_drain(growing, draining):
    found = recovery(
        [*(1 + it / growing for it in range(growing)), *(2 - 2 * it / draining for it in range(draining)), 0]
    )
    assert abs(found.began - at(growing)) <= DEFAULTS.calm
    assert found.healthy_at == at(growing + draining)


def test_a_later_blip_does_not_move_the_recovery():
    assert recovery([0, *[1] * 20, *[0] * 10, 1, 1, 0]).began == at(20)


def test_short_breaches_are_noise_unless_pods_or_logs_showed_the_fault():
    gaps = [0, *[0.1] * 5, *[0] * 10, 1, 1, 0]
    assert recovery(gaps) is None
    assert recovery(gaps, is_seen_elsewhere=True).began == at(17)


@pytest.mark.parametrize(
    ("fix", "others", "share"),
    [
        (RESTART, [other("Edit")], 0.5),
        (RESTART, [other("Edit"), other("Nearby")], 0.33),
        (RESTART, [other("Edit", until=None)], 0.5),
        (RESTART, [other("Edit", until=49), other("Nearby", since=52)], 1),
        (RESTART, [other("Restart")], 1),
        (SCALE, [other("Restart")], 0.5),
        (SCALE, [other("MorePods")], 1),
    ],
)
def test_those_whose_windows_cover_the_recovery_share_it(fix, others, share):
    found = shared(ALONE, fix, others)
    assert (found.share, found.is_credited, found.doubt is None) == (share, share == 1, share == 1)


def test_more_pods_have_a_faint_claim_to_a_fault_that_is_not_load():
    assert shared(ALONE, RESTART, [other("MorePods")], may_be_load=False).share == 0.8
    assert not shared(ALONE, RESTART, [other("MorePods")], may_be_load=True).is_credited


KINDS = st.sampled_from(["Release", "Edit", "Restart", "MorePods", "Nearby", "Other"])
OTHERS = st.lists(st.builds(other, KINDS, st.integers(0, 100), st.none() | st.integers(1, 100)), max_size=5)


@given(OTHERS, OTHERS)
def test_knowing_of_more_interventions_never_adds_credit(known, more):
    assert 0 < shared(ALONE, RESTART, known + more).share <= shared(ALONE, RESTART, known).share <= 1
