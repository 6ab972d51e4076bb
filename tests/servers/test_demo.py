import pytest

from twiceshy.sandbox.demo import story


@pytest.mark.essential
@pytest.mark.usefixtures("shop")  # which checks that no step broke
def test_the_second_incident_gets_a_better_answer_than_the_first(stack, capsys):
    try:
        story.play(stack)
    finally:
        stack.plane.kubectl("delete", "namespace", "shop", "--wait=false")
    assert "Side by side" in capsys.readouterr().out
