"""Send alerts as Alertmanager does."""

import requests

from support.shop import IncidentHandle


def alert(name="Errors", status="firing", starts="2026-03-01T10:00:00.123456789Z", summary="It fails", **labels):
    return {
        "status": status,
        "labels": {"alertname": name, **labels},
        "annotations": {"summary": summary},
        "startsAt": starts,
        "endsAt": "0001-01-01T00:00:00Z",
    }


def post(stack, url=None, token=None, **body):
    headers = {"Authorization": f"Bearer {token or stack.alert_token}"}
    return requests.post(f"{url or stack.operator_url}/alerts", headers=headers, timeout=60, **body)


def send(shop, *alerts, url=None):
    """Alerts are of the shop's namespace unless they say otherwise. Returns the Incidents that they are filed under."""
    placed = [each | {"labels": {"namespace": shop.namespace} | each["labels"]} for each in alerts]
    response = post(shop.stack, url, json={"version": "4", "alerts": placed, "newField": {}})
    assert response.status_code == 200, response.text
    return [IncidentHandle(shop, name.partition("/")[2]) for name in response.json()["incidents"]]
