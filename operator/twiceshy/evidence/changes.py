"""What others changed lately, as far as the cluster recorded it."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from twiceshy.model.evidence import RecentChange
from twiceshy.workload import managers
from twiceshy.workload.diffs import masked_differences
from twiceshy.workload.history import created_at
from twiceshy.workload.live import Live
from twiceshy.workload.releases import Releases
from twiceshy.workload.templates import config_map_names

RECENT = timedelta(hours=1)


def recent_changes(live: Live, now: datetime) -> list[RecentChange]:
    changes = [*_release(live), *_config(live), *_replicas(live)]
    return [change for change in changes if change.at is None or now - change.at <= RECENT]


def _release(live: Live) -> Iterator[RecentChange]:
    for release in Releases(live).latest():
        differences = masked_differences(release.previous.template, release.template)
        yield RecentChange(
            aspect="Release",
            what=f"{'a rollback as ' if release.is_rollback else ''}revision {release.revision}",
            at=release.at,
            by=release.by,
            details=[str(each) for each in differences],
            differences=differences,
            rollback=release.is_rollback or None,
        )


def _config(live: Live) -> Iterator[RecentChange]:
    for name in sorted(config_map_names(live.template["spec"]) & live.config_maps.keys()):
        config_map = live.config_maps[name]
        write = managers.last_by_others(config_map, "data")
        # The write that created it, or one from before the workload existed, changed nothing under the pods.
        if write and write.at and write.at > max(created_at(config_map), created_at(live.workload)):
            yield RecentChange(
                aspect="Config",
                what=f"ConfigMap {name}",
                name=name,
                at=write.at,
                by=write.manager,
                details=write.fields,
            )


def _replicas(live: Live) -> Iterator[RecentChange]:
    write = managers.last_by_others(live.workload, "spec", "replicas")
    # A manager's time moves with any field that it writes, so it dates a scale only if it owns nothing else.
    only_scales = write and write.manager not in (
        each.manager for each in managers.writes_to(live.workload, "spec", "template")
    )
    if write and only_scales and (write.at or not live.wanted_pods):
        yield RecentChange(aspect="Replicas", what=f"replicas set to {live.wanted_pods}", at=write.at, by=write.manager)
