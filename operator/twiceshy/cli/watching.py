"""Follow an Incident, a line for each thing that happens."""

import asyncio
from collections.abc import Iterator
from datetime import UTC, datetime

from rich.text import Text

from twiceshy.api.base import Json
from twiceshy.api.remediation import IN_FLIGHT, OPEN
from twiceshy.cli import views
from twiceshy.cli.printing import bare, emit, put, say, styled, toned
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.oncall.error_lines import CannotError
from twiceshy.oncall.story import Story, read_story

_EVERY_SECONDS = 1


def as_json(story: Story) -> Json:
    return {"incident": bare(story.stored), "remediations": list(map(bare, story.stored_plans))}


async def watch(cluster: Cluster, story: Story, output: str) -> None:
    """Until it is resolved, and nothing waits or runs."""
    meta, is_cut_off = story.incident.metadata, False
    if output != "text":
        emit(as_json(story), output, stream=True)
    while story.incident.status.phase != "Resolved" or any(each.status.phase in OPEN for each in story.plans):
        await asyncio.sleep(_EVERY_SECONDS)
        try:
            stored = await cluster.get("Incident", meta.namespace, meta.name)
            if not stored or stored["metadata"]["uid"] != meta.uid:
                raise CannotError(f"{meta.name} was deleted; `twiceshy postmortem` shows what memory has of it")
            before, story, is_cut_off = story, await read_story(cluster, stored), False
        except ApiError as error:
            if 400 <= error.status < 429:
                raise
            if not is_cut_off:
                say(f"Trying again: {error}")
            is_cut_off = True
            continue
        if output == "text":
            _print_news(before, story)
        elif before != story:
            emit(as_json(story), output, stream=True)


def _print_news(before: Story, story: Story) -> None:
    for at, news in sorted(_news(before, story), key=lambda each: each[0]):
        put(Text("  ").join([styled(f"{at:%H:%M:%S}", "dim"), news]))
    known = {each.metadata.uid for each in before.plans}
    for plan in (each for each in story.plans if each.metadata.uid not in known):
        put("")
        views.print_plan(plan)
        views.print_next_steps(plan)


def _news(before: Story, story: Story) -> Iterator[tuple[datetime, Text]]:
    for moment in story.incident.status.timeline:
        if moment not in before.incident.status.timeline:
            yield moment.at, Text("  ").join([toned(moment.reason), styled(moment.message)])
    said = {each.metadata.uid: each.status.message for each in before.plans}
    for plan in story.plans:
        if plan.status.phase in IN_FLIGHT and plan.status.message != said.get(plan.metadata.uid):
            yield datetime.now(UTC), Text("  ").join([toned(plan.status.phase), styled(plan.status.message)])
    read_at, readings = story.readings
    if read_at and [(each.value, each.state) for each in before.readings[1]] != [
        (each.value, each.state) for each in readings
    ]:
        values = (toned(each.state, f"{each.name} {each.shown(each.value) or 'unread'}") for each in readings)
        yield read_at, Text(", ").join(values)
