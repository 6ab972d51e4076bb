"""Bring the fingerprints that earlier releases stored up to date as they are read, or each would look like a change."""

from datetime import datetime

from twiceshy.api.digests import salted
from twiceshy.api.evidence import MAX_SETTINGS, Snapshot
from twiceshy.api.incident import Incident
from twiceshy.api.memory import Record
from twiceshy.api.remediation import Remediation
from twiceshy.state import managers
from twiceshy.state.contents import FINGERPRINT_PREFIX
from twiceshy.state.live import Live
from twiceshy.state.snapshots import salted_parts, salted_settings, settings_of


def upgrade_incident(incident: Incident, live: Live) -> None:
    status = incident.status
    _upgrade(status.found, live, incident.metadata.creation_timestamp)
    for attempt in status.attempts:
        _upgrade(attempt.left, live, attempt.ended_at or attempt.at)
    if not (baseline := status.baseline):
        return
    if (release := salted(baseline.release, live.salt)) != baseline.release:
        baseline.release, baseline.settings = release, salted_settings(baseline.settings, live)
    _upgrade(baseline.seen, live, status.progress.started_at if status.progress else baseline.at)
    if renewed := _upgrade(baseline.snapshot, live, baseline.at):
        others = [each for each in baseline.settings if each.config_map not in renewed]
        today = [each for each in settings_of(live) if each.config_map in renewed]
        baseline.settings = [*others, *today][:MAX_SETTINGS]


def upgrade_remediation(it: Remediation, live: Live) -> None:
    origin, intent, progress = it.status.origin, it.status.intent, it.status.progress
    if origin:
        found = origin.found and origin.found.model_copy(deep=True)
        _upgrade(found, live, it.metadata.creation_timestamp)
        today = origin.model_copy(update={"found": found, "release": salted(origin.release, live.salt)})
        # An origin is saved only if it is another object.
        if today != origin:
            it.status.origin = today
    if intent:
        _upgrade(intent.expected, live, (progress.read_at or progress.started_at) if progress else intent.at)


def upgraded_record(record: Record, salt: str) -> Record:
    if not (lesson := record.lesson):
        return record
    left = lesson.left and lesson.left.model_copy(update=salted_parts(lesson.left, salt))
    update = {"release": lesson.release and salted(lesson.release, salt), "left": left}
    return record.model_copy(update={"lesson": lesson.model_copy(update=update)})


def _upgrade(stored: Snapshot | None, live: Live, taken_at: datetime) -> set[str]:
    """Salt what is bare, and renew the first release's fingerprint of each ConfigMap that nobody has written since.

    Gives the names of those ConfigMaps.
    """
    if not stored:
        return set()
    renewed = {
        name: live.contents[name].fingerprint
        for name, fingerprint in stored.config_maps.items()
        if not fingerprint.startswith(FINGERPRINT_PREFIX) and name in live.config_maps
        if not any(each.at and each.at > taken_at for each in managers.by_others(live.config_maps[name], "data"))
    }
    stored.config_maps.update(renewed)
    for part, value in salted_parts(stored, live.salt).items():
        if getattr(stored, part) != value:
            setattr(stored, part, value)
    return set(renewed)
