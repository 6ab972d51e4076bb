"""The kinds of other projects, with no controller behind them."""

import json

from twiceshy.sandbox.client import until


def define(stack, kind, group):
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": kind, "plural": plural},
        "versions": [{"name": "v1alpha1", "served": True, "storage": True, "schema": schema}],
    }
    name = f"{plural}.{group}"
    definition = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "spec": spec}
    definition["metadata"] = {"name": name}
    # Two tests may get here at once.
    stack.plane.kubectl("apply", "--server-side", "-f", "-", stdin=json.dumps(definition))
    established(stack, f"crd/{name}")


def established(stack, which):
    """`kubectl wait` fails on a definition that has no conditions yet."""

    def look():
        found = json.loads(stack.plane.kubectl("get", which, "--output=json"))
        conditions = (each.get("status", {}).get("conditions") or () for each in found.get("items", [found]))
        return all(any((it["type"], it["status"]) == ("Established", "True") for it in own) for own in conditions)

    until(look, f"{which} to be served")
