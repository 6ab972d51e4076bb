"""Write crds/ from the models, manifests/ from the chart, and parts of the docs. With --check, only compare."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from tools.diagrams import with_diagrams
from tools.field_tables import reference_page
from tools.programs import helm
from twiceshy.api.crds import crd_files

ROOT = Path(__file__).parents[1]
CHART = ROOT / "charts" / "twiceshy"
_HEADER = "# Generated from the chart by `make generate`. Do not edit.\n"
# Plain manifests cannot generate keys, so they take every setting from a ConfigMap and a Secret that users make.
_VALUES = {
    "remediate": {"everywhere": True},
    "hindsight": {"install": False},
    "alerts": {"enabled": False},
    "surroundings": {"read": True, "write": True},
    "approverStamp": True,
    "gitops": {"read": True},
    "argocd": {"hold": True},
    "envFrom": [{source: {"name": "twiceshy", "optional": True}} for source in ("configMapRef", "secretRef")],
}


def _rendered(kubernetes: str) -> dict[Path, str]:
    argv = [str(helm()), "template", "twiceshy", str(CHART), "--namespace=twiceshy-system", "--values=-"]
    argv.append(f"--kube-version={kubernetes}")
    rendered = subprocess.run(
        argv, input=json.dumps(_VALUES), text=True, stdout=subprocess.PIPE, check=True, timeout=60
    )
    documents = defaultdict(list)
    parts = re.split(r"^---\n# Source: twiceshy/templates/(.+)\n", rendered.stdout, flags=re.MULTILINE)
    for name, text in zip(parts[1::2], parts[2::2], strict=True):
        documents[ROOT / "manifests" / name].append(text.strip() + "\n")
    return {path: _HEADER + "---\n".join(texts) for path, texts in documents.items()}


def _manifests() -> dict[Path, str]:
    """No one version of MutatingAdmissionPolicy is served both before Kubernetes 1.36 and from it on."""
    stamp = ROOT / "manifests" / "optional" / "approver-stamp.yaml"
    return _rendered("1.34.0") | {stamp.with_stem("approver-stamp-v1"): _rendered("1.36.0")[stamp]}


def main(check: bool) -> None:
    crds = crd_files()
    files = {ROOT / "crds" / name: text for name, text in crds.items()} | _manifests()
    files |= {CHART / "crds" / name: text for name, text in crds.items() if name.endswith(".yaml")}
    page = ROOT / "docs" / "architecture.md"
    files[page] = with_diagrams(page.read_text())
    files[ROOT / "docs" / "reference.md"] = reference_page(crds)
    outdated = [path for path, text in files.items() if not path.exists() or path.read_text() != text]
    if check and outdated:
        sys.exit(f"out of date; run make generate: {', '.join(str(path.relative_to(ROOT)) for path in outdated)}")
    for path in outdated:
        path.parent.mkdir(exist_ok=True)
        path.write_text(files[path])


if __name__ == "__main__":
    main("--check" in sys.argv)
