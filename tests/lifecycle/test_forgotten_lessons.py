"""A waiting proposal is planned again once a lesson that it rests on has left memory."""

import pytest

from support.manifests import RESTART, SCALE, SMALLER_POOL


@pytest.fixture
def forget(simulation):
    def forget_lessons():
        documents = simulation.servers.documents
        for key in [key for key, each in documents.items() if "lesson" in each.tags]:
            del documents[key]

    return forget_lessons if simulation else pytest.skip("the workspace's tests forget on the real servers")


def repeated(shop):
    """The fault is back, so the second Incident has turned the first one's success into a stopgap."""
    first = shop.trouble(RESTART, SCALE, SMALLER_POOL)
    first.fixed()
    first.has("Retained")
    shop.level(1)
    again = shop.open("again")
    assert "/trouble" in str(again.proposal().spec.why)
    first.reaches("Resolved", "Relapsed")
    first.has("Retained")
    again.has("Retained")
    return again


def test_also_a_lesson_that_this_incident_has_overturned(shop, forget):
    again = repeated(shop)
    forget()
    assert ("/trouble" in str(again.proposal(2).spec.why), again.status.precedents) == (False, [])
    shop.lets_pass(300)
    assert len(again.status.attempts) == 2


def test_what_a_person_asked_for_is_proposed_again(shop, forget):
    again = repeated(shop)
    again.annotate(propose="smaller-pool").proposal(2)
    forget()
    assert again.proposal(3).spec.action == "smaller-pool"
