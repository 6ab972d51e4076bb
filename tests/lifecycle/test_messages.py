"""What people are told, and when they are paged."""

import pytest

from support import manifests
from support.manifests import RESTART, RESTORE, SCALE, SMALLER_POOL, UNDO, env
from support.states import breaks, edit, proven, release
from twiceshy.report.diff import is_complete
from twiceshy.report.notices import notices_of
from twiceshy.report.notifier import Notifier, Topic


class Receivers:
    """Takes whatever the operator would offer these receivers, and sends nothing."""

    def __init__(self, incident):
        urls = ("pagerduty://routing@key", "escalation=json://pager.invalid/", "json://chat.invalid/")
        self.incident, self.notifier, self.stored = incident, Notifier(urls, lambda: True), []
        self.pagerduty, self.pager, self.chat = [], [], []

    def hear(self):
        incident = self.incident.read()
        names = filter(None, [incident.status.remediation])
        notices = notices_of(incident, [self.incident.proposal(len(incident.status.attempts)).read() for _ in names])
        topic = Topic("shop", "trouble", "uid")
        self.stored = self.notifier.receipts(topic, notices, self.stored)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("twiceshy.report.notifier.clock.now", lambda: incident.status.since)
            self.notifier.offer(topic, notices, self.stored)
        for receiver, heard in zip(self.notifier.receivers, (self.pagerduty, self.pager, self.chat), strict=True):
            for notice in receiver.backlog.values():
                receiver.take_receipt(topic, notice)
                heard.append(notice)
        self.stored = self.notifier.receipts(topic, notices, self.stored)
        return self


def proposal_text(incident):
    incident.proposal()
    return "\n".join(Receivers(incident).hear().chat[-1].lines)


@pytest.mark.parametrize("action", [RESTORE, UNDO], ids=["restore", "undo"])
@pytest.mark.parametrize("is_pruned", [False, True], ids=["kept", "pruned"])
def test_a_generated_config_map_is_shown_by_the_values_that_differ(shop, action, is_pruned):
    if is_pruned and action is UNDO:
        pytest.skip("an undo needs the old ConfigMap")
    old, new = "web-chc97cfm69", "web-k2b8d4tg5m"
    for name, host in ((old, "db.prod.internal"), (new, "db.test.internal")):
        shop.api.create(manifests.config_map(name, {"DB_HOST": host, "MODE": "fast"}))
    proven(shop, action, reads=old)
    breaks(shop, lambda: shop.release(envFrom=[{"configMapRef": {"name": new}}]))
    if is_pruned:
        shop.api.delete("ConfigMap", old)
    incident = shop.open()
    text = proposal_text(incident)
    assert "(DB_HOST in web from db.test.internal to db.prod.internal)." in text
    assert ("\n+ DB_HOST in web: db.prod.internal\n" in text, "MODE" in text) == (True, False)
    shop.fix(incident.proposal())


def test_every_value_of_a_plan_is_in_its_message(shop):
    flags = " ".join(f"-Dflag{number}=on" for number in range(40))
    values = {f"FLAG_{number}": "old" for number in range(20)}
    proven(shop, RESTORE, env=env(**values, OPTIONS=f"{flags} -Xmx512m"))
    breaks(shop, release(shop, "web:2", env=env(**dict.fromkeys(values, "new"), OPTIONS=f"{flags} -Xmx64m")))
    text = proposal_text(shop.open())
    assert [
        each for each in (*(f"{key}: new" for key in values), "web:2", "-Xmx64m", "-Xmx512m") if each not in text
    ] == []
    assert " more" not in text.partition("Why: ")[0]


def test_a_person_is_paged_once_and_again_only_after_a_fix_has_failed(shop):
    incident = shop.trouble(RESTART, SCALE, SMALLER_POOL, verification={"timeout": "1s"})
    receivers, first = Receivers(incident), incident.proposal()
    receivers.hear()
    first.annotate(rejected="No")
    second = incident.proposal(2)
    receivers.hear()
    second.annotate(rejected="No", stop="true")
    incident.reaches("Escalated")
    receivers.hear()
    assert [len(each) for each in (receivers.pagerduty, receivers.pager, receivers.chat)] == [1, 1, 3]
    assert [each.level for each in receivers.chat] == ["failure", "info", "info"]
    incident.annotate(retry="1").proposal(3).approve()
    incident.reaches("Escalated", "NoActionLeft")
    receivers.hear().hear()
    assert [len(each) for each in (receivers.pagerduty, receivers.pager)] == [2, 2]


def test_an_escalation_that_comes_back_is_no_news_until_its_severity_rises(shop):
    shop.deploy()
    shop.level(1)
    incident = shop.open(severity="warning")
    receivers = Receivers(incident)
    for _ in range(2):
        incident.reaches("Escalated", "NoPolicy")
        receivers.hear()
        shop.allow()
        incident.reaches("Escalated", "NoActionLeft")
        receivers.hear()
        shop.api.delete("RemediationPolicy", "all")
    incident.reaches("Escalated", "NoPolicy")
    assert ([each.level for each in receivers.pager], len(receivers.chat)) == (["warning"], 2)
    shop.api.patch("Incident", incident.name, {"spec": {"severity": "critical"}})
    assert [each.level for each in receivers.hear().pagerduty] == ["warning", "failure"]


@pytest.mark.parametrize(
    ("options", "pages"),
    [
        ({"on": None, "severity": "warning"}, []),
        ({"on": None, "severity": "Critical"}, ["failure"]),
        ({"severity": "info"}, []),
        ({"severity": "ticket"}, ["warning"]),
    ],
)
def test_no_page_is_more_urgent_than_its_alert(shop, options, pages):
    shop.deploy()
    incident = shop.open(**options)
    incident.reaches("Escalated")
    heard = Receivers(incident).hear()
    assert [[each.level for each in it] for it in (heard.pagerduty, heard.pager)] == [pages, pages]
    assert len(heard.chat) == 1


def test_observe_mode_pages_nobody_and_names_the_policy_that_holds_the_action_back(shop):
    incident = shop.trouble(RESTART, mode="Observe")
    assert "the policy all is in mode Observe" in incident.reaches("Escalated", "ObserveMode").gist
    heard = Receivers(incident).hear()
    assert (heard.pagerduty, heard.pager, len(heard.chat)) == ([], [], 1)


def test_a_guess_does_not_say_that_the_diagnosis_points_at_it(shop, simulation):
    if not simulation:
        pytest.skip("the release has to run well for twenty minutes")
    proven(shop, UNDO)
    release(shop, "web:2")()
    shop.state_is("Good", number=2)
    shop.lets_pass(1200)
    shop.level(1)
    text = proposal_text(shop.open())
    assert ("This is a guess" in text, "points at" in text, "an unlikely cause" in text) == (True, False, True), text


def test_a_person_is_paged_again_when_their_own_fix_has_failed(shop):
    incident = shop.trouble(verification={"timeout": "1s"})
    incident.reaches("Escalated")
    receivers = Receivers(incident).hear()
    shop.scale(2)
    incident.until(lambda it: it.attempts and it.needs_a_person)
    assert len(receivers.hear().pager) == 2


def test_a_critical_incidents_proposal_is_a_critical_page(shop):
    proven(shop, UNDO)
    breaks(shop, release(shop, "web:2"))
    (incident := shop.open(severity="critical")).proposal()
    heard = Receivers(incident).hear()
    assert ([each.level for each in heard.pagerduty], heard.pager) == (["failure"], [])


def test_two_changes_far_apart_in_one_value_are_both_shown(shop):
    flags = " ".join(f"-Dflag{number}=on" for number in range(60))
    proven(shop, RESTORE, env=env(OPTIONS=f"-Dlog=info {flags} -Ddb=prod"))
    breaks(shop, release(shop, "web:1", env=env(OPTIONS=f"-Dlog=debug {flags} -Ddb=staging")))
    text = proposal_text(shop.open())
    assert [each for each in ("-Dlog=debug", "-Ddb=staging", "-Ddb=prod") if each not in text] == []


def test_a_long_edit_of_a_file_is_shown_whole(shop):
    def conf(port, last):
        return "".join(f"location /path{it} {{ proxy_pass http://backend:{port}; }}\n" for it in range(20)) + last

    proven(shop, RESTORE, config={"nginx.conf": conf(80, "deny all;\n")}, mounted=True)
    breaks(shop, lambda: edit(shop, **{"nginx.conf": conf(81, "allow all;\n")}))
    assert "\n+ deny all;" in proposal_text(incident := shop.open())
    assert is_complete(incident.proposal().spec)


def test_generated_config_maps_are_paired_by_name_and_a_dropped_one_shows_its_values(shop):
    maps = {"web-chc97cfm69": {"HOST": "prod"}, "web-k2b8d4tg5m": {"HOST": "test"}, "flags": {"CHECKS": "required"}}
    for name, data in maps.items():
        shop.api.create(manifests.config_map(name, data))
    proven(shop, UNDO, reads="web-chc97cfm69")
    breaks(shop, lambda: shop.release(envFrom=[{"configMapRef": {"name": it}} for it in ("flags", "web-k2b8d4tg5m")]))
    (change,) = shop.open().proposal().spec.changes
    assert list(map(str, change.brings)) == ["HOST in web test -> prod", "CHECKS in flags required -> unset"]
