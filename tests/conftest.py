import pytest
from hypothesis import HealthCheck, settings

from support.sharing import Host

pytest_plugins = ["support.fixtures", "support.pull_requests"]

# The same examples on every run, and no time limits: a busy machine must not fail a test.
settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--share-sandbox", action="store_true", help="run one sandbox for all of --numprocesses")
    parser.addoption("--own-operators", action="store_true", help="in that sandbox, run an operator for each test")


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
        if "without" in item.fixturenames and not item.get_closest_marker("own_operator"):
            item.add_marker("alone")
        if item.get_closest_marker("essential") or item.get_closest_marker("alone"):
            # They run in one process, and so one sandbox. Tests that need none run beside them while they wait.
            item.add_marker(pytest.mark.xdist_group("sandbox"))
        if item.get_closest_marker("essential"):
            continue
        item.add_marker("slow")
        if not item.get_closest_marker("alone") and not item.get_closest_marker("own_operator"):
            item.add_marker("shared")
        if has_twin and not item.get_closest_marker("contract"):
            item.add_marker("twin")
