"""What is short is never lowered, and a relative cap never moves."""

import json
import random
from datetime import UTC, datetime

import pytest

from support import manifests
from twiceshy.actions.plan import Plan, change
from twiceshy.actions.steps import with_step
from twiceshy.api.actions import Action
from twiceshy.api.evidence import Evidence, Measure, Problem
from twiceshy.api.memory import Fix
from twiceshy.api.remediation import Change, Content
from twiceshy.choose.options import Option
from twiceshy.choose.shortage import Shortage, shortages, sparing
from twiceshy.state import fields
from twiceshy.state.live import Live, Surroundings
from twiceshy.state.templates import content_hash
from twiceshy.state.writes import after

NOW = datetime(2031, 5, 6, tzinfo=UTC)


def option(*changes):
    return Option(Action(name="restore", type="Restore"), Fix(name="restore"), Plan([*changes], None, [], "It", ""))


def drawn(chance):
    def amounts(choices):
        return {name: amount for name in ("cpu", "memory") if (amount := chance.choice([None, *choices]))}

    resources = {name: it for name, it in (("limits", amounts("345")), ("requests", amounts("123"))) if it}
    return Live(manifests.workload(image=chance.choice(["web:1", "web:2"]), resources=resources))


def room(live, resource):
    resources = live.template["spec"]["containers"][0]["resources"]
    limit, request = (resources.get(each, {}).get(resource) for each in ("limits", "requests"))
    return float(limit or "inf"), float(request or limit or 0)


@pytest.mark.parametrize("seed", range(4))
def test_a_plan_that_stays_on_offer_lowers_nothing_that_is_short_and_restores_the_rest(seed):
    chance = random.Random(seed)
    for _ in range(100):
        live, good, (short, other) = drawn(chance), drawn(chance), chance.sample(["cpu", "memory"], 2)
        whole = change(live.workload, fields.TEMPLATE, content_hash(good.template))
        whole.content = Content(from_=json.dumps(live.template), to=json.dumps(good.template))
        spared = sparing(option(whole), live, Surroundings(), [Shortage(short)])
        images = [each.template["spec"]["containers"][0]["image"] for each in (live, good)]
        if spared.futile:
            assert (room(good, short) < room(live, short), images[0]) == (True, images[1])
            continue
        then = after(live, spared.plan.changes)
        assert content_hash(then.template) == spared.plan.changes[0].to
        assert (room(then, short), room(then, other)) == (max(room(live, short), room(good, short)), room(good, other))


def test_fewer_replicas_are_not_proposed_under_a_surge():
    live = Live(manifests.workload(replicas=4))
    fewer = option(change(live.workload, fields.REPLICAS, "2"))
    surge = shortages(Evidence(at=NOW, measures=[Measure(name="Load", now=90, before=30)]), live)
    assert "would lower the replicas" in sparing(fewer, live, Surroundings(), surge).futile
    assert sparing(fewer, live, Surroundings(), [Shortage("memory")]) is fewer


def test_only_the_container_that_was_killed_is_short_and_none_while_pods_find_no_room():
    live, killed = Live(manifests.workload()), Problem(reason="OOMKilled", containers=["proxy"])
    assert shortages(Evidence(at=NOW, pods=[killed]), live) == [("memory", "proxy")]
    assert shortages(Evidence(at=NOW, pods=[killed, Problem(reason="Unschedulable")]), live) == []


def test_the_record_of_steps_is_bounded_and_keeps_the_base_until_the_owners_set_another():
    def step(before, to):
        return Change(kind="Deployment", name="web", path=fields.REPLICAS, from_=str(before), to=str(to))

    steps = {}
    for number in range(2, 99):
        steps = with_step(with_step(steps, step(number, number + 1)), step(number, number + 1))
    (values,) = steps.values()
    assert (values[0], values[-1], len(values)) == ("2", "99", 33)
    assert list(with_step(steps, step(200, 300)).values()) == [["200", "300"]]
