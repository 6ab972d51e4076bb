"""What an audit found."""

from typing import Literal

from pydantic import Field

from twiceshy.api.base import Model, Text, Time


class Finding(Model):
    level: Literal["error", "warning"]
    check: Literal["status", "redirects", "latency", "certificate", "headers", "link", "asset"]
    message: Text


class Hop(Model):
    status: int
    to: Text


class Audit(Model):
    url: Text
    status: int | None = None
    redirects: list[Hop] = Field(default=[])
    latency_seconds: float | None = None
    certificate_expires_at: Time | None = None
    pages: int = 0
    """How many were read for links."""
    checked: int = 0
    """How many addresses were asked for."""
    limits_reached: list[str] = Field(default=[])
    """Why some of the site was not looked at."""
    findings: list[Finding] = Field(default=[])

    @property
    def is_broken(self) -> bool:
        return any(each.level == "error" for each in self.findings)
