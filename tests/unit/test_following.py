"""Which of several workloads that call each other is blamed."""

from datetime import timedelta

import pytest

from support.memories import NOW, evidence, reading
from twiceshy.api.evidence import Dependency, Measure, RecentChange
from twiceshy.api.resource import Place
from twiceshy.diagnose.diagnosis import diagnose
from twiceshy.diagnose.following import Inspected, blame


def release(made, rolled_out):
    """Both are in seconds before the onset."""
    at, ran_well = NOW - timedelta(seconds=made), timedelta(seconds=rolled_out)
    return [RecentChange(aspect="Release", what="revision 2", at=at, ran_well=ran_well)]


def workload(name, *lines, calls=(), names=(), healthy=False, began=0, **seen):
    """`names` are the dependencies that its errors name."""
    place = Place(kind="Deployment", namespace="shop", name=name)
    called = [Dependency(**dict(place) | {"name": it}, via="env", in_logs=it in names) for it in (*calls, *names)]
    found = evidence(*lines, signals=[reading(healthy_at=NOW - timedelta(seconds=began))], dependencies=called, **seen)
    return Inspected(place, found, not healthy, () if healthy else tuple(diagnose(found, (), place)))


def blamed(*workloads):
    found = blame(workloads[0], {each.place.key: each for each in workloads})
    return [each.place.name for each in ([workloads[0], *found.path][-1], *found.tied)]


@pytest.mark.parametrize(
    ("of_web", "of_pooler", "expected"),
    [
        pytest.param(release(60, 40), release(10, 5), "pooler", id="the dependency came later"),
        pytest.param(release(10, 5), release(60, 40), "web", id="the caller came later"),
        pytest.param(release(8, 2), release(10, 3), "web", id="the caller came only just later"),
        pytest.param(release(8, 0), release(2, 0), "pooler", id="both were rolling out, and the caller began first"),
        pytest.param(release(300, 0), release(100, 90), "web", id="the caller came first, but rolled out slowly"),
    ],
)
def test_a_caller_is_blamed_only_if_its_change_was_closer(of_web, of_pooler, expected):
    web = workload("web", names=["pooler"], changes=of_web)
    assert blamed(web, workload("pooler", healthy=True, changes=of_pooler))[0] == expected


@pytest.mark.parametrize(
    ("lines", "of_web", "expected"),
    [
        pytest.param([], {}, "web", id="it shows nothing of its own"),
        pytest.param(["WARN queue is full"], {}, "web", id="it is flooded"),
        pytest.param(
            ["WARN queue is full"], {"measures": [Measure(name="Load", now=9, before=3)]}, "api", id="a surge"
        ),
        pytest.param(["ERROR worker is stuck"], {}, "api", id="it has a fault"),
        pytest.param(["ERROR TypeError: x is null"], {}, "api", id="it has errors"),
    ],
)
def test_a_callers_release_against_an_unhealthy_dependency(lines, of_web, expected):
    web = workload("web", names=["api"], changes=release(20, 8), **of_web)
    assert blamed(web, workload("api", *lines))[0] == expected


@pytest.mark.parametrize(
    ("of_b", "expected"),
    [({"changes": release(5, 0)}, ["b"]), ({"began": 40}, ["b", "a"]), ({}, ["a", "b"])],
    ids=["it was changed", "it broke first", "a tie is reported"],
)
def test_of_two_unhealthy_dependencies_the_evidence_decides(of_b, expected):
    assert blamed(workload("web", calls=["a", "b"]), workload("a"), workload("b", **of_b)) == expected


def test_the_dependency_that_an_error_names_comes_before_one_that_is_only_called():
    web, middle = workload("web", calls=["a", "middle"]), workload("middle", names=["z"])
    assert blamed(web, middle, workload("a"), workload("z"))[0] == "z"


@pytest.mark.parametrize("began", [0, 1], ids=["together", "the dependency broke first"])
def test_two_workloads_changes_are_rivals_also_if_their_states_have_one_number(began):
    ours, theirs = release(2, 1), release(8, 6)
    ours[0].state = theirs[0].state = 2
    web, api = workload("web", names=["api"], changes=ours), workload("api", changes=theirs, began=began)
    assert blamed(web, api)[0] == "web"
