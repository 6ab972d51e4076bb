"""A postmortem tells the service's story, and agrees with what ended it."""

import pytest

from support.manifests import RESTART, SCALE, SMALLER_POOL, UNDO


def released(shop, *actions):
    shop.deploy()
    shop.allow(*actions)
    shop.level(0)
    shop.state_is("Good")
    shop.release(image="web:2")
    shop.rolled_out()
    shop.level(1)
    return shop.open()


def in_order(lines, *words):
    places = [next((place for place, line in enumerate(lines) if each in line), -1) for each in words]
    return -1 not in places and places == sorted(places)


def test_it_names_who_decided_and_gives_lessons_that_a_colleague_can_use(shop):
    incident = shop.trouble(RESTART, SCALE)
    incident.proposal().annotate(rejected="It hides a leak")
    shop.fix(incident.proposal(2))
    report = incident.reaches("Resolved").postmortem
    assert report.verification[0].startswith("scale, approved by admin: healthy through the watch")
    assert report.lessons == [
        "When errors of Deployment web breaks like this, try scale first. It worked, and held.",
        "Think twice before restart. admin rejected it: It hides a leak",
    ]


def test_it_goes_from_the_change_to_the_recovery_and_says_how_long_and_how_bad(shop):
    incident = released(shop, UNDO)
    incident.fixed()
    report = incident.status.postmortem
    told = ("made a change", "was opened", "proposed undo", "admin approved", "healthy again", "counts as the fix")
    assert in_order(report.timeline, *told), report.timeline
    assert not [each for each in ("Investigating", "AwaitingApproval") if each in str(report.timeline)]
    assert (report.impact[0].startswith("It lasted"), "errors is 1" in report.impact[1]) == (True, True)
    assert "web:1 -> web:2" in report.root_cause[0]


def test_a_release_that_stayed_in_place_is_not_blamed(shop):
    incident = released(shop, UNDO, SCALE)
    incident.proposal().annotate(rejected="It is only load", instead="scale")
    shop.fix(incident.proposal(2))
    causes = incident.reaches("Resolved").postmortem.root_cause
    assert ("web:2" in str(causes), "stayed in place" in causes[-1]) == (False, True)


@pytest.mark.parametrize(("fix", "is_blamed"), [(SCALE, False), (SMALLER_POOL, True)], ids=["scale", "same key"])
def test_an_edit_is_blamed_only_if_the_fix_sets_what_it_changed(shop, fix, is_blamed):
    shop.deploy()
    shop.allow(fix | {"whenBreached": ["errors"]})
    shop.level(0)
    shop.state_is("Good")
    shop.api.patch("ConfigMap", "web", {"data": {"POOL": "400"}})
    shop.restart()
    shop.rolled_out()
    shop.level(1)
    incident = shop.open()
    incident.fixed()
    causes = incident.status.postmortem.root_cause
    assert ("400" in causes[0], "stayed in place" in causes[-1]) == (is_blamed, not is_blamed)


def test_a_credited_rollback_is_the_answer_to_what_caused_it(shop):
    incident = shop.trouble(RESTART, UNDO)
    incident.proposal()
    incident.annotate(resolved="I rolled back", **{"fixed-with": "undo"})
    (_, cause) = incident.reaches("Resolved").postmortem.root_cause
    assert cause == "A change caused it, since going back ended it: undo, as a person has said"


def test_an_incident_that_is_closed_during_the_watch_lasted_until_its_recovery(shop):
    incident = shop.trouble(RESTART, verification={"watch": "1h"})
    shop.fix(incident.proposal())
    incident.reaches("Watching")
    report = incident.annotate(resolved="It is fine").reaches("Resolved").postmortem
    healthy = next(each for each in report.timeline if "healthy again" in each)
    assert report.impact[0].endswith(f"to {healthy[:8]} UTC.")


def test_an_action_that_was_rejected_and_then_worked_has_one_lesson(shop):
    incident = released(shop, UNDO)
    incident.proposal().annotate(rejected="Not yet")
    incident.reaches("Escalated")
    shop.fix(incident.annotate(propose="undo").proposal(2))
    (lesson,) = incident.reaches("Resolved").postmortem.lessons
    assert "try undo first" in lesson
