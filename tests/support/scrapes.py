"""Scrapes with the metric and label names of the usual libraries, and with those that could be taken for them.

Counters grow with the clock. A failing pod's requests fail and are slow, and an idle pod gets none. In every pod the
probes, which are many, and all else succeed at once.
"""

import time

PODS = ("healthy", "failing", "idle")


def _histogram(name, labels, count, slow=False):
    yield f"{name}_count", labels, count
    yield f"{name}_sum", labels, count * (4 if slow else 0.01)
    for bound, within in (("0.1", 0 if slow else count), ("5", count), ("+Inf", count)):
        yield f"{name}_bucket", labels | {"le": bound}, within


def _statuses(pod, good="200", callers_fault="404", bad="500"):
    return {"healthy": (good, callers_fault), "failing": (good, bad), "idle": ()}[pod]


def _micrometer(pod, now):
    outcomes = {"200": "SUCCESS", "404": "CLIENT_ERROR", "500": "SERVER_ERROR"}
    ok = {"status": "200", "outcome": "SUCCESS"}
    for status in _statuses(pod):
        labels = {"status": status, "outcome": outcomes[status], "uri": "/orders"}
        yield from _histogram("http_server_requests_seconds", labels, now, pod == "failing")
    yield from _histogram("http_server_requests_seconds", ok | {"uri": "/actuator/health/**"}, now * 50)
    yield from _histogram("http_server_requests_active_seconds", ok | {"uri": "UNKNOWN"}, 1)
    yield "http_server_requests_active_seconds_duration_sum", ok | {"uri": "UNKNOWN"}, 0.1
    yield from _histogram("http_client_requests_seconds", ok | {"uri": "/stock"}, now)
    yield from _histogram("hikaricp_connections_acquire_seconds", {}, now)
    yield "tasks_scheduled_execution_seconds_count", {"outcome": "SUCCESS"}, 1
    yield "tomcat_global_error_total", {}, 0
    yield "kafka_consumer_failed_authentication_total", {}, 0
    yield "executor_completed_tasks_total", {}, now


def _dotnet(pod, now, hosting="http_server_request_duration_seconds", client="http_client_request_duration_seconds"):
    for status in _statuses(pod):
        labels = {"http_response_status_code": status, "http_route": "api/orders"}
        yield from _histogram(hosting, labels, now, pod == "failing")
    yield from _histogram(hosting, {"http_response_status_code": "200", "http_route": "/healthz"}, now * 50)
    yield from _histogram(client, {"http_response_status_code": "200"}, now)
    yield from _histogram("dns_lookup_duration_seconds", {}, now)
    yield from _histogram("kestrel_connection_duration_seconds", {}, now, slow=True)
    yield "aspnetcore_routing_match_attempts_total", {}, now
    yield "aspnetcore_diagnostics_exceptions_total", {}, 1
    yield "http_server_active_requests", {}, 1


def _prometheus_net(pod, now):
    hosting = "microsoft_aspnetcore_hosting_http_server_request_duration"
    return _dotnet(pod, now, hosting, "system_net_http_http_client_request_duration")


def _grpc(pod, now):
    for status in _statuses(pod, "0", "5", "14"):
        yield from _histogram("rpc_server_duration_seconds", {"rpc_grpc_status_code": status}, now, pod == "failing")
    yield from _histogram("rpc_client_duration_seconds", {"rpc_grpc_status_code": "0"}, now)
    yield from _histogram("http_server_requests_seconds", {"status": "200", "uri": "/actuator/prometheus"}, now)


LIBRARIES = {"micrometer": _micrometer, "dotnet": _dotnet, "prometheus-net": _prometheus_net, "grpc": _grpc}


def of_every_app():
    """Each library has the namespace of its name."""
    now, lines = time.time(), []
    for namespace, library in LIBRARIES.items():
        for pod in PODS:
            for name, labels, value in library(pod, now):
                pairs = (f'{key}="{it}"' for key, it in (labels | {"namespace": namespace, "pod": pod}).items())
                lines.append(f"{name}{{{','.join(pairs)}}} {value}\n")
    return "".join(lines)
