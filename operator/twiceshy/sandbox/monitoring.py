"""Prometheus, scraping every pod that is annotated `prometheus.io/scrape: "true"`."""

from collections.abc import Sequence

import yaml

from twiceshy.api.base import Json
from twiceshy.sandbox.control_plane import ControlPlane
from twiceshy.sandbox.processes import LOOPBACK, answers, free_port
from twiceshy.sandbox.site import Site


def start_prometheus(site: Site, plane: ControlPlane, extra_jobs: Sequence[Json] = ()) -> str:
    """Start the server without waiting for it, and return its URL."""
    meta = "__meta_kubernetes"
    copied = {"namespace": f"{meta}_namespace", "pod": f"{meta}_pod_name", "app": f"{meta}_pod_label_app"}
    pods = {
        "job_name": "pods",
        "kubernetes_sd_configs": [{"role": "pod", "kubeconfig_file": str(plane.kubeconfig)}],
        "relabel_configs": [
            {"action": "keep", "source_labels": [f"{meta}_pod_annotation_prometheus_io_scrape"], "regex": "true"},
            *({"source_labels": [source], "target_label": label} for label, source in copied.items()),
        ],
    }
    folder, address = site.private("prometheus"), f"{LOOPBACK}:{free_port()}"
    config = {"global": {"scrape_interval": "1s"}, "scrape_configs": [pods, *extra_jobs]}
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    argv = [
        f"{site.programs.bin}/prometheus",
        f"--config.file={folder}/prometheus.yml",
        f"--storage.tsdb.path={folder}/data",
        f"--web.listen-address={address}",
    ]
    site.start("prometheus", argv, lambda: answers(f"http://{address}/-/ready"))
    return f"http://{address}"
