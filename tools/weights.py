"""`make weights`: set each weight to zero in turn, and name the first test whose result that changes."""

import dataclasses
import sys
from collections import defaultdict
from typing import Any
from unittest import mock

import pytest
from _pytest.runner import runtestprotocol

from twiceshy.diagnose.weights import WEIGHTS, Weights

_TESTS = (
    *(f"tests/unit/test_{name}.py" for name in ("causes", "following", "precedents", "advice", "symptoms")),
    "tests/lifecycle",
)


def _passes(item: pytest.Item) -> bool:
    return not any(report.failed for report in runtestprotocol(item, log=False))


class Ablation:
    def __init__(self) -> None:
        self.idle: list[str] = []

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        readers = self._readers(session.items)
        for name in (field.name for field in dataclasses.fields(Weights)):
            with mock.patch.object(WEIGHTS, name, 0):
                changed = next((item.nodeid for item in readers[name] if not _passes(item)), None)
            self.idle += [] if changed else [name]
            sys.stdout.write(f"{name:24}{changed or 'changes no result'}\n")
        return True

    def _readers(self, items: list[pytest.Item]) -> dict[str, list[pytest.Item]]:
        """Only a test that reads a weight can depend on it."""
        readers, read = defaultdict[str, list[pytest.Item]](list), set[str]()

        def note(weights: Weights, name: str) -> Any:
            read.add(name)
            return object.__getattribute__(weights, name)

        with mock.patch.object(Weights, "__getattribute__", note):
            for item in items:
                read.clear()
                if not _passes(item):
                    pytest.exit(f"{item.nodeid} fails with every weight as it is", 1)
                for name in read:
                    readers[name].append(item)
        return readers


if __name__ == "__main__":
    ablation = Ablation()
    code = pytest.main(["-q", "--tb=no", "-m", "not real and not slow", *(sys.argv[1:] or _TESTS)], plugins=[ablation])
    sys.exit(code or bool(ablation.idle))
