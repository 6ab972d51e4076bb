"""A workload's history holds its own pods, and no neighbour's, however long their names are."""

import asyncio
import re
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twiceshy.evidence.named_pods import read_named_pods
from twiceshy.state.live import Live
from twiceshy.state.past_pods import is_cut_short, may_be_confused, name_pattern

LONG = "a.b" + "-checkout" * 30
KINDS = st.sampled_from(["Deployment", "DaemonSet"])
HASHES = st.integers(10_000, 2**32 - 1).map(lambda it: str(it).translate(str.maketrans("0123456789", "456789bcdf")))


def pod_of(kind, name, template_hash):
    return (f"{name}-{template_hash}-" if kind == "Deployment" else f"{name}-")[:58] + "x2v4q"


@given(KINDS, st.integers(3, 253), HASHES)
def test_each_of_its_own_pods_matches(kind, length, template_hash):
    name = LONG[: length - 1] + "z"
    assert re.fullmatch(name_pattern(kind, name), pod_of(kind, name, template_hash))


@pytest.mark.parametrize("ending", ["", "-db", "-b", "-worker", "-https", "-v2", "-29456789", "s"])
@pytest.mark.parametrize("kind", ["Deployment", "DaemonSet"])
@pytest.mark.parametrize("other_kind", ["Deployment", "DaemonSet"])
def test_a_neighbours_pod_matches_only_where_pods_are_named_one_by_one(kind, other_kind, ending):
    for length in range(3, 70) if (kind, "") != (other_kind, ending) else ():
        name = LONG[: length - 1] + "z"
        for ours, theirs in ((name, name + ending), (name + ending, name)):
            if re.fullmatch(name_pattern(kind, ours), pod_of(other_kind, theirs, "7d9c8b6f54")):
                assert is_cut_short(kind, ours), (ours, theirs)
                assert is_cut_short(other_kind, theirs), (ours, theirs)
                assert may_be_confused(ours, theirs), (ours, theirs)


def named_pods(name, neighbour):
    def event(reason, maker, message):
        about = {"metadata": {"creationTimestamp": "2030-01-01T00:00:00Z"}, "involvedObject": {"uid": maker}}
        return {"reason": reason, "message": message, **about}

    workload = {"kind": "Deployment", "metadata": {"name": name, "namespace": "shop", "uid": "ours"}}
    objects = {
        "Deployment": [workload],
        "DaemonSet": [{"metadata": {"name": neighbour, "uid": "theirs"}}],
        "Event": [
            event("SuccessfulDelete", "our-replica-set", "Deleted pod: replaced"),
            event("SuccessfulCreate", "our-replica-set", "(combined from similar events): Created pod: evicted"),
            event("SuccessfulCreate", "theirs", "Created pod: neighbours"),
        ],
    }

    async def each(kind, _namespace, **query):
        for obj in objects.get(kind, []):
            if query.get("fieldSelector") in (None, f"reason={obj.get('reason')}"):
                yield obj

    live = Live(workload, [SimpleNamespace(uid="our-replica-set")], [{"metadata": {"name": "running"}}])
    return asyncio.run(read_named_pods(SimpleNamespace(each=each, each_served=each), live))


def test_pods_are_named_only_beside_a_double():
    stem = LONG[:57] + "z"
    assert named_pods(f"{stem}-api", f"{stem}-agent") == ["evicted", "replaced", "running"]
    assert [named_pods(f"{stem}-api", f"x{stem}"), named_pods("web", "web-agent")] == [None, None]
