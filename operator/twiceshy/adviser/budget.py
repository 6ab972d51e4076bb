"""How much a model may be asked: for each Incident, and in any hour."""

from collections import deque
from dataclasses import dataclass, field

from twiceshy.clock import monotonic

_HOUR = 3600


@dataclass(frozen=True)
class Amount:
    calls: int = 0
    tokens: int = 0
    seconds: float = 0

    def less(self, other: "Amount") -> "Amount":
        return Amount(self.calls - other.calls, self.tokens - other.tokens, self.seconds - other.seconds)


@dataclass
class Budget:
    for_an_incident: Amount
    for_an_hour: Amount
    # By the Incident's UID.
    _left: dict[str, Amount] = field(default_factory=dict)
    _recent: deque[tuple[float, Amount]] = field(default_factory=deque)

    def left(self, incident: str) -> Amount:
        while self._recent and self._recent[0][0] < monotonic() - _HOUR:
            self._recent.popleft()
        own, shared = self._left.get(incident, self.for_an_incident), self.for_an_hour
        for _, spent in self._recent:
            shared = shared.less(spent)
        return Amount(min(own.calls, shared.calls), min(own.tokens, shared.tokens), min(own.seconds, shared.seconds))

    def spend(self, incident: str, amount: Amount) -> None:
        self._left[incident] = self._left.get(incident, self.for_an_incident).less(amount)
        self._recent.append((monotonic(), amount))

    def keep_only(self, incidents: set[str]) -> None:
        self._left = {uid: left for uid, left in self._left.items() if uid in incidents}
