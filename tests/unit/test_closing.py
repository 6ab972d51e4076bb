"""Which closes of a pull request are a person's judgement."""

from datetime import UTC, datetime, timedelta

import pytest

from twiceshy.clients.git.closing import judged
from twiceshy.clients.git.host import Closer, Comment

AT = datetime(2031, 5, 6, tzinfo=UTC)


def reason(text="Wrong fix", name="ida", *, seconds_before=0, is_bot=False, has_branches=True, by=None):
    comments = [Comment(by or name, text, AT - timedelta(seconds=seconds_before))]
    found = judged(Closer(name, AT, is_bot), comments, has_branches=has_branches)
    assert bool(found.reason) != bool(found.unjudged)
    return found.reason


@pytest.mark.parametrize(
    "name",
    ["stale[bot]", "k8s-triage-robot", "project_12_bot_4ffc", "gitea-actions", "renovate", "bot", "service_account_7"],
)
def test_a_bot_is_known_by_its_name(name):
    assert not reason(name=name)


@pytest.mark.parametrize("name", ["talbot", "abbott", "botond", "j.stalewski"])
def test_a_name_that_only_looks_alike_is_a_persons(name):
    assert (reason(name=name), reason(name=name, is_bot=True)) == ("Wrong fix", None)


@pytest.mark.parametrize(
    "text",
    [
        "This PR was closed because it has been stalled for 10 days with no activity.",
        "This pull request has been automatically closed.",
        "Closing as stale.",
        "Closed due to inactivity",
        "This merge request has not had any recent activity.",
        " \n",
    ],
)
def test_tidying_up_is_no_reason(text):
    assert not reason(text)


@pytest.mark.parametrize(
    "text", ["The cache is stale, so a rollback will not help", "Connections are never closed; more pods make it worse"]
)
def test_a_reason_may_use_the_same_words(text):
    assert reason(text) == text


def test_only_the_closers_own_comment_from_that_time_counts():
    assert [bool(reason(seconds_before=each)) for each in (-20, 600, 7200)] == [True, True, False]
    assert not reason(by="noor")


def test_a_deleted_branch_needs_a_comment_that_came_with_the_close():
    assert [bool(reason(seconds_before=each, has_branches=False)) for each in (0, 60)] == [True, False]
