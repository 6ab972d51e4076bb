"""What others changed lately, as far as the cluster recorded it."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from twiceshy.model.base import Json
from twiceshy.model.evidence import RecentChange
from twiceshy.workload import managers
from twiceshy.workload.diffs import masked_diff
from twiceshy.workload.history import latest_release
from twiceshy.workload.live import Live
from twiceshy.workload.templates import config_map_names

RECENT = timedelta(hours=1)


def _created(obj: Json) -> datetime:
    return datetime.fromisoformat(obj["metadata"]["creationTimestamp"])


def recent_changes(live: Live, now: datetime) -> list[RecentChange]:
    changes = [*_release(live), *_config(live), *_replicas(live)]
    return [change for change in changes if change.at is None or now - change.at <= RECENT]


def _release(live: Live) -> Iterator[RecentChange]:
    if release := latest_release(live.workload, live.revisions):
        diff = masked_diff(release.previous.template, live.template)
        yield RecentChange(
            aspect="Release", what=f"revision {release.revision}", at=release.at, by=release.by, details=diff
        )


def _config(live: Live) -> Iterator[RecentChange]:
    for name in sorted(config_map_names(live.template["spec"]) & live.config_maps.keys()):
        config_map = live.config_maps[name]
        write = managers.last_by_others(config_map, "data")
        # The write that created it, or one from before the workload existed, changed nothing under the pods.
        if write and write.at and write.at > max(_created(config_map), _created(live.workload)):
            yield RecentChange(
                aspect="Config", what=f"ConfigMap {name}", at=write.at, by=write.manager, details=write.fields
            )


def _replicas(live: Live) -> Iterator[RecentChange]:
    write = managers.last_by_others(live.workload, "spec", "replicas")
    # A manager's time moves with any field that it writes, so it dates a scale only if it owns nothing else.
    only_scales = write and write.manager not in (
        each.manager for each in managers.writes_to(live.workload, "spec", "template")
    )
    if write and only_scales and (write.at or not live.wanted_pods):
        yield RecentChange(aspect="Replicas", what=f"replicas set to {live.wanted_pods}", at=write.at, by=write.manager)
