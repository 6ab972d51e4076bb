"""Ask Prometheus for values."""

import asyncio
import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Any, TypeVar

import requests
from prometheus_api_client import PrometheusConnect
from prometheus_api_client.exceptions import PrometheusApiClientException
from urllib3.util import Retry

from twiceshy import metrics
from twiceshy.api.base import Json
from twiceshy.api.errors import AdvisedError
from twiceshy.clients.prometheus.confinement import escape
from twiceshy.clients.prometheus.connection import Connection
from twiceshy.clients.prometheus.queries import Scope, fill

TIMEOUT_SECONDS = 10
_WHOLE_ANSWERS = "partial_response"
# Another kind of server may come to answer at the same address.
_ASK_AGAIN_SECONDS = 600
_CHECKS_AT_ONCE = 4

_Data = TypeVar("_Data")


class QueryError(AdvisedError):
    """No trustworthy answer. The message says why, and what to do."""


class BadQueryError(QueryError):
    """The server says that the query itself is at fault."""

    def __init__(self, fault: str) -> None:
        super().__init__(fault, "fix the query")
        self.fault = fault


class UnconfinedError(BadQueryError):
    """The query could read beyond its namespace, so it is not sent."""

    def __init__(self, fault: str) -> None:
        QueryError.__init__(self, fault)
        self.fault = fault


class _ParameterRefusedError(QueryError):
    """The server does not know the parameter that asks for whole answers."""


class Prometheus:
    def __init__(self, connection: Connection, confining_labels: tuple[str, ...] = ()) -> None:
        """With `confining_labels`, every query is confined to its namespace, and not only those of such a Scope."""
        self._connection = connection
        self.confining_labels = confining_labels
        # Its own threads, so that a hanging Prometheus cannot use up those that resolve host names.
        self._threads = ThreadPoolExecutor(16, "prometheus")
        self._checks = asyncio.Semaphore(_CHECKS_AT_ONCE)
        self._parameter_refused_until = 0.0

    @property
    def is_configured(self) -> bool:
        return bool(self._connection.url)

    @property
    def namespace_labels(self) -> tuple[str, ...]:
        return self.confining_labels or self._connection.namespace_labels

    def refusal(self, query: str, scope: Scope) -> str | None:
        """Why it may not be sent."""
        is_confined = scope.is_confined or self.confining_labels
        return escape(fill(query, scope), scope.namespace, self.namespace_labels) if is_confined else None

    def _permitted(self, query: str, scope: Scope) -> str:
        if refusal := self.refusal(query, scope):
            raise UnconfinedError(refusal)
        return fill(query, scope)

    async def ping(self) -> None:
        """Raises QueryError unless it answers queries."""
        await self.values("vector(1)", Scope("", "", ""))

    async def check(self, query: str, scope: Scope) -> None:
        """Raises as a reading would. Only a few run at once, so that they hold up no reading."""
        async with self._checks:
            await self.values(query, scope)

    async def metric_names(self) -> list[str]:
        """Of every namespace."""
        return list(await self._send(lambda: self._call("all_metrics")["data"]))

    async def rules(self) -> list[Json]:
        """Alerting and recording rules, of every namespace. The client has no call for them."""

        def ask() -> list[Json]:
            with self._connection.session() as session:
                response = session.get(f"{self._connection.url}/api/v1/rules", timeout=TIMEOUT_SECONDS)
            try:
                return [rule for group in response.json()["data"]["groups"] for rule in group["rules"]]
            except (requests.JSONDecodeError, KeyError, TypeError) as error:
                raise QueryError(f"Prometheus does not list its rules (HTTP {response.status_code})") from error

        return await self._send(ask)

    async def alerts(self) -> list[Json]:
        """The series of those that are pending or firing, in every namespace."""
        return list((await self._send(lambda: self._query("custom_query", "ALERTS")))["data"]["result"])

    async def alert_history(self, name: str | None, start: datetime, end: datetime, step: int) -> list[Json]:
        query = f"ALERTS{{alertname={json.dumps(name, ensure_ascii=False)}}}" if name else "ALERTS"
        answer = await self._send(lambda: self._query("custom_query_range", query, start, end, str(step)))
        return list(answer["data"]["result"])

    async def values(self, query: str, scope: Scope) -> list[float]:
        """One value for each series."""
        data = await self._ask("custom_query", query, scope)
        if data["resultType"] == "scalar":
            return [float(data["result"][1])]
        if data["resultType"] != "vector" or any("value" not in series for series in data["result"]):
            raise BadQueryError(f"the query gives a {data['resultType']}, not one number per series")
        return [float(series["value"][1]) for series in data["result"]]

    async def series(self, query: str, scope: Scope) -> list[Json]:
        """Returns the series as Prometheus gives them, with their labels."""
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
        query = self._permitted(query, scope)
        data: Json = (await self._send(lambda: self._query(method, query, *arguments)))["data"]
        return data

    async def _send(self, call: Callable[[], _Data]) -> _Data:
        if not self.is_configured:
            raise QueryError("no Prometheus is configured", "set TWICESHY_PROMETHEUS_URL", is_unset=True)
        with metrics.ERRORS.labels("prometheus").count_exceptions(QueryError):
            return await self._in_thread(call)

    async def _in_thread(self, call: Callable[[], _Data]) -> _Data:
        running = asyncio.get_running_loop().run_in_executor(self._threads, call)
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                return await running
        except requests.exceptions.SSLError as error:
            cause = getattr(error.args[0], "reason", error)
            raise QueryError(
                f"no TLS connection to Prometheus ({cause})", "check its CA and our certificate"
            ) from error
        except (requests.RequestException, TimeoutError) as error:
            raise QueryError(
                f"Prometheus did not answer ({type(error).__name__})", "check it and TWICESHY_PROMETHEUS_URL"
            ) from error
        except OSError as error:
            raise QueryError(f"cannot read the credentials for Prometheus: {error}") from error
        except ValueError as error:
            # Its message would quote the credential.
            raise QueryError("a credential for Prometheus is not one line of UTF-8 text") from error

    def _query(self, method: str, *arguments: Any) -> Json:
        """Thanos must be told to give whole answers only. Google's service refuses any query that says so."""
        if time.monotonic() < self._parameter_refused_until:
            return self._call(method, *arguments)
        try:
            return self._call(method, *arguments, **{_WHOLE_ANSWERS: "false"})
        except _ParameterRefusedError:
            body = self._call(method, *arguments)
            self._parameter_refused_until = time.monotonic() + _ASK_AGAIN_SECONDS
            return body

    def _call(self, method: str, *arguments: Any, **parameters: str) -> Json:
        # The client drops warnings, the result's type and the server's error, so the response is kept as well.
        responses: list[requests.Response] = []
        with self._connection.session() as session:
            session.hooks["response"].append(lambda response, **_: responses.append(response))
            client = PrometheusConnect(
                self._connection.url, retry=Retry(0), session=session, timeout=TIMEOUT_SECONDS, method="POST"
            )
            try:
                getattr(client, method)(*arguments, params=parameters)
            except (PrometheusApiClientException, requests.JSONDecodeError, KeyError, TypeError) as error:
                refused = responses[-1]
                if refused.status_code == 400 and any(name in refused.text for name in parameters):
                    raise _ParameterRefusedError(str(_refusal(refused))) from error
                raise _refusal(refused) from error
        body: Json = responses[-1].json()
        # Notes on the query's style start with "PromQL info". Any other warning may mean missing data.
        if partial := [warning for warning in body.get("warnings", []) if not warning.startswith("PromQL info")]:
            raise QueryError(f"the answer may be partial: {partial[0]}")
        if body.get("isPartial"):  # as VictoriaMetrics says it
            raise QueryError("the answer is partial")
        return body


def _refusal(response: requests.Response) -> QueryError:
    status = response.status_code
    if status in (401, 403):
        return QueryError(f"Prometheus refused our credentials (HTTP {status})", "check TWICESHY_PROMETHEUS_*")
    try:
        body = response.json()
        # Google's front end answers with an object.
        error = body["error"]["message"] if isinstance(body["error"], dict) else body["error"]
    except (requests.JSONDecodeError, KeyError, TypeError):
        return QueryError(f"got HTTP {status} and no Prometheus answer", "check TWICESHY_PROMETHEUS_URL")
    # With 422, VictoriaMetrics refuses a query's text. Prometheus and Thanos blame the data, or a store that is down.
    if status == 400 or (status == 422 and body.get("errorType") != "execution"):
        return BadQueryError(f"Prometheus refused the query: {error}")
    return QueryError(f"Prometheus could not run the query: {error}")
