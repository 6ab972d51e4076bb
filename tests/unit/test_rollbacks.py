"""A rollback reverts the commits behind a change, and leaves later work and other workloads alone."""

import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from support.bad_edits import CASES, PLAIN, broken, in_repository, plan
from support.histories import rolled_back
from support.sources import CHART, DEPLOYMENT
from twiceshy.api.git import SourcePlace
from twiceshy.gitops.deployers import Deployer
from twiceshy.gitops.revert.hunks import hunks_between, without
from twiceshy.gitops.revert.three_way import is_kept, taken_back
from twiceshy.gitops.source.commit_files import SourceError
from twiceshy.gitops.source.edits import Subject
from twiceshy.state.live import Live

SERVICES = ("cart", "web", "web-worker", "tax", "mail")


@pytest.mark.parametrize("deployed", [None, (0, 1)])
@pytest.mark.parametrize("case", CASES)
def test_a_bad_commit_is_taken_back_to_the_letter(tmp_path, case, deployed):
    good, bad = CASES[case][0], broken(*CASES[case])
    live, changes = plan(tmp_path, good, bad)
    # A patch by position names no key, and a digit alone could be any commit's.
    deployed = (0, 1) if case == "JSON patch" else deployed
    for saved in (str, lambda text: "\ufeff" + text.replace("\n", "\r\n")):
        trees = [{file: saved(text) for file, text in in_repository(each).items()} for each in (good, bad)]
        assert rolled_back(trees, "prod", Subject(live), changes, deployed)[1] == trees[0]


@pytest.fixture
def release(tmp_path):
    """Rolls web back from 1.5.0 to 1.4.0, in any history. Each of `others` runs 1.5.0 too."""
    good, bad = (broken(PLAIN, "web.yaml", "web:1 ", f"shop/web:{each} ") for each in ("1.4.0", "1.5.0"))
    live, changes = plan(tmp_path, good, bad)

    def other(name):
        workload = yaml.safe_load(bad["web.yaml"].replace("web", name))
        return Live(workload | {"metadata": workload["metadata"] | {"namespace": "shop", "uid": name}})

    def roll_back(*trees, root=".", deployed=None, others=(), **more):
        return rolled_back(trees, root, Subject(live, **more), changes, deployed, map(other, others))

    roll_back.live = live
    return roll_back


def manifest(name, tag):
    return DEPLOYMENT.replace("web:1 ", f"shop/web:{tag} ").replace("web", name)


def each_of(pattern, tags):
    return "".join(pattern.replace("NAME", name).replace("TAG", tag) for name, tag in tags.items())


LAYOUTS = {
    "one file": lambda tags: {"all.yaml": "---\n".join(manifest(*each) for each in tags.items())},
    "folders": lambda tags: {f"apps/{name}/deployment.yaml": manifest(name, tag) for name, tag in tags.items()},
    "values in folders": lambda tags: {f"{it}/values.yaml": f"image:\n  tag: {tag}\n" for it, tag in tags.items()},
    "umbrella": lambda tags: {"values.yaml": each_of("NAME:\n  image:\n    tag: TAG\n", tags)},
    "neighbouring lines": lambda tags: {"versions.yaml": "tags:\n" + each_of("  NAME: TAG\n", tags)},
    "variables": lambda tags: {"vars.env": each_of("NAME_VERSION=TAG\n", tags)},
    "images": lambda tags: {"kustomization.yaml": "images:\n" + each_of("- newTag: TAG\n  name: shop/NAME\n", tags)},
    "flow": lambda tags: {"kustomization.yaml": "images:\n" + each_of("- {name: shop/NAME, newTag: TAG}\n", tags)},
    "JSON": lambda tags: {"versions.json": json.dumps({it: {"version": tag} for it, tag in tags.items()}, indent=2)},
    "Jsonnet": lambda tags: {"main.jsonnet": "{\n" + each_of("  'NAME': app.new('NAME', 'TAG'),\n", tags) + "}\n"},
    "HelmReleases": lambda tags: {
        "releases.yaml": each_of(
            "---\nkind: HelmRelease\nmetadata:\n  name: NAME\nspec:\n  values:\n    tag: TAG\n", tags
        )
    },
}


@pytest.mark.parametrize("others", [SERVICES[:1] + SERVICES[2:], ("web-worker",)], ids=["known", "unknown"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_of_one_commit_that_released_five_services_only_one_goes_back(release, layout, others):
    good, bad = (dict.fromkeys(SERVICES, each) for each in ("1.4.0", "1.5.0"))
    later = bad | {"cart": "1.6.0", "web-worker": "1.6.0"}
    edits, tree = release(*map(LAYOUTS[layout], (good, bad, later)), others=others)
    assert (tree, [each.id for each in edits.reverts]) == (LAYOUTS[layout](later | {"web": "1.4.0"}), ["1"])


def values(tag, replicas=1, more=""):
    return {"web/values.yaml": f"replicaCount: {replicas}\ntag: {tag}\n{more}"}


def test_several_commits_are_reverted_and_those_between_and_after_them_stay(release):
    trees = values("1.3.0"), values("1.4.0"), values("1.4.5"), values("1.4.5", 2), values("1.5.0", 2)
    edits, tree = release(*trees, values("1.5.0", 3, "team: shop\n"))
    assert (tree, [each.id for each in edits.reverts]) == (values("1.4.0", 3, "team: shop\n"), ["4", "2"])


def test_all_that_the_commit_did_to_the_workload_goes_back_but_for_a_secret(release):
    good = values("1.4.0", more="password: hunter2-hunter2\n") | {
        "web/templates/a.yaml": "a: 1\n",
        "README.md": "1.4.0",
    }
    bad = values("1.5.0", more="password: otter-lantern-42\n") | {"web/templates/b.txt": "b\n", "README.md": "1.5.0"}
    edits, tree = release(good, bad)
    assert tree == good | values("1.4.0", more="password: otter-lantern-42\n") | {"README.md": "1.5.0"}
    assert "looks like a secret" in edits.remarks[0]


def test_a_file_that_was_moved_since_is_followed(release):
    moved = [{"web/deploy/app.yaml": manifest("web", each)} for each in ("1.4.0", "1.5.0")]
    assert release(*({"web/app.yaml": manifest("web", each)} for each in ("1.4.0", "1.5.0")), moved[1])[1] == moved[0]


def test_an_override_that_the_commit_added_is_deleted(release):
    own = {"web/.argocd-source-web.yaml": "helm:\n  parameters:\n  - name: image.tag\n    value: 1.5.0\n"}
    edits, tree = release(values("1.4.0"), values("1.4.0") | own)
    assert tree == values("1.4.0") and "Image Updater may commit 1.5.0 again" in edits.remarks[0]


def test_a_library_outside_the_path_is_followed_and_another_environment_is_not(release):
    def tree(library, staging):
        main = "local app = import 'web.libsonnet';\napp\n"
        return {"envs/prod/main.jsonnet": main, "lib/web.libsonnet": f"{{\n  tag: '{library}',\n}}\n"} | {
            "envs/staging/web.yaml": manifest("web", staging)
        }

    edits, result = release(tree("1.4.0", "1.4.0"), tree("1.5.0", "1.5.0"), root="envs/prod")
    assert result == tree("1.4.0", "1.5.0") and "outside this workload's own path" in edits.remarks[-1]


def chart(version):
    return {
        "web/release.yaml": f"kind: HelmRelease\nmetadata: {{name: web}}\nspec:\n  chart:\n    version: {version}\n"
    }


def test_a_value_that_no_commit_shows_is_found_by_when_it_was_deployed(release):
    edits, tree = release(chart("7.0.0"), chart("7.1.0"), chart("7.2.0"), deployed=(1, 2))
    assert tree == chart("7.1.0") and "No commit shows image of Deployment web" in edits.remarks[-1]


@pytest.mark.parametrize(
    ("trees", "deployed", "said"),
    [
        ([values("1.4.0"), values("1.5.0"), values("1.6.0")], None, r"commit 1 cannot be reverted.*values.yaml:2"),
        ([values("1.4.0"), values("1.4.0", 2)], (0, 1), "no commit under . brought image .* made outside Git"),
        ([{"README.md": "."}, {"web.yaml": manifest("web", "1.5.0")}], None, "no commit"),
        ([values("1.3.0"), values("1.5.0")], None, "no commit"),
        ([chart("7.1.0"), chart("7.2.0")], None, "no commit"),
    ],
    ids=["conflict", "by hand", "first release", "never in Git", "no time"],
)
def test_what_cannot_be_reverted_says_why(release, trees, deployed, said):
    with pytest.raises(SourceError, match=said):
        release(*trees, deployed=deployed)


def test_a_commit_that_was_reverted_already_needs_no_edit(release):
    edits, _ = release(values("1.4.0"), values("1.5.0"), values("1.4.0"))
    assert (edits.texts, [each.id for each in edits.reverts]) == ({}, ["1"])


def environments(eu, us):
    return {"Chart.yaml": CHART["Chart.yaml"], "values-eu.yaml": f"tag: {eu}\n", "values-us.yaml": f"tag: {us}\n"}


@pytest.mark.parametrize(
    "known",
    [
        {"deployer": Deployer("Application", "web", chart=".", value_files=["values-us.yaml"])},
        {"named": [SourcePlace(file="values-us.yaml")]},
    ],
)
def test_of_two_environments_in_one_commit_neither_is_guessed(release, known):
    trees = environments("1.4.0", "1.4.0"), environments("1.5.0", "1.5.0")
    with pytest.raises(SourceError, match=r"values-eu.yaml:1 .* or at values-us.yaml:1"):
        release(*trees)
    assert release(*trees, **known)[1] == environments("1.5.0", "1.4.0")


def test_of_two_environments_that_were_promoted_in_turn_the_time_tells_which(release):
    trees = environments("1.4.0", "1.4.0"), environments("1.4.0", "1.5.0"), environments("1.5.0", "1.5.0")
    assert release(*trees, deployed=(0, 1))[1] == environments("1.5.0", "1.4.0")


def test_a_version_that_other_programs_share_is_not_reverted_for_all_of_them(release):
    trees = [{"main.jsonnet": f"local version = '{each}';\n[app('web'), app('tax')]\n"} for each in ("1.4.0", "1.5.0")]
    with pytest.raises(SourceError, match="also gives the version of Deployment tax"):
        release(*trees, others=["tax"])
    assert release(*trees, others=["mail"])[1] == trees[0]


def test_a_line_that_was_only_reformatted_since_is_still_reverted(release):
    later = '---\nimages:\n  - name: shop/web\n    newTag: "%s"\n'
    trees = (LAYOUTS["images"]({"web": each}) for each in ("1.4.0", "1.5.0"))
    assert release(*trees, {"kustomization.yaml": later % "1.5.0"})[1] == {"kustomization.yaml": later % "1.4.0"}


def test_a_file_that_goes_leaves_a_list_that_has_grown_since(release):
    good = {"web.yaml": manifest("web", "1.4.0"), "kustomization.yaml": "resources:\n- web.yaml\n"}
    patch = "kind: Deployment\nmetadata: {name: web}\nspec:\n  image: shop/web:1.5.0\n"
    bad = good | {"pin.yaml": patch, "kustomization.yaml": good["kustomization.yaml"] + "patches:\n- path: pin.yaml\n"}
    later = bad | {"kustomization.yaml": bad["kustomization.yaml"] + "- path: tax.yaml\n"}
    tree = release(good, bad, later, deployed=(0, 1))[1]
    assert tree == good | {"kustomization.yaml": good["kustomization.yaml"] + "patches:\n- path: tax.yaml\n"}


def test_flux_s_image_automation_is_kept_from_committing_the_bad_tag_again(release):
    marker = ' # {"$imagepolicy": "flux-system:web:tag"}'
    edits, tree = release(values(f"1.4.0{marker}"), values(f"1.5.0{marker}"))
    assert tree == values("1.4.0 # pinned by twiceshy; its image policy was flux-system:web:tag")
    assert f"put the comment {marker[3:]} back" in edits.remarks[0]


def test_image_updater_is_told_to_ignore_the_bad_tag(release):
    notes = "kind: Application\nmetadata:\n  name: web\n  annotations:\n    argocd-image-updater.argoproj.io/"
    own = {"web/app.yaml": f"{notes}image-list: app=shop/web\nspec:\n  source: {{path: web}}\n"}
    tree = release(values("1.4.0") | own, values("1.5.0") | own)[1]
    notes = yaml.safe_load(tree["web/app.yaml"])["metadata"]["annotations"]
    assert notes["argocd-image-updater.argoproj.io/app.ignore-tags"] == "1.5.0"


@pytest.mark.parametrize(
    ("released", "later", "is_by_version", "result"),
    [
        ("1.0.0", "1.0.0", True, "1.0.1"),
        ("1.1.0", "1.1.0", True, "1.0.0"),
        ("1.1.0", "1.2.0", True, "1.2.1"),
        ("1.0.0", "1.0.0", False, "1.0.0"),
    ],
)
def test_a_chart_that_flux_builds_by_version_gets_another(release, released, later, is_by_version, result):
    def tree(version, tag):
        return values(tag) | {"web/Chart.yaml": f"name: web\nversion: {version}\n"}

    trees = tree("1.0.0", "1.4.0"), tree(released, "1.5.0"), tree(later, "1.5.0")
    deployer = Deployer("HelmRelease", "web", rebuilds_by_version=is_by_version)
    assert release(*trees, deployer=deployer)[1] == tree(result, "1.4.0")


def test_a_tool_that_will_not_deploy_the_merge_is_named(release):
    deployer = Deployer("Application", "web", pinned_to="v3", idle_because="it syncs only by hand")
    assert release(values("1.4.0"), values("1.5.0"), deployer=deployer)[0].remarks == [
        "Application web deploys v3, and no branch. A merge alone does not deploy this",
        "Application web will not deploy a merge by itself, because it syncs only by hand",
    ]


LINES = ["---\n", "kind: A\n", "kind: B\n", "metadata:\n", "  name: a\n", "  - b: 1\n", "c: 2\r\n", "\n", "\udcff\0\n"]
TEXTS = st.none() | st.builds(
    lambda it, end: "".join(it) + end, st.lists(st.sampled_from(LINES), min_size=1), st.just("") | st.just("d")
)


@settings(max_examples=300)
@given(TEXTS, TEXTS)
def test_a_commit_without_all_of_its_hunks_is_no_commit(before, after):
    assert without(list(hunks_between("a", before, after)), before, after) == before
    assert taken_back("a", before, after, after) == before
    assert is_kept(before, after, after) and is_kept(before, after, before) == (before == after)
