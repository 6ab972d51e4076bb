"""Keep one message for each Incident up to date."""

import asyncio
import contextlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import structlog

from twiceshy.api.base import Json, digest
from twiceshy.chat import blocks, thread
from twiceshy.chat.card import Card, card_of, card_of_a_deleted_incident
from twiceshy.chat.posts import Post, Posts
from twiceshy.chat.slack import Slack, SlackError
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.clock import monotonic
from twiceshy.oncall.story import Story, read_story
from twiceshy.report.urgency import is_told_elsewhere, need_of

_EVERY_SECONDS = 2
_LONGEST_REST_SECONDS = 60
_IN_ONE_ROUND = 25
_LINES_IN_A_BLOCK = 6
_CANNOT_BE_EDITED = ("message_not_found", "cant_update_message", "edit_window_closed")


@dataclass
class _Seen:
    # The Incident's version that the message shows.
    version: str | None = None
    # Whoever has waited longest comes first.
    due_at: float = 0
    failures: int = 0
    # When its buttons last came to stand for another plan.
    swapped_at: float = float("-inf")


class Mirror:
    def __init__(self, cluster: Cluster, slack: Slack, posts: Posts, scopes: Sequence[str | None]) -> None:
        self._cluster, self._slack, self._posts, self._scopes = cluster, slack, posts, scopes
        self._seen: dict[str, _Seen] = {}
        self._woken = asyncio.Event()
        self._clicked: set[str] = set()
        self._is_stopping = False

    def stop(self) -> None:
        """After the message in hand has been noted, so that it is not posted again."""
        self._is_stopping = True
        self._woken.set()

    def look_again(self, uid: str) -> None:
        """At once, and before the others."""
        self._clicked.add(uid)
        self._woken.set()

    def seconds_since_a_swap(self, uid: str) -> float:
        return monotonic() - self._seen.get(uid, _Seen()).swapped_at

    async def run(self) -> None:
        while not self._is_stopping:
            self._woken.clear()
            try:
                has_more = await self._round()
            except (ApiError, SlackError) as error:
                structlog.get_logger().warning("the messages cannot be kept up to date", error=str(error))
                has_more = False
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(0 if has_more else _EVERY_SECONDS):
                    await self._woken.wait()

    async def _round(self) -> bool:
        """True if more Incidents wait for their turn."""
        clicked, self._clicked = self._clicked, set()
        listed: dict[str, Json] = {}
        for scope in self._scopes:
            found = self._cluster.each("Incident", scope, metadata_only=True)
            listed |= {each["metadata"]["uid"]: each["metadata"] async for each in found}
        self._seen = {uid: self._seen.get(uid) or _Seen() for uid in listed}
        for uid in clicked & listed.keys():
            self._seen[uid].version, self._seen[uid].due_at = None, -1
        newest_first = sorted(listed, key=lambda uid: listed[uid]["creationTimestamp"], reverse=True)
        stale = (uid for uid in newest_first if self._seen[uid].version != listed[uid]["resourceVersion"])
        due = sorted((it for it in stale if self._seen[it].due_at <= monotonic()), key=lambda it: self._seen[it].due_at)
        for uid in itertools.takewhile(lambda _: not self._is_stopping, due[:_IN_ONE_ROUND]):
            await self._bring_up_to_date(listed[uid], self._seen[uid])
        for uid in self._posts.by_uid.keys() - listed.keys():
            await self._retire(uid)
        await self._posts.save()
        return len(due) > _IN_ONE_ROUND

    async def _bring_up_to_date(self, meta: Json, seen: _Seen) -> None:
        try:
            if stored := await self._cluster.get("Incident", meta["namespace"], meta["name"]):
                await self._show(await read_story(self._cluster, stored), seen)
                seen.version, seen.failures = stored["metadata"]["resourceVersion"], 0
        except (ApiError, SlackError) as error:
            seen.failures += 1
            structlog.get_logger().warning("a message is not up to date", incident=meta["name"], error=str(error))
        seen.due_at = monotonic() + min(2 ** min(seen.failures, 8) - 1, _LONGEST_REST_SECONDS)

    async def _show(self, story: Story, seen: _Seen) -> None:
        meta, status, card = story.incident.metadata, story.incident.status, card_of(story)
        mark, offer = digest(card.blocks, 8), card.offer and digest(card.offer.to_json(), 8)
        need = need_of(story.incident) if card.offer else None
        if (post := self._posts.by_uid.get(meta.uid)) and post.card != mark:
            if offer and post.offer and offer != post.offer:
                seen.swapped_at = monotonic()
            post = post if await self._edit(meta.uid, card) else None
        if not post:
            is_news = status.phase not in (None, "Investigating", "Resolved") and not is_told_elsewhere(story.incident)
            if not (card.offer or is_news):
                return
            id_, name = await self._slack.post(card.text, card.blocks), f"{meta.namespace}/{meta.name}"
            post = Post(channel=self._slack.channel, id=id_, incident=name, card=mark, need=need)
            self._posts.by_uid[meta.uid] = post
        post.card, post.offer, post.is_resolved = mark, offer or post.offer, status.phase == "Resolved"
        with contextlib.suppress(ApiError):  # the end of the round tries again, and says so
            await self._posts.save()
        await self._tell(post, story, card, need)

    async def _tell(self, post: Post, story: Story, card: Card, need: str | None) -> None:
        """An edit notifies nobody, so a reply that needs a person again shows in the channel too."""
        lines, is_needed_again = thread.news_for(post, story), bool(need and need != post.need)
        if lines := lines or [card.text] * is_needed_again:
            starts = range(0, len(lines), _LINES_IN_A_BLOCK)
            parts = [blocks.section(*lines[start : start + _LINES_IN_A_BLOCK]) for start in starts]
            await self._slack.post(card.text if is_needed_again else lines[0], parts, post.id, loud=is_needed_again)
        for last in story.incident.status.timeline[-1:]:
            post.told, post.told_at = thread.mark_of(last), last.at
        post.need = need or post.need

    async def _edit(self, uid: str, card: Card) -> bool:
        """False if someone has deleted the message. The Incident then has none."""
        try:
            await self._slack.update(self._posts.by_uid[uid].id, card.text, card.blocks)
        except SlackError as error:
            if error.code not in _CANNOT_BE_EDITED:
                raise
            del self._posts.by_uid[uid]
        return uid in self._posts.by_uid

    async def _retire(self, uid: str) -> None:
        post = self._posts.by_uid[uid]
        is_served = None in self._scopes or post.incident.partition("/")[0] in self._scopes
        if is_served and not post.is_resolved:
            await self._edit(uid, card_of_a_deleted_incident(post.incident))
        self._posts.by_uid.pop(uid, None)
