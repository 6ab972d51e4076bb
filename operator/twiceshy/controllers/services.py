"""What every step is given."""

import random
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property

from twiceshy.clients.cluster.api import Cluster
from twiceshy.clients.git.hosts import Hosts
from twiceshy.clients.git.settings import Repositories
from twiceshy.clients.memory.library import Library
from twiceshy.clients.memory.outbox import Outbox
from twiceshy.clients.prometheus.connection import Connection
from twiceshy.clients.prometheus.reader import Prometheus
from twiceshy.controllers.active_alerts import ActiveAlerts
from twiceshy.controllers.inbox import Inbox
from twiceshy.controllers.watched import Watched
from twiceshy.evidence.directory import Directory
from twiceshy.evidence.gather import Sources
from twiceshy.evidence.index import Index
from twiceshy.evidence.sharing import Listings
from twiceshy.execute.automatic_slots import AutomaticSlots
from twiceshy.execute.salts import Salts
from twiceshy.intake.labels import AlertLabels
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
    repositories: Repositories
    alert_labels: AlertLabels
    max_automatic: int
    automatic_cooldown: timedelta
    watch_kinds: tuple[str, ...]
    watch_secrets: bool


@dataclass(frozen=True)
class Services:
    settings: Settings
    cluster: Cluster
    prometheus: Prometheus
    outbox: Outbox
    library: Library
    notifier: Notifier
    automatic_slots: AutomaticSlots
    hosts: Hosts = field(default_factory=Hosts)
    watched: Watched = field(default_factory=Watched)
    inbox: Inbox = field(default_factory=Inbox)
    salts: Salts = field(default_factory=Salts)
    listings: Listings = field(default_factory=Listings)
    index: Index = field(default_factory=Index)
    chance: random.Random = field(default_factory=random.SystemRandom)

    @property
    def sources(self) -> Sources:
        return Sources(self.cluster, self.directory, self.prometheus, self.alerts.times_of)

    @cached_property
    def directory(self) -> Directory:
        return Directory(self.cluster, self.listings.share, self.index)

    @cached_property
    def alerts(self) -> ActiveAlerts:
        return ActiveAlerts(self.cluster, self.prometheus, self.settings.alert_labels, self.settings.namespaces)
