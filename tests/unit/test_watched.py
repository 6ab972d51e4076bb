from twiceshy.controllers.watched import Watched


def incident(version):
    return {
        "metadata": {"namespace": "shop", "name": "trouble", "uid": "1", "resourceVersion": str(version)},
        "spec": {},
    }


def test_events_count_again_after_etcd_is_restored_from_a_backup():
    watched = Watched()

    news = [watched.see("Incident", incident(version), is_leader=True) for version in (900, 900, 400, 401)]

    assert news == [True, False, True, True]
