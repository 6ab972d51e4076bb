"""Each of these tests runs in the simulation, and again on the real servers."""

import contextlib
import itertools

import pytest
import structlog

from support.simulated import SimulatedShop, Simulation


@pytest.fixture(params=["simulated", pytest.param("real", marks=pytest.mark.real)])
def simulation(request):
    """None on the real servers."""
    if request.param == "real":
        yield None
        return
    simulation = Simulation()
    with structlog.testing.capture_logs() as lines, contextlib.closing(simulation.loop):
        yield simulation
    for line in lines:
        if line["event"].startswith("a step broke"):
            raise line["exc_info"]


@pytest.fixture
def new_shop(request, simulation):
    if not simulation:
        return request.getfixturevalue("new_real_shop")
    numbers = itertools.count(1)
    return lambda: SimulatedShop(simulation, f"shop-{next(numbers)}")


@pytest.fixture
def without(request, simulation):
    return simulation.without if simulation else request.getfixturevalue("without_real")
