"""`make e2e`."""

import contextlib
import tempfile
from importlib import metadata
from pathlib import Path

import click

from tools.e2e.scenes import Scenes
from tools.e2e.target import SHOP, SYSTEM, RemoteFlow, Target
from tools.generate import CHART
from twiceshy.cli.printing import say
from twiceshy.cli.sandbox import needing_the_sandbox
from twiceshy.sandbox.demo import plot
from twiceshy.sandbox.demo.stage import MANIFESTS, Stage
from twiceshy.sandbox.failure import SandboxError


def _refuse_a_used_cluster(target: Target) -> None:
    names = (f"namespace/{SHOP}", f"namespace/{SYSTEM}", "crd/incidents.twiceshy.io")
    if found := target.kubectl("get", "--ignore-not-found", "--output=name", *names).split():
        raise SandboxError(f"the cluster already has {', '.join(found)}; this needs one to itself")


def _clean_up(target: Target) -> None:
    say("Uninstalling")
    target.kubectl("delete", "namespace", SHOP)
    target.helm("uninstall", "twiceshy", "--ignore-not-found")
    target.kubectl("delete", "namespace", SYSTEM)
    target.kubectl("delete", "--ignore-not-found", "-f", CHART / "crds")


def _play(target: Target, folder: Path, registry: str) -> None:
    image = f"{registry}/twiceshy-e2e:{metadata.version('twiceshy')}".lstrip("/")
    for source in (*MANIFESTS.glob("*.yaml"), *Path(__file__).parent.glob("*.yaml")):
        text = source.read_text()
        (folder / source.name).write_text(text.replace("image: payment:1.0", "image: IMAGE").replace("IMAGE", image))
    values = {
        "image.registry": registry,
        "postgres.image": image,
        "prometheus.url": f"http://prometheus.{SHOP}:9090",
        "remediate.namespaces": f"{{{SHOP}}}",
        "networkPolicy.enabled": "true",
        "surroundings.read": "true",
        "surroundings.write": "true",
    }
    chart = (
        "twiceshy",
        str(CHART),
        "--wait",
        "--timeout=10m",
        *(f"--set={key}={each}" for key, each in values.items()),
    )
    say("Installing the chart")
    target.kubectl("label", "namespace", SYSTEM, "pod-security.kubernetes.io/enforce=restricted")
    target.kubectl("wait", "-n", SHOP, "--for=create", "serviceaccount/default")
    target.kubectl("apply", "-n", SHOP, "-f", folder / "shop.yaml")
    say(target.helm("install", *chart))
    target.kubectl("wait", "-n", SHOP, "--for=condition=Ready", "pods", "--all", "--timeout=5m")

    stage = Stage(target.kubectl, folder)
    told = plot.Story(stage, target.get, RemoteFlow(target, plot.REQUESTS_PER_SECOND, plot.USUAL))
    told.tell()
    scenes = Scenes(target, stage, told)
    scenes.oom_kill(folder / "worker.yaml")
    scenes.crash_loop()
    scenes.config_edit()
    scenes.service_selector(folder / "calls.yaml")
    scenes.upgrade(*chart)


@click.command()
@click.option("--context", required=True, help="The kubeconfig's context. The current one is never taken.")
@click.option("--registry", default="", help="Where the images of `make images` were pushed, if not to the nodes.")
def main(context: str, registry: str) -> None:
    """Install the chart on a cluster that has nothing of twiceshy, play seven scenes, and remove it all."""
    if not context:
        raise click.UsageError("name a cluster that may be played with: make e2e CONTEXT=NAME")
    with needing_the_sandbox(), tempfile.TemporaryDirectory() as folder:
        target = Target(context)
        _refuse_a_used_cluster(target)
        for namespace in (SHOP, SYSTEM):
            target.kubectl("create", "namespace", namespace)
        try:
            _play(target, Path(folder), registry)
        except SandboxError:
            for question in (("get", "pods", "-A"), ("logs", "-n", SYSTEM, "--all-pods", "deployment/twiceshy")):
                with contextlib.suppress(SandboxError):
                    say(target.kubectl(*question))
            raise
        finally:
            _clean_up(target)
    say("All seven scenes passed")


main()
