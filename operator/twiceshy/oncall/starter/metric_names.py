"""What a metric measures, going by the names that the usual libraries give to metrics and labels."""

import re
from dataclasses import dataclass

STATUS_LABELS = (
    *("http.response.status_code", "http.status_code", "http_code", "http_status"),
    *("code", "status", "status_code", "statusCode", "response_code"),
)
GRPC_LABELS = (
    *("grpc_code", "grpc.status", "grpc.status_code", "rpc.grpc.status_code", "rpc.response.status_code"),
    *("code", "status", "statusCode"),
)
OUTCOME_LABELS = ("result", "outcome", "status")
ROUTE_LABELS = ("uri", "http.route", "http.target", "route", "handler", "path", "endpoint")
LABELS = (*STATUS_LABELS, *GRPC_LABELS, *OUTCOME_LABELS, *ROUTE_LABELS)

_NOT_THE_APPS = re.compile(
    r"(kube|kubelet|container|prober|scrape|go|process|python|promhttp|jvm|nodejs|istio|envoy|ALERTS)(_|$)"
    r"|(up|target_info)$|otel_(scope|sdk)_"
)
# The insides of a runtime or framework. They have errors and durations too, but not those of the app's work.
_INSIDES = re.compile(
    r"(microsoft_)?aspnetcore_(?!hosting_http)|(dotnet|system|kestrel|signalr|tomcat|jetty|undertow|reactor_netty"
    r"|hikaricp|jdbc|r2dbc|lettuce|mongodb_driver|executor|logback|log4j2|cache|resilience4j|spring_(security|data)"
    r"|tasks_scheduled|cpython|v8js|django_(db|cache|model|migrations))_|(.*_)?(dns_lookup|gc|connection_duration)_"
)
# Micrometer's `active` timers have a count, buckets and a status, but only of the requests that are under way.
_UNDER_WAY = re.compile(r"(^|_)(active|in_?flight|in_?progress)(_|$)")
_OUTGOING = re.compile(
    r"(http|rpc|rest|api|db|web|messaging)_?client|(^|_)(outgoing|outbound|upstream|egress|external|feign|okhttp)_"
    r"|client_(request|response|call|handled|operation|duration|latency|error)"
    r"|^kafka_(consumer|producer|admin)_|^rabbitmq_failed_to_publish"
)
ERRORS = re.compile(r"_?(errors?|fail(?:ed|ures?)|exceptions?)(?=_)")
WORK = re.compile(r"request|response|call|processed|handled|job|message|order|task")
DURATION = re.compile(r"duration|latency|response_time|_(milli)?seconds(_bucket)?$")
SHARE = re.compile(r"utili[sz]ation|saturation|usage_ratio")
BACKLOG = re.compile(r"backlog|_lag(_|$)|queue_(length|depth|size)|pending_(jobs|messages|tasks)")


@dataclass(frozen=True)
class Metric:
    name: str
    # The values that it has for `LABELS`, in each combination.
    labels: list[dict[str, str]]
    # How many series it has.
    size: float = 1
    # Whether it is a native histogram.
    is_native: bool = False

    @property
    def words(self) -> str:
        return plain(self.name)

    def label(self, among: tuple[str, ...], value: str) -> str | None:
        """The first, in either spelling, that has such a value."""
        spellings = (each for label in among for each in (label, plain(label)))
        return next((it for it in spellings if any(re.fullmatch(value, of.get(it, "")) for of in self.labels)), None)


def plain(name: str) -> str:
    """Prometheus 3 can keep OpenTelemetry's dots."""
    return name.replace(".", "_")


def quoted(label: str) -> str:
    return f'"{label}"' if "." in label else label


def selector_of(name: str, matchers: str) -> str:
    return f'{{"{name}",{matchers}}}' if "." in name else f"{name}{{{matchers}}}"


def is_own(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z_][\w.]{0,199}", name, re.ASCII)) and not _NOT_THE_APPS.match(plain(name))


def is_outgoing(name: str) -> bool:
    return bool(_OUTGOING.search(plain(name)))


def is_under_way(name: str) -> bool:
    return bool(_UNDER_WAY.search(plain(name)))


def is_inside(name: str) -> bool:
    return bool(_INSIDES.match(plain(name)))


def has_type_suffix(name: str) -> bool:
    return plain(name).endswith(("_total", "_count", "_sum", "_bucket", "_created", "_max", "_gcount", "_gsum"))


def may_be_of_use(name: str) -> bool:
    """Whether a signal could be made of it, as far as its name shows."""
    words = plain(name)
    if is_inside(name) or words.endswith(("_sum", "_created", "_gcount", "_gsum")):
        return False
    kinds = (WORK, DURATION, SHARE, BACKLOG)
    return words.endswith(("_total", "_count")) or any(kind.search(words) for kind in kinds)


def rank(name: str) -> tuple[bool, ...]:
    """The lowest is the likeliest to measure the requests that the app serves."""
    words = plain(name)
    return (
        is_outgoing(name),
        not re.search("http|rpc", words),
        not WORK.search(words) and "server" not in words,
        bool(re.search("size|bytes", words)),
        "server" not in words,
        not words.endswith("_total"),
    )
