from typing import Literal

from twiceshy.api.base import Model


class Result(Model):
    check: str
    # `unknown` is for what this user, on this machine, cannot check.
    state: Literal["ok", "warning", "error", "unknown"]
    message: str
    fix: str | None = None
