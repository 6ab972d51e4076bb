"""One namespace on the real servers, driven as a user would."""

import asyncio
import time

from support import manifests
from twiceshy.api.checkpoint import Checkpoint
from twiceshy.api.incident import Incident
from twiceshy.api.remediation import OPEN, Remediation
from twiceshy.api.suggestion import Suggestion
from twiceshy.clients.memory.bank import Bank
from twiceshy.clients.memory.store import Store
from twiceshy.sandbox.client import Client, until

# The tests' usual `samples` times their `interval`.
_BLIP_SECONDS = 2


class _Handle:
    def __init__(self, shop, name):
        self.shop, self.name = shop, name

    @property
    def raw(self):
        return self.shop.api.get(self.model.__name__, self.name)

    def read(self):
        return self.model.model_validate(self.raw)

    @property
    def status(self):
        return self.read().status

    def annotate(self, **notes):
        self.shop.api.annotate(self.model.__name__, self.name, **notes)
        return self

    def delete(self):
        self.shop.api.delete(self.model.__name__, self.name)

    def until(self, holds, what="a status"):
        def look():
            status = self.status
            return status if holds(status) else None

        def awaited():
            return f"{what} of {self.name}, which is {self.status.phase}: {self.status.message}"

        return self.shop.until(look, awaited, self.shop.patience)

    def reaches(self, phase, reason=None):
        return self.until(lambda it: it.phase == phase and reason in (None, it.reason), f"{phase} {reason or ''}")


class RemediationHandle(_Handle):
    model = Remediation

    @property
    def spec(self):
        return self.read().spec

    def approve(self):
        return self.annotate(approved="true")

    def runs(self):
        """Approve it, and wait until its changes are written."""
        status = self.approve().until(lambda it: it.phase not in ("Proposed", "Executing"))
        assert status.intent, status.message
        return self

    def outcome(self):
        return self.until(lambda it: it.phase not in OPEN, "an outcome")


class SuggestionHandle(_Handle):
    model = Suggestion

    def answer(self):
        return self.until(lambda it: it.phase, "an answer")

    def plan(self):
        status = self.answer()
        assert status.reason == "Proposed", status.message
        return RemediationHandle(self.shop, status.remediation)

    def refusal(self, reason):
        status = self.answer()
        assert (status.phase, status.reason) == ("Refused", reason), status.message
        return status.message


class IncidentHandle(_Handle):
    model = Incident

    def proposal(self, number=1):
        status = self.until(lambda it: len(it.attempts) >= number, f"proposal {number}")
        return RemediationHandle(self.shop, status.attempts[number - 1].remediation)

    def suggest(self, *patches, by="admin", **spec):
        made = self.shop.api_of(by).create(manifests.suggestion(self.name, *patches, by=by, **spec))
        return SuggestionHandle(self.shop, made["metadata"]["name"])

    def has(self, condition, state="True"):
        def find(status):
            return next((each for each in status.conditions if (each.type, each.status) == (condition, state)), None)

        return find(self.until(find, f"{condition}={state}"))

    def noted(self, reason):
        def find(status):
            return next((moment.message for moment in status.timeline if moment.reason == reason), None)

        return find(self.until(find, reason))

    def fixed(self):
        """Let its proposal work and hold. Gives that Remediation."""
        self.shop.fix(plan := self.proposal())
        self.reaches("Resolved")
        return plan

    def ask_to_revert(self, value):
        before = self.status.reversal
        self.annotate(revert=value)
        return self.until(lambda it: it.reversal and (not before or it.reversal.request != before.request)).reversal

    def revert_of(self, plan, again=""):
        asked = self.ask_to_revert(plan.name + again)
        assert asked.remediation, asked.message
        return RemediationHandle(self.shop, asked.remediation)


class Shop:
    # How many seconds a test waits for a status.
    patience = 60
    # When a signal was last set out of range, after one had been healthy.
    _breached_at = 0
    _was_healthy = False

    def __init__(self, stack, levels, namespace):
        self.stack, self.namespace, self._levels = stack, namespace, levels
        self.api = Client(stack.plane, namespace)
        self._advisers = {"admin": self.api}
        Client(stack.plane, "").create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}})

    def until(self, look, what, seconds=90):
        return until(look, what, seconds)

    def seconds(self):
        return time.time()

    def close(self):
        for kind in ("Incident", "Deployment", "StatefulSet", "DaemonSet", "CronJob", "HorizontalPodAutoscaler"):
            self.api.delete(kind, "")

    def kubectl(self, *args, stdin=""):
        return self.stack.plane.kubectl(f"--namespace={self.namespace}", *args, stdin=stdin)

    def user(self, name, role):
        self.kubectl("create", "rolebinding", name, f"--clusterrole={role}", f"--user={name}")
        client = Client(self.stack.plane, self.namespace, name)
        until(lambda: self.may(name, "get", "incidents"), f"the rights of {name}")
        return client

    def api_of(self, name):
        if name not in self._advisers:
            self._advisers[name] = self.user(name, "twiceshy-adviser")
        return self._advisers[name]

    def kubeconfig(self, name, *roles):
        """Of a user with a certificate of their own."""
        for role in roles:
            self.kubectl("create", "rolebinding", f"{name}-{role}", f"--clusterrole={role}", f"--user={name}")
        until(lambda: not roles or self.may(name, "get", "incidents"), f"the rights of {name}")
        pem = str(self.stack.plane.issue(name, "people"))
        return self.stack.plane.write_kubeconfig(name, {"client-certificate": pem, "client-key": pem})

    def may(self, user, verb, resource, group="twiceshy.io"):
        name, _, subresource = resource.partition("/")
        asked = {"namespace": self.namespace, "verb": verb, "group": group, "resource": name}
        spec = {"user": user, "resourceAttributes": asked | {"subresource": subresource}}
        review = {"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "spec": spec}
        return Client(self.stack.plane, "").create(review)["status"]["allowed"]

    def deploy(self, name="web", kind="Deployment", config=None, *, wait=True, **options):
        if "reads" not in options:
            self.api.create(manifests.config_map(name, config or {"POOL": "40"}))
        self.api.create(manifests.workload(name, kind, **options))
        if wait:
            self.rolled_out(name, kind)

    def rolled_out(self, name="web", kind="Deployment"):
        def look():
            obj = self.api.get(kind, name)
            status, wanted = obj["status"], obj["spec"].get("replicas", 1)
            counts = ("replicas", "updatedReplicas", "availableReplicas")
            if kind == "DaemonSet":
                counts = ("updatedNumberScheduled", "numberAvailable")
            seen = status.get("observedGeneration") == obj["metadata"]["generation"]
            return seen and all(status.get(count, 0) == wanted for count in counts)

        self.until(look, f"the rollout of {name}", self.patience)

    def release(self, name="web", kind="Deployment", **container):
        self.api.patch(kind, name, {"spec": {"template": {"spec": {"containers": [{"name": "app", **container}]}}}})

    def restart(self):
        self.kubectl("rollout", "restart", "deployment/web")

    def roll_back(self):
        self.kubectl("rollout", "undo", "deployment/web")

    def scale(self, replicas, by="kubectl"):
        self.api.patch("Deployment", "web", {"spec": {"replicas": replicas}}, "scale", manager=by)

    def pods(self, name="web"):
        found = self.api.find("Pod", labelSelector=f"app={name}")
        return [pod for pod in found if not pod["metadata"].get("deletionTimestamp")]

    def container_shows(self, holds, name="web"):
        def statuses():
            return [each for pod in self.pods(name) for each in pod["status"].get("containerStatuses", [])]

        self.until(lambda: any(map(holds, statuses())), f"a container of {name}")

    def spec(self, name="web", kind="Deployment"):
        return self.api.get(kind, name)["spec"]

    def container(self, name="web", kind="Deployment"):
        return self.spec(name, kind)["template"]["spec"]["containers"][0]

    def config(self, name="web"):
        return self.api.get("ConfigMap", name)["data"]

    def allow(self, *actions, **spec):
        self.api.create(manifests.policy(*actions, **spec))

    def change_policy(self, **spec):
        self.api.patch("RemediationPolicy", "all", {"spec": spec})

    def level(self, value, signal="errors", on="web"):
        self._set_level(value, signal, on)
        if value == 0:
            self._was_healthy = True
        elif self._was_healthy:
            self._breached_at = self.seconds()

    def _set_level(self, value, signal, on):
        self._levels.set(self.namespace, on, signal, value)

    def alert(self, name, state="firing", on="web", severity="warning", *, is_active=True):
        labels = {"alertname": name, "alertstate": state, "severity": severity}
        self._set_alert(labels | {"namespace": self.namespace, "deployment": on}, is_active)

    def _set_alert(self, labels, is_active):
        self._levels.set_alert(labels, is_active)

    def log(self, file, line):
        """For a container that runs `following(file)`."""
        with file.open("a") as log:
            log.write(f"{line}\n")

    def lets_pass(self, seconds):
        """For a test in which the time itself matters."""
        end = self.seconds() + seconds
        self.until(lambda: self.seconds() >= end, "time to pass", seconds + 30)

    def say(self, kind, name, **notes):
        """As an approver, with their name beside each statement."""
        signed = {
            f"{key}_by": value and "admin" for key, value in notes.items() if key not in ("mark_reason", "resolved")
        }
        self.api.annotate(kind, name, **notes, **signed)

    def open(self, name="trouble", **options):
        """Like an alert, it waits until a new breach has lasted. A fix made during a blip would get no credit."""
        self.until(lambda: self.seconds() > self._breached_at + _BLIP_SECONDS, "the breach to last")
        self.api.create(manifests.incident(name, **options))
        return IncidentHandle(self, name)

    def incident(self, name):
        return IncidentHandle(self, name)

    def checkpoints(self):
        """The oldest first."""
        return sorted(map(Checkpoint.model_validate, self.api.find("Checkpoint")), key=lambda each: each.spec.number)

    def state_is(self, verdict, reason=None, number=None):
        """Wait for the latest period of that state, or of the one that runs. Gives its Checkpoint."""

        def look():
            meant = (it for it in self.checkpoints() if (it.spec.number == number if number else not it.latest.until))
            return next(
                (it for it in meant if it.latest.verdict == verdict and reason in (None, it.latest.reason)), None
            )

        def awaited():
            return f"{verdict}, among {[(each.latest.verdict, each.latest.message) for each in self.checkpoints()]}"

        return self.until(look, awaited, self.patience)

    def trouble(self, *actions, **policy):
        """A workload with its `errors` signal breached, a policy, and an Incident."""
        self.deploy()
        self.allow(*actions, **policy)
        self.level(1)
        return self.open()

    def heal(self, plan, on="web"):
        """Once its rollout is complete, as a real fix would. Any sooner, it would not get the credit."""
        plan.until(lambda it: it.progress and it.progress.counts_from, "the rollout")
        self.level(0, on=on)

    def fix(self, plan, on="web"):
        """Run the plan, and let it work."""
        self.heal(plan.runs(), on)
        status = plan.outcome()
        assert status.phase == "Verified", status.message

    def records(self):
        async def read():
            bank = Bank(self.stack.hindsight_url, "twiceshy")
            try:
                return await Store(bank).tagged(f"namespace:{self.namespace}")
            finally:
                await bank.close()

        return asyncio.run(read())

    def lessons(self):
        """What memory counts for or against, as (action, outcome)."""
        taught = (record.lesson for record in self.records() if record.lesson)
        return sorted((each.fix.name, each.outcome) for each in taught if each.outcome not in ("Unproven", "Watching"))

    def writes(self, name="web", kind="Deployment"):
        """How often the spec was written after it was created."""
        return self.api.get(kind, name)["metadata"]["generation"] - 1
