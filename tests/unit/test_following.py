"""Which of two workloads is blamed, when both were changed shortly before the breach."""

from datetime import UTC, datetime, timedelta

import pytest

from twiceshy.api.evidence import Dependency, Evidence, RecentChange
from twiceshy.api.resource import Place
from twiceshy.diagnose.diagnosis import diagnose
from twiceshy.diagnose.following import Inspected, deepest

ONSET = datetime(2030, 1, 1, tzinfo=UTC)
WEB, POOLER = ({"kind": "Deployment", "namespace": "shop", "name": name} for name in ("web", "pooler"))


def release(made, rolled_out):
    """Both in seconds before the onset."""
    at, ran_well = ONSET - timedelta(seconds=made), timedelta(seconds=rolled_out)
    return RecentChange(aspect="Release", what="revision 2", at=at, ran_well=ran_well)


@pytest.mark.parametrize(
    ("of_web", "of_pooler", "blamed"),
    [
        pytest.param(release(60, 40), release(10, 5), "pooler", id="the dependency came later"),
        pytest.param(release(10, 5), release(60, 40), "web", id="the caller came later"),
        pytest.param(release(8, 2), release(10, 3), "web", id="the caller came only just later"),
        pytest.param(release(8, 0), release(2, 0), "pooler", id="both were rolling out, and the caller began first"),
        pytest.param(release(300, 0), release(100, 90), "web", id="the caller came first, but rolled out slowly"),
    ],
)
def test_a_caller_is_blamed_only_if_its_change_was_closer(of_web, of_pooler, blamed):
    calls = [Dependency(**POOLER, via="env", in_logs=True)]
    evidence = Evidence(at=ONSET, replicas=1, changes=[of_web], dependencies=calls)
    web = Inspected(Place(**WEB), True, True, [], evidence, tuple(diagnose(evidence)))
    pooler = Inspected(Place(**POOLER), True, False, [of_pooler])
    path = deepest(web, {each.place.key: each for each in (web, pooler)})
    assert [web, *path][-1].place.name == blamed
