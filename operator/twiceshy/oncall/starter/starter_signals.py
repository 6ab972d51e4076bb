"""Find signals among the metrics that Prometheus really has for a workload."""

import asyncio
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from twiceshy.api.signals import Signal
from twiceshy.clients.prometheus.queries import Scope, inspect
from twiceshy.clients.prometheus.reader import Prometheus
from twiceshy.diagnose.readings import figure, judge
from twiceshy.oncall.starter import discovery, recipes
from twiceshy.oncall.starter.recipes import Candidate

_HERE = Path(__file__).parent
# A wheel carries signals/ inside the package; a checkout has it at its root.
_READY_SETS = _HERE / "ready" if (_HERE / "ready").is_dir() else _HERE.parents[3] / "signals"
_USUAL_WINDOW = 120


@dataclass(frozen=True)
class Survey:
    candidates: list[Candidate]
    # The app's own metrics of which no signal was made.
    unused: list[str]
    # The range that suits its scrapes, in seconds. None until there have been two.
    measured_window: int | None = None

    @property
    def window(self) -> int:
        return self.measured_window or _USUAL_WINDOW

    @property
    def is_complete(self) -> bool:
        """Whether more scrapes would add nothing."""
        return bool(self.measured_window) and all(each.has_data for each in self.candidates)


async def survey(prometheus: Prometheus, scope: Scope) -> Survey:
    """Raises QueryError."""
    has = await discovery.own_metrics(prometheus, scope)
    window = await discovery.window(prometheus, scope, has) if has.metrics else None
    own = recipes.candidates(has.metrics, has.matchers, window or _USUAL_WINDOW)
    tried = await asyncio.gather(*(_read(prometheus, scope, each) for each in (*own, *_ready_sets())))
    found = named_apart([*tried[: len(own)], *(each for each in tried[len(own) :] if each.has_data)])
    used = {name for each in found for name in inspect(each.signal.query).metrics}
    unused = [each.name for each in has.metrics if each.name not in used and not each.name.endswith("_created")]
    return Survey(found, unused, window)


def _ready_sets() -> Iterator[Candidate]:
    for path in sorted(_READY_SETS.glob("*.yaml")):
        for signal in yaml.safe_load(path.read_text(encoding="utf-8"))["spec"]["signals"]:
            yield Candidate(Signal.model_validate(signal), f"From the ready set {path.stem}")


async def _read(prometheus: Prometheus, scope: Scope, it: Candidate) -> Candidate:
    values = await prometheus.values(it.signal.query, scope)
    if not values:
        return replace(it, reading="It has no data yet; `twiceshy doctor` tries it again")
    if not all(map(math.isfinite, values)):
        return replace(
            it, reading="It is NaN now, as with no traffic. While it is, no fix can be verified", has_data=True
        )
    breached = ", which is a breach" if judge(it.signal, values).state == "Unhealthy" else ""
    return replace(it, reading=f"Now {figure(max(values))}{breached}", has_data=True, is_breached=bool(breached))


def named_apart(candidates: list[Candidate]) -> list[Candidate]:
    named: dict[str, Candidate] = {}
    for each in candidates:
        names = (each.signal.name, *(f"{each.signal.name[:60]}-{number}" for number in range(2, len(named) + 2)))
        name = next(it for it in names if it not in named)
        named[name] = replace(each, signal=each.signal.model_copy(update={"name": name}))
    return list(named.values())
