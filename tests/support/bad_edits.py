"""Bad edits of a source, and the plans that take them back."""

from datetime import UTC, datetime

from support.sources import CHART, CONFIG_MAP, DEPLOYMENT, GENERATOR, rendered, write
from twiceshy.actions.plan import change
from twiceshy.state.fields import REPLICAS, TEMPLATE
from twiceshy.state.live import Live
from twiceshy.state.revisions import Revision
from twiceshy.state.templates import content_hash, template_of

PLAIN = {"web.yaml": DEPLOYMENT, "config.yaml": CONFIG_MAP}
BASE = {f"../base/{name}": text for name, text in PLAIN.items()}
BASE["../base/kustomization.yaml"] = "resources: [web.yaml, config.yaml]\n"
PATCH = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      containers:
      - name: app
        env:
        - {name: RETRIES, value: "5"}
"""
JSON_PATCH = """\
patches:
- target: {kind: Deployment, name: web}
  patch: |-
    - op: replace
      path: /spec/template/spec/containers/0/env/1/value
      value: "7"
"""
INLINE = "patches:\n- patch: |\n" + "".join(f"    {line}\n" for line in PATCH.splitlines())
ENV_FILE = {"web.yaml": DEPLOYMENT, "web.env": "# Tuned.\nPOOL=40\nMODE=fast\n", "app.json": '{"size": 100}\n'}
ENV_FILE["kustomization.yaml"] = (
    "resources: [web.yaml]\nconfigMapGenerator:\n- {name: web, envs: [web.env], files: [app.json]}\n"
)
GENERATED = {"web.yaml": DEPLOYMENT, "kustomization.yaml": GENERATOR}


def overlay(text, **more):
    return BASE | {"kustomization.yaml": f"resources:\n- ../base\n{text}"} | {f"{it}.yaml": more[it] for it in more}


def objects(folder, files):
    found = rendered(write(folder / "prod", files))
    for each in found:
        each["metadata"] |= {"namespace": "shop", "uid": each["metadata"]["name"]}
    return next(it for it in found if it["kind"] == "Deployment"), {
        it["metadata"]["name"]: it for it in found if "data" in it
    }


def plan(folder, good, bad):
    """The workload after the bad edit, and the changes that take that back."""
    (old, old_maps), (now, maps) = objects(folder / "good", good), objects(folder / "bad", bad)
    at = datetime.now(UTC)
    live = Live(now, [Revision("web", "", 1, template_of(each), at, 1, at) for each in (now, old)]).having(
        *(old_maps | maps).values()
    )
    changes = [
        change(now, REPLICAS, str(old["spec"]["replicas"])),
        change(now, TEMPLATE, content_hash(template_of(old))),
    ]
    for name in maps.keys() & old_maps.keys():
        wanted = old_maps[name]["data"]
        changes += [change(maps[name], ["data", key], wanted.get(key)) for key in maps[name]["data"] | wanted]
    return live, [each for each in changes if each.from_ != each.to]


def in_repository(source):
    return {f"prod/{name}".replace("prod/../", ""): text for name, text in source.items()}


def broken(good, file, old, new):
    assert good[file].count(old) == 1
    return good | {file: good[file].replace(old, new)}


CASES = {
    "image": (PLAIN, "web.yaml", "web:1 ", "web:2 "),
    "replicas": (PLAIN, "web.yaml", "replicas: 1", "replicas: 0"),
    "variable": (PLAIN, "web.yaml", '"3"', '"0"'),
    "added variable": (PLAIN, "web.yaml", '"3"\n', '"3"\n            - name: DEBUG\n              value: "1"\n'),
    "removed variable": (PLAIN, "web.yaml", '            - name: RETRIES\n              value: "3"\n', ""),
    "argument": (PLAIN, "web.yaml", '"3600"]', '"1", --now]'),
    "added probe": (
        PLAIN,
        "web.yaml",
        "          resources:",
        "          readinessProbe:\n            tcpSocket: {port: 1}\n          resources:",
    ),
    "key": (PLAIN, "config.yaml", '"40"', '"400"'),
    "quoted key": (PLAIN, "config.yaml", "'fast'", "'it''s slow'"),
    "added key": (PLAIN, "config.yaml", "  MODE", "  NEW: x\n  MODE"),
    "file": (PLAIN, "config.yaml", "flag: false", "flag: true"),
    "base": (overlay("namePrefix: eu-\n"), "../base/web.yaml", "web:1 ", "web:2 "),
    "images": (overlay('images:\n- name: web\n  newTag: "1.10"  # pinned\n'), "kustomization.yaml", "1.10", "1.11"),
    "new name": (
        overlay("images:\n- {name: web, newName: r.test/a, newTag: v1}\n"),
        "kustomization.yaml",
        "a, newTag: v1",
        "b, newTag: v2",
    ),
    "count": (overlay("replicas:\n- {name: web, count: 4}\n"), "kustomization.yaml", "4", "2"),
    "patch": (overlay("patches:\n- path: patch.yaml\n", patch=PATCH), "patch.yaml", '"5"', '"0"'),
    "under a patch": (overlay("patches:\n- path: patch.yaml\n", patch=PATCH), "../base/web.yaml", "cent\n", "euro\n"),
    "inline patch": (overlay(INLINE), "kustomization.yaml", '"5"', '"0"'),
    "JSON patch": (overlay(JSON_PATCH), "kustomization.yaml", '"7"', '"0"'),
    "literal": (GENERATED, "kustomization.yaml", "POOL=40", "POOL=400"),
    "quoted literal": (GENERATED, "kustomization.yaml", '"fast"', '"slow"'),
    "added literal": (GENERATED, "kustomization.yaml", "  - POOL", "  - NEW=1\n  - POOL"),
    "env file": (ENV_FILE, "web.env", "POOL=40", "POOL=400"),
    "removed line": (ENV_FILE, "web.env", "MODE=fast\n", ""),
    "generated file": (ENV_FILE, "app.json", "100", "0"),
    "tag": (CHART, "values.yaml", '"1"', '"2"'),
    "repository": (CHART, "values.yaml", "repository: web", "repository: r.test/web"),
    "replicaCount": (CHART, "values.yaml", "Count: 1", "Count: 3"),
    "value": (CHART, "values.yaml", "POOL: 40", "POOL: 4"),
    "limit": (CHART, "values.yaml", "512Mi", "64Mi"),
    "override": (CHART | {"values-prod.yaml": "image: {tag: v7}\n"}, "values-prod.yaml", "v7", "v8"),
}
