import pytest

from twiceshy.api.evidence import Cause
from twiceshy.api.write_up import WriteUp
from twiceshy.archive.index import Entry, Index
from twiceshy.choose.fitting import fits

LINE = (
    "ERROR [pool-<n>-books-sync] c.a.books.JournalWriter - journal segment <n> of <workload> has a torn trailer: <id>"
)
QUOTE = "journal segment 12 of pay-api has a torn trailer"


def write_up(text, name="a", **fields):
    return WriteUp(id=name, source=name, title="Chores", text=text, **fields)


def quoting(line, *write_ups, namespace="shop"):
    return Index.build([Entry.of(each, [each.key]) for each in write_ups]).quoting([line], namespace=namespace)


@pytest.mark.parametrize(
    "text",
    [
        f"Look for:\n\n```\n10:01:02 ERROR {QUOTE}: 9f3ab77c\n```\n\nThen call finance.",
        "It says `Journal segment <number> of <app> has a torn trailer`.",
        "```\n" + "an unrelated line of output\n" * 99 + f"{QUOTE}\n```",
    ],
)
def test_a_quote_is_found_and_is_the_passage(text):
    [match] = quoting(LINE, write_up(text), write_up("The trailer of a journal segment was torn.", "b"))
    assert match.write_up.id == "a"
    assert "has a torn trailer" in match.passage
    assert len(match.passage) <= 601


@pytest.mark.parametrize(
    ("line", "text"),
    [
        (
            "ERROR dial tcp <ip>:5432: connect: connection refused",
            "dial tcp 10.0.0.1:5432: connect: connection refused",
        ),
        ("context deadline exceeded while awaiting headers", "context deadline exceeded while awaiting headers"),
        (LINE, "ERROR [pool-1-books-sync] c.a.books.JournalWriter - journal is locked"),
        ("the payment ledger rejected a stale cursor", "We moved the payment ledger in May."),
        ("stale cursor tenant=acme region=north", "quota spent tenant=acme region=north"),
        ("<n> <id>", "12 9f3ab77c"),
    ],
)
def test_stock_phrases_prefixes_fields_and_chance_are_no_quote(line, text):
    assert quoting(line, write_up(text)) == []


def test_what_many_write_ups_have_is_not_distinctive():
    many = [write_up(QUOTE, str(number)) for number in range(30)]
    assert len(quoting(LINE, *many[:5])) == 5
    assert quoting(LINE, *many) == []


def test_another_namespace_neither_shows_nor_hides_a_quote():
    theirs = [write_up(QUOTE, str(number), namespace="bank") for number in range(30)]
    assert [each.write_up.id for each in quoting(LINE, *theirs, write_up(QUOTE, namespace="shop"))] == ["a"]


def test_a_long_runbook_is_found_among_short_ones_with_some_of_the_words():
    short = [write_up("A torn journal segment.", str(number)) for number in range(40)]
    assert [each.write_up.id for each in quoting(LINE, *short, write_up("Check gauges. " * 500 + QUOTE))] == ["a"]


def test_a_write_up_that_quotes_the_error_fits_whatever_its_cause():
    about_a_release = write_up(QUOTE, root_cause="A bad release dropped a column.")
    surge = [Cause.model_construct(cause="Saturation", weak=False)]
    assert not fits(about_a_release, surge)
    assert fits(quoting(LINE, about_a_release)[0].write_up, surge)
