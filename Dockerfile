ARG BASE=python:3.11-slim

FROM ${BASE} AS build
# With `adviser` or `chat`, the image also has what `twiceshy advise` or `twiceshy chat` needs.
ARG REQUIREMENTS=operator
COPY requirements/${REQUIREMENTS}.txt /src/requirements.txt
RUN python -m venv /opt/twiceshy && /opt/twiceshy/bin/pip install --no-cache-dir --requirement /src/requirements.txt
COPY pyproject.toml README.md LICENSE /src/
COPY crds /src/crds
COPY manifests /src/manifests
COPY signals /src/signals
COPY operator /src/operator
RUN /opt/twiceshy/bin/pip install --no-cache-dir --no-deps /src \
 && /opt/twiceshy/bin/pip uninstall --yes pip setuptools \
 && rm -r /opt/twiceshy/lib/python*/site-packages/twiceshy/sandbox

FROM ${BASE}
COPY --from=build /opt/twiceshy /opt/twiceshy
ENV PATH=/opt/twiceshy/bin:$PATH
USER 65532:65532
ENTRYPOINT ["twiceshy"]
CMD ["run"]
