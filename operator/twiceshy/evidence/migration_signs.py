"""Look for the signs of a migration around the release that runs: in its pods' logs, and among the Jobs beside it.

The operator may not read Jobs, so it goes by their pods, and by their Events once a hook has been deleted.
"""

import asyncio
from datetime import timedelta

from twiceshy.clients.cluster.api import Cluster
from twiceshy.diagnose.logs.novelty import Stream
from twiceshy.state.live import Live
from twiceshy.state.migrations import brings_new_code, signs_among_jobs
from twiceshy.state.releases import Releases
from twiceshy.state.revisions import created_at

# A hook before the rollout holds it up for as long as it runs. One after it waits for the pods.
_AROUND = timedelta(minutes=30)


async def read_migration(cluster: Cluster, live: Live, streams: list[Stream]) -> list[str]:
    signs = [f'a pod logged "{each.migration}"' for each in streams if each.migration][:1]
    release = next(iter(Releases(live).latest()), None)
    if not release or not brings_new_code(live.template, release.previous.template):
        return signs
    pods, events = await asyncio.gather(
        cluster.find("Pod", live.namespace, labelSelector="job-name", resourceVersion="0"),
        cluster.find("Event", live.namespace, fieldSelector="involvedObject.kind=Job,reason=SuccessfulCreate"),
    )
    began = [
        *((created_at(each), each["metadata"]["labels"]["job-name"]) for each in pods),
        *((created_at(each), each["involvedObject"]["name"]) for each in events),
    ]
    earliest = max(release.at - _AROUND, release.previous.created)
    names = {name: at for at, name in sorted(began) if earliest <= at <= release.at + _AROUND}
    return [*signs, *signs_among_jobs(live.workload, release.previous.template, pods, names)][:3]
