"""Every weight with which suspects and actions are ranked. A strong fact that a person can check is worth about 1."""

from dataclasses import dataclass
from datetime import timedelta


@dataclass
class Weights:
    # These speak for a fault. The error lines are worth their weight all together, each by its share.
    cluster_says: float = 2
    certain: float = 1
    measured: float = 0.7
    worded: float = 0.5
    hint: float = 0.3
    # These speak for or against a change.
    recent: float = 0.3
    just_before: float = 0.8
    passed_trial: float = -0.9
    named: float = 1.2
    only_new_pods: float = 0.8
    no_rival: float = 0.7
    closer_rival: float = -0.5
    explained_otherwise: float = -0.9
    # These speak for one workload among those that call each other.
    end_of_the_calls: float = 0.3
    own_fault: float = 1
    own_errors: float = 0.7
    named_by_caller: float = 0.1
    broke_first: float = 0.05
    # These are the votes for an action. The likeliest cause gives its best remedy a vote of 1.
    weak_cause: float = 0.2
    second_remedy: float = 0.75
    cannot_help: float = -0.5
    key_in_logs: float = 0.7
    key_just_changed: float = 0.6
    when_breached: float = 0.3
    suggested: float = 0.3
    worked: float = 2
    failed: float = -2.6
    rejected: float = -5
    listed_as_fix: float = 0.8
    listed_as_failed: float = -1.5
    mentioned: float = 0.4
    # These are the shares of its vote that a lesson or a write-up loses.
    each_further: float = 0.3
    elsewhere: float = 0.2
    other_release: float = 0.2
    other_change: float = 0.5


WEIGHTS = Weights()
# A change that scores less is a weak suspect, and suspects that differ by less are tied.
WEAK = 0.35
CLOSE = 0.25
# Timing counts half once a change has run well for this long.
_HALVED_AFTER = timedelta(seconds=30)


def timing(ran_well: timedelta) -> float:
    return WEIGHTS.just_before / (1 + ran_well / _HALVED_AFTER)
