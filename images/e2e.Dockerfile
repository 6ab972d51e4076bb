# All that `make e2e` runs besides twiceshy and Hindsight: the demo's service and its load, Postgres and Prometheus.
ARG BASE=python:3.11-slim

FROM ${BASE}
COPY requirements/dev.txt /src/constraints.txt
RUN python -m venv /opt/e2e && /opt/e2e/bin/pip install --no-cache-dir --constraint /src/constraints.txt \
    aiohttp durationpy filelock platformdirs prometheus-client 'psycopg[binary]' py-rattler pydantic uv
ENV PATH=/opt/e2e/bin:/opt/servers/bin:$PATH PYTHONPATH=/src TWICESHY_CACHE_DIR=/opt/cache
COPY operator/twiceshy/sandbox/install.py operator/twiceshy/sandbox/failure.py /src/twiceshy/sandbox/
RUN python -c "from twiceshy.sandbox.install import *; Path('/opt/servers').symlink_to( \
    install_packages(print, 'servers', tuple(pin for pin in CONDA_PACKAGES if pin.startswith('p'))))" \
 && rm -r /opt/cache/downloads && useradd --uid 999 --non-unique postgres
COPY operator/twiceshy /src/twiceshy
COPY tools/e2e/load.py /src/
USER 999
