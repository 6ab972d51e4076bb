"""The checks of `make faults` can fail."""

from datetime import timedelta

import pytest
from benchmarks.faults.checks import Seen, bad_writes, lost_lessons
from benchmarks.rig import Write

from support.manifests import RESTART
from support.memories import NOW, remembered


@pytest.mark.parametrize(
    ("marks", "harms"),
    [
        (["a", None, "b"], []),
        (["a", "b", "a"], []),
        (["a", "a"], ["double applies"]),
        (["a", None, "a"], ["double applies"]),
        (["unknown"], ["unapproved writes"]),
        (["late"], ["unapproved writes"]),
    ],
)
def test_writes(marks, harms):
    seen = Seen("shop", approved={"a": NOW, "b": NOW, "late": NOW + timedelta(seconds=1)})
    patches = ([{"path": "/data", "value": {"MARK": mark} if mark else {}}] for mark in marks)
    writes = [Write(NOW, "patch", "configmaps", "", "shop", "web", False, True, patch) for patch in patches]
    assert [kind for kind, _ in bad_writes(seen, writes)] == harms


def test_a_lesson_is_lost_if_it_is_missing_or_says_something_else():
    seen = Seen("shop", lessons={"kept": "Failed", "stale": "Worked", "missing": "Rejected"})
    records = [remembered(RESTART, "Failed", remediation="kept"), remembered(RESTART, "Watching", remediation="stale")]
    assert [line.split()[1] for line in lost_lessons(seen, records)] == ["stale", "missing"]
