import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["support.fixtures"]

# The same examples on every run, and no time limits: a busy machine must not fail a test.
settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test that needs the real servers is left to `make test-all`, unless it is marked `essential`."""
    for item in items:
        is_real = item.path.parent.name == "servers" or item.get_closest_marker("real")
        if not is_real:
            continue
        # They share one process, and so one sandbox. The other tests run beside them while they wait.
        item.add_marker(pytest.mark.xdist_group("sandbox"))
        if not item.get_closest_marker("essential"):
            item.add_marker("slow")
