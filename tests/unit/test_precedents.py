from dataclasses import replace
from datetime import timedelta

import pytest

from support.manifests import RESTART, RESTORE, SCALE, SMALLER_POOL, patch, set_pool
from support.memories import decide, evidence, order, present, reading, remembered
from twiceshy.api.evidence import LogPattern, Problem, RecentChange
from twiceshy.choose.precedents import weigh
from twiceshy.choose.similarity import MATCH, similarity
from twiceshy.diagnose.situations import situation_of

POLICY = [RESTART, SCALE, SMALLER_POOL]


def first(*records, seen=None):
    return order(decide(POLICY, records, seen))[0]


def test_what_worked_comes_first():
    assert first() == "restart"
    assert first(remembered(SMALLER_POOL, "Worked")) == "smaller-pool"


def test_an_action_is_known_by_what_it_changes_and_not_by_its_name():
    assert first(remembered(set_pool("renamed", 10), "Worked")) == "smaller-pool"
    assert first(remembered(set_pool("smaller-pool", 99), "Worked")) == "restart"


def test_a_rejection_is_quoted_and_favours_what_was_named_instead():
    lesson = remembered(RESTART, "Rejected", instead=SMALLER_POOL, by="dana", detail="It only hides the leak")
    spec = decide(POLICY, [lesson]).proposal.spec
    assert (spec.action, spec.without_memory) == ("smaller-pool", "restart")
    assert any("dana rejected restart" in line and "It only hides the leak" in line for line in spec.why)


def test_one_bad_night_does_not_outweigh_ten_successes_but_a_fix_that_stops_working_loses_its_place():
    successes = [remembered(SCALE, "Worked", days_ago=days) for days in range(5, 15)]
    assert first(*successes, remembered(SCALE, "Failed", days_ago=2)) == "scale"
    failures = [remembered(SCALE, "Failed", days_ago=days) for days in (1, 2)]
    assert order(decide(POLICY, successes + failures))[-1] == "scale"


def test_a_later_success_outweighs_a_failure():
    assert first(remembered(SCALE, "Failed", days_ago=9), remembered(SCALE, "Worked")) == "scale"


def test_a_lesson_fades():
    assert first(remembered(RESTART, "Failed", days_ago=200)) == "scale"
    choice = decide(POLICY, [remembered(RESTART, "Failed", days_ago=400)])
    assert order(choice)[0] == "restart"
    assert (choice.precedents[0].weight, choice.precedents[0].note) == (0, "faded with age")


@pytest.mark.parametrize("further", [{"on": "api"}, {"namespace": "other"}, {"release": "older"}, {"days_ago": 60}])
def test_a_closer_precedent_weighs_more(further):
    assert first(remembered(SCALE, "Worked", **further), remembered(SMALLER_POOL, "Worked")) == "smaller-pool"


@pytest.mark.parametrize("outcome", ["Watching", "Unproven"])
def test_what_is_unproven_counts_for_nothing(outcome):
    assert order(decide(POLICY, [remembered(SCALE, outcome)])) == order(decide(POLICY))


def test_with_memory_down_the_proposal_says_so_and_is_not_automatic():
    proposal = decide([RESTART | {"approval": "Automatic"}], problem="Hindsight did not answer").proposal
    assert not proposal.automatic
    assert "This is decided from evidence alone: Hindsight did not answer" in proposal.spec.why


POOL = "ERROR request failed: too many connections for role <workload>"
CACHE = "ERROR request failed: cannot decode cache entry prices-<n>"
RELEASE = [RecentChange(aspect="Release", what="revision 2")]
OOM = [Problem(reason="OOMKilled")]


@pytest.mark.parametrize(
    ("past", "now", "matches"),
    [
        (evidence(POOL), evidence(POOL), True),
        (evidence(POOL), evidence(CACHE), False),
        (evidence(POOL, pods=OOM), evidence(pods=OOM), False),
        (evidence(POOL), evidence(logs_unread=True), True),
        (evidence().model_copy(update={"logs": [LogPattern(pattern=CACHE, count=1)]}), evidence(), True),
        (evidence(pods=OOM), evidence(pods=[Problem(reason="Crashed")]), False),
        (evidence(), evidence(changes=RELEASE), False),
        (evidence(signals=[reading("a", metrics=["m"])]), evidence(signals=[reading("b", metrics=["m"])]), True),
        (evidence(signals=[reading("a")]), evidence(signals=[reading("a", direction="Low")]), False),
        (
            evidence(signals=[reading("a"), reading("b")]),
            evidence(signals=[reading("a"), reading("b", "Healthy")]),
            True,
        ),
        (evidence(POOL), evidence(POOL, changes=RELEASE), True),
        (
            evidence("ERROR dial tcp <ip>:6379: connection refused"),
            evidence("ERROR dial tcp <ip>:5432: connection refused"),
            False,
        ),
        (evidence("ERROR call to billing: status 401"), evidence("ERROR call to billing: status 503"), False),
        (evidence("ERROR order failed: KeyError"), evidence("ERROR order failed: ValueError"), False),
    ],
)
def test_a_situation_matches_on_its_evidence(past, now, matches):
    ours, theirs = situation_of(past), situation_of(now)
    assert (similarity(ours, theirs) >= MATCH) == matches
    assert similarity(ours, theirs) == similarity(theirs, ours)


@pytest.mark.parametrize("besides", [{"signals": [reading(), reading("latency")]}, {"changes": RELEASE}])
@pytest.mark.parametrize("lines", [[POOL], []])
def test_a_rejection_holds_with_one_more_breach_or_an_unrelated_release(lines, besides):
    rejected = remembered(RESTART, "Rejected", evidence(*lines))
    assert first(seen=evidence(*lines, **besides)) == "restart"
    assert first(rejected, seen=evidence(*lines, **besides)) != "restart"


def test_what_fixed_this_very_fault_outranks_taking_back_an_unrelated_release():
    elsewhere = remembered(RESTORE, "Worked", evidence(POOL, changes=RELEASE), on="api")
    own, seen = remembered(SCALE, "Worked", evidence(POOL)), evidence(POOL, changes=RELEASE)
    opinions, _ = weigh([elsewhere, own], [elsewhere.lesson.fix, own.lesson.fix], present(seen))
    assert 0 < opinions["restore"].score < opinions["scale"].score


@pytest.mark.parametrize("outcome", ["Failed", "Rejected"])
@pytest.mark.parametrize(
    ("then", "on", "release", "counts"),
    [
        ("a", "web", None, True),
        ("b", "web", None, False),
        (None, "web", "release", True),
        (None, "web", "older", False),
        (None, "api", None, False),
    ],
)
def test_a_lesson_about_taking_a_change_back_is_about_that_change(outcome, then, on, release, counts):
    seen = evidence(changes=RELEASE)
    record = remembered(RESTORE, outcome, seen, on=on, release=release)
    record.lesson.fix.undoes = then
    opinion = weigh([record], [record.lesson.fix.model_copy(update={"undoes": "a"})], present(seen))[0]["restore"]
    assert (opinion.score < 0, opinion.tainted) == (counts, counts)


def test_a_workloads_own_lessons_come_before_anothers():
    own = remembered(SMALLER_POOL, "Worked", days_ago=100)
    elsewhere = [remembered(SMALLER_POOL, "Rejected", on="api"), remembered(SCALE, "Worked", on="api")]
    spec = decide(POLICY, [own, *elsewhere]).proposal.spec
    assert (spec.action, own.incident in spec.strongest_reason) == ("smaller-pool", True)


def test_what_is_seen_here_is_a_stronger_reason_than_another_workloads_success():
    seen = evidence("WARN queue is full")
    assert (
        "queue is full"
        in decide(POLICY, [remembered(SCALE, "Worked", seen, on="api")], seen).proposal.spec.strongest_reason
    )


def test_a_rejection_is_void_once_its_own_incident_was_fixed_by_that_action():
    rejected, worked = remembered(SCALE, "Rejected", days_ago=2), remembered(SCALE, "Worked")
    assert first(rejected, worked) == "restart"
    assert first(rejected, worked.model_copy(update={"incident_uid": rejected.incident_uid})) == "scale"


def test_a_stopgap_stands_below_a_lasting_fix_and_above_a_guess_and_says_how_long_it_lasted():
    stopgap = remembered(SCALE, "Relapsed", lasted=timedelta(hours=23))
    spec = decide(POLICY, [stopgap], limits={"guesses": 0}).proposal.spec
    assert (spec.action, "came back after 23h" in spec.strongest_reason) == ("scale", True)
    assert first(stopgap, remembered(SMALLER_POOL, "Worked", days_ago=200, on="api")) == "smaller-pool"
    assert decide(POLICY, [remembered(SCALE, "Relapsed")], limits={"guesses": 0}).proposal is None


def test_a_share_of_the_credit_is_the_lessons_weight():
    assert (
        first(remembered(SCALE, "Worked", share=0.6), remembered(SMALLER_POOL, "Worked", days_ago=30)) == "smaller-pool"
    )


def test_noise_that_an_older_release_stored_with_a_lesson_does_not_hide_it():
    noise = "WARN trace export: deadline exceeded"
    stored = remembered(SCALE, "Worked", evidence(noise))
    assert first(stored, seen=evidence(usual_logs=[LogPattern(pattern=noise, count=9)])) == "scale"


def test_an_old_success_elsewhere_does_not_outrank_the_key_that_was_just_edited():
    seen = evidence(changes=[RecentChange(aspect="Config", what="a ConfigMap", name="web", details=["POOL"])])
    assert first(remembered(RESTART, "Worked", seen, days_ago=200, on="api"), seen=seen) == "smaller-pool"


def test_a_look_alike_does_not_outvote_the_faults_own_fix():
    alike = [remembered(SCALE, "Worked", evidence(CACHE)) for _ in range(10)]
    own = remembered(SMALLER_POOL, "Worked", evidence(POOL), days_ago=100, on="api")
    assert first(*alike, own, seen=evidence(POOL)) == "smaller-pool"


@pytest.mark.parametrize(("down_then", "expected"), [("billing", ["no-reviews"]), ("reviews", [])])
def test_a_failure_while_another_dependency_was_down_is_not_held_against_an_action(down_then, expected):
    def down(name):
        return evidence(f"ERROR ConnectionError: request to {name} failed: [Errno <n>] Connection refused")

    turn_off = patch("no-reviews", configMap="web", set={"REVIEWS": "off"})
    choice = decide([RESTART, turn_off], [remembered(turn_off, "Failed", down(down_then))], down("reviews"))
    assert order(choice) == expected


@pytest.mark.parametrize(
    ("records", "automatic"),
    [
        ([remembered(RESTART, "Failed", evidence(POOL), on="api")], False),
        ([remembered(RESTART, "Failed", evidence(POOL, signals=[reading(), reading("latency")]))], False),
        ([remembered(RESTART, "Failed", evidence(CACHE))], True),
        ([remembered(RESTART, "Failed", evidence(POOL, signals=[reading("lag"), reading(state="Healthy")]))], True),
        # However old the failure, the action is then a last resort, and so a guess.
        ([remembered(RESTART, "Failed", evidence(POOL), days_ago=100)], False),
        ([remembered(RESTART, how, evidence(POOL), days_ago=n) for n, how in enumerate(["Worked", "Failed"])], False),
        (
            [remembered(RESTART, how, evidence(POOL), days_ago=n) for n, how in enumerate(["Worked"] * 2 + ["Failed"])],
            True,
        ),
    ],
)
def test_a_failure_takes_automatic_away_only_for_that_fault_and_not_for_ever(records, automatic):
    assert decide([RESTART | {"approval": "Automatic"}], records, evidence(POOL)).proposal.automatic == automatic


def test_a_restore_that_worked_counts_for_less_when_it_took_back_another_change():
    seen = evidence(changes=RELEASE)
    record = remembered(RESTORE, "Worked", seen)
    record.lesson.fix.undoes = "a"
    fixes = ([record.lesson.fix.model_copy(update={"undoes": each})] for each in "ab")
    same, other = (
        weigh([record], each, replace(present(seen), changes=[RecentChange(aspect="Release", what="web")]))[0][
            "restore"
        ]
        for each in fixes
    )
    assert 0 < other.score < same.score
