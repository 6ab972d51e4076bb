"""Send notices through Apprise. Each receiver has its own thread and backlog, so a dead one holds up nothing."""

import asyncio
import re
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, get_args

import structlog

from twiceshy import clock, metrics
from twiceshy.api.base import digest
from twiceshy.report.notices import Kind, Notice

MAX_RECEIVERS = 8
_MAX_PAUSE_SECONDS = 60
_KINDS: tuple[str, ...] = get_args(Kind)
# These receipts outlast their notices, because an Incident can escalate again for the same thing.
_LASTING = ("need-", "Escalated-")
_LASTING_KEPT = 24


class ReceiverError(Exception):
    """A receiver cannot be used. The message never quotes its URL, which holds a secret."""


@dataclass(frozen=True)
class Topic:
    namespace: str
    name: str
    uid: str
    # A Checkpoint's topic has its workload as Kind/name. An Incident's has none.
    workload: str | None = None


class Receiver:
    def __init__(self, number: int, setting: str) -> None:
        # The import takes a second and 40 MiB, which an operator with no receiver should not pay.
        import apprise
        from apprise.plugins.pagerduty import NotifyPagerDuty

        from twiceshy.report.layout import Layout

        parts = re.fullmatch(r"(?:([a-z,]+)=)?(.+)", setting)
        assert parts
        self.kinds = parts[1].split(",") if parts[1] else _KINDS
        if unknown := set(self.kinds) - set(_KINDS):
            raise ReceiverError(f"notify URL {number} asks for {unknown.pop()!r}; there are {', '.join(_KINDS)}")
        self._apprise = apprise.Apprise(asset=apprise.AppriseAsset(async_mode=False, body_format="text"))
        if not self._apprise.add([parts[2]]):
            raise ReceiverError(f"notify URL {number} is not one that Apprise can use")
        # It keeps one alert open for all that is sent under one key, until that is resolved.
        self._pager = service if isinstance(service := self._apprise[0], NotifyPagerDuty) else None
        self._layout = Layout(self._apprise[0], parts[2])
        self.name = f"notify URL {number} ({parts[2].partition(':')[0]})"
        self._id = digest(parts[2], 6)
        self._thread = ThreadPoolExecutor(1, "notify")
        # For each notice in the backlog, the targets of this URL that have it already.
        self._reached: dict[tuple[Topic, str], set[Any]] = {}
        self.backlog: dict[tuple[Topic, str], Notice] = {}
        self.delivered: dict[Topic, set[str]] = {}
        self.failing: set[Topic] = set()
        self.work = asyncio.Event()

    def receipt(self, notice: Notice) -> str:
        return f"{notice.id}/{self._id}"

    @property
    def paged(self) -> str:
        """The receipt that outlasts those of single notices, so that a page is resolved however much later."""
        return f"paged/{self._id}"

    def _was_paged_for(self, need: str) -> str:
        return f"need-{need}/{self._id}"

    def lasting(self, receipts: Iterable[str]) -> list[str]:
        own = (each for each in receipts if each.startswith(_LASTING) and each.endswith(f"/{self._id}"))
        return list(dict.fromkeys(own))[-_LASTING_KEPT:]

    def wanted(self, notice: Notice, receipts: Collection[str]) -> Notice | None:
        """As this receiver should get it. What it has been paged for already comes as plain news, or not at all."""
        if notice.ends_the_page:
            return notice if self._pager and self.paged in receipts else None
        kinds = {notice.kind, *(["escalation"] if notice.is_a_guess else [])}
        if notice.need and self._was_paged_for(notice.need) not in receipts:
            return notice if kinds & {*self.kinds} else None
        kinds = {"outcome", "proposal"} if notice.kind == "escalation" else {notice.kind}
        if self._pager or not kinds & {*self.kinds}:
            return None
        return replace(notice, level="info") if notice.need else notice

    def may_have_open(self, notices: list[Notice], receipts: Collection[str]) -> bool:
        """Whether an alert is open, or is about to be."""
        if not self._pager or any(each.ends_the_page and self.receipt(each) in receipts for each in notices):
            return False
        return self.paged in receipts or any(
            self.wanted(each, receipts) and clock.now() < each.until for each in notices
        )

    def take_receipt(self, topic: Topic, notice: Notice) -> None:
        taken = self.delivered.setdefault(topic, set())
        taken.update([self.receipt(notice), *([self.paged] if self._pager else [])])
        taken.update([self._was_paged_for(notice.need)] if notice.need else [])

    async def send(self, notice: Notice, topic: Topic) -> bool:
        from apprise.plugins.base import _delivery_tracker

        self._reached = {key: each for key, each in self._reached.items() if key in self.backlog}
        reached = self._reached.setdefault((topic, notice.id), set())

        def notify() -> bool:
            # One URL can name several channels or addresses. Apprise skips those in this set, and adds to it.
            _delivery_tracker.set(reached)
            if self._pager:
                self._pager.dedup = f"twiceshy-{digest([topic.namespace, topic.name, topic.uid], 32)}"
                self._pager.action = "resolve" if notice.ends_the_page else "trigger"
            return bool(self._apprise.notify(self._layout.body(notice), notice.title, notice.level))

        # Apprise gives each connection and each read 4 seconds, unless the URL says otherwise.
        return await asyncio.get_running_loop().run_in_executor(self._thread, notify)


def _one_for_each_url(setting: str) -> list[str]:
    """Apprise's own tools take URLs with commas between them. The kinds before the first hold for all."""
    first, *rest = re.split(r",(?=[a-z0-9]+://)", setting.strip(","))
    kinds = re.match(r"[a-z,]+=", first)
    return [first, *(f"{kinds[0] if kinds else ''}{each}" for each in rest)]


class Notifier:
    def __init__(self, settings: tuple[str, ...], is_leading: Callable[[], bool]) -> None:
        self._is_leading = is_leading
        settings = tuple(each for setting in settings for each in _one_for_each_url(setting))
        if len(settings) > MAX_RECEIVERS:
            raise ReceiverError(f"there can be {MAX_RECEIVERS} notify URLs at most")
        self.receivers = [Receiver(number, setting) for number, setting in enumerate(settings, 1)]

    def receipts(self, topic: Topic, notices: list[Notice], stored: list[str]) -> list[str]:
        """Those to keep in status."""
        kept = []
        for receiver in self.receivers:
            taken = [*stored, *sorted(receiver.delivered.get(topic, ()))]
            kept += [each for each in (*map(receiver.receipt, notices), receiver.paged) if each in taken]
            kept += receiver.lasting(taken)
        return list(dict.fromkeys(kept))

    def open_pages(self, notices: list[Notice], receipts: list[str]) -> list[str]:
        """The receipts with which a later notice resolves them."""
        return [receiver.paged for receiver in self.receivers if receiver.may_have_open(notices, receipts)]

    def has_backlog(self, topic: Topic) -> bool:
        return any(key[0] == topic for receiver in self.receivers for key in receiver.backlog)

    def failing(self, topic: Topic) -> list[str]:
        return [receiver.name for receiver in self.receivers if topic in receiver.failing]

    def offer(self, topic: Topic, notices: list[Notice], stored: list[str]) -> None:
        """Replace what waits for this Incident, so that a proposal is not sent once it has been decided."""
        now = clock.now()
        for receiver in self.receivers:
            if unstored := receiver.delivered.pop(topic, set()) - set(stored):
                current = {*map(receiver.receipt, notices), receiver.paged, *receiver.lasting(unstored)}
                receiver.delivered[topic] = unstored & current
            taken = {*stored, *unstored}
            due = {
                (topic, notice.id): wanted
                for notice in notices
                if now < notice.until and receiver.receipt(notice) not in taken
                if (wanted := receiver.wanted(notice, taken))
            }
            receiver.backlog = {key: each for key, each in receiver.backlog.items() if key[0] != topic or key in due}
            receiver.backlog |= due
            if due:
                receiver.work.set()
            else:
                receiver.failing.discard(topic)

    async def run(self, has_news: Callable[[Topic], object]) -> None:
        await asyncio.gather(
            asyncio.Event().wait(), *(_deliver(each, has_news, self._is_leading) for each in self.receivers)
        )


async def _deliver(receiver: Receiver, has_news: Callable[[Topic], object], is_leading: Callable[[], bool]) -> None:
    pause = 0.0
    while True:
        if not receiver.backlog:
            receiver.work.clear()
            await receiver.work.wait()
            continue
        key, notice = next(iter(receiver.backlog.items()))
        # What a former leader still holds, the new one sends.
        topic, expired = key[0], clock.now() >= notice.until or not is_leading()
        if expired or await receiver.send(notice, topic):
            receiver.backlog.pop(key, None)
            receiver.failing.discard(topic)
            if not expired:
                receiver.take_receipt(topic, notice)
                pause = 0
            has_news(topic)
            continue
        metrics.ERRORS.labels("notifications").inc()
        structlog.get_logger().warning("a notification was not taken", receiver=receiver.name, incident=topic.name)
        # To the back, in case it is this message that the receiver refuses.
        if receiver.backlog.pop(key, None):
            receiver.backlog[key] = notice
            receiver.failing.add(topic)
            has_news(topic)
        pause = min(pause * 2 or 0.5, _MAX_PAUSE_SECONDS)
        await asyncio.sleep(pause)
