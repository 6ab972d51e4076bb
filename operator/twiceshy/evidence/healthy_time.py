"""When a workload was not healthy. What it logged then must not be learned as usual."""

import itertools
from collections.abc import Sequence
from datetime import datetime, timedelta

from twiceshy.api.signals import Signal
from twiceshy.diagnose.logs.novelty import Span
from twiceshy.diagnose.readings import gaps_in
from twiceshy.evidence.series import Pasts, settle_time
from twiceshy.machine.breaches import Breach

# An alert, and the Incident that it opens, come later than the first errors by a time that is not known.
BEFORE_AN_ALERT = timedelta(minutes=2)


def unhealthy_times(signals: list[Signal], pasts: Pasts, breaches: Sequence[Breach], now: datetime) -> list[Span]:
    """Each from the last healthy reading to the next, and earlier by as long as a signal can lag behind the log."""
    spans: list[Span] = []
    for signal in (each for each in signals if each.name in pasts):
        gaps, lag = gaps_in(signal, pasts[signal.name]), settle_time([signal])
        step = min((later - at for (at, _), (later, _) in itertools.pairwise(gaps)), default=timedelta(0))
        for is_breached, run in itertools.groupby(gaps, key=lambda each: each[1] > 0):
            times = [at for at, _ in run]
            spans += [(times[0] - step - lag, times[-1] + step)] if is_breached else []
    for each in breaches:
        spans += [(each.began - BEFORE_AN_ALERT, each.ended or now)] if each.signals else []
        spans += [(since - BEFORE_AN_ALERT, now) for since in each.alerts.values()]
    return spans
