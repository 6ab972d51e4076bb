"""What came of one occurrence of a fault."""

from dataclasses import dataclass, field

# As an alert's `for`: long enough for Prometheus to have found the pods and to hold a full range of the fault.
ALERT_AFTER_SECONDS = 12
AFTERMATH_SECONDS = 8
GIVE_UP_SECONDS = 420


@dataclass
class Step:
    action: str
    outcome: str | None
    # The other actions that were possible then.
    others: list[str] = field(default_factory=list)
    confidence: str | None = None
    ran: bool = True
    # True if it removes the fault.
    is_right: bool = False
    # True if it acts on a workload while the cause is in another, or outside the cluster.
    is_misplaced: bool = False


@dataclass
class Occurrence:
    fault: str
    first_sight: bool
    is_fixable: bool = True
    # What else was going on.
    besides: str = ""
    # The first proposal with the policy's memory off, where that was asked for.
    memory_off: str | None = None
    steps: list[Step] = field(default_factory=list)
    ending: str = ""
    diagnosis: str = ""
    fault_remained: bool = False
    left_as_found: bool = False
    # For a fault outside the workload: whether an Incident's likeliest cause named the object. Else None.
    is_named: bool | None = None

    @property
    def is_fixed(self) -> bool:
        return self.ending.startswith("Resolved") and not self.fault_remained

    @property
    def is_right_first(self) -> bool:
        return bool(self.steps) and self.steps[0].is_right

    @property
    def is_fixed_or_only_named(self) -> bool:
        return (self.is_fixed and self.is_right_first) or bool(self.is_named and not any(it.ran for it in self.steps))

    def __str__(self) -> str:
        tried = ", ".join(f"{it.action} ({it.confidence}) {it.outcome}" for it in self.steps) or "nothing tried"
        off = f" (memory off: {self.memory_off})" if self.memory_off else ""
        besides = f", with {self.besides}" if self.besides else ""
        return f"{self.fault}{besides} [{self.diagnosis}]: {tried}{off} -> {self.ending}"
