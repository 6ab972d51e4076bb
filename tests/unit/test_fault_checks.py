"""The checks of `make faults` can fail."""

from datetime import timedelta

import pytest
from benchmarks.faults.checks import Seen, bad_changes, changes_in, lost_lessons
from benchmarks.rig import Write

from support.manifests import RESTART
from support.memories import NOW, remembered


def written(text):
    """No mark is a revert. A question mark after it is a write whose sender died before the answer."""
    mark, in_doubt = text.removesuffix("?"), text.endswith("?")
    patch = [{"path": "/data", "value": {"POOL": "10", "MARK": mark} if mark else {"POOL": "40"}}]
    return Write(NOW, "patch", "configmaps", "", "shop", "web", False, not in_doubt, patch, in_doubt)


@pytest.mark.parametrize(
    ("marks", "harms"),
    [
        (["a", None, "b"], []),
        (["a", "b", "a"], []),
        (["a", "a"], ["double applies"]),
        (["a", None, "a"], ["double applies"]),
        (["unknown"], ["unapproved writes"] * 2),
        (["late"], ["unapproved writes"]),
        ([None], ["double applies", "unapproved writes"]),
        (["a?", None], []),
        (["a?", "a", None], []),
        (["a", "?", None, "b"], []),
        (["a", "a?"], ["double applies"]),
        (["a?", None, "a"], ["double applies"]),
        (["late?"], ["unapproved writes"]),
    ],
)
def test_writes(marks, harms):
    seen = Seen("shop", approved={"a": NOW, "b": NOW, "late": NOW + timedelta(seconds=1)})
    seen.pools |= dict.fromkeys(seen.approved, "10")
    assert [
        kind for kind, _ in bad_changes(seen, changes_in(seen.namespace, [written(mark or "") for mark in marks]))
    ] == harms


@pytest.mark.parametrize(
    ("resource", "path", "value"),
    [("configmaps", "/data", {"POOL": "999", "MARK": "a"}), ("deployments", "/spec/replicas", 0)],
)
def test_a_write_that_differs_from_the_plan_is_unapproved(resource, path, value):
    seen = Seen("shop", approved={"a": NOW}, pools={"a": "10"})
    write = Write(NOW, "patch", resource, "", "shop", "web", False, True, [{"path": path, "value": value}])
    assert "unapproved writes" in dict(bad_changes(seen, [write]))


def test_a_lesson_is_lost_if_it_is_missing_or_says_something_else():
    seen = Seen("shop", lessons={"kept": "Failed", "stale": "Worked", "missing": "Rejected"})
    records = [remembered(RESTART, "Failed", remediation="kept"), remembered(RESTART, "Watching", remediation="stale")]
    assert [line.split()[1] for line in lost_lessons(seen, records)] == ["stale", "missing"]
