"""The demo's payment service."""

import contextlib
import os
import threading
import time

import prometheus_client
import psycopg

from twiceshy.sandbox.apps.sessions import SessionPool
from twiceshy.sandbox.apps.web import serve

_IN_USE = """
    select count(*)::float / current_setting('max_connections')::int
    from pg_stat_activity where backend_type = 'client backend'
"""


def _report_utilization(url: str) -> None:
    # With a label, the gauge has no value until the server has given one.
    gauge = prometheus_client.Gauge("db_connection_utilization", "Share of the server's connections in use", ["db"])
    while True:
        with (
            contextlib.suppress(psycopg.OperationalError),
            psycopg.connect(url, autocommit=True, connect_timeout=2) as connection,
        ):
            while row := connection.execute(_IN_USE).fetchone():
                gauge.labels("payments").set(row[0])
                time.sleep(0.5)
        time.sleep(0.5)


if __name__ == "__main__":
    database = os.environ["DATABASE_URL"]
    threading.Thread(target=_report_utilization, args=[database], daemon=True).start()
    serve(SessionPool(database, int(os.environ["DB_POOL_SIZE"])).query)
