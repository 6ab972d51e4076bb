"""All that the rest of twiceshy may know about a type of action. Each type's file fills one in."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from twiceshy.actions.plan import Context, Plan
from twiceshy.api.actions import Action
from twiceshy.api.evidence import BREAKS, FROM_OUTSIDE, CauseKind
from twiceshy.api.memory import Effect
from twiceshy.api.remediation import Change
from twiceshy.state.live import Live


@dataclass(frozen=True)
class Remedy:
    # 0 for the best remedy of a cause, and 1 for the next best.
    place: int = 0
    # A regular expression for the settings that the action must change.
    keys: str = ""
    # The kind of object that the cause must blame.
    blamed: str | None = None
    # True if it seldom fails where that cause is the only one in sight.
    is_sure: bool = False


@dataclass(frozen=True)
class Declared:
    """What an action changes, as far as the policy alone says."""

    effects: list[Effect] = field(default_factory=list)
    container: str | None = None
    config_map: str | None = None


@dataclass(frozen=True)
class Kind:
    plan: Callable[[Action, Context], Plan]
    declared: Callable[[Action], Declared] = lambda _: Declared()
    # Takes the reversed changes. Gives the marker to write with them, and what to expect.
    take_back: Callable[[list[Change], Context], tuple[Change | None, str]] | None = None
    # What its changes do, as the rest of a sentence that begins "twiceshy would".
    in_words: Callable[[list[Change]], str] = lambda changes: "; ".join(map(str, changes))
    # The kinds of object that its plan lists, besides quotas and a ConfigMap's consumers.
    lists: tuple[str, ...] = ()
    # Its plan reads the workload's Checkpoints.
    needs_history: bool = False
    # Whether its plan may change a ConfigMap that the policy does not name.
    may_edit_config: Callable[[Live], bool] = lambda _: False
    # It can be planned only with values from outside the policy.
    takes_values: bool = False
    # It takes back whatever changed, so it is of use only after a change, and then whatever the symptoms are.
    takes_changes_back: bool = False
    rolls_pods: bool = True
    reverts_on_failure: Literal["Always", "IfWorse", "Never"] = "Always"
    # It gives more of something, so one that helped can be followed by another.
    is_step: bool = False
    # It works only up to some load, and a greater one is a new fault.
    meets_load: bool = False
    # Its effects are settings that the app's owners named, and that logs may mention.
    sets_named_keys: bool = False
    # It can be impossible because of a mistake in the policy, and not only because of how things are today.
    can_be_misconfigured: bool = False
    # What to say of it, if its changes are only an annotation that replaces the pods.
    only_rolls: str | None = None
    helps: Mapping[CauseKind, Remedy] = field(default_factory=dict)
    # Where one of these is the cause and no other points at it, the evidence speaks against it.
    cannot_help: tuple[CauseKind, ...] = (*FROM_OUTSIDE, *BREAKS)
    # A regular expression for how write-ups speak of it. Without one, it is known by the settings that it changes.
    verbs: str | None = None

    @property
    def changes_what_runs(self) -> bool:
        """If not, a rollout that is under way still arrives, and may be the real fix."""
        return self.rolls_pods and not self.only_rolls
