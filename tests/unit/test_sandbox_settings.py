from twiceshy.sandbox import background


def test_the_operator_gets_the_callers_settings_but_no_earlier_sandboxs_addresses(monkeypatch):
    for name in ("MAX_AUTOMATIC", "PROMETHEUS_URL", "HINDSIGHT_API_KEY", "ALERT_TOKEN", "KUBECONFIG", "LISTEN"):
        monkeypatch.setenv(f"TWICESHY_{name}", "1")
    monkeypatch.delenv("TWICESHY_CACHE_DIR", raising=False)
    assert background._settings() == {"TWICESHY_MAX_AUTOMATIC": "1"}
