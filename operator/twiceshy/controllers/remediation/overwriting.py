"""Someone changed the workload under a Remediation."""

from twiceshy.controllers.services import Services, clock
from twiceshy.decide.delivery import way_of
from twiceshy.execute import ledger
from twiceshy.model.remediation import Remediation, Verdict
from twiceshy.workload.changes import has_value
from twiceshy.workload.live import Live
from twiceshy.workload.snapshots import Drift


async def overwritten(services: Services, remediation: Remediation | None, live: Live, drifts: list[Drift]) -> Verdict:
    """The verdict. A live write that was set back is noted, so that it is not made the same way again."""
    message = "; ".join(map(str, drifts))
    if remediation and remediation.spec.delivery == "Direct" and live.target == remediation.spec.target:
        spec = remediation.spec
        if undone := [way_of(each, spec.managed_by) for each in spec.changes if has_value(live, each, each.from_)]:
            await ledger.note_undone(services.cluster, live.workload, undone, clock())
            return Verdict(outcome="Overwritten", reason="Undone", message=f"{message}, which undid the change")
    return Verdict(outcome="Overwritten", reason="Changed", message=message)
