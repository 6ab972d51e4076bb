from support.manifests import signal
from twiceshy.model.signals import Signal
from twiceshy.oncall.starter.signals import Candidate, Survey


def test_data_from_a_single_scrape_is_not_yet_all_that_init_waits_for():
    gauge = Candidate(Signal.model_validate(signal("depth")), "A gauge", has_data=True)
    first, second = Survey([gauge], [], None), Survey([gauge], [], 30)
    assert [(each.is_complete, each.window) for each in (first, second)] == [(False, 120), (True, 30)]
