"""One sandbox for the whole run, and a namespace for each test."""

import contextlib
import itertools
import json
import os
import pickle

import pytest

from support.inbox import receiving
from support.levels import Levels
from support.shop import Shop
from twiceshy.sandbox.stack import running_stack

_SHOPS_OF_A_TEST = 2
# Workers that share a sandbox take turns at the numbers.
_numbers = itertools.count(
    int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) + 1, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
)


@pytest.fixture(scope="session")
def invitation(pytestconfig):
    """None unless the workers share a sandbox."""
    sent = getattr(pytestconfig, "workerinput", {}).get("invitation")
    return sent and pickle.loads(sent)


@pytest.fixture(scope="session")
def levels(invitation):
    with contextlib.closing(Levels(invitation.levels_port if invitation else 0)) as levels:
        yield levels


@pytest.fixture(scope="session")
def inbox(invitation):
    with contextlib.nullcontext(invitation.inbox) if invitation else receiving() as inbox:
        yield inbox


@pytest.fixture(scope="session")
def stack(invitation, levels, inbox):
    own = running_stack(print, [levels.scrape_job], TWICESHY_NOTIFY_URLS=inbox.url)
    with invitation.joined() if invitation else own as stack:
        levels.prometheus_url = stack.prometheus_url
        yield stack


@pytest.fixture
def new_real_shop(invitation, stack, levels):
    names = (f"shop-{number}" for number in _numbers)
    with contextlib.ExitStack() as shops:
        if invitation and not invitation.has_operator:
            reserved = list(itertools.islice(names, _SHOPS_OF_A_TEST))
            shops.enter_context(invitation.own_operator(stack, reserved))
            names = iter(reserved)
        log = stack.site.servers["operator"].log
        start = log.stat().st_size
        yield lambda: shops.enter_context(contextlib.closing(Shop(stack, levels, next(names))))
    written = log.read_bytes()[start:].decode()
    print(written)
    # Every whole line is JSON, and none reports a crash that a retry then hid.
    lines = [json.loads(line) for line in written.split("\n")[bool(start and not written.startswith("{")) : -1]]
    assert not [line for line in lines if line["event"].startswith("a step broke")]


@pytest.fixture
def new_shop(new_real_shop):
    return new_real_shop


@pytest.fixture
def shop(new_shop):
    return new_shop()


@pytest.fixture
def without(without_real):
    return without_real


@pytest.fixture
def without_real(invitation, stack):
    """`with without("prometheus"):` kills that server, and starts it again afterwards."""

    @contextlib.contextmanager
    def stopped(name):
        server = stack.site.servers[name]
        server.stop()
        try:
            yield
        finally:
            server.start()
            # A test's own operator ends with the test, which is often now.
            if not invitation:
                server.wait()
            # They back off for up to a minute before they watch again, and the next test needs them.
            for client in ("kube-controller-manager", "kube-scheduler") if name == "kube-apiserver" else ():
                stack.site.servers[client].stop()
                stack.site.servers[client].start().wait()

    return stopped
