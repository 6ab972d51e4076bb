from twiceshy.state.managers import last_by_others


def test_of_two_writers_within_one_second_the_one_that_took_the_only_key_is_the_later():
    def entry(manager, owned):
        return {"manager": manager, "time": "2026-06-01T10:00:00Z", "fieldsV1": {"f:data": owned}}

    obj = {"metadata": {"managedFields": [entry("kubectl", {".": {}}), entry("argocd", {"f:POOL": {}})]}}
    assert last_by_others(obj, "data").manager == "argocd"
