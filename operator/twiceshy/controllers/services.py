"""What every step is given."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from twiceshy.cluster.api import Cluster
from twiceshy.memory.courier import Courier
from twiceshy.prometheus.reader import Prometheus


@dataclass(frozen=True)
class Settings:
    kubeconfig: str | None
    # Empty for all.
    namespaces: tuple[str, ...]
    prometheus_url: str | None
    hindsight_url: str | None
    hindsight_api_key: str | None
    bank: str
    share_memory: bool
    listen: tuple[str, int]
    keep_finished: timedelta


@dataclass(frozen=True)
class Services:
    settings: Settings
    cluster: Cluster
    prometheus: Prometheus
    memory: Courier


def clock() -> datetime:
    """In whole milliseconds, as status stores it."""
    now = datetime.now(UTC)
    return now.replace(microsecond=now.microsecond // 1000 * 1000)
