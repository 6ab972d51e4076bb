"""A postmortem tells the service's story, and agrees with what ended it."""

from support.manifests import RESTART, SCALE, UNDO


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
    assert ("web:2" in str(causes), "was not the cause" in causes[-1]) == (False, True)


def test_an_action_that_was_rejected_and_then_worked_has_one_lesson(shop):
    incident = released(shop, UNDO)
    incident.proposal().annotate(rejected="Not yet")
    incident.reaches("Escalated")
    shop.fix(incident.annotate(propose="undo").proposal(2))
    (lesson,) = incident.reaches("Resolved").postmortem.lessons
    assert "try undo first" in lesson
