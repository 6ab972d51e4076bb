"""A bad edit is made to a source, and the plan that takes it back must give the very text that was there before."""

import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from support.bad_edits import BASE, CASES, PLAIN, broken, in_repository, objects, overlay, plan
from support.sources import CHART, CONFIG_MAP, DEPLOYMENT, VALUES
from twiceshy.actions.plan import change
from twiceshy.api.git import SourcePlace
from twiceshy.gitops.deployers import Deployer
from twiceshy.gitops.revert.three_way import taken_back
from twiceshy.gitops.source import writing
from twiceshy.gitops.source.commit_files import Files, SourceError, UnreadError
from twiceshy.gitops.source.edits import Subject, edits_for
from twiceshy.gitops.source.tree import documents
from twiceshy.gitops.source.wanted_values import RESTART_PATH


def edits_of(source, live, changes, marker=None, named=(), deployer=None):
    texts = in_repository(source)
    files = Files("prod", sorted(name for name in texts if name.startswith("prod/")), dict(texts))
    while True:
        try:
            return edits_for(files, Subject(live, marker, [SourcePlace(**each) for each in named], deployer), changes)
        except UnreadError as unread:
            files.texts[unread.path] = None


def edited(source, *arguments, **options):
    texts, edits = in_repository(source), edits_of(source, *arguments, **options)
    return {name: edits.texts.get(path, texts[path]) for name, path in zip(source, texts, strict=True)}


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
    with pytest.raises(SourceError, match=r"v:4 \(tag\) has been changed again"):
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


ENVIRONMENTS = CHART | {"values-prod.yaml": "replicaCount: 3\n", "values-staging.yaml": "replicaCount: 3\n"}


def scaled(tmp_path):
    return plan(tmp_path, CHART, broken(*CASES["replicaCount"]))


def given_files(*names, **more):
    return Deployer("Application", "web", chart="prod", value_files=[f"prod/{each}" for each in names], **more)


def test_only_a_values_file_that_helm_is_given_is_edited(tmp_path):
    edits = edits_of(ENVIRONMENTS, *scaled(tmp_path), deployer=given_files("values-prod.yaml"))
    assert edits.texts == {"prod/values-prod.yaml": "replicaCount: 1\n"}


def test_of_several_values_files_the_last_is_edited(tmp_path):
    deployer = given_files("values-prod.yaml", "values-staging.yaml")
    assert list(edits_of(ENVIRONMENTS, *scaled(tmp_path), deployer=deployer).texts) == ["prod/values-staging.yaml"]


def test_the_values_files_are_read_from_an_application_in_the_source(tmp_path):
    application = (
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: web}\n"
        "spec:\n  source: {path: prod, helm: {valueFiles: [values-prod.yaml]}}\n"
    )
    assert list(edits_of(ENVIRONMENTS | {"app.yaml": application}, *scaled(tmp_path)).texts) == [
        "prod/values-prod.yaml"
    ]


def test_another_environments_file_is_not_edited_because_it_alone_has_the_value(tmp_path):
    source = ENVIRONMENTS | {"values-prod.yaml": "config: {POOL: 40}\n"}
    with pytest.raises(SourceError, match="another environment"):
        edits_of(source | {"values.yaml": "a: b\n"}, *scaled(tmp_path))
    # The chart's default is not what the cluster had, so something else sets it.
    edits = edits_of(source, *scaled(tmp_path), deployer=given_files("values-prod.yaml"))
    assert (edits.texts, edits.left_out) == ({}, ["replicas of Deployment web"])


def test_image_updaters_file_wins_over_the_values(tmp_path):
    own = 'helm:\n  parameters:\n  - name: image.tag\n    value: "%s"\n'
    source, (live, changes) = CHART | {".argocd-source.yaml": own % 2}, plan(tmp_path, CHART, broken(*CASES["tag"]))
    edits = edits_of(source, live, changes, deployer=given_files())
    assert edits.texts["prod/.argocd-source.yaml"] == own % 1 and "may commit 2 again" in edits.remarks[0]


@pytest.mark.parametrize(
    ("case", "deployer"),
    [
        ("replicaCount", given_files(values={"replicaCount": "3"})),
        ("image", Deployer("Kustomization", "web", images=["web"])),
        ("replicas", Deployer("Application", "web", replicas=["web"])),
    ],
)
def test_a_value_that_the_tool_sets_on_top_is_not_edited(tmp_path, case, deployer):
    bad = broken(*CASES[case])
    with pytest.raises(SourceError, match=f"{deployer} sets .* on top of"):
        edits_of(bad, *plan(tmp_path, CASES[case][0], bad), deployer=deployer)


def test_a_new_field_goes_into_the_overlay_and_not_into_its_base(tmp_path):
    source = overlay("namePrefix: eu-\n")
    live, _ = plan(tmp_path, source, source)
    wanted = [change(live.workload, ["spec", "template", "spec", "containers", "app", "env", "NEW"], "1")]
    result = edited(source, live, wanted)
    assert {name: result[name] for name in BASE} == BASE
    assert {"name": "NEW", "value": "1"} in objects(tmp_path, result)[0]["spec"]["template"]["spec"]["containers"][0][
        "env"
    ]


def test_a_value_that_the_source_does_not_give_is_not_added_over_whatever_does(tmp_path):
    with pytest.raises(SourceError, match="something overrides it"):
        source = broken(PLAIN, "web.yaml", "  replicas: 1  # more at Christmas\n", "")
        edits_of(source, *plan(tmp_path, PLAIN, broken(PLAIN, "web.yaml", "replicas: 1", "replicas: 3")))


RELOADER = "reloader.stakater.com"


@pytest.mark.parametrize(
    ("notes", "own", "is_restarted"),
    [
        ({f"{RELOADER}/auto": "true"}, {}, False),
        ({f"{RELOADER}/auto": "false"}, {}, True),
        ({f"{RELOADER}/auto": "true"}, {f"{RELOADER}/ignore": "true"}, True),
        ({f"secret.{RELOADER}/auto": "true"}, {}, True),
        ({f"configmap.{RELOADER}/reload": "other, web"}, {}, False),
        ({f"configmap.{RELOADER}/reload": "other"}, {}, True),
        ({f"{RELOADER}/search": "true"}, {f"{RELOADER}/match": "true"}, False),
        ({f"{RELOADER}/search": "true"}, {}, True),
    ],
)
def test_reloader_is_trusted_only_where_it_acts_on_that_config_map(tmp_path, notes, own, is_restarted):
    live, changes = plan(tmp_path, PLAIN, bad := broken(*CASES["key"]))
    live.workload["metadata"]["annotations"], live.config_maps["web"]["metadata"]["annotations"] = notes, own
    texts = edits_of(bad, live, changes, change(live.workload, list(RESTART_PATH), "1")).texts
    assert ("prod/web.yaml" in texts) == is_restarted


@pytest.mark.parametrize(("summed", "is_restarted"), [("config.yaml", False), ("notes.yaml", True)])
def test_a_checksum_is_trusted_only_if_it_is_of_the_config_map(tmp_path, summed, is_restarted):
    line = f'\n        checksum/config: {{{{ include (print $.Template.BasePath "/{summed}") . | sha256sum }}}}'
    good = broken(CHART, "templates/web.yaml", " {{ toJson .Values.podAnnotations }}", line)
    good["templates/notes.yaml"] = "# Nothing.\n"
    live, changes = plan(tmp_path, good, bad := broken(good, *CASES["value"][1:]))
    changes = [each for each in changes if each.kind == "ConfigMap"]
    texts = edits_of(bad, live, changes, change(live.workload, list(RESTART_PATH), "1")).texts
    assert ("twiceshy.io/restart" in texts["prod/values.yaml"]) == is_restarted
