"""Slack's blocks. None is of the type mrkdwn, so no text becomes a mention, a link or markup."""

from collections.abc import Iterable

from twiceshy.api.base import Json, cut
from twiceshy.report.text import line

_LONGEST_SECTION = 2900


def plain(text: str, limit: int) -> Json:
    return {"type": "plain_text", "text": cut(text, limit), "emoji": False}


def header(text: str) -> Json:
    return {"type": "header", "text": plain(line(text), 150)}


def section(*lines: object) -> Json:
    return {"type": "section", "text": plain("\n".join(line(each) for each in lines if each), _LONGEST_SECTION)}


def context(text: str) -> Json:
    return {"type": "context", "elements": [plain(line(text), 1000)]}


def code(text: str) -> Json:
    return _rich("rich_text_preformatted", [{"type": "text", "text": text}])


def links(named: Iterable[tuple[str, str]]) -> list[Json]:
    gap = {"type": "text", "text": "   "}
    parts = [part for label, url in named for part in (gap, {"type": "link", "url": url, "text": label})][1:]
    return [_rich("rich_text_section", parts)] if parts else []


def _rich(kind: str, parts: list[Json]) -> Json:
    return {"type": "rich_text", "elements": [{"type": kind, "elements": parts}]}


def button(action: str, label: str, value: str, **more: object) -> Json:
    return {"type": "button", "action_id": action, "text": plain(label, 75), "value": value, **more}


def option(label: str, value: str) -> Json:
    return {"text": plain(label, 75), "value": value}
