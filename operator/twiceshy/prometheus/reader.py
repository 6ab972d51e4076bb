"""Ask Prometheus for values."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Any

import requests
from prometheus_api_client import PrometheusConnect
from prometheus_api_client.exceptions import PrometheusApiClientException
from urllib3.util import Retry

from twiceshy import metrics
from twiceshy.model.base import Json
from twiceshy.prometheus.confinement import escape
from twiceshy.prometheus.connection import Connection
from twiceshy.prometheus.queries import Scope, fill

TIMEOUT_SECONDS = 10


class QueryError(Exception):
    """No trustworthy answer. The message says why, and what to do."""


class Prometheus:
    def __init__(self, connection: Connection, confining_labels: tuple[str, ...] = ()) -> None:
        self._connection = connection
        self.confining_labels = confining_labels
        # Its own threads, so that a hanging Prometheus cannot use up those that resolve host names.
        self._threads = ThreadPoolExecutor(16, "prometheus")

    async def values(self, query: str, scope: Scope) -> list[float]:
        """One value for each series."""
        data = await self._ask("custom_query", query, scope)
        if data["resultType"] == "scalar":
            return [float(data["result"][1])]
        if data["resultType"] != "vector" or any("value" not in series for series in data["result"]):
            raise QueryError(f"the query gives a {data['resultType']}, not one number per series; fix the query")
        return [float(series["value"][1]) for series in data["result"]]

    async def series(self, query: str, scope: Scope) -> list[Json]:
        """As Prometheus gives them, with their labels."""
        return list((await self._ask("custom_query", query, scope))["result"])

    async def history(
        self, query: str, scope: Scope, start: datetime, end: datetime, step: int
    ) -> dict[float, list[float]]:
        """The series' values, by Unix time."""
        data = await self._ask("custom_query_range", query, scope, start, end, str(step))
        points: dict[float, list[float]] = {}
        for series in data["result"]:
            for at, value in series.get("values", []):
                points.setdefault(at, []).append(float(value))
        return points

    async def _ask(self, method: str, query: str, scope: Scope, *arguments: Any) -> Json:
        query = fill(query, scope)
        if refusal := escape(query, scope.namespace, self.confining_labels):
            raise QueryError(refusal)
        if not self._connection.url:
            raise QueryError("no Prometheus is configured; set TWICESHY_PROMETHEUS_URL")
        with metrics.ERRORS.labels("prometheus").count_exceptions(QueryError):
            return await self._send(method, (query, *arguments))

    async def _send(self, method: str, arguments: tuple[Any, ...]) -> Json:
        call = asyncio.get_running_loop().run_in_executor(self._threads, self._call, method, arguments)
        try:
            return await asyncio.wait_for(call, TIMEOUT_SECONDS)
        except requests.exceptions.SSLError as error:
            cause = getattr(error.args[0], "reason", error)
            raise QueryError(f"no TLS connection to Prometheus ({cause}); check its CA and our certificate") from error
        except (requests.RequestException, TimeoutError) as error:
            raise QueryError(
                f"Prometheus did not answer ({type(error).__name__}); check it and TWICESHY_PROMETHEUS_URL"
            ) from error
        except OSError as error:
            raise QueryError(f"cannot read the credentials for Prometheus: {error}") from error
        except ValueError as error:
            # Its message would quote the credential.
            raise QueryError("a credential for Prometheus is not one line of UTF-8 text") from error

    def _call(self, method: str, arguments: tuple[Any, ...]) -> Json:
        # The client drops warnings, the result's type and the server's error, so the response is kept as well.
        responses: list[requests.Response] = []
        with self._connection.session() as session:
            session.hooks["response"].append(lambda response, **_: responses.append(response))
            client = PrometheusConnect(
                self._connection.url, retry=Retry(0), session=session, timeout=TIMEOUT_SECONDS, method="POST"
            )
            try:
                getattr(client, method)(*arguments, params={"partial_response": "false"})
            except (PrometheusApiClientException, requests.JSONDecodeError, KeyError, TypeError) as error:
                raise QueryError(_refusal(responses[-1])) from error
        body = responses[-1].json()
        # Notes on the query's style start with "PromQL info". Any other warning may mean missing data.
        if partial := [warning for warning in body.get("warnings", []) if not warning.startswith("PromQL info")]:
            raise QueryError(f"the answer may be partial: {partial[0]}")
        if body.get("isPartial"):  # as VictoriaMetrics says it
            raise QueryError("the answer is partial")
        data: Json = body["data"]
        return data


def _refusal(response: requests.Response) -> str:
    if response.status_code in (401, 403):
        return f"Prometheus refused our credentials (HTTP {response.status_code}); check TWICESHY_PROMETHEUS_*"
    try:
        error = response.json()["error"]
    except (requests.JSONDecodeError, KeyError, TypeError):
        return f"got HTTP {response.status_code} and no Prometheus answer; check TWICESHY_PROMETHEUS_URL"
    return f"Prometheus refused the query: {error}" + ("; fix the query" if response.status_code in (400, 422) else "")
