"""The real Alertmanager, on loopback."""

import contextlib
import shutil

import pytest
import yaml

from support import programs
from twiceshy.sandbox.processes import LOOPBACK, answers, free_port

_PROGRAM = shutil.which("prometheus-alertmanager")
needs_alertmanager = pytest.mark.skipif(not _PROGRAM, reason="Debian's prometheus-alertmanager is not installed")


@contextlib.contextmanager
def alertmanager(folder, config):
    """Yields host:port."""
    folder.mkdir()
    (folder / "alertmanager.yml").write_text(yaml.safe_dump(config))
    address = f"{LOOPBACK}:{free_port()}"
    flags = [f"--config.file={folder}/alertmanager.yml", f"--storage.path={folder}", "--cluster.listen-address="]
    argv = [_PROGRAM, f"--web.listen-address={address}", *flags]
    with programs.server(argv, folder, lambda: answers(f"http://{address}/-/ready")):
        yield address


@contextlib.contextmanager
def alerting(stack, folder, rules, scrape_job, port):
    """A Prometheus with these rules, whose alerts reach the operator on that port. Yields its URL."""
    hook = {
        "url": f"http://{LOOPBACK}:{port}/alerts",
        "http_config": {"authorization": {"credentials": stack.alert_token}},
    }
    route = {"receiver": "twiceshy", "group_wait": "0s", "group_interval": "1s"}
    config = {"route": route, "receivers": [{"name": "twiceshy", "webhook_configs": [hook]}]}
    (folder / "rules.yml").write_text(yaml.safe_dump({"groups": [{"name": "it", "interval": "1s", "rules": rules}]}))
    with alertmanager(folder / "alertmanager", config) as address:
        watching = {
            "global": {"external_labels": {"cluster": "test"}},
            "scrape_configs": [scrape_job],
            "rule_files": [f"{folder}/rules.yml"],
            "alerting": {"alertmanagers": [{"static_configs": [{"targets": [address]}]}]},
        }
        with programs.prometheus(stack, folder / "prometheus", watching, "--rules.alert.resend-delay=1s") as own:
            yield f"http://{own}"


def rule_for_levels(shop):
    notes = {"summary": "{{ $labels.workload }} is failing", "runbook_url": "https://runbooks.example.com/high-errors"}
    expression = f'level{{namespace="{shop.namespace}"}} > 0.5'
    return {"alert": "HighErrors", "expr": expression, "labels": {"severity": "critical"}, "annotations": notes}
