"""list, show, approve, reject, revert, postmortem and report."""

import asyncio
import json
import os
import pty
import re
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
import yaml

from support import manifests
from support.commands import as_json, clean_environment, refusal, run, settings_for, twiceshy
from support.manifests import EDIT, MORE_MEMORY, RESTART, RESTORE, SCALE, SMALLER_POOL, env
from support.programs import TWICESHY
from support.shop import RemediationHandle
from support.states import breaks, proven, release
from twiceshy.cli.kube import connected
from twiceshy.oncall import decisions
from twiceshy.oncall.error_lines import CannotError
from twiceshy.sandbox.processes import LOOPBACK, free_port

BIN = Path(sys.executable).parent


def started(shop, *args, **options):
    env = clean_environment(**settings_for(shop.stack), TERM="xterm", COLUMNS="200", NO_COLOR="")
    return subprocess.Popen([*TWICESHY, *args, "-n", shop.namespace], env=env, **options)


def on_a_terminal(shop, *args):
    ours, theirs = pty.openpty()
    with started(shop, *args, stdout=theirs), os.fdopen(ours, "rb", buffering=0) as screen:
        os.close(theirs)
        seen = bytearray()
        with pytest.raises(OSError, match="Input/output"):
            while part := screen.read(4096):
                seen += part
    return seen.decode()


def test_list_puts_what_needs_a_person_first_and_takes_kubectls_flags(shop, new_shop):
    assert "No Incident in namespace" in twiceshy(shop, "list")
    shop.open("a-closed", on=None).annotate(resolved="done").reaches("Resolved")
    plan = shop.trouble(RESTART).proposal()
    other = new_shop()
    other.open("elsewhere", on=None)

    header, first, second = twiceshy(shop, "list").splitlines()
    assert header.split()[:3] == ["NAME", "TARGET", "PHASE"]
    assert {"trouble", "AwaitingApproval", "restart", plan.name} <= set(first.split())
    assert second.startswith("a-closed")
    assert f"{other.namespace} " in twiceshy(shop, "list", "-A")
    flags = ("--kubeconfig", shop.stack.plane.kubeconfig, "--context", "twiceshy-sandbox", "-n", shop.namespace)
    listed = yaml.safe_load(run(*flags, "list", "-o", "yaml", KUBECONFIG="").stdout)
    assert [each["metadata"]["name"] for each in listed["items"]] == ["trouble", "a-closed"]


def test_show_colours_the_diff_and_spells_out_control_characters(shop):
    shop.deploy(command=["sh", "-c", r"printf 'ERROR \033]0;title\007 [bold]full\n'; sleep 3600"])
    shop.allow(SMALLER_POOL)
    shop.level(1)
    plan = shop.open(summary="Down\x1b[2J \u202e[red]now", findings=["\x1b[8mhidden"]).proposal()
    seen = on_a_terminal(shop, "show", "trouble")
    assert "\x1b[31m- " in seen
    assert "\x1b[32m+ " in seen
    assert r"Down\x1b[2J \u202e[red]now" in seen
    assert "[bold]full" in seen
    for output in (seen, *(on_a_terminal(shop, *args) for args in (["list"], ["postmortem", "trouble"]))):
        assert not [each for each in ("\x1b[2J", "\x1b[8m", "\x1b]", "\x07", "\u202e") if each in output]
    assert [each["metadata"]["name"] for each in as_json(shop, "show", plan.name)["remediations"]] == [plan.name]


def test_watch_follows_the_verification_to_its_end(shop):
    plan = shop.trouble(SMALLER_POOL).proposal()
    with started(shop, "show", "trouble", "--watch", stdout=subprocess.PIPE, text=True) as watch:
        try:
            assert any("twiceshy approve" in line for line in watch.stdout)
            plan.approve()
            assert any("Verifying" in line for line in watch.stdout)
            shop.heal(plan)
            rest = watch.stdout.read()
            assert watch.wait(30) == 0
        finally:
            watch.kill()
    assert "errors 0" in rest
    assert "Verified" in rest


def test_approve_shows_the_diff_asks_and_records_the_callers_name(shop):
    plan = shop.trouble(SMALLER_POOL).proposal()
    dana, vic = shop.kubeconfig("dana", "twiceshy-approver"), shop.kubeconfig("vic", "twiceshy-viewer")
    assert "ask for the ClusterRole twiceshy-approver" in refusal(shop, "approve", plan.name, KUBECONFIG=str(vic))
    assert plan.name in refusal(shop, "approve", "trouble", "--yes")
    for answer in ("n\n", "\n", ""):
        said = twiceshy(shop, "approve", plan.name, stdin=answer, exits=1)
        assert said.index("+ ") < said.index("Approve it") < said.index("not approved")
    assert plan.read().metadata.annotations == {}

    assert f"Approved {plan.name} as dana" in twiceshy(shop, "approve", plan.name, stdin="y\n", kubeconfig=dana)
    assert plan.reaches("Verifying").decision.by == "dana"
    assert "it was approved by dana" in refusal(shop, "reject", plan.name, "too late")


def test_a_kubeconfig_that_impersonates_has_only_that_users_rights(shop):
    plan, plane = shop.trouble(SMALLER_POOL).proposal(), shop.stack.plane
    shop.kubeconfig("vic", "twiceshy-viewer")
    pem = str(plane.admin_pem)
    as_vic = plane.write_kubeconfig("as-vic", {"client-certificate": pem, "client-key": pem, "as": "vic"})
    assert '"vic" cannot patch' in refusal(shop, "approve", plan.name, "--yes", KUBECONFIG=str(as_vic))


@pytest.mark.parametrize("notes", [{"twiceshy.io/approved": "true"}, {"twiceshy.io/rejected": "no"}], ids=str)
def test_a_decision_does_not_land_on_another_object_of_the_same_name(shop, notes):
    plan = shop.trouble(SMALLER_POOL).proposal()
    shown = plan.raw
    plan.delete()
    shop.api.create({key: shown[key] for key in ("apiVersion", "kind", "spec")} | {"metadata": {"name": plan.name}})

    async def decide():
        where = {"kubeconfig": str(shop.stack.plane.kubeconfig), "context": None, "namespace": shop.namespace}
        async with connected(where) as place:
            await decisions.decide(place.cluster, shown, notes)

    with pytest.raises(CannotError, match="deleted or replaced"):
        asyncio.run(decide())
    assert plan.read().metadata.annotations == {}


def test_two_incidents_from_the_first_rejection_to_the_report(shop):
    incident = shop.trouble(RESTART, SCALE, SMALLER_POOL)
    first, dana = incident.proposal(), shop.kubeconfig("dana", "twiceshy-approver")
    assert "scale, smaller-pool" in refusal(shop, "reject", first.name, "no", "--instead", "smaler-pool")
    assert "give one reason" in refusal(shop, "reject", first.name, exits=2)
    twiceshy(shop, "reject", first.name, "It hides <the> leak", "--instead", "smaller-pool", kubeconfig=dana)
    shop.fix(fix := incident.proposal(2))
    incident.reaches("Resolved")

    (applied,) = as_json(shop, "list", "--still-applied")["items"]
    assert (applied["remediation"], applied["changes"][0]["to"]) == (fix.name, "10")
    assert "cannot be reverted" in refusal(shop, "revert", first.name)
    revert = RemediationHandle(shop, as_json(shop, "revert", "trouble")["metadata"]["name"])
    assert (revert.status.phase, shop.config()) == ("Proposed", {"POOL": "10"})
    assert revert.name in twiceshy(shop, "list")
    twiceshy(shop, "approve", revert.name, "--yes")
    incident.noted("TakenBack")
    assert (shop.config(), as_json(shop, "list", "--still-applied")["items"]) == ({"POOL": "40"}, [])

    incident.has("Retained")
    written = twiceshy(shop, "postmortem", "trouble")
    assert written.startswith(f"# Postmortem: {shop.namespace}/trouble\n")
    assert "It hides `<the>` leak" in written
    assert "dana" in written
    incident.delete()
    assert twiceshy(shop, "postmortem", "trouble") == written

    shop.level(1)
    again = shop.open("again")
    again.proposal()
    shown = twiceshy(shop, "show", "again")
    assert re.search(f"Last time\n +{shop.namespace}/trouble ", shown)
    assert f"Past beside present: {shop.namespace}/trouble" in twiceshy(shop, "show", "again", "--all")
    assert "With memory: smaller-pool. Without memory: restart" in shown
    shop.fix(again.proposal())
    again.reaches("Resolved")

    report = as_json(shop, "report", "--since", "7d")
    assert (report["incidents"], report["timeToRecovery"]["count"], report["verifiedFixes"]) == (2, 2, 2)
    assert report["approvals"] == {"approved": 2, "rejected": 1, "rate": 0.667, "automatic": 0, "undecided": 0}
    assert [each["incidents"] for each in report["repeatOffenders"]] == [2]
    moved = {"incident": f"{shop.namespace}/again", "action": "smaller-pool", "withoutMemory": "restart"}
    assert moved | {"outcome": "Worked"} in report["memory"]["proposals"]
    assert "67%: 2 approved, 1 rejected" in twiceshy(shop, "report")
    alone = as_json(shop, "report", TWICESHY_HINDSIGHT_URL=f"http://{LOOPBACK}:{free_port()}")
    assert (alone["incidents"], "left out" in alone["gaps"][0]) == (1, True)


def test_a_fix_whose_watch_was_cut_short_is_reported_as_unproven_until_it_is_credited(shop):
    incident = shop.trouble(SCALE, verification={"watch": "1h"})
    shop.fix(incident.proposal())
    status = incident.reaches("Watching")
    assert f"until {status.since + timedelta(hours=1):%d %b %H:%M:%S} UTC" in twiceshy(shop, "show", "trouble")
    assert "twiceshy.io/fixed-with=scale" in incident.annotate(resolved="Fine").reaches("Resolved").message
    assert as_json(shop, "report")["memory"]["unchanged"] == {"Unproven": 1}
    incident.annotate(fixed_with="scale").noted("Credited")
    assert as_json(shop, "report")["memory"]["unchanged"] == {"Worked": 1}


def test_an_error_is_one_line_with_the_next_step(shop, tmp_path):
    config = shop.stack.plane.kubeconfig.read_text()
    (tmp_path / "dead").write_text(config.replace(shop.stack.plane.url, f"https://{LOOPBACK}:{free_port()}"))
    (tmp_path / "broken").write_text("clusters: [")
    stranger = str(shop.kubeconfig("stranger"))
    assert "`twiceshy list -A`" in refusal(shop, "show", "nothing")
    assert "neither the cluster nor memory" in refusal(shop, "postmortem", "nothing")
    assert "--context" in refusal(shop, "list", "--context", "nowhere")
    assert "can be reached" in refusal(shop, "list", KUBECONFIG=str(tmp_path / "dead"))
    assert "--kubeconfig" in refusal(shop, "list", KUBECONFIG=str(tmp_path / "broken"))
    assert "--kubeconfig" in refusal(shop, "list", KUBECONFIG=str(tmp_path / "absent"))
    assert "twiceshy-viewer" in refusal(shop, "list", KUBECONFIG=stranger)
    assert "--help" in refusal(shop, "report", "--since", "a week", exits=2)


def test_it_is_a_kubectl_plugin_that_completes_names(shop):
    plan = shop.trouble(RESTART).proposal()
    shop.api.create(manifests.incident("other", on=None))
    env = clean_environment(**settings_for(shop.stack), PATH=f"{BIN}:{os.environ['PATH']}")

    def output(*argv):
        return subprocess.run(argv, env=env, capture_output=True, text=True, timeout=60, check=True).stdout

    kubectl, here = shop.stack.site.programs.bin / "kubectl", ("-n", shop.namespace)
    assert len(json.loads(output(kubectl, "twiceshy", "list", *here, "-o", "json"))["items"]) == 2
    assert output(kubectl, "__complete", "twiceshy", "approve", *here, "").split() == [plan.name, ":4"]
    script = f"""source <(twiceshy completion bash); COMP_WORDS=(twiceshy show {" ".join(here)} tr); COMP_CWORD=4
        _twiceshy_completion twiceshy; echo "${{COMPREPLY[@]}}" """
    assert output("bash", "-c", script) == "trouble\n"


def test_show_fits_one_screen_and_all_has_the_rest(shop):
    values = {f"FLAG_{number}": "old" for number in range(30)}
    proven(shop, RESTORE, RESTART, MORE_MEMORY, env=env(**values))
    breaks(shop, release(shop, "web:2", env=env(**dict.fromkeys(values, "new"))))
    plan = shop.open(findings=[f"finding {number} " * 20 for number in range(40)]).proposal()
    for brief in (twiceshy(shop, "show", "trouble"), on_a_terminal(shop, "show", "trouble")):
        assert len(brief.splitlines()) <= 40
        assert ("more lines, which --all shows" in brief, plan.name in brief, "ruled out" in brief) == (
            True,
            True,
            False,
        )
    everything = twiceshy(shop, "show", "trouble", "--all")
    assert [each for each in (*values, "finding 39", "ruled out") if each not in everything] == []


def test_show_says_how_to_pick_an_alternative(shop):
    incident = shop.trouble(RESTART | {"whenBreached": ["errors"]}, EDIT)
    incident.proposal()
    patch = ("--patch", "configmap/web", '{"data": {"POOL": "10"}}')
    twiceshy(shop, "suggest", "trouble", "The pool is too large", *patch)
    incident.until(lambda it: it.standing)
    assert f"twiceshy retry -n {shop.namespace} trouble --action edit." in twiceshy(shop, "show", "trouble")
