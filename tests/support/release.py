"""The released versions of twiceshy, taken from Git's history."""

import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
RELEASES = ["05f196a", "61a2aa3"]


def unpack(commit, folder):
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, timeout=60)
    if archive.returncode:
        pytest.skip(f"this copy lacks release {commit}; run it in a full clone")
    subprocess.run(["tar", "--extract"], cwd=folder, input=archive.stdout, check=True, timeout=60)
    return folder
