"""What a deleted Incident leaves behind is finished, also if the operator was down when it was deleted."""

import contextlib
import dataclasses
import shlex

import pytest
import structlog

from support.manifests import RESTART, RESTORE, SCALE, SMALLER_POOL
from support.simulated import SimulatedShop, Simulation
from twiceshy.api.annotations import FROM_ALERT, HELD_BY
from twiceshy.report.notifier import Receiver

FLUX_PAUSE = "kustomize.toolkit.fluxcd.io/reconcile"
ARGO_PAUSE = "argocd.argoproj.io/skip-reconcile"
HOUR = 3600


class Operated:
    """The simulation, with a pager and a chat whose messages go no further than a list."""

    def __init__(self, monkeypatch):
        self.simulation, self.sent, self.refusing = Simulation(), [], False
        self.shop, self.api = SimulatedShop(self.simulation, "shop"), self.simulation.servers.api
        self.wait, self.without = self.simulation.wait, self.simulation.without

        async def send(receiver, notice, topic):
            self.sent += [] if self.refusing else [("pagerduty" in receiver.name, topic, notice)]
            return not self.refusing

        monkeypatch.setattr(Receiver, "send", send)
        self.restart(notify_urls=("pagerduty://routing@key", "json://127.0.0.1:1/"))

    def restart(self, **servers):
        with self.without("operator"):
            self.simulation.servers = dataclasses.replace(self.simulation.servers, **servers)

    def down(self, is_down):
        return self.without("operator") if is_down else contextlib.nullcontext()

    def open_pages(self):
        last = {(topic.name, topic.uid): notice for is_pager, topic, notice in self.sent if is_pager}
        return [notice.title for notice in last.values() if not notice.ends_the_page]

    def chat(self, words):
        return [notice for is_pager, _, notice in self.sent if not is_pager and words in notice.title]

    def events(self, reason):
        return [each["message"] for each in self.api.find("Event", "shop") if each["reason"] == reason]

    def noted(self):
        leases = self.api.find("Lease", "twiceshy-system")
        return [key for each in leases for key in each["metadata"].get("annotations", {}) if "/owed-" in key]

    def delete_namespace(self):
        for kind in ("Incident", "Remediation", "Checkpoint", "RemediationPolicy", "Deployment", "ConfigMap", "Lease"):
            for each in self.api.find(kind, "shop"):
                self.api.delete(each, "namespace-controller")


@pytest.fixture
def world(monkeypatch):
    with structlog.testing.capture_logs() as lines:
        world = Operated(monkeypatch)
        with contextlib.closing(world.simulation.loop):
            yield world
    for line in lines:
        if line["event"].startswith("a step broke"):
            raise line["exc_info"]


operator_down = pytest.mark.parametrize("is_down", [False, True], ids=["operator up", "operator down"])


@pytest.mark.parametrize("has_hindsight", [False, True])
def test_finished_objects_wait_only_for_a_hindsight_that_is_configured(world, has_hindsight):
    world.restart(has_hindsight=has_hindsight)
    with world.without("hindsight"):
        incident = world.shop.trouble(RESTART)
        world.shop.api.patch("Incident", incident.name, {"metadata": {"labels": {FROM_ALERT: "true"}}})
        incident.proposal().annotate(rejected="No")
        incident.annotate(resolved="Over").reaches("Resolved")
        world.wait(600)
        assert len(world.api.find("Remediation", "shop")) == 1
        with world.without("operator"):
            world.wait(7 * 24 * HOUR)
        world.wait(60)
        left = [len(world.api.find(kind, "shop")) for kind in ("Incident", "Remediation")]
        assert (left, len(world.noted())) == ([has_hindsight] * 2, has_hindsight)


@operator_down
@pytest.mark.parametrize("what", ["Incident", "namespace"])
def test_records_outlast_their_incident_and_the_operator_while_hindsight_is_down(world, is_down, what):
    shop = world.shop
    with world.without("hindsight"):
        incident = shop.trouble(RESTART, SCALE)
        incident.proposal().annotate(rejected="No")
        shop.fix(incident.proposal(2))
        incident.reaches("Resolved")
        with world.down(is_down):
            incident.delete() if what == "Incident" else world.delete_namespace()
            world.wait(1)
            assert not world.api.find("Incident", "shop") + world.api.find("Remediation", "shop")
        world.wait(30)
        world.restart()
        world.wait(30)
    shop.until(lambda: not world.noted(), "the notes to be cleared")
    assert shop.lessons() == [("restart", "Rejected"), ("scale", "Worked")]
    assert {"INCIDENT", "RUNBOOK", "ACTION"} <= {each.type for each in shop.records()}


def test_a_lesson_outlasts_an_operator_that_dies_before_the_incident_has_it(world):
    incident = world.shop.trouble(RESTART, SCALE)
    plan, link = incident.proposal(), world.simulation._operator.link
    world.api.watchers["Remediation"].append(lambda it: it.obj["status"]["phase"] == "Rejected" and link.thawed.clear())
    plan.annotate(rejected="No").reaches("Rejected")
    with world.without("operator"):
        assert not incident.status.attempts[0].outcome
        incident.delete()
        world.wait(1)
    world.shop.until(lambda: world.shop.lessons() == [("restart", "Rejected")], "the lesson")


def test_a_fix_that_fails_after_its_incident_was_deleted_is_remembered(world):
    with world.without("hindsight"):
        incident = world.shop.trouble(SCALE, verification={"timeout": "20s"})
        incident.proposal().runs()
        incident.delete()
        world.shop.until(lambda: not world.api.find("Remediation", "shop"), "the fix to be seen through")
        world.restart()
    world.shop.until(lambda: world.shop.lessons() == [("scale", "Failed")], "the lesson")


def test_nothing_stays_noted_for_an_incident_that_ends_as_usual(world):
    incident = world.shop.trouble(SCALE)
    incident.fixed()
    incident.has("Retained")
    world.shop.until(lambda: not world.noted() and not world.open_pages(), "the notes to be cleared")
    sent = len(world.sent)
    incident.delete()
    world.wait(60)
    assert len(world.sent) == sent


@operator_down
@pytest.mark.parametrize("comes_back", [False, True], ids=["gone", "its name is taken again"])
def test_the_page_of_a_deleted_incident_is_resolved_once(world, is_down, comes_back):
    incident = world.shop.open(on=None)
    world.shop.until(world.open_pages, "a page")
    world.refusing = True
    with world.down(is_down):
        incident.delete()
        if comes_back:
            world.shop.open(on=None)
    world.wait(60)
    world.restart()
    world.refusing = False
    world.wait(120)
    world.restart()
    world.wait(60)
    resolves = [notice.title for _, _, notice in world.sent if notice.ends_the_page]
    assert (resolves, len(world.open_pages()), len(world.noted())) == (["shop/trouble was deleted"], *[comes_back] * 2)


@pytest.mark.parametrize("how", ["replaced", "turns out good", "namespace deleted"])
def test_the_page_of_a_warning_is_resolved(world, how):
    shop = world.shop
    shop.level(0)
    shop.deploy()
    shop.allow(RESTORE)
    shop.state_is("Good")
    for image, level, verdict in (("web:2", 1, "Bad"), ("web:1", 0, "Good"), ("web:2", 1, "Bad")):
        count = sum(len(each.status.periods) for each in shop.checkpoints())
        shop.release(image=image)
        shop.until(lambda before=count: sum(len(it.status.periods) for it in shop.checkpoints()) > before, "a period")
        shop.level(level)
        shop.state_is(verdict)
    world.wait(60)
    assert world.open_pages() == ["shop/web has been given a state that was Bad before"]
    if how == "namespace deleted":
        with world.without("operator"):
            world.delete_namespace()
    elif how == "replaced":
        shop.release(image="web:3")
    else:
        shop.level(0)
    shop.until(lambda: not world.open_pages() and not world.noted(), "the resolve")
    world.restart()
    world.wait(60)
    assert [notice.ends_the_page for is_pager, _, notice in world.sent if is_pager] == [False, True]


class Held:
    """A fix of a ConfigMap, under a pause of the tool that manages it."""

    def __init__(self, world, tool, **policy):
        self._api, shop = world.api, world.shop
        shop.deploy()
        if tool == "Flux":
            self.place, self._pause = ("ConfigMap", "shop", "web"), FLUX_PAUSE
            marks = {"labels": {"kustomize.toolkit.fluxcd.io/name": "apps"}}
        else:
            self.place, self._pause = ("Application", "argocd", "shop"), ARGO_PAUSE
            marks = {"annotations": {"argocd.argoproj.io/tracking-id": "shop:/ConfigMap:shop/web"}}
            listed = {"resources": [{"kind": "ConfigMap", "namespace": "shop", "name": "web"}]}
            world.api.create("argocd", {"kind": "Application", "metadata": {"name": "shop"}, "status": listed}, "argo")
        shop.api.patch("ConfigMap", "web", {"metadata": marks})
        shop.allow(SMALLER_POOL, hold=True, **policy)
        shop.level(1)
        self.incident = shop.open()
        self.plan = self.incident.proposal().runs()
        assert self.is_paused

    @property
    def is_paused(self):
        notes = self._api.get(*self.place)["metadata"].get("annotations", {})
        assert (self._pause in notes) == (HELD_BY in notes)
        return self._pause in notes

    def lift(self, command):
        *_, pause, signers = shlex.split(command)
        self._api.patch(*self.place, {"metadata": {"annotations": {pause[:-1]: None, signers[:-1]: None}}}, "kubectl")


def fixed_under_a_hold(world, tool):
    held = Held(world, tool)
    world.shop.heal(held.plan)
    held.incident.reaches("Resolved", "Fixed")
    held.incident.has("Held")
    return held


@operator_down
@pytest.mark.parametrize("tool", ["Argo CD", "Flux"])
def test_a_hold_that_protects_a_live_fix_stays_in_sight_until_it_is_lifted(world, tool, is_down):
    held = fixed_under_a_hold(world, tool)
    with world.down(is_down):
        held.incident.delete()
    world.wait(60)
    world.restart()
    world.wait(HOUR)
    (told,) = world.chat(f"was deleted, and {tool} is still paused")
    assert (told.kind, held.is_paused, world.shop.config()) == ("escalation", True, {"POOL": "10"})
    assert f"twiceshy export -n shop {held.plan.name} -o patch" in told.lines[1]
    assert [(each.type, each.status) for each in held.plan.status.conditions][-1] == ("Held", "True")
    assert ["would undo the fix" in each for each in world.events("StillHeld")] == [True, True]
    with world.without("operator"):
        world.wait(24 * HOUR)
    world.shop.until(lambda: len(world.chat("is still paused")) == 2, "a reminder")

    held.lift(told.lines[-1])
    world.shop.until(lambda: not world.noted(), "the notes to be cleared")
    assert (len(world.chat("is lifted")), world.open_pages(), world.api.find("Remediation", "shop")) == (1, [], [])


@operator_down
@pytest.mark.parametrize("why", ["the fix has been taken back", "Deployment web is gone"])
def test_a_hold_that_protects_nothing_is_lifted(world, is_down, why):
    held = fixed_under_a_hold(world, "Argo CD")
    with world.down(is_down):
        if "gone" in why:
            world.delete_namespace()
        else:
            held.incident.delete()
            world.shop.api.patch("ConfigMap", "web", {"data": {"POOL": "40"}})
    world.shop.until(lambda: not held.is_paused and not world.noted(), "the hold to be lifted")
    (told,) = world.chat("is lifted")
    assert (why in told.lines[0], world.chat("is still paused"), world.open_pages()) == (True, [], [])
    assert len(world.events("HoldLifted")) == ("gone" not in why)


@pytest.mark.parametrize("then", ["someone improves on the fix", "the Remediation is deleted too"])
def test_a_hold_is_not_lifted_on_a_doubt(world, then):
    held = fixed_under_a_hold(world, "Argo CD")
    held.incident.delete()
    held.plan.delete() if "deleted" in then else world.shop.api.patch("ConfigMap", "web", {"data": {"POOL": "5"}})
    world.wait(120)
    assert (held.is_paused, len(world.chat("is still paused"))) == (True, 1)


def test_a_fix_that_fails_after_its_incident_was_deleted_lifts_its_hold(world):
    held = Held(world, "Argo CD", verification={"timeout": "30s"})
    held.incident.delete()
    world.shop.until(lambda: not world.noted() and not world.api.find("Remediation", "shop"), "it all to be over")
    assert (held.is_paused, world.shop.config(), world.chat("is still paused")) == (False, {"POOL": "40"}, [])


def test_a_remediation_whose_hold_is_lifted_goes_with_its_incident_again(world):
    held = fixed_under_a_hold(world, "Flux")
    held.lift(held.plan.spec.holds[0].lift_command)
    held.incident.has("Held", "False")
    world.shop.until(lambda: not world.noted(), "the notes to be cleared")
    with world.without("operator"):
        held.incident.delete()
        world.wait(1)
        assert not world.api.find("Remediation", "shop")
