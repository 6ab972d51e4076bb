import json

import requests

from support.manifests import UNDO, env, patch

LOGGED, IN_ENV, NEXT_IN_ENV, IN_CONFIG, IN_FILE, EDITED = (
    f"hunter{word}" for word in ("one", "two", "3", "4x", "5y", "6z")
)


def test_passwords_in_logs_env_and_config_reach_neither_status_nor_hindsight(shop):
    # The last two lines have no name beside the value: only its being a secret of the workload marks it.
    script = f"echo 'ERROR login failed password={LOGGED}'; echo ERROR bad $DB_PASSWORD; echo ERROR at $URL; sleep 3600"
    script = f"echo 'ERROR ping failed [shop:{LOGGED}@tcp(db:3306)/shop]'; {script}"
    config = {"URL": f"postgres://app:{IN_CONFIG}@db/shop", "app.json": json.dumps({"db": {"password": IN_FILE}})}
    shop.api.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "run"}, "data": {"RUN": script}})
    sources = [{"configMapRef": {"name": name}} for name in ("web", "run")]
    shop.deploy(config=config, command=["sh", "-c", 'eval "$RUN"'], envFrom=sources, env=env(DB_PASSWORD=IN_ENV))
    shop.release(env=env(DB_PASSWORD=NEXT_IN_ENV))
    shop.rolled_out()
    shop.allow(
        UNDO,
        patch("url", configMap="web", set={"URL": "none"}),
        patch("file", configMap="web", file="app.json", set={"db.password": "none"}),
        patch("env", container="app", bump=["DB_PASSWORD"]),
        verification={"timeout": "1s"},
    )
    shop.level(1)
    incident = shop.open()
    plan = incident.proposal()
    assert plan.spec.changes[0].diff == ["containers.app.env.DB_PASSWORD *** -> ***"]
    assert ["secrets are not patched" in each.reason for each in plan.spec.alternatives] == [True] * 3
    assert len(incident.status.evidence.logs) == 4
    plan.runs()
    incident.reaches("Escalated", "OutsideCause")
    shop.change_policy(verification={"timeout": "1m"})
    shop.api.patch("ConfigMap", "web", {"data": {"URL": f"postgres://app:{EDITED}@db/shop"}})
    incident.noted("ChangeNoticed")
    shop.level(0)
    incident.reaches("Resolved")
    incident.has("Retained")

    bank = f"{shop.stack.hindsight_url}/v1/default/banks/twiceshy"
    with requests.Session() as http:
        http.trust_env = False
        documents = [http.get(f"{bank}/documents/{record.id}", timeout=10).text for record in shop.records()]
    assert "login failed" in "".join(documents)
    log = shop.stack.site.servers["operator"].log.read_text()
    everything = "".join([json.dumps([incident.raw, plan.raw, shop.api.find("Event")]), log, *documents])
    assert "hunter" not in everything
