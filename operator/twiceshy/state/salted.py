"""A workload as someone reads it who may also read its namespace's salt, as the operator may."""

from dataclasses import replace

from twiceshy.api.base import Json
from twiceshy.state.live import Live
from twiceshy.state.templates import release_of


def with_salt(live: Live, salt: str) -> Live:
    """Before anything is worked out that depends on the salt."""
    made = replace(live, salt=salt, revisions=[replace(each, salt=salt) for each in live.revisions])
    made.memo.update(live.memo)
    return made


def release_in(live: Live, template: Json | None = None) -> str:
    """Of one of its templates, by default the one that runs."""
    return release_of(template or live.template, live.salt)
