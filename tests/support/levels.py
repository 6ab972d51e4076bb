"""A gauge that tests set and the real Prometheus scrapes."""

import prometheus_client
import requests

from twiceshy.sandbox.client import until
from twiceshy.sandbox.processes import LOOPBACK


def scrape_job(*ports):
    targets = [f"{LOOPBACK}:{port}" for port in ports]
    return {"job_name": "levels", "scrape_interval": "200ms", "static_configs": [{"targets": targets}]}


class Levels:
    def __init__(self, port=0):
        registry = prometheus_client.CollectorRegistry()
        self._gauge = prometheus_client.Gauge("level", "", ["namespace", "workload", "signal"], registry=registry)
        self._server, _ = prometheus_client.start_http_server(port, LOOPBACK, registry)
        self.prometheus_url = None
        self.scrape_job = scrape_job(self._server.server_port)

    def close(self):
        self._server.shutdown()

    def set(self, namespace, workload, signal, value):
        """None removes the series. Returns once Prometheus has the news."""
        if value is None:
            self._gauge.remove(namespace, workload, signal)
        else:
            self._gauge.labels(namespace, workload, signal).set(value)
        query = f'level{{namespace="{namespace}",workload="{workload}",signal="{signal}"}}'
        expected = [] if value is None else [str(float(value))]
        until(lambda: self._ask(query) == expected, f"{query} to be {value}")

    def _ask(self, query):
        with requests.Session() as session:
            session.trust_env = False
            answer = session.get(f"{self.prometheus_url}/api/v1/query", params={"query": query}, timeout=10).json()
        return [str(float(series["value"][1])) for series in answer["data"]["result"]]
