"""A program that was written against a release keeps working."""

import os
import subprocess
import sys

import pytest

from support.release import RELEASES, ROOT, unpack


def interface(tree):
    env = os.environ | {"PYTHONPATH": str(tree / "operator")}
    argv = [sys.executable, "-P", ROOT / "tests/support/interface.py"]
    return set(subprocess.check_output(argv, cwd=tree, env=env, text=True, timeout=120).splitlines())


@pytest.mark.parametrize("commit", RELEASES)
def test_nothing_that_was_released_has_gone(commit, tmp_path):
    released = interface(unpack(commit, tmp_path))
    kinds = {"field", "command", "flag", "choice", "variable", "chart", "annotation", "route"}
    assert {name.split()[0] for name in released} == kinds
    today = interface(ROOT)
    # A field that no longer lists its values takes any.
    listed = {name.partition(" may be ")[0] for name in today if " may be " in name}
    gone = (name.partition(" may be ") for name in released - today)
    assert ["".join(each) for each in gone if not each[1] or each[0] in listed] == []
