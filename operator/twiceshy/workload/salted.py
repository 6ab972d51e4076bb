"""A workload as someone reads it who may also read its namespace's salt, as the operator may."""

from dataclasses import dataclass, fields, replace

from twiceshy.model.base import Json
from twiceshy.workload.live import Live
from twiceshy.workload.templates import release_of


@dataclass(frozen=True)
class SaltedLive(Live):
    salt: str = ""


def with_salt(live: Live, salt: str) -> Live:
    """Before anything is worked out that depends on the salt."""
    parts = {each.name: getattr(live, each.name) for each in fields(Live) if each.init}
    parts["revisions"] = [replace(each, salt=salt) for each in live.revisions]
    made = SaltedLive(**parts, salt=salt)
    made.memo.update(live.memo)
    return made


def salt_of(live: Live) -> str:
    """Empty for any other reader."""
    return live.salt if isinstance(live, SaltedLive) else ""


def release_in(live: Live, template: Json | None = None) -> str:
    """Of one of its templates, by default the one that runs."""
    return release_of(template or live.template, salt_of(live))
