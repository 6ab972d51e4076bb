"""Fixtures and steps for the tests with a real Gitea."""

import contextlib

import pytest

from support import programs
from support.gitea import Deployed, Gitea
from support.sources import CONFIG_MAP, DEPLOYMENT, GENERATOR
from support.stand_in import StandIn

PLAIN = {"web.yaml": DEPLOYMENT, "config.yaml": CONFIG_MAP}
GENERATED = {"web.yaml": DEPLOYMENT, "kustomization.yaml": GENERATOR}
SOURCE = {"repository": "deploy", "path": "apps/$workload"}
THROUGH_GIT = {"delivery": "Git", "git": SOURCE}


@pytest.fixture(scope="session")
def host(stack):
    host = Gitea(stack.site)
    yield host
    host.server.stop()


@pytest.fixture
def deployed(host, shop, without, tmp_path):
    """Gives the repository. An operator that knows it runs beside it, unless a test has its own."""
    with without("operator"), contextlib.ExitStack() as running:

        def deploy(files, *, tool=StandIn, with_operator=True, **options):
            git = Deployed(host, shop, tmp_path, files, tool, **options)
            running.enter_context(git.tool.syncing())
            if with_operator:
                running.enter_context(operator(shop, git))
            return git

        yield deploy


@contextlib.contextmanager
def operator(shop, git, **settings):
    with programs.operator(shop.stack, GIT_CONFIG=git.settings, NAMESPACES=shop.namespace, **settings):
        yield
        (log,) = (each.log for name, each in list(shop.stack.site.servers.items())[-1:])
        assert "a step broke" not in log.read_text()


def opened(plan, field="pull_request"):
    return getattr(
        plan.until(lambda it: getattr(it, field) and getattr(it, field).number, "a pull request"), field
    ).number


def troubled(shop, *actions, **policy):
    shop.allow(*actions, **THROUGH_GIT | policy)
    shop.level(1)
    return shop.open()
