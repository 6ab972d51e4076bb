"""Carry out a click or a form as the person who sent it. The cluster's own rules then say yes or no."""

import asyncio
from collections.abc import Mapping

import durationpy
import structlog

from twiceshy.api.base import Json
from twiceshy.chat import blocks, forms
from twiceshy.chat.mirror import Mirror
from twiceshy.chat.offer import Offer, offer_of, open_plan
from twiceshy.chat.slack import Slack, SlackError
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.oncall import decisions
from twiceshy.oncall.error_lines import CannotError, explain
from twiceshy.oncall.story import Story, read_story, why_closed

# Nobody reads a plan this fast, so a tap that comes sooner was meant for the plan before it.
_SECONDS_TO_READ = 3
_ACTIONS = ("approve", "reject", "expected", "close")


class Clicks:
    def __init__(self, cluster: Cluster, slack: Slack, mirror: Mirror, people: Mapping[str, str]) -> None:
        self._cluster, self._slack, self._mirror, self._people = cluster, slack, mirror, people
        # The second of a double click must see what the first has done.
        self._deciding = asyncio.Lock()

    async def take(self, payload: Json) -> None:
        view = payload["view"] if payload["type"] == "view_submission" else None
        click: Json = next(iter(payload.get("actions", ())), {})
        action = view["callback_id"] if view else click.get("action_id")
        if action not in _ACTIONS:
            return
        offer = Offer.model_validate_json(view["private_metadata"] if view else click["value"])
        who, (text, choice) = payload["user"]["id"], forms.answers_in(view) if view else ("", None)
        log = structlog.get_logger().bind(action=action, incident=offer.incident, slack_user=who)
        try:
            if view or action == "approve":
                async with self._deciding:
                    await self._decide(self._as_them(who), offer, action, text, choice)
                log.info("decided", user=self._people[who])
            else:
                await self._ask_why(self._as_them(who), offer, action, payload["trigger_id"])
        except (ApiError, CannotError, SlackError) as error:
            log.warning("refused", why=str(error))
            await self._refuse(who, f"Nothing was done about {offer.incident}: {self._why(error, who)}.", text)
        self._mirror.look_again(offer.uid)

    def _as_them(self, who: str) -> Cluster:
        if who not in self._people:
            unknown = f"your Slack member ID, {who}, is mapped to no Kubernetes user"
            raise CannotError(f"{unknown}. Ask whoever runs twiceshy to add it")
        return self._cluster.as_user(self._people[who])

    def _why(self, error: Exception, who: str) -> str:
        if "cannot impersonate" in str(error):
            return f"twiceshy's chat has no right to act as {self._people[who]}. Ask whoever runs it"
        return explain(error, in_a_browser=True)

    async def _refuse(self, who: str, said: str, typed: str) -> None:
        parts = [blocks.section(said), *([blocks.section("You wrote:"), blocks.code(typed)] if typed else [])]
        try:
            await self._slack.whisper(who, said, parts)
        except SlackError as error:
            structlog.get_logger().warning("a refusal was not delivered", error=str(error))

    async def _ask_why(self, cluster: Cluster, offer: Offer, action: str, trigger: str) -> None:
        plan = open_plan(await _as_shown(cluster, offer))
        if action == "reject" and plan:
            form = forms.for_a_rejection(offer, plan)
        else:
            form = forms.for_expected_errors(offer) if action == "expected" else forms.for_closing(offer)
        await self._slack.open_form(trigger, form)

    async def _decide(self, cluster: Cluster, offer: Offer, action: str, text: str, choice: str | None) -> None:
        story = await _as_shown(cluster, offer)
        if action in ("expected", "close") and story.is_closed:
            raise CannotError("it is closed already")
        if action == "close":
            await decisions.close(cluster, story.stored, text)
            return
        if action == "expected":
            await decisions.expect(cluster, story.stored, text, durationpy.from_str(str(choice)))
            return
        stored = next(each for each in story.stored_plans if each["metadata"]["uid"] == offer.plan)
        if action == "reject":
            stops = choice == forms.STOP
            notes = decisions.rejection(stored, text, None if stops else choice, stop=stops)
        elif self._mirror.seconds_since_a_swap(offer.uid) < _SECONDS_TO_READ:
            raise CannotError("the proposal changed just as you tapped. Read the new one, and tap again")
        else:
            notes = decisions.approval(stored)
        await decisions.decide(cluster, stored, notes)


async def _as_shown(cluster: Cluster, offer: Offer) -> Story:
    """Raises CannotError unless the Incident still offers what the message showed."""
    stored = await cluster.get("Incident", offer.namespace, offer.incident)
    if not stored or stored["metadata"]["uid"] != offer.uid:
        raise CannotError("it was deleted")
    story = await read_story(cluster, stored)
    if offer_of(story) == offer:
        return story
    shown = next((each for each in story.plans if each.metadata.uid == offer.plan), None)
    if shown and (why := why_closed(shown)):
        raise CannotError(f"the proposal that you saw, {shown.spec.action}, is no longer open, because {why}")
    raise CannotError("it is closed already" if story.is_closed else "it has moved on since that message was shown")
