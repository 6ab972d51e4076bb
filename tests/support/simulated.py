"""A shop in the simulation. It is driven as one on the real servers is, so that the same tests hold both."""

import asyncio
import contextlib
import functools
import json
import random
import subprocess
from pathlib import Path
from urllib.parse import urlencode

from benchmarks.simulation.api_server import ApiServer
from benchmarks.simulation.loop import JumpingLoop
from benchmarks.simulation.replica import Replica, Servers
from benchmarks.simulation.servers import Weather
from benchmarks.simulation.workloads import Workloads

from support import manifests
from support.shop import Shop
from twiceshy.clients.memory.store import record_in
from twiceshy.clients.prometheus.queries import Scope, fill
from twiceshy.sandbox.client import Client


@functools.cache
def _run(script, env):
    done = subprocess.run(["sh", "-c", script], env=dict(env), capture_output=True, text=True, timeout=10)
    return done.returncode, done.stdout


class _ShellApp:
    """Runs a container's script up to where it would idle."""

    def _result(self, process):
        *program, script = process.container["command"]
        if program[0] == "tail":
            return 0, Path(script).read_text()
        if program != ["sh", "-c"]:
            return 0, ""
        return _run(script.replace(f"exec {' '.join(manifests.IDLE)}", "exit 0"), tuple(process.env.items()))

    def startup_seconds(self, process):
        return 0.3 + process.container.get("readinessProbe", {}).get("initialDelaySeconds", 0)

    def crashes(self, process):
        return self._result(process)[0]

    def log(self, process):
        return self._result(process)[1]

    def pods_changed(self, processes, is_rolled_out):
        pass


class Simulation:
    def __init__(self):
        self.loop = loop = JumpingLoop()
        self.servers = Servers(loop, ApiServer(loop), {}, {}, Weather(random.Random(1)))
        Workloads(loop, self.servers.api, lambda *_: _ShellApp())
        self._start_operator()

    def _start_operator(self):
        self._operator = Replica(self.servers, "operator", elected=False)
        # So that no step can count on hearing of its own write before it ends.
        self._operator.lag = 0.06

    def wait(self, seconds):
        self.loop.run(asyncio.sleep(seconds))

    @contextlib.contextmanager
    def without(self, name):
        if name == "operator":
            self._operator.kill()
        self.servers.weather.down.add(name)
        yield
        self.servers.weather.down.remove(name)
        if name == "operator":
            self._start_operator()


class _Client(Client):
    def __init__(self, simulation, namespace):
        self._simulation, self.namespace = simulation, namespace

    def _call(self, method, path, params=None, headers=None, **body):
        target = f"{path}?{urlencode(params or {})}"
        sent, by = json.loads(json.dumps(body.get("json"))), (params or {}).get("fieldManager", "kubectl")
        answer = self._simulation.servers.api.answer(method, target, sent, headers or {}, by)
        self._simulation.wait(0.002)
        return json.loads(answer)


class SimulatedShop(Shop):
    def __init__(self, simulation, namespace):
        self.simulation, self.namespace, self.api = simulation, namespace, _Client(simulation, namespace)

    def until(self, look, what, seconds=90):
        loop = self.simulation.loop
        began = loop.time()
        while not (found := look()):
            assert loop.time() < began + seconds, f"waited in vain for {what if isinstance(what, str) else what()}"
            self.simulation.wait(max(0.2, (loop.time() - began) / 100))
        return found

    def api_of(self, name):
        return self.api

    def seconds(self):
        return self.simulation.loop.unix_time()

    def _set_level(self, value, signal, on):
        """The value may also be a function of the seconds since."""
        series, since = self.simulation.servers.series, self.seconds()
        query = fill(manifests.signal(signal)["query"], Scope(self.namespace, on, ""))
        earlier = series.get(query, lambda _: None)

        def read(at):
            if at is not None and at < since:
                return earlier(at)
            return value((at or self.seconds()) - since) if callable(value) else value

        series[query] = read
        self.simulation.wait(0.1)

    def _set_alert(self, labels, is_active):
        alerts, since, key = self.simulation.servers.alerts, self.seconds(), json.dumps(labels)
        earlier = alerts.get(key, lambda _: False)
        alerts[key] = lambda at: earlier(at) if at is not None and at < since else is_active
        self.simulation.wait(0.1)

    def log(self, file, line):
        super().log(file, f"{self.simulation.loop.timestamp()} {line}")

    def restart(self):
        notes = {"kubectl.kubernetes.io/restartedAt": self.simulation.loop.timestamp()}
        self.api.patch("Deployment", "web", {"spec": {"template": {"metadata": {"annotations": notes}}}})

    def roll_back(self):
        def revision(replica_set):
            return int(replica_set["metadata"]["annotations"]["deployment.kubernetes.io/revision"])

        template = sorted(self.api.find("ReplicaSet", labelSelector="app=web"), key=revision)[-2]["spec"]["template"]
        del template["metadata"]["labels"]["pod-template-hash"]
        api = self.simulation.servers.api
        old = api.get("Deployment", self.namespace, "web")
        api.update(old, old | {"spec": old["spec"] | {"template": template}}, "kubectl")

    def records(self):
        documents = self.simulation.servers.documents.values()
        return [record_in(each.metadata) for each in documents if f"namespace:{self.namespace}" in each.tags]
