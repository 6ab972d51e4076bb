"""One sandbox for all of pytest's workers: the process that starts them runs it, and they join it."""

import contextlib
import dataclasses
import io
import pickle
from types import SimpleNamespace

import pytest
import trustme
from yarl import URL

from support import inbox, levels
from support.programs import TWICESHY
from twiceshy.sandbox.install import install
from twiceshy.sandbox.processes import LOOPBACK, answers, free_port
from twiceshy.sandbox.site import Site
from twiceshy.sandbox.stack import running_stack


@dataclasses.dataclass
class Invitation:
    """What one worker needs to join."""

    stack: bytes
    operator: SimpleNamespace
    inbox: inbox.Inbox
    levels_port: int
    # False if the sandbox's operator is stopped, and each test runs one for its own namespaces.
    has_operator: bool

    @contextlib.contextmanager
    def joined(self):
        """The worker's site is its own, so it can start further servers and cannot stop the shared ones."""
        with Site(install(print)) as site:
            site.servers["operator"] = self.operator
            unpickler = pickle.Unpickler(io.BytesIO(self.stack))
            unpickler.persistent_load = lambda pems: trustme.CA.from_pem(*pems) if pems else site
            stack = unpickler.load()
            yield (
                stack
                if self.has_operator
                else dataclasses.replace(stack, operator_url=f"http://{LOOPBACK}:{free_port()}")
            )

    @contextlib.contextmanager
    def own_operator(self, stack, namespaces):
        """It is not waited for, because many tests stop it at once."""
        settings = {"TWICESHY_NAMESPACES": ",".join(namespaces), "TWICESHY_LISTEN": URL(stack.operator_url).authority}
        server = stack.site.start(
            "operator",
            [*TWICESHY, "run"],
            lambda: answers(f"{stack.operator_url}/readyz"),
            env=self.operator.env | settings,
        )
        try:
            yield
        finally:
            server.stop()


class _Pickler(pickle.Pickler):
    def persistent_id(self, obj):
        if isinstance(obj, trustme.CA):
            return obj.cert_pem.bytes(), obj.private_key_pem.bytes()
        return () if isinstance(obj, Site) else None


class Host:
    """A plugin for the process that starts the workers."""

    def __init__(self, config):
        running = contextlib.ExitStack()
        config.add_cleanup(running.close)
        self._ports = [free_port() for _ in range(config.option.numprocesses)]
        self._inbox = running.enter_context(inbox.receiving())
        self._has_operator = not config.option.own_operators
        self._stack = running.enter_context(
            running_stack(print, [levels.scrape_job(*self._ports)], TWICESHY_NOTIFY_URLS=self._inbox.url)
        )
        if not self._has_operator:
            self._stack.site.servers["operator"].stop()

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node):
        _Pickler(stack := io.BytesIO()).dump(self._stack)
        operator = self._stack.site.servers["operator"]
        seen = SimpleNamespace(log=operator.log, env=operator.env)
        node.workerinput["invitation"] = pickle.dumps(
            Invitation(stack.getvalue(), seen, self._inbox, self._ports.pop(), self._has_operator)
        )
