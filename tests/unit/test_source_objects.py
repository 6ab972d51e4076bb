"""A change of an object around the workload is taken back in its source, as the real kustomize reads it."""

import pytest
import yaml

from support.histories import rolled_back
from support.sources import CONFIG_MAP, DEPLOYMENT, rendered, write
from twiceshy.actions.plan import Context
from twiceshy.actions.restore_around import _changes
from twiceshy.api.policy import Selector
from twiceshy.gitops.source.commit_files import Files
from twiceshy.gitops.source.edits import Subject, edits_for
from twiceshy.report.patches import patches
from twiceshy.state.kinds.object_registry import AROUND
from twiceshy.state.live import Live, Surroundings
from twiceshy.state.states import part_of

SERVICE = """\
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector: {app: web}
  ports:
    - name: http
      port: 80
      targetPort: 8080  # as in the image
"""
POLICY = """\
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: guard}
spec:
  podSelector: {}
  ingress:
  - from:
    - podSelector:
        matchLabels: {app: front}
"""
AUTOSCALER = """\
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 9
"""


def source(*documents, **files):
    files = {"web.yaml": "---\n".join((DEPLOYMENT, *documents)), "config.yaml": CONFIG_MAP} | {
        f"{name}.yaml": text for name, text in files.items()
    }
    return files | {"kustomization.yaml": yaml.safe_dump({"resources": list(files)})}


def live_of(folder, files):
    found = rendered(write(folder, files))
    for each in found:
        each["metadata"] |= {"namespace": "shop", "uid": each["metadata"]["name"]}
    return Live(next(each for each in found if each["kind"] == "Deployment")).having(*found)


def plan(folder, good, bad):
    before, live = live_of(folder / "good", good), live_of(folder / "bad", bad)
    old, now = (
        {ref: part_of(it, each, "") for ref, it in each.objects.items() if ref.kind in AROUND}
        for each in (before, live)
    )
    context = Context(live, Surroundings(), Selector(), "")
    return live, [it for ref in old | now for it in _changes(context, ref, now.get(ref), old.get(ref))]


def reverted(folder, good, bad):
    live, changes = plan(folder, good, bad)
    return rolled_back([good, bad], ".", Subject(live), changes)[1]


EDITS = {
    "target port": (SERVICE, "8080", "8081"),
    "port": (SERVICE, "port: 80\n", "port: 81\n"),
    "selector": (SERVICE, "{app: web}", "{app: wbe}"),
    "peer": (POLICY, "app: front", "app: nobody"),
    "cap": (AUTOSCALER, "maxReplicas: 9", "maxReplicas: 1"),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("text", "old", "new"), EDITS.values(), ids=EDITS)
def test_an_edit_is_taken_back_to_the_very_text(tmp_path, text, old, new, newline):
    good, bad = (source(around=each.replace("\n", newline)) for each in (text, text.replace(old, new)))
    live, changes = plan(tmp_path, good, bad)
    assert bad | edits_for(Files(".", sorted(bad), dict(bad)), Subject(live), changes).texts == good
    assert reverted(tmp_path, good, bad) == good


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        (source(SERVICE), source()),
        (source(SERVICE), source(SERVICE, POLICY)),
        (source(SERVICE), source(POLICY, SERVICE)),
        (source(), source(guard=POLICY)),
    ],
    ids=["deleted", "added last", "added between", "added in a file of its own"],
)
def test_a_whole_object_comes_back_or_goes(tmp_path, good, bad):
    assert reverted(tmp_path, good, bad) == good


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        *((source(text), source(text.replace(old, new))) for text, old, new in EDITS.values()),
        (source(), source(POLICY)),
    ],
    ids=[*EDITS, "added"],
)
def test_the_exported_patches_give_the_earlier_objects(tmp_path, good, bad):
    listed = [{"patch": yaml.safe_dump(each)} for each in patches(*plan(tmp_path, good, bad))]
    patched = bad | {"kustomization.yaml": bad["kustomization.yaml"] + yaml.safe_dump({"patches": listed})}
    assert rendered(write(tmp_path / "patched", patched)) == rendered(tmp_path / "good")
