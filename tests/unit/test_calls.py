"""Which names in a workload's settings are taken for Services."""

import pytest

from support import manifests
from twiceshy.state.calls import mentions
from twiceshy.state.live import Live


def named(notes=None, config=None, **container):
    workload = manifests.workload(mounted=True, **container)
    workload["metadata"] |= {"namespace": "shop", "uid": "1", "annotations": notes or {}}
    live = Live(workload).having(manifests.config_map("web", config or {}))
    return {(each.namespace, each.name) for each in mentions(live)}


@pytest.mark.parametrize(
    ("name", "value", "service"),
    [
        ("CART_ADDR", "cart:7070", ("shop", "cart")),
        ("DB_HOST", "db", ("shop", "db")),
        ("DATABASE_URL", "postgres://app:pw@db.data.svc.cluster.local:5432/orders", ("data", "db")),
        ("DSN", "app:pw@tcp(mysql:3306)/orders", ("shop", "mysql")),
        ("JDBC", "jdbc:postgresql://pooler/orders", ("shop", "pooler")),
        ("BROKERS", "kafka-0.kafka:9092,kafka-1.kafka:9092", ("shop", "kafka")),
        ("AUTH", "http://auth.identity/token", ("identity", "auth")),
    ],
)
def test_an_address_names_a_service(name, value, service):
    assert service in named(env=manifests.env(**{name: value}))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DB_NAME", "orders"),
        ("QUEUE", "orders"),
        ("VENDOR", "https://orders.vendor.example.com"),
        ("NOTE", "new orders"),
    ],
)
def test_a_word_that_is_no_address_does_not(name, value):
    assert ("shop", "orders") not in named(env=manifests.env(**{name: value}))


def test_arguments_files_and_the_annotation_name_them_too():
    config = {"nginx.conf": "upstream api {\r\n  server checkout:8080;\r\n}\r\n"}
    found = named({"twiceshy.io/depends-on": "ledger, data/sts/db"}, config, args=["--cache=redis:6379"])
    assert found >= {("shop", "checkout"), ("shop", "redis"), ("shop", "ledger"), ("data", "db")}


@pytest.mark.parametrize("target", ["dns:///cart:7070", "dns://8.8.8.8/cart:7070", "xds:///cart", "dns:cart:7070"])
def test_a_grpc_target_names_a_service(target):
    assert ("shop", "cart") in named(env=manifests.env(CART_TARGET=target))
