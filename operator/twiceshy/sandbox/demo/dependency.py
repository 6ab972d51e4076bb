"""The demo's last scenes: a bad config edit in one service, and then in its Service, makes another fail."""

from twiceshy.api.checkpoint import Checkpoint
from twiceshy.api.evidence import Cause
from twiceshy.sandbox.client import Client, until
from twiceshy.sandbox.demo.plot import NAMESPACE, Story, expect
from twiceshy.sandbox.demo.proxy import service_proxy
from twiceshy.sandbox.demo.stage import Stage
from twiceshy.sandbox.stack import Stack
from twiceshy.sandbox.traffic import Flow, Traffic

_REQUESTS_PER_SECOND = 10


def play(stack: Stack) -> None:
    client, stage = Client(stack.plane, NAMESPACE), Stage(stack.plane.kubectl)

    def behind(service: str) -> list[str]:
        return traffic.pods_of(Client(stack.plane, NAMESPACE).get("Service", service)["spec"]["selector"]["app"])

    with Traffic(Client(stack.plane, NAMESPACE).ready_pods) as traffic, service_proxy(behind) as proxy:
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "service-proxy"}}
        client.create({**secret, "stringData": {"http_proxy": proxy}})
        stage.scene("3. The cause is somewhere else")
        stage.say("checkout calls tax. Their policy names no key and no value: it allows a restart and a restore.")
        stage.kubectl("apply", "-f", "orders.yaml")
        until(lambda: traffic.pods_of("tax") and traffic.pods_of("checkout"), "both to start")
        flow = traffic.flows["checkout"] = Flow(_REQUESTS_PER_SECOND)
        _break_tax(stage, client, flow)
        _take_it_back(stage, Story(stage, client.get, flow))
        expect(client.get("ConfigMap", "tax")["data"] == {"TAX_RATE": "0.19"}, "the old rate to be back")
        _break_its_service(stage, flow)
        _restore_the_service(stage, Story(stage, client.get, flow))


def _break_tax(stage: Stage, client: Client, flow: Flow) -> None:
    def is_known_good() -> bool:
        states = map(Checkpoint.model_validate, client.find("Checkpoint"))
        return any(each.spec.target.name == "tax" and each.latest.verdict == "Good" for each in states)

    until(is_known_good, "tax to pass its trial")
    stage.say("twiceshy has seen both run well. Now someone writes the tax rate with a comma.")
    stage.kubectl("-n", NAMESPACE, "patch", "configmap", "tax", "-p", '{"data": {"TAX_RATE": "0,21"}}')
    stage.kubectl("-n", NAMESPACE, "rollout", "restart", "deployment/tax")
    until(lambda: flow.failing(8) > 0.9, "checkouts to fail")
    stage.report(f"{flow.failing(2):.0%} of checkouts fail")


def _take_it_back(stage: Stage, story: Story) -> None:
    stage.say("The Incident is about checkout. Nothing in it mentions tax.")
    stage.kubectl("apply", "-f", "third-incident.yaml")
    _fix_through_tax(story, "orders-failing")
    stage.say("The edit is taken back, and checkout was never touched.")


def _break_its_service(stage: Stage, flow: Flow) -> None:
    stage.scene("4. The fault is in no workload")
    stage.say("Someone makes a typing mistake in the selector of the Service. Every pod stays healthy.")
    stage.kubectl("-n", NAMESPACE, "patch", "service", "tax", "-p", '{"spec": {"selector": {"app": "txa"}}}')
    until(lambda: flow.failing(5) > 0.9, "checkouts to fail")
    stage.report(f"{flow.failing(2):.0%} of checkouts fail")


def _restore_the_service(stage: Stage, story: Story) -> None:
    stage.kubectl("apply", "-f", "fourth-incident.yaml")
    cause = _fix_through_tax(story, "orders-failing-again")
    expect(cause.cause == "NoEndpoints", f"the Service to be named, not {cause.summary}")
    stage.say(f"twiceshy found it: {cause.summary}. The selector is back, and no pod was replaced.")


def _fix_through_tax(story: Story, incident: str) -> Cause:
    followed = story.follow(incident, lambda it: it.caused_by or it.attempts, "a cause").status
    expect(followed.caused_by and followed.caused_by.name == "tax", "tax to be named as the cause")
    assert followed.caused_by and followed.caused_by.incident
    story.decide(story.proposal(followed.caused_by.incident, 1, "restore"), "twiceshy.io/approved=true")
    story.resolved(followed.caused_by.incident)
    ended = story.follow(incident, lambda it: it.phase == "Resolved", "checkout to recover").status
    expect(not ended.attempts, "checkout to be left alone")
    return followed.diagnosis[0]
