from typing import get_args

from twiceshy.api.resource import WorkloadKind
from twiceshy.state.targets.target_registry import TARGETS


def test_the_crds_list_the_kinds_that_have_an_adapter():
    assert tuple(TARGETS) == get_args(WorkloadKind)
