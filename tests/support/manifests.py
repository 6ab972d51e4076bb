"""Builders of the objects that tests apply."""

from typing import get_args

from twiceshy.api.base import API_VERSION
from twiceshy.api.edits import Group

IDLE = ["sleep", "3600"]
CRASH = ["sh", "-c", "echo 'FATAL cannot start'; exit 1"]

RESTART = {"name": "restart", "type": "Restart"}
UNDO = {"name": "undo", "type": "RolloutUndo"}
RESTORE = {"name": "restore", "type": "Restore"}
KINDS = ["Service", "HorizontalPodAutoscaler", "NetworkPolicy", "Ingress", "HTTPRoute"]
RESTORE_ALL = RESTORE | {"restore": {"kinds": KINDS}}
SCALE = {"name": "scale", "type": "Scale", "scale": {"by": 1, "max": 3}}
# A guess never runs by itself, so the policy must say what the action is for.
AUTOMATIC = {"approval": "Automatic", "whenBreached": ["errors"]}
MORE_MEMORY = {"name": "more-memory", "type": "Resources", "resources": {"memory": {"by": "64Mi", "max": "160Mi"}}}
EDIT = {"name": "edit", "type": "Edit", "edit": {"allow": list(get_args(Group))}}


def patch(name, **config_patch):
    return {"name": name, "type": "ConfigPatch", "configPatch": config_patch}


def set_pool(name, size, config_map="web"):
    return patch(name, configMap=config_map, set={"POOL": str(size)})


SMALLER_POOL = set_pool("smaller-pool", 10)


def config_map(name, data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}


def env(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


def logging(line):
    return ["sh", "-c", f"echo '{line}'; exec sleep 3600"]


def following(file):
    """A command whose log is what a test writes to the file."""
    return ["tail", "-n+1", "-F", str(file)]


def ready_after(seconds):
    return {"readinessProbe": {"exec": {"command": ["true"]}, "initialDelaySeconds": seconds}}


def workload(name="web", kind="Deployment", replicas=1, reads=None, mounted=False, **container):
    labels = {"app": name}
    app = {"name": "app", "image": "web:1", "command": IDLE, "envFrom": [{"configMapRef": {"name": reads or name}}]}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [app | container]}}
    if mounted:
        template["spec"]["volumes"] = [{"name": "config", "configMap": {"name": reads or name}}]
        template["spec"]["containers"][0] |= {
            "envFrom": [],
            "volumeMounts": [{"name": "config", "mountPath": "/etc/app"}],
        }
    spec = {"selector": {"matchLabels": labels}, "template": template}
    if kind != "DaemonSet":
        spec["replicas"] = replicas
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name, "labels": labels}, "spec": spec}


def service(name, **selector):
    """Headless, so that it needs no address."""
    spec = {"clusterIP": "None", "selector": selector or {"app": name}, "ports": [{"port": 8080}]}
    return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec}


def proxied_service(name, **port):
    spec = {"selector": {"app": name}, "ports": [{"port": 8080, "targetPort": 8080, "protocol": "TCP", **port}]}
    return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec}


def networking(kind, name, **spec):
    return {"apiVersion": "networking.k8s.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def network_policy(name, **spec):
    return networking("NetworkPolicy", name, **{"podSelector": {}, "policyTypes": ["Ingress"]} | spec)


def ingress(name, port=8080):
    return networking("Ingress", name, defaultBackend={"service": {"name": name, "port": {"number": port}}})


def autoscaler(least, most, **metadata):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    spec = {"scaleTargetRef": target, "minReplicas": least, "maxReplicas": most}
    kind = {"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler"}
    return {**kind, "metadata": {"name": "web", **metadata}, "spec": spec}


def signal(name, **fields):
    query = f'level{{namespace="$namespace",workload="$workload",signal="{name}"}}'
    return {"name": name, "query": query, "healthy": {"below": 0.5}, **fields}


def policy(*actions, name="all", verification=None, **spec):
    # A long timeout, so that only the tests that want a failure race against one.
    timings = {"interval": "1s", "samples": 2, "timeout": "1m", "watch": "1s", "rolloutTimeout": "1m"}
    defaults = {"selector": {}, "signals": [signal("errors")], "verification": timings | (verification or {})}
    return {
        "apiVersion": API_VERSION,
        "kind": "RemediationPolicy",
        "metadata": {"name": name},
        "spec": {**defaults, "actions": list(actions), **spec},
    }


def incident(name="trouble", on="web", kind="Deployment", **spec):
    target = {"target": {"kind": kind, "name": on}} if on else {}
    return {
        "apiVersion": API_VERSION,
        "kind": "Incident",
        "metadata": {"name": name},
        "spec": {"summary": "Something is wrong", **target, **spec},
    }


def of_config(name="web", **data):
    """A Suggestion's patch, like the two below."""
    return {"kind": "ConfigMap", "name": name, "patch": {"data": data}}


def of_pods(name="web", **spec):
    return {"kind": "Deployment", "name": name, "patch": {"spec": {"template": {"spec": spec}}}}


def of_container(on="web", **container):
    return of_pods(on, containers=[{"name": "app", **container}])


def suggestion(incident, *patches, by="admin", **spec):
    edit = {"action": "edit", "patches": list(patches)} if patches else {}
    return {
        "apiVersion": API_VERSION,
        "kind": "Suggestion",
        "metadata": {"generateName": "idea-", "annotations": {"twiceshy.io/suggested-by": by} if by else {}},
        "spec": {"incident": incident, "reason": "It is worth a try", **edit, **spec},
    }
