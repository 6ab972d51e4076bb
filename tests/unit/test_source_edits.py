"""A bad edit is made to a source, and the plan that takes it back must give the very text that was there before."""

import json
from datetime import UTC, datetime

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from support.sources import CHART, CONFIG_MAP, DEPLOYMENT, GENERATOR, VALUES, rendered, write
from twiceshy.actions.plan import change
from twiceshy.api.git import SourcePlace
from twiceshy.gitops.source import writing
from twiceshy.gitops.source.commit_files import Files, SourceError, UnreadError
from twiceshy.gitops.source.edits import edits_for
from twiceshy.gitops.source.reverting import taken_back
from twiceshy.gitops.source.tree import documents
from twiceshy.gitops.source.wanted_values import RESTART_PATH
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


def edits_of(source, live, changes, marker=None, named=()):
    texts = in_repository(source)
    files = Files("prod", sorted(name for name in texts if name.startswith("prod/")), dict(texts))
    while True:
        try:
            return edits_for(files, live, changes, marker, [SourcePlace(**each) for each in named])
        except UnreadError as unread:
            files.texts[unread.path] = None


def edited(source, *arguments, **options):
    texts, edits = in_repository(source), edits_of(source, *arguments, **options)
    return {name: edits.texts.get(path, texts[path]) for name, path in zip(source, texts, strict=True)}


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


@pytest.mark.parametrize("case", CASES)
def test_a_bad_edit_is_taken_back_to_the_letter(tmp_path, case):
    good, bad = CASES[case][0], broken(*CASES[case])
    live, changes = plan(tmp_path, good, bad)
    assert edited(bad, live, changes) == good
    assert edited(good, live, changes) == good

    def as_windows_saves(files):
        return {it: "\ufeff" + text.replace("\n", "\r\n") if it != "app.json" else text for it, text in files.items()}

    assert edited(as_windows_saves(bad), live, changes) == as_windows_saves(good)


def test_a_file_that_is_one_value_is_read_and_written_with_its_byte_order_mark():
    files = Files(".", ["a.json"], {"a.json": "\ufeff{}"})
    assert (files.read("a.json"), files.read_whole("a.json")) == ("{}", "\ufeff{}")
    files.write("a.json", "\ufeff[]", is_whole=True)
    assert files.edited == {"a.json": "\ufeff[]"}


@pytest.mark.parametrize(
    "holder",
    [
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nspec:\n  values:\n    image: {tag: TAG}\n",
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nspec:\n  source:\n    helm:\n"
        "      values: |\n        image:\n          tag: TAG  # here\n",
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nspec:\n  sources:\n  - helm:\n"
        "      valuesObject: {image: {tag: TAG}}\n",
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nspec:\n  source:\n    helm:\n"
        "      parameters:\n      - {name: image.tag, value: TAG}\n",
    ],
)
def test_values_inside_another_object(tmp_path, holder):
    live, changes = plan(tmp_path, CHART, broken(*CASES["tag"]))
    assert edited({"app.yaml": holder.replace("TAG", '"2"')}, live, changes) == {
        "app.yaml": holder.replace("TAG", '"1"')
    }


@pytest.mark.parametrize("case", ["key", "value"])
def test_pods_that_would_keep_the_old_values_are_rolled(tmp_path, case):
    live, changes = plan(tmp_path, CASES[case][0], bad := broken(*CASES[case]))
    workload, _ = objects(tmp_path, edited(bad, live, changes, change(live.workload, list(RESTART_PATH), "123456789")))
    assert workload["spec"]["template"]["metadata"]["annotations"] == {"twiceshy.io/restart": "123456789"}


@pytest.mark.parametrize(
    ("more", "said", "named", "result"),
    [
        (
            {"values-eu.yaml": 'image: {tag: "2"}\n'},
            "may be at prod/values-eu.yaml:1 .* prod/values.yaml:4",
            {"file": "values.yaml"},
            'tag: "1"',
        ),
        ({"values-eu.yaml": 'image: {tag: "9"}\n'}, "may be at", {"file": "values.yaml"}, 'tag: "1"'),
        ({"values.yaml": 'worker: {tag: "2"}\n'}, "another workload", {"key": "worker.tag"}, 'tag: "1"'),
        (
            {"values.yaml": "a: b\n"},
            "no manifest, kustomization or Helm value",
            {"field": "image", "key": "image.tag"},
            'image:\n  tag: "1"',
        ),
    ],
)
def test_a_place_in_doubt_is_left_to_the_policy(tmp_path, more, said, named, result):
    live, changes = plan(tmp_path, CHART, bad := broken(*CASES["tag"]))
    with pytest.raises(SourceError, match=said):
        edited(bad | more, live, changes)
    assert result in edited(bad | more, live, changes, named=[named])["values.yaml"]


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ({"web.yaml": DEPLOYMENT.replace("web:1 ", "web:3 ")}, "another value than the cluster"),
        ({"web.yaml": DEPLOYMENT.replace("web:1 ", "&image web:2 ") + "x: *image\n"}, "anchor"),
        (dict.fromkeys(("a.yaml", "b.yaml"), DEPLOYMENT.replace("web:1 ", "web:2 ")), "a.yaml:18 .*b.yaml:18"),
        ({"web.yaml": "a: [" * 500}, "no manifest"),
    ],
)
def test_a_source_that_is_not_what_runs_is_not_edited(tmp_path, source, said):
    with pytest.raises(SourceError, match=said):
        edited(source, *plan(tmp_path, PLAIN, broken(*CASES["image"])))


def test_no_secret_is_brought_back_but_one_that_is_there_is_no_obstacle(tmp_path):
    good = broken(PLAIN, "web.yaml", "name: RETRIES", "name: DB_PASSWORD")
    with pytest.raises(SourceError, match="DB_PASSWORD of Deployment web looks like a secret"):
        edited(PLAIN, *plan(tmp_path, good, PLAIN))
    good = broken(PLAIN, "config.yaml", "size: 100", "password: hunter2hunter2")
    bad = broken(good, "config.yaml", "flag: false", "flag: true")
    assert edited(bad, *plan(tmp_path, good, bad)) == good


@given(
    st.text("ay1.: #'\"\n\t-{,é\\\x85") | st.sampled_from(["true", "1.10", "010", "no", "a:"]),
    st.sampled_from(["x", "'x'", '"x"', "|\n  x\n  y", "|-\n  x"]),
)
def test_any_text_reads_back_as_it_was_written(value, old):
    text = f"a: 1 # one\nb: {old}\nc: [x, {{d: x}}]\n"
    for path in (("b",), ("e", "f")):
        node, left = documents(text)[0].deepest(path)
        text = writing.insert(text, node, left, value) if left else writing.replace(text, node, value)
    text = writing.replace(text, documents(text)[0].get("c").children[1].get("d"), value)
    assert yaml.safe_load(text) == {"a": 1, "b": value, "c": ["x", {"d": value}], "e": {"f": value}}


def test_json_stays_json(tmp_path):
    def as_json(files):
        return {f"{name}.json": json.dumps(yaml.safe_load(text), indent="\t") for name, text in files.items()}

    for case in ("image", "removed variable", "added probe", "file"):
        bad = broken(*CASES[case])
        fixed = edited(as_json(bad), *plan(tmp_path / case, PLAIN, bad))
        assert list(map(json.loads, fixed.values())) == list(map(yaml.safe_load, PLAIN.values()))


def test_a_revert_keeps_what_others_changed_since_and_stops_at_a_clash():
    ours = VALUES.replace('"1"', '"2"').replace("  POOL: 40\n", "")
    later = "# New.\n" + ours.replace("Count: 1", "Count: 5")
    assert taken_back("v", VALUES, ours, later) == "# New.\n" + VALUES.replace("Count: 1", "Count: 5")
    with pytest.raises(SourceError, match="line 4 of v has been changed again"):
        taken_back("v", VALUES, ours, ours.replace('"2"', '"3"'))


def branch(name, lead="", manifest=DEPLOYMENT):
    images = 'resources: [web.yaml]\nimages:\n- {name: web, newTag: "2"}\n'
    return {f"{name}/kustomization.yaml": lead + images, f"{name}/web.yaml": manifest}


@pytest.mark.parametrize(
    "other",
    [
        branch("other", manifest=DEPLOYMENT.replace("name: web\n", "name: worker\n")),
        branch("other", "namespace: staging\n"),
        branch("other", "namePrefix: eu-\n"),
    ],
    ids=["workload", "namespace", "prefix"],
)
@pytest.mark.parametrize("order", ["own, other", "other, own"])
def test_another_branch_with_the_same_image_is_left_alone(tmp_path, other, order):
    source = {"kustomization.yaml": f"resources: [{order}]\n"} | branch("own") | other
    wanted = broken(source, "own/kustomization.yaml", '"2"', '"1"')
    assert edited(source, *plan(tmp_path, PLAIN, broken(*CASES["image"]))) == wanted


@pytest.mark.parametrize(
    "source",
    [
        {"kustomization.yaml": 'resources: [https://git.test/base]\nimages:\n- {name: web, newTag: "2"}\n'},
        {
            "part/kustomization.yaml": 'kind: Component\nimages:\n- {name: web, newTag: "2"}\n',
            "kustomization.yaml": "resources: [web.yaml]\ncomponents: [part]\n",
            "web.yaml": DEPLOYMENT,
        },
    ],
    ids=["remote base", "component"],
)
def test_an_image_is_set_where_the_object_itself_is_not(tmp_path, source):
    wanted = broken(source, next(iter(source)), '"2"', '"1"')
    assert edited(source, *plan(tmp_path, PLAIN, broken(*CASES["image"]))) == wanted


@pytest.mark.parametrize(
    ("case", "values"),
    [
        ("variable", "web: {maxAttempts: 0}\nredis: {sentinel: {retries: 0}}\n"),
        ("variable", "web: {maxAttempts: 0}\nredis: {retries: 3}\n"),
        ("image", 'web:\n  image: {repository: web, tag: ""}\nworker:\n  image: {repository: web, tag: "2"}\n'),
    ],
)
def test_a_helm_value_of_another_part_of_the_chart_is_not_taken(tmp_path, case, values):
    with pytest.raises(SourceError, match="another workload"):
        edited({"values.yaml": values}, *plan(tmp_path, PLAIN, broken(*CASES[case])))


def test_of_two_helm_values_the_workloads_own_is_taken(tmp_path):
    values = 'worker: {env: {RETRIES: "0"}}\nweb: {env: {RETRIES: "%s"}}\n'
    fixed = edited({"values.yaml": values % 0}, *plan(tmp_path, PLAIN, broken(*CASES["variable"])))
    assert fixed == {"values.yaml": values % 3}


@pytest.mark.parametrize(
    ("case", "old", "new"),
    [
        ("image", "- name: app", "- name: server"),
        ("variable", 'value: "0"', "valueFrom: {configMapKeyRef: {name: web, key: R}}"),
    ],
)
def test_nothing_is_added_where_git_has_moved_on(tmp_path, case, old, new):
    bad = broken(*CASES[case])
    with pytest.raises(SourceError, match="Git may have moved on"):
        edited(broken(bad, "web.yaml", old, new), *plan(tmp_path, PLAIN, bad))


@pytest.mark.parametrize("lines", ["    - name: DB_PASSWORD\n      value: %s\n", "    password: >-\n      %s\n"])
def test_a_secret_is_known_by_a_line_that_does_not_change(tmp_path, lines):
    good, bad = (PLAIN | {"config.yaml": CONFIG_MAP + lines % each} for each in ("hunter2hunter2", "${PASSWORD}"))
    with pytest.raises(SourceError, match="looks like a secret"):
        edited(bad, *plan(tmp_path, good, bad))


def test_bytes_that_are_no_utf8_stay_as_they_are(tmp_path):
    def saved(files):
        comment, other = "# Müller\n".encode("latin-1"), "a: b\n".encode("utf-16")
        raw = {name: comment + text.encode() for name, text in files.items()} | {"other.yaml": other}
        return {name: each.decode(errors="surrogateescape") for name, each in raw.items()}

    bad = broken(*CASES["image"])
    assert edited(saved(bad), *plan(tmp_path, PLAIN, bad)) == saved(PLAIN)


def test_comments_among_arguments_stay(tmp_path):
    lines = "".join(f"\n            {each}" for each in ("- run", "# Why.", "- --a=1  # tuned", "# And why.", "- --b"))
    good = broken(PLAIN, "web.yaml", ' [sleep, "3600"]', lines)
    bad = broken(good, "web.yaml", "--a=1", "--a=9")
    assert edited(bad, *plan(tmp_path, good, bad)) == good


def test_a_revert_does_not_stray_into_another_object_with_the_same_lines():
    ours = DEPLOYMENT.replace("0.5Gi", "1Gi")
    worker = "---\n" + ours.replace("name: web\n", "name: worker\n")
    assert taken_back("a.yaml", DEPLOYMENT, ours, ours + worker) == DEPLOYMENT + worker
    with pytest.raises(SourceError, match="changed again"):
        taken_back("a.yaml", DEPLOYMENT, ours, ours.replace("1Gi", "2Gi").replace("Christmas", "Easter") + worker)


@pytest.mark.parametrize(("image", "is_shared"), [("web:1 ", True), ("other:1 ", False)])
def test_a_reviewer_is_told_of_another_workload_under_the_same_images_entry(tmp_path, image, is_shared):
    worker = DEPLOYMENT.replace("name: web\n", "name: worker\n").replace("web:1 ", image)
    source = PLAIN | {"worker.yaml": worker}
    source["kustomization.yaml"] = 'resources: [web.yaml, worker.yaml]\nimages:\n- {name: web, newTag: "2"}\n'
    remarks = edits_of(source, *plan(tmp_path, PLAIN, broken(*CASES["image"]))).remarks
    assert remarks == ["This also changes the image of Deployment/worker, which is not verified"] * is_shared


@pytest.mark.parametrize(("case", "remarks"), [("base", 1), ("images", 0), ("patch", 0)])
def test_a_reviewer_is_told_of_an_edit_in_a_base(tmp_path, case, remarks):
    bad = broken(*CASES[case])
    said = edits_of(bad, *plan(tmp_path, CASES[case][0], bad)).remarks
    assert [each.partition(" is outside")[0] for each in said] == ["base/web.yaml"] * remarks
