"""The webhook body that Alertmanager and Grafana send, and an alert in our own words."""

import json
from datetime import UTC
from functools import cached_property
from typing import Literal

from pydantic import AwareDatetime, Field, PrivateAttr, ValidationError

from twiceshy.api.base import Model, digest, safe_text
from twiceshy.api.incident import IncidentAlert
from twiceshy.api.links import safe_link
from twiceshy.masking import MASK, is_secret_by_name, mask, shown

_LONGEST_TEXT = 600
_LONGEST_LABELS = 400
_LONGEST_REMARK = 400


class BadBodyError(Exception):
    """The message names the cause."""


class Alert(Model):
    status: Literal["firing", "resolved"]
    labels: dict[str, str]
    annotations: dict[str, str] | None = None
    starts_at: AwareDatetime | None = None
    generator_url: str | None = Field(default=None, alias="generatorURL")
    _remark: str = PrivateAttr("")

    def with_remark(self, remark: str) -> "Alert":
        """Its finding then ends with these words of ours."""
        copy = self.model_copy()
        copy._remark = safe_text(remark, _LONGEST_REMARK)
        return copy

    @property
    def name(self) -> str:
        return safe_text(self.labels.get("alertname") or "An alert", 100)

    @cached_property
    def id(self) -> str:
        """Its labels are an alert's identity. Senders' fingerprints are optional, and differ between them."""
        # Masked, or the id would confirm a guess of a password in a label.
        return digest({key: MASK if is_secret_by_name(key, it) else mask(it) for key, it in self.labels.items()}, 10)

    @property
    def stage(self) -> tuple[int, bool]:
        """Grows with each piece of news, so that a late duplicate is known as old."""
        return round(self.starts_at.timestamp()) if self.starts_at else 0, self.status == "resolved"

    @property
    def severity(self) -> str | None:
        return safe_text(self.labels.get("severity", ""), 63) or None

    @property
    def summary(self) -> str:
        notes = self.annotations or {}
        parts = dict.fromkeys(notes.get(key, "").strip() for key in ("summary", "description", "message"))
        text = safe_text(" ".join(filter(None, parts)), _LONGEST_TEXT)
        return f"{self.name}: {text}" if text else self.name

    @property
    def entry(self) -> IncidentAlert:
        first = ((key, value) for key, value in sorted(self.labels.items())[:64] if len(value) <= _LONGEST_LABELS)
        return IncidentAlert(
            id=self.id,
            labels={key: value for key, value in first if shown(key, value) == value},
            runbook=safe_link((self.annotations or {}).get("runbook_url")),
            graph=safe_link(self.generator_url),
        )

    @property
    def finding(self) -> str:
        known = self.starts_at and 1970 < self.starts_at.year < 9999
        since = f" since {self.starts_at.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC" if self.starts_at and known else ""
        state = f"firing{since}" if self.status == "firing" else f"resolved after firing{since}, which proves no fix"
        # Cut first, because masking takes more than linear time.
        first = [(key[:100], value[:_LONGEST_LABELS]) for key, value in sorted(self.labels.items())[:32]]
        labels = ", ".join(f"{key}={shown(key, value)}" for key, value in first if key != "alertname")
        text = f"{mark(self.id)} {state}. {self.summary} ({safe_text(labels, _LONGEST_LABELS)})".removesuffix(" ()")
        return f"{text}. {self._remark}" if self._remark else text


def mark(alert_id: str) -> str:
    """What an alert's finding starts with."""
    return f"Alert {alert_id}:"


class _Body(Model):
    alerts: list[Alert]


def parse(body: bytes) -> list[Alert]:
    try:
        return _Body.model_validate(json.loads(body)).alerts
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the body"
        problem = "should be a JSON object" if first["type"] == "model_type" else first["msg"]
        raise BadBodyError(safe_text(f"not an Alertmanager or Grafana webhook: {place}: {problem}", 300)) from error
    except (ValueError, RecursionError) as error:
        raise BadBodyError(f"not JSON: {error}") from error
