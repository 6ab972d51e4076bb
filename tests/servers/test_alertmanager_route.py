"""The route in docs/alerts.md, as it is written there, in the real Alertmanager."""

import json
import re
from pathlib import Path

import pytest
import requests
import yaml

from support.alertmanager import alertmanager, needs_alertmanager
from support.http import serving
from twiceshy.sandbox.client import until

PAGE = Path(__file__).parents[2] / "docs" / "alerts.md"
ALERTS = [
    {"alertname": f"{team}-{severity}", "namespace": "shop", "team": team, "severity": severity}
    for team in ("web", "db", "audit")
    for severity in ("info", "warning", "critical")
]
CHILDREN = [
    {"receiver": "audit", "matchers": ["team = audit"], "continue": True},
    {"receiver": "db", "matchers": ["team = db"], "routes": [{"receiver": "pager", "matchers": ["severity=critical"]}]},
]


def as_documented(former, url, token_file):
    config = yaml.safe_load(re.search(r"```yaml\n(.*?)```", PAGE.read_text(), re.DOTALL)[1])
    config["route"]["routes"][-1] = former["route"]
    *_, ours = config["receivers"]
    (hook,) = ours["webhook_configs"]
    hook["url"], hook["http_config"]["authorization"]["credentials_file"] = url, str(token_file)
    return config | {"receivers": [*former["receivers"], ours]}


def deliveries(folder, config, heard):
    heard.clear()
    with alertmanager(folder, config) as address:
        # An alert that is older than group_wait is sent at once.
        firing = [{"labels": labels, "startsAt": "2020-01-01T00:00:00Z"} for labels in ALERTS]
        requests.post(f"http://{address}/api/v2/alerts", json=firing, timeout=10).raise_for_status()
        routed = requests.get(f"http://{address}/api/v2/alerts", timeout=10).json()
        until(lambda: len(heard) == sum(len(each["receivers"]) for each in routed), "every delivery")
    return set(heard)


@needs_alertmanager
@pytest.mark.parametrize("children", [[], CHILDREN], ids=["only a root", "child routes"])
def test_everyone_gets_what_they_got_before(children, tmp_path):
    heard = set()

    def answer(request, body):
        sent = json.loads(body)
        how = tuple(sent["groupLabels"]), request.headers["Authorization"]
        heard.update((sent["receiver"], each["labels"]["alertname"], *how) for each in sent["alerts"])
        return 200, b""

    (tmp_path / "token").write_text("sesame")
    with serving(answer) as address:
        hooks = [{"url": f"http://{address}"}]
        former = {
            "route": {"receiver": "your-team", "group_by": ["team", "severity"], "routes": children},
            "receivers": [{"name": name, "webhook_configs": hooks} for name in ("your-team", "audit", "db", "pager")],
        }
        before = deliveries(tmp_path / "before", former, heard)
        after = deliveries(tmp_path / "after", as_documented(former, hooks[0]["url"], tmp_path / "token"), heard)
    assert len(before) == len(ALERTS)
    assert {each for each in after if each[0] != "twiceshy"} == before
    assert {(name, token) for _, name, _, token in after - before} == {
        (labels["alertname"], "Bearer sesame") for labels in ALERTS if labels["severity"] != "info"
    }
