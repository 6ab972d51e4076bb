"""What a person is shown beyond the matches, and that the operator's search has none of it."""

from twiceshy.api.write_up import WriteUp
from twiceshy.archive.index import Entry, Index, Recalled
from twiceshy.archive.passages import title_passage
from twiceshy.archive.terms import terms

TITLES = {"disk": "Postgres disk full", "dns": "Names do not resolve", "tls": "A certificate expired"}


def ask(query, recalled, *, limit=3, namespace=None, **texts):
    """The operator's matches, a person's matches, and the weak hits."""
    write_ups = [
        WriteUp(id=name, source=name, title=title, text=texts.get(name, "It broke."), namespace="shop")
        for name, title in TITLES.items()
    ]
    index = Index.build([Entry.of(each, [each.id]) for each in write_ups])
    asked = {"recalled": [Recalled(*each) for each in recalled], "namespace": namespace, "limit": limit}
    hits = index.hits(query, threshold=0.57, **asked)
    found = (index.search(query, threshold=0.57, **asked), hits.matches, hits.weak)
    return [[each.write_up.id for each in group] for group in found]


def test_a_near_miss_is_weak_and_a_far_one_is_not_shown():
    recalled = [("dns", "It broke.", 0.6), ("disk", "It broke.", 0.5), ("tls", "It broke.", 0.35)]
    assert ask("no space", recalled) == [["dns"], ["dns"], ["disk"]]
    assert ask("no space", recalled, limit=1) == [["dns"], ["dns"], []]
    assert ask("no space", recalled, namespace="mail") == [[], [], []]


def test_hits_that_share_words_do_not_crowd_out_the_closest_in_meaning():
    recalled = [("dns", "Space.", 0.32), ("tls", "Space.", 0.3), ("disk", TITLES["disk"], 0.45)]
    assert ask("no space", recalled, limit=2, dns="Space.", tls="Space.") == [[], [], ["dns", "disk"]]


def test_a_title_alone_makes_no_match_however_close_it_is():
    assert ask("no space", [("disk", TITLES["disk"], 0.99)]) == [[], [], ["disk"]]


def test_a_write_up_that_is_only_a_title_can_still_match():
    assert title_passage(WriteUp(id="a", source="a", title="Full")) == ""
    assert ask("no space", [("disk", TITLES["disk"], 0.9)], disk="") == [["disk"], ["disk"], []]


def test_a_person_sees_first_the_match_whose_title_has_the_words():
    recalled = [("dns", "It broke.", 0.9), ("tls", "It broke.", 0.6)]
    assert ask("certificate", recalled, dns="A certificate.") == [["dns", "tls"], ["tls", "dns"], []]


def test_auxiliary_verbs_are_not_looked_up():
    assert terms("Users could not get mail, and cannot log in") == terms("users mail log")
