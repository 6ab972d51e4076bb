import pytest

from twiceshy.sandbox.demo import dependency, plot

pytestmark = pytest.mark.usefixtures("shop", "namespace")  # shop checks that no step broke


@pytest.fixture(scope="module")
def namespace(stack):
    stack.plane.kubectl("create", "namespace", plot.NAMESPACE)
    yield
    stack.plane.kubectl("delete", "namespace", plot.NAMESPACE, "--wait=false")


@pytest.mark.essential
def test_the_second_incident_gets_a_better_answer_than_the_first(stack, capsys):
    plot.play(stack)
    assert "Side by side" in capsys.readouterr().out


def test_a_bad_edit_in_a_dependency_is_found_and_taken_back(stack, capsys):
    dependency.play(stack)
    assert "TAX_RATE" in capsys.readouterr().out
