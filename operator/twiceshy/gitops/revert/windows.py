"""When the change that a plan takes back was deployed."""

from twiceshy.api.remediation import Remediation
from twiceshy.gitops.revert.commits import Window
from twiceshy.state.fields import TEMPLATE
from twiceshy.state.history import SLACK
from twiceshy.state.live import Live
from twiceshy.state.managers import is_by_hand
from twiceshy.state.writes import revision_for


def window_of(plan: Remediation, live: Live) -> Window:
    """Empty if that is not known, or if the change was made by hand."""
    origin, planned_at = plan.status.origin, plan.metadata.creation_timestamp + SLACK
    assert origin
    if undo := next((each for each in plan.spec.changes if each.path == TEMPLATE and not each.content), None):
        good, bad = (revision_for(live, undo, each) for each in (undo.to, undo.from_))
        if not good or not bad:
            return Window()
        until = (bad.written if bad.reused else bad.created) + SLACK
        runs = [it for it in (live.history.runs if live.history else ()) if good.created < it.period.since <= until]
        since = good.created
    elif history := live.history:
        earlier = history.in_effect([each for each in history.runs if each.period.since <= planned_at])
        numbers = [each.checkpoint.spec.number for each in earlier]
        goods = (place for place, each in enumerate(earlier[:-1]) if each.verdict == "Good")
        start = numbers.index(origin.state) if origin.state in numbers else max(goods, default=0)
        runs = [each for each in earlier if each.checkpoint.spec.number in (origin.suspects or numbers[start + 1 :])]
        if not runs or runs[0] is earlier[0]:
            return Window()
        since, until = earlier[earlier.index(runs[0]) - 1].period.since, runs[-1].period.since + SLACK
    else:
        return Window()
    if runs and all(is_by_hand(each.period.by) for each in runs):
        return Window()
    return Window(since, until, frozenset(each.period.commit.id for each in runs[-1:] if each.period.commit))
