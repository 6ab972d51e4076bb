"""The kinds of other projects, with no controller behind them."""

import json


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
    stack.plane.kubectl("wait", "--for=condition=Established", f"crd/{name}")
