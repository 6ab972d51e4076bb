"""Keep a key or a click that was meant for one decision from landing on the next.

What waits for a decision can change under an open page. Nothing can be decided then until the person has typed a code
that was drawn after the change, which no stray key or click can do. It is kept here and not in the page, so that it
also holds across a reload, in a second tab and without scripts.
"""

import secrets
from dataclasses import dataclass

from cachetools import LRUCache

from twiceshy.oncall.story import Story, why_closed

_INCIDENTS_KEPT = 10_000
# None of these looks like another, and letters and digits take turns so that a code is no word, port or year.
_LETTERS, _DIGITS = "cdefhmpsuvwxy", "345679"


def _offer(story: Story) -> frozenset[str]:
    """All that its page has buttons for."""
    meta, status = story.incident.metadata, story.incident.status
    offer = {each.metadata.uid for each in story.plans if not why_closed(each)}
    if status.phase == "Escalated" and not status.attached_to:
        offer.add(f"{meta.uid} since {status.since}")
    return frozenset(offer)


@dataclass
class _Shown:
    offer: frozenset[str]
    code: str | None = None


class Attention:
    def __init__(self) -> None:
        # By name, because a page goes on to show an Incident that was made again.
        self._shown: LRUCache[tuple[str, str], _Shown] = LRUCache(_INCIDENTS_KEPT)

    def code_for(self, story: Story) -> str | None:
        """What must be typed before anything is decided. What an Incident offers at first sight needs none."""
        return self._look(story).code

    def acknowledge(self, story: Story, typed: str) -> bool:
        shown = self._look(story)
        if shown.code == typed:
            shown.code = None
        return shown.code is None

    def _look(self, story: Story) -> _Shown:
        meta, offer = story.incident.metadata, _offer(story)
        shown = self._shown.get((meta.namespace, meta.name)) or _Shown(offer)
        if shown.offer != offer:
            code = "".join(map(secrets.choice, (_LETTERS, _DIGITS) * 2))
            shown = _Shown(offer, code if offer else None)
        self._shown[meta.namespace, meta.name] = shown
        return shown
