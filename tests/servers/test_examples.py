"""What the manual shows is what the API server takes."""

import re
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```yaml\n(.*?)^```|<<'?EOF'?\n(.*?)^EOF", re.DOTALL | re.MULTILINE)
TEXTS = [
    *((page.name, "".join(block)) for page in PAGES for block in BLOCK.findall(page.read_text())),
    *((path.name, path.read_text()) for path in sorted(ROOT.glob("examples/*.yaml"))),
]
RESOURCES = [(name, each) for name, text in TEXTS for each in yaml.safe_load_all(text) if "kind" in each]


def test_each_kinds_page_has_an_example():
    shown = {(name, each["kind"]) for name, each in RESOURCES}
    assert {(f"{kind.lower()}.md", kind) for kind in ("Incident", "Remediation", "RemediationPolicy")} <= shown


@pytest.mark.parametrize(("name", "resource"), RESOURCES, ids=[name for name, _ in RESOURCES])
def test_an_example_is_valid(shop, name, resource):
    here = resource | {"metadata": resource["metadata"] | {"namespace": shop.namespace}}
    text = yaml.safe_dump(here).replace("YOUR-USER-NAME", "admin")
    said = shop.kubectl("create", "--dry-run=server", "--validate=strict", "-f", "-", stdin=text)
    assert "created (server dry run)" in said, name
