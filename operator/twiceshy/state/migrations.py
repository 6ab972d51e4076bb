"""The signs that a release has migrated data, as far as its template and the Jobs beside it show them."""

import re
from collections.abc import Iterator
from datetime import datetime

from twiceshy.api.base import Json
from twiceshy.state.templates import containers

_MIGRATES = re.compile(
    r"migrat|flyway|liquibase|alembic|dbmate|sqitch|\bgoose\b|\bddl\b|(alter|drop)[sed]* (the )?(table|column)"
    r"|(schema|db|database)[-_: ]?(upgrade|update|change|sync|push)"
    r"|(upgrade|update|change)[sd]?[-_: ](the )?(schema|db\b)",
    re.IGNORECASE,
)
_DENIES = re.compile(
    r"\b(no|without|skips?|skipping)[-_ ]+((db|database|schema|data|new|pending) )?migrations?", re.IGNORECASE
)
_HOOK = re.compile(r"(pre|post)-?(upgrade|install|sync)|\bhook\b")
# A CronJob names its Jobs for the minute in which they are due.
_SCHEDULED = re.compile(r"-\d{8}$")
_INSTANCE_LABELS = ("app.kubernetes.io/instance", "release")


def speaks_of_a_migration(text: str) -> bool:
    return bool(_MIGRATES.search(_DENIES.sub("", text[:4096])))


def _images(template: Json) -> set[str]:
    return {each.get("image", "") for each in containers(template["spec"])}


def brings_new_code(template: Json, previous: Json) -> bool:
    return bool(_images(template) - _images(previous))


def _what_it_runs(container: Json) -> str:
    return " ".join(
        [container["name"], container.get("image", ""), *container.get("command", []), *container.get("args", [])]
    )


def signs_in(template: Json, previous: Json, cause: str | None, previous_cause: str | None) -> Iterator[str]:
    """With the same images and settings as before, a migration tool has nothing new to apply."""
    is_new = brings_new_code(template, previous)
    if cause and speaks_of_a_migration(cause) and (is_new or cause != previous_cause):
        yield f'its change-cause is "{cause}"'
    new_apps = {each.get("image") for each in template["spec"]["containers"]} - _images(previous)
    for each in template["spec"].get("initContainers", []):
        # One that restarts is a sidecar.
        if each.get("restartPolicy") == "Always" or not (is_new or each not in containers(previous["spec"])):
            continue
        if speaks_of_a_migration(_what_it_runs(each)):
            yield f"its init container {each['name']} looks like a migration"
        elif each.get("image") in new_apps:
            yield f"its init container {each['name']} ran the new image before the app"


def signs_among_jobs(workload: Json, previous: Json, pods: list[Json], names: dict[str, datetime]) -> Iterator[str]:
    """`names` are the Jobs that began with the release, and `pods` what is left of them."""
    template, meta = workload["spec"]["template"], workload["metadata"]
    if not brings_new_code(template, previous):
        return
    instances = {meta.get("labels", {}).get(key) for key in _INSTANCE_LABELS} - {None}
    for name in sorted((each for each in names if not _SCHEDULED.search(each)), key=names.__getitem__, reverse=True):
        own = [each for each in pods if each["metadata"]["labels"]["job-name"] == name]
        ran = [container for each in own for container in containers(each["spec"])]
        labels = {each["metadata"]["labels"].get(key) for each in own for key in _INSTANCE_LABELS}
        is_ours = bool(labels & instances) or any(name.startswith(f"{each}-") for each in (meta["name"], *instances))
        if any(map(speaks_of_a_migration, [name, *map(_what_it_runs, ran)])):
            yield f"the Job {name} ran with it, and looks like a migration"
        elif {each.get("image") for each in ran} & (_images(template) - _images(previous)):
            yield f"the Job {name} ran its new image"
        elif labels & instances or (is_ours and _HOOK.search(name)):
            yield f"the hook Job {name} ran with it"
