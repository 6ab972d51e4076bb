"""What every step is given."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

import twiceshy.clock
from twiceshy.cluster.api import Cluster
from twiceshy.evidence.sharing import Listings
from twiceshy.execute.automatic_slots import AutomaticSlots
from twiceshy.memory.library import Library
from twiceshy.memory.outbox import Outbox
from twiceshy.prometheus.connection import Connection
from twiceshy.prometheus.reader import Prometheus
from twiceshy.report.notifier import Notifier


@dataclass(frozen=True)
class Settings:
    kubeconfig: str | None
    # Empty for all.
    namespaces: tuple[str, ...]
    prometheus: Connection
    # Empty if queries may read any namespace.
    confining_labels: tuple[str, ...]
    hindsight_url: str | None
    hindsight_api_key: str | None
    bank: str
    share_memory: bool
    match_threshold: float
    listen: tuple[str, int]
    keep_finished: timedelta
    argocd_namespace: str
    alert_token: str | None
    alert_namespace: str
    notify_urls: tuple[str, ...]
    leader_elect: bool
    leader_namespace: str | None
    leader_lease: str | None
    lease_duration: timedelta
    max_automatic: int
    automatic_cooldown: timedelta


@dataclass(frozen=True)
class Services:
    settings: Settings
    cluster: Cluster
    prometheus: Prometheus
    memory: Outbox
    library: Library
    notifier: Notifier
    automatic_slots: AutomaticSlots
    # When write-ups were last looked for, by an Incident's UID and generation.
    related_looks: dict[tuple[str, int | None], datetime] = field(default_factory=dict)
    # The next look at each Incident whose proposal waits, by its UID.
    quiet_until: dict[str, datetime] = field(default_factory=dict)
    listings: Listings = field(default_factory=Listings)


clock = twiceshy.clock.now
