"""A stand-in for Google's managed Prometheus: a real Prometheus, behind the refusals that Google's users report."""

import contextlib
import json
from urllib.parse import parse_qs

import promql_parser
import requests

from support.http import serving

_KNOWN = {"query", "time", "timeout", "start", "end", "step"}


def _names_no_metric(query):
    nodes = []
    with contextlib.suppress(ValueError):
        promql_parser.walk(promql_parser.parse(query), nodes.append, lambda _: None)
    return any(isinstance(each, promql_parser.VectorSelector) and not each.name for each in nodes)


@contextlib.contextmanager
def like_google(prometheus_url):
    """Yields its URL, and a list of the forms that it was sent."""
    forms = []

    def answer(request, body):
        forms.append(form := parse_qs(body.decode()))
        if unknown := form.keys() - _KNOWN:
            error = {"code": 400, "message": f'Unknown name "{min(unknown)}"', "status": "INVALID_ARGUMENT"}
            return 400, json.dumps({"error": error}).encode()
        if any(map(_names_no_metric, form.get("query", []))):
            error = {"status": "error", "errorType": "bad_data", "error": "a selector needs an exact metric name"}
            return 400, json.dumps(error).encode()
        response = requests.request(request.command, prometheus_url + request.path, data=form, timeout=10)
        return response.status_code, response.content

    with serving(answer) as address:
        yield f"http://{address}", forms
