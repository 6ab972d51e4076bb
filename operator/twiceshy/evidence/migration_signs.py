"""Look for the signs of a migration around the release that runs: in its pods' logs, and among the Jobs beside it.

A hook is often deleted once it has run. Where the index has not seen it, its Events still tell of it.
"""

from datetime import timedelta

from twiceshy import clock
from twiceshy.clients.cluster.api import Cluster
from twiceshy.diagnose.logs.novelty import Stream
from twiceshy.evidence.index import Index
from twiceshy.state.history import RECENT
from twiceshy.state.live import Live
from twiceshy.state.migrations import brings_new_code, signs_among_jobs
from twiceshy.state.releases import Releases
from twiceshy.state.revisions import created_at

# A hook before the rollout holds it up for as long as it runs. One after it waits for the pods.
_AROUND = timedelta(minutes=30)


async def read_migration(cluster: Cluster, index: Index, live: Live, streams: list[Stream]) -> list[str]:
    signs = [f'a pod logged "{each.migration}"' for each in streams if each.migration][:1]
    release = next(iter(Releases(live).latest()), None)
    if not release or not brings_new_code(live.template, release.previous.template):
        return signs
    earliest, namespace = max(release.at - _AROUND, release.previous.created), live.namespace
    pods = await cluster.find("Pod", namespace, labelSelector="job-name", resourceVersion="0")
    began = [(created_at(each), each["metadata"]["labels"]["job-name"]) for each in pods]
    if (since := index.covered_since("Job", namespace)) and max(since, clock.now() - RECENT) <= earliest:
        began += [(each.at, each.name) for each in index.changes_in(namespace, clock.now()) if each.kind == "Job"]
    else:
        events = await cluster.find("Event", namespace, fieldSelector="involvedObject.kind=Job,reason=SuccessfulCreate")
        began += [(created_at(each), each["involvedObject"]["name"]) for each in events]
    names = {name: at for at, name in sorted(began) if earliest <= at <= release.at + _AROUND}
    return [*signs, *signs_among_jobs(live.workload, release.previous.template, pods, names)][:3]
