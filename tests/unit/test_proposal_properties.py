"""Whatever memory holds, it only reorders what the policy allows and what is possible."""

from hypothesis import assume, given
from hypothesis import strategies as st

from support.manifests import AUTOMATIC, MORE_MEMORY, RESTART, SCALE, SMALLER_POOL, UNDO, patch, set_pool
from support.memories import NOW, decide, evidence, live, order, reading, remembered

ACTIONS = [
    RESTART,
    UNDO,
    SCALE,
    MORE_MEMORY,
    SMALLER_POOL,
    set_pool("larger-pool", 80),
    set_pool("other-map", 5, config_map="other"),
    patch("password", container="app", set={"DB_PASSWORD": "x"}),
    patch("flag", container="app", set={"FLAG": "off"}) | {"whenBreached": ["latency"]},
    patch("bump", configMap="web", bump=["GENERATION"]) | {"unlessBreached": ["latency"], "approval": "Automatic"},
]
actions = st.sampled_from(ACTIONS)
policies = st.lists(actions, unique_by=lambda action: action["name"])
evidences = st.builds(
    lambda logs, errors, latency: evidence(*logs, signals=[reading("errors", errors), reading("latency", latency)]),
    st.lists(st.sampled_from(["too many connections", "worker is stuck", "upstream refused"]), unique=True),
    st.sampled_from(["Unhealthy", "Unhealthy", "Healthy"]),
    st.sampled_from(["Unhealthy", "Healthy", "Unknown"]),
)
memories = st.lists(
    st.builds(
        remembered,
        actions,
        st.sampled_from(["Worked", "Credited", "Failed", "Relapsed", "Rejected", "Watching", "Unproven"]),
        evidences,
        days_ago=st.integers(-5, 900),
        on=st.sampled_from(["web", "api"]),
        instead=st.none() | actions,
    ),
    max_size=12,
)


def is_possible(name, replicas, pool, latency):
    """Worked out from the workload that `live` builds, not by the planner."""
    needs_pods = {
        "restart": True,
        "smaller-pool": pool != "10",
        "larger-pool": pool != "80",
        "flag": latency == "Unhealthy",
        "bump": latency == "Healthy",
    }
    return replicas < 3 if name == "scale" else replicas > 0 and needs_pods.get(name, False)


@given(policies, memories, evidences, st.integers(0, 4), st.sampled_from(["10", "40", "80"]))
def test_the_proposal_is_allowed_and_possible(policy, records, seen, replicas, pool):
    choice = decide(policy, records, seen, workload=live(replicas, pool))
    possible = {each["name"] for each in policy if is_possible(each["name"], replicas, pool, seen.signals[1].state)}
    assert set(order(choice)) <= possible
    if seen.signals[0].state == "Unhealthy" and not seen.logs:
        assert set(order(choice)) == possible
    assert (choice.proposal.spec.action if choice.proposal else None) == next(iter(order(choice)), None)


@given(policies, memories, evidences)
def test_memory_changes_no_plan_and_without_memory_tells_the_truth(policy, records, seen):
    if proposal := decide(policy, records, seen).proposal:
        unaided = decide(policy, [], seen)
        assert proposal.spec.without_memory == next(iter(order(unaided)), None)
        everything = [*(each.option for each in unaided.ranking.ranked), *(it for it, _ in unaided.ranking.ruled_out)]
        options = {option.action.name: option for option in everything}
        assert proposal.spec.changes == options[proposal.spec.action].plan.changes
        assert {each.action for each in proposal.spec.alternatives} == options.keys() - {proposal.spec.action}


@given(policies, memories, evidences, st.randoms(use_true_random=False))
def test_the_order_of_records_does_not_matter(policy, records, seen, chance):
    shuffled = chance.sample(records, len(records))
    assert order(decide(policy, shuffled, seen)) == order(decide(policy, records, seen))


@given(
    st.permutations([RESTART, SCALE, SMALLER_POOL]),
    st.sampled_from(["Failed", "Relapsed", "Rejected"]),
    evidences.filter(lambda seen: seen.signals[0].state == "Unhealthy"),
    st.integers(0, 180),
    st.sampled_from(["web", "api"]),
)
def test_what_failed_in_this_situation_comes_last(policy, outcome, seen, days_ago, on):
    assume(unaided := order(decide(policy, [], seen)))
    first = unaided[0]
    failed = next(action for action in policy if action["name"] == first)
    after = order(decide(policy, [remembered(failed, outcome, seen, days_ago=days_ago, on=on)], seen))
    # It is left out altogether where the evidence has ruled another out.
    assert after == [*unaided[1:], *([first] if len(unaided) == len(policy) else [])]


@given(memories, evidences, st.sampled_from(["Failed", "Relapsed", "Rejected"]), st.integers(0, 89))
def test_an_action_that_lately_went_wrong_for_this_fault_is_not_automatic(records, seen, outcome, days_ago):
    automatic = RESTART | AUTOMATIC
    assert decide([automatic]).proposal.automatic
    older = [each for each in records if (NOW - each.at).days > days_ago]
    proposal = decide([automatic], [*older, remembered(RESTART, outcome, seen, days_ago=days_ago)], seen).proposal
    assert not (proposal and proposal.automatic)
