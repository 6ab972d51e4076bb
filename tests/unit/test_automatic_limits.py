from datetime import UTC, datetime, timedelta

import pytest

from twiceshy.machine.automatic import Run, Runs, has_room, suspension, tallied

NOW, HOUR = datetime(2026, 5, 1, tzinfo=UTC), timedelta(hours=1)


def runs(story):
    """A letter for each: failed, verified or running."""
    return Runs(
        items=[
            Run(namespace="a", name="b", uid=str(n), ended_at=None if how == "r" else NOW, failed=how == "f")
            for n, how in enumerate(story)
        ]
    )


@pytest.mark.parametrize(("story", "suspended"), [("ff", False), ("fff", True), ("ffvf", False), ("vfrff", True)])
def test_three_failures_in_a_row_suspend_automatic_actions(story, suspended):
    assert bool(suspension(tallied(runs(story), HOUR), NOW)) == suspended


def test_after_the_cooldown_the_count_starts_again():
    after = tallied(runs("fffr"), HOUR)
    assert "until 01 May 01:00:00 UTC" in suspension(after, NOW)
    assert not suspension(after, NOW + HOUR)
    assert [each.uid for each in after.items] == ["3"]


def test_only_actions_in_flight_take_room_and_their_record_is_bounded():
    assert (has_room(runs("vvfrr"), "new", 3), has_room(runs("rrr"), "new", 3)) == (True, False)
    assert has_room(runs("rrr"), "0", 3)
    assert len(tallied(runs("v" * 100), HOUR).items) < 20
