"""Each server that the operator depends on is really killed, and started again."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from support import programs
from support.manifests import SCALE
from support.shedding import shedding
from twiceshy.sandbox.client import until
from twiceshy.sandbox.processes import answers


@contextlib.contextmanager
def always_live(url):
    over = threading.Event()

    def probe():
        while not over.wait(0.2):
            answer = requests.get(f"{url}/healthz", timeout=10)
            assert answer.ok, answer.text

    with ThreadPoolExecutor(1) as thread:
        probing = thread.submit(probe)
        try:
            yield
        finally:
            over.set()
    probing.result()


def test_the_operator_outlives_the_api_server(shop, without):
    plan = shop.trouble(SCALE).proposal().runs()
    url = shop.stack.operator_url
    with always_live(url):
        with without("kube-apiserver"):
            until(lambda: not answers(f"{url}/readyz"), "/readyz to tell the truth")
        later = shop.open("later", on=None)
        # Sooner than two listings could show that a watch is lost.
        until(lambda: later.status.phase and answers(f"{url}/readyz"), "the watches to start again", 12)
        shop.level(0)
        assert (plan.outcome().phase, shop.writes()) == ("Verified", 1)
    # The other controllers are back too, before the next test needs them.
    shop.deploy("api")


def test_the_watches_come_back_after_the_api_server_refused_them(shop, without):
    url, binding = shop.stack.operator_url, ("patch", "clusterrolebinding", "twiceshy-operator", "--type=merge", "-p")
    log = shop.stack.site.servers["operator"].log
    start = log.stat().st_size
    subjects = shop.kubectl("get", "clusterrolebinding", "twiceshy-operator", "-o", "jsonpath={.subjects}")
    shop.kubectl(*binding, '{"subjects": []}')
    try:
        # Rights are checked when a watch starts, so the open ones have to be cut.
        with without("kube-apiserver"):
            pass
        until(lambda: b"is forbidden" in log.read_bytes()[start:], "the watches to be refused")
        until(lambda: not answers(f"{url}/readyz"), "/readyz to tell the truth")
    finally:
        shop.kubectl(*binding, f'{{"subjects": {subjects}}}')
    shop.open(on=None).reaches("Escalated")
    until(lambda: answers(f"{url}/readyz"), "the operator to be ready")
    # The other controllers are back too, before the next test needs them.
    shop.deploy()


@pytest.mark.own_operator
def test_an_approval_runs_once_while_the_api_server_sheds_calls(shop, without, tmp_path):
    plan = shop.trouble(SCALE).proposal()
    elected = {"LEADER_ELECT": "true", "LEADER_NAMESPACE": shop.namespace, "NAMESPACES": shop.namespace}
    with (
        without("operator"),
        shedding(shop.stack, tmp_path, 0.3) as (kubeconfig, shed),
        programs.operator(shop.stack, kubeconfig, **elected),
    ):
        shop.fix(plan)
    assert (shop.spec()["replicas"], shop.writes()) == (2, 1)
    assert {"GET", "PATCH"} <= set(shed)


def test_the_operator_is_ready_without_hindsight(shop, without):
    with without("hindsight"):
        with without("operator"):
            pass
        assert answers(f"{shop.stack.operator_url}/readyz")
