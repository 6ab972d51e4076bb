"""Work out the commit that makes a Remediation's change in its source."""

import functools

from twiceshy import clock
from twiceshy.actions.mitigations import lasting
from twiceshy.actions.planner import answers_a_change
from twiceshy.api.git import GitSource
from twiceshy.api.remediation import Change, Remediation
from twiceshy.clients.git.host import Host
from twiceshy.clients.git.reading import Checkout
from twiceshy.controllers.services import Services
from twiceshy.evidence.deployers import read_deployer
from twiceshy.evidence.objects import read_workloads
from twiceshy.evidence.stored_checkpoints import checkpoints_if_any, with_history
from twiceshy.gitops.revert.commits import Patch
from twiceshy.gitops.revert.rollback import NoCommitError, rollback_for
from twiceshy.gitops.revert.windows import window_of
from twiceshy.gitops.source.edits import Edits, Subject, edits_for
from twiceshy.state.live import Live

_COMMITS_AT_A_TIME = 8


async def source_edits(
    services: Services, host: Host, head: str, source: GitSource, plan: Remediation, live: Live
) -> Edits:
    """Raises GitError or SourceError."""
    spec, is_direct = plan.spec, plan.spec.delivery == "Direct"
    changes = [*(each for each in spec.changes if each.creates), *lasting(plan)] if is_direct else spec.changes
    deployer = await read_deployer(services.cluster, live.workload, services.settings.argocd_namespace)
    it = Subject(live, None if is_direct else spec.marker, source.places, deployer)
    also = filter(None, (deployer.chart, *(deployer.value_files or ()))) if deployer else ()
    checkout = await Checkout(host, head, live.namespace, source.path).open(also)
    if answers_a_change(spec.type):
        return await _rollback(services, checkout, plan, it, changes)
    return await checkout.run(functools.partial(edits_for, it=it, changes=changes))


async def _rollback(
    services: Services, checkout: Checkout, plan: Remediation, it: Subject, changes: list[Change]
) -> Edits:
    cluster, live = services.cluster, it.live
    if stored := await checkpoints_if_any(cluster, live.namespace, live.target):
        live = await with_history(cluster, live, stored, live.salt, clock.now())
    others = [each for each in await read_workloads(cluster, live.namespace) if each.target.uid != live.target.uid]
    window, log, patches = window_of(plan, live), await checkout.history(), list[Patch]()
    count = max((place + 1 for place, each in enumerate(log) if window.has(each)), default=0)
    while True:
        count = max(count, len(patches) + _COMMITS_AT_A_TIME)
        patches += [await checkout.patch_of(each) for each in log[len(patches) : count]]
        work = functools.partial(rollback_for, it=it, changes=changes, patches=patches, window=window, others=others)
        try:
            return await checkout.run(work)
        except NoCommitError:
            if len(patches) == len(log):
                raise
