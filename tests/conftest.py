import pytest
from hypothesis import HealthCheck, settings

from support.sharing import Host

pytest_plugins = ["support.fixtures"]

# The same examples on every run, and no time limits: a busy machine must not fail a test.
settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--share-sandbox", action="store_true", help="run one sandbox for all of --numprocesses")


def pytest_configure(config):
    if config.option.share_sandbox and not hasattr(config, "workerinput"):
        if not config.option.numprocesses:
            raise pytest.UsageError("--share-sandbox needs --numprocesses")
        config.pluginmanager.register(Host(config))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Sort the tests on the real servers into the runs that the Makefile makes."""
    for item in items:
        has_twin = item.get_closest_marker("real")
        if item.path.parent.name != "servers" and not has_twin:
            continue
        if "without" in item.fixturenames:
            item.add_marker("alone")
        if item.get_closest_marker("essential"):
            # They share one process, and so one sandbox. The other tests run beside them while they wait.
            item.add_marker(pytest.mark.xdist_group("sandbox"))
            continue
        item.add_marker("slow")
        if has_twin and not item.get_closest_marker("contract"):
            item.add_marker("twin")
