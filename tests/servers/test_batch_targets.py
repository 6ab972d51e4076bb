"""CronJobs, Jobs, and pods whose owner is no kind of target."""

import pytest

from support.alerts import alert, send
from support.commands import twiceshy
from support.manifests import CRASH, RESTART, RESTORE

PASSING = ["true"]


def job_spec(command):
    pod = {"restartPolicy": "Never", "containers": [{"name": "app", "image": "report:1", "command": command}]}
    return {"backoffLimit": 0, "template": {"spec": pod}}


def batch(kind, **spec):
    return {"apiVersion": "batch/v1", "kind": kind, "metadata": {"name": "report"}, "spec": spec}


def run(shop, name, ending):
    """As the schedule would, only sooner."""
    shop.kubectl("create", "job", name, "--from=cronjob/report")
    shop.kubectl("wait", f"--for=condition={ending}", f"job/{name}", "--timeout=60s")


def test_a_cron_job_is_restored_and_only_its_next_run_verifies_that(shop):
    shop.api.create(batch("CronJob", schedule="0 0 29 2 *", jobTemplate={"spec": job_spec(PASSING)}))
    shop.allow(RESTART, RESTORE, signals=[])
    shop.state_is("OnTrial")
    run(shop, "first", "Complete")
    shop.state_is("Good")
    shop.api.patch("CronJob", "report", {"spec": {"jobTemplate": {"spec": job_spec(CRASH)}}})
    shop.state_is("OnTrial", number=2)
    run(shop, "second", "Failed")
    shop.state_is("Bad")
    of_the_job = shop.open("job", on="second", kind="Job")
    incident = shop.incident(of_the_job.until(lambda it: it.caused_by).caused_by.incident)
    plan = incident.proposal()
    assert (plan.spec.action, incident.status.diagnosis[0].cause) == ("restore", "BadRelease")
    assert "cannot start" in incident.status.evidence.logs[0].pattern
    plan.runs().until(lambda it: "next run" in it.message)
    template = shop.spec("report", "CronJob")["jobTemplate"]["spec"]["template"]
    assert (template["spec"]["containers"][0]["command"], plan.status.phase) == (PASSING, "Verifying")
    run(shop, "third", "Complete")
    incident.reaches("Resolved", "Fixed")


def test_a_job_of_its_own_gets_evidence_and_a_diagnosis(shop):
    shop.api.create(batch("Job", **job_spec(CRASH)))
    shop.allow(RESTART, RESTORE, signals=[])
    shop.kubectl("wait", "--for=condition=Failed", "job/report", "--timeout=60s")
    status = shop.open(on="report", kind="Job").reaches("Escalated")
    assert (status.diagnosis[0].cause, status.attempts) == ("CrashLoop", [])
    assert "cannot start" in status.evidence.logs[0].pattern


@pytest.mark.parametrize("is_owned", [True, False])
def test_any_other_owner_is_named_beside_its_pods_evidence(shop, is_owned):
    owner = {"apiVersion": "db.example.com/v1", "kind": "Database", "name": "orders", "uid": "1", "controller": True}
    metadata = {"name": "orders-1", "ownerReferences": [owner] * is_owned}
    shop.kubectl("wait", "--for=create", "serviceaccount/default")
    spec = job_spec(CRASH)["template"]["spec"] | {"restartPolicy": "Always"}
    shop.api.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
    shop.until(lambda: '"restartCount": 1' in shop.kubectl("get", "pod", "orders-1", "-o", "json"), "a crash")
    shop.deploy()
    assert ("Database orders" if is_owned else "orders-1") in twiceshy(shop, "init")
    shop.allow(RESTART)
    (incident,) = send(shop, alert("KubePodCrashLooping", pod="orders-1"))
    status = incident.reaches("Escalated", "NoTarget")
    named = "Database orders" if is_owned else "orders-1"
    assert (named in status.message, status.diagnosis[0].cause) == (True, "CrashLoop")
    assert "cannot start" in status.evidence.logs[0].pattern
    assert named in twiceshy(shop, "doctor", exits=None)
