from support.manifests import AUTOMATIC, RESTART, SCALE, SMALLER_POOL
from support.memories import decide, order, reading, remembered
from support.memories import evidence as seen
from twiceshy.api.write_up import Match, WriteUp

POLICY = [RESTART, SCALE, SMALLER_POOL]
NO_HELP = "Restarting the pods did not help."


def found(prose="", **fields):
    return [Match(write_up=WriteUp(id="a.md", source="a.md", **fields), score=0.8, passage="", prose=prose)]


def test_plain_prose_moves_an_action_and_is_quoted():
    choice = decide(POLICY, write_ups=found(f"It began at noon. {NO_HELP} We went to lunch."))
    assert order(choice) == ["scale", "smaller-pool", "restart"]
    assert choice.proposal.spec.without_memory == "restart"
    assert f'Against restart, the write-up a.md says: "{NO_HELP}"' in choice.proposal.spec.why
    assert choice.precedents == []


def test_failed_actions_and_corrections_are_precedents():
    write_ups = found(failed_actions=["restart"], corrections=["Lower the pool instead of scaling up"])
    choice = decide(POLICY, write_ups=write_ups)
    assert order(choice)[0] == "smaller-pool"
    assert {(each.incident, each.action, each.outcome) for each in choice.precedents} == {
        ("a.md", "restart", "Failed"),
        ("a.md", "scale", "Rejected"),
        ("a.md", "smaller-pool", "Credited"),
    }


def test_prose_yields_to_clear_evidence_but_a_listed_failure_does_not():
    stuck = seen("WARN consumer is stuck")
    assert order(decide(POLICY, seen=stuck, write_ups=found(NO_HELP)))[0] == "restart"
    assert order(decide(POLICY, seen=stuck, write_ups=found(failed_actions=["restart"])))[-1] == "restart"


def test_a_write_up_votes_only_if_its_cause_fits():
    about_a_release = found(root_cause="A bad release dropped a column.", fixed_by=["lowered the pool"])
    about_a_surge = found(root_cause="A traffic spike overloaded the workers.", fixed_by=["lowered the pool"])
    surge = seen("WARN queue is full, shedding load")
    assert decide(POLICY, seen=surge, write_ups=about_a_release).precedents == []
    assert [each.action for each in decide(POLICY, seen=surge, write_ups=about_a_surge).precedents] == ["smaller-pool"]


def test_our_own_outcomes_outweigh_any_number_of_write_ups():
    write_ups = found(failed_actions=["restart"], fixed_by=["scaled up"]) * 3
    ours = [remembered(RESTART, "Worked", days_ago=100), remembered(SCALE, "Failed", days_ago=100)]
    assert order(decide(POLICY, ours, write_ups=write_ups)) == ["restart", "smaller-pool", "scale"]


def test_a_write_up_alone_proposes_nothing_while_all_is_healthy():
    healthy = seen(signals=[reading(state="Healthy")])
    assert decide(POLICY, seen=healthy, write_ups=found(fixed_by=["restart"])).proposal is None


def test_an_automatic_action_waits_for_a_person_if_a_write_up_is_against_it_or_could_not_be_read():
    policy = [RESTART | AUTOMATIC]
    assert decide(policy).proposal.automatic
    assert not decide(policy, write_ups=found(NO_HELP)).proposal.automatic
    assert not decide(policy, [remembered(RESTART, "Worked")], write_ups=found(NO_HELP)).proposal.automatic
    assert not decide(policy, write_ups_problem="still being read").proposal.automatic


def test_a_warning_is_quoted_also_if_its_write_up_tells_of_another_cause():
    write_ups = found("Do not scale up.", root_cause="A bad release dropped a column.")
    proposal = decide([SCALE | AUTOMATIC], seen=seen("WARN queue is full"), write_ups=write_ups).proposal
    assert not proposal.automatic
    assert 'Against scale, the write-up a.md says: "Do not scale up."' in proposal.spec.why


def test_what_a_write_up_lists_as_the_fix_comes_first_and_is_no_guess():
    choice = decide(POLICY, write_ups=found(fixed_by=["lowered the pool"]))
    assert (order(choice)[0], choice.proposal.spec.confidence) == ("smaller-pool", "Medium")
