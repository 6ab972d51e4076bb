"""A kubeconfig means to twiceshy what it means to kubectl."""

import asyncio
import json
import os

import pytest
import yaml

from support.commands import refusal, twiceshy
from support.http import serving
from twiceshy.clients.cluster.credentials import Credentials


@pytest.fixture
def config(stack):
    return yaml.safe_load(stack.plane.kubeconfig.read_text())


def saved(folder, config, name="config", encoding="utf-8"):
    (folder / name).write_text(yaml.safe_dump(config), encoding)
    return str(folder / name)


def with_plugin(folder, config, script):
    (folder / "login").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "login").chmod(0o700)
    plugin = {"apiVersion": "client.authentication.k8s.io/v1", "command": "./login", "provideClusterInfo": True}
    config["users"][0]["user"] = {"exec": plugin | {"interactiveMode": "Never"}}
    return saved(folder, config)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_of_several_files_the_first_that_says_something_wins(shop, config, tmp_path, encoding):
    production = {
        "current-context": "production",
        "contexts": [{"name": "production", "context": {"cluster": "absent"}}],
        "clusters": [{"name": "sandbox", "cluster": {"server": "https://127.0.0.1:1"}}],
    }
    (tmp_path / "empty").touch()
    files = [tmp_path / "absent", tmp_path / "empty", saved(tmp_path, {"current-context": ""}, "unset")]
    files += [saved(tmp_path, config, encoding=encoding), saved(tmp_path, production, "production")]
    assert "No Incident" in twiceshy(shop, "list", KUBECONFIG=os.pathsep.join(map(str, files)))


def test_in_a_pod_the_users_own_file_comes_before_the_service_account(shop, config, tmp_path):
    (tmp_path / ".kube").mkdir()
    saved(tmp_path / ".kube", config)
    assert "No Incident" in twiceshy(
        shop, "list", KUBECONFIG="", HOME=str(tmp_path), KUBERNETES_SERVICE_HOST="127.0.0.1"
    )


def test_a_plugin_beside_the_file_is_told_the_cluster_and_asked_again_only_when_its_credential_ends(
    shop, config, tmp_path
):
    pem = shop.stack.plane.admin_pem.read_text()
    status = {"clientCertificateData": pem, "clientKeyData": pem, "expirationTimestamp": "2999-01-01T00:00:00Z"}
    (tmp_path / "answer").write_text(json.dumps({"status": status}))
    path = with_plugin(tmp_path, config, f'cd {tmp_path}; echo "$KUBERNETES_EXEC_INFO" >> asked; cat answer')
    assert "No Incident" in twiceshy(shop, "list", KUBECONFIG=path)
    assert json.loads((tmp_path / "asked").read_text())["spec"]["cluster"]["server"] == shop.stack.plane.url

    async def times_asked():
        credentials, counts = await Credentials.load(path), []
        for _ in range(2):
            await credentials.headers()
            counts.append(len((tmp_path / "asked").read_text().splitlines()))
            credentials.expire()
        await credentials.client.close()
        return counts

    assert asyncio.run(times_asked()) == [2, 3]


def test_a_plugin_that_fails_is_heard_and_nothing_is_tried_anonymously(shop, config, tmp_path, capfd):
    path = with_plugin(tmp_path, config, "echo 'the session has expired' >&2; exit 3")
    assert "exited with 3; log in again" in refusal(shop, "list", KUBECONFIG=path)
    assert "the session has expired" in capfd.readouterr().err


def test_a_socks_proxy_and_a_login_page_are_named(shop, config, tmp_path):
    with serving(lambda *_: (200, b"<html>Log in")) as gateway:
        config["clusters"][0]["cluster"] = cluster = {"server": f"http://{gateway}"}
        assert "login page" in refusal(shop, "list", KUBECONFIG=saved(tmp_path, config))
        cluster["proxy-url"] = f"socks5://{gateway}"
        assert "SOCKS" in refusal(shop, "list", KUBECONFIG=saved(tmp_path, config))


@pytest.mark.parametrize(("no_proxy", "reached"), [("", "proxy"), ("127.0.0.0/8", "server")])
def test_the_environment_names_the_proxy_and_what_goes_round_it(shop, config, tmp_path, no_proxy, reached):
    def refusing(name):
        return serving(lambda *_: (400, json.dumps({"message": f"this is the {name}"}).encode()))

    with refusing("server") as server, refusing("proxy") as proxy:
        config["clusters"][0]["cluster"] = {"server": f"http://{server}"}
        env = {"KUBECONFIG": saved(tmp_path, config), "http_proxy": f"http://{proxy}", "no_proxy": no_proxy}
        assert f"this is the {reached}" in refusal(shop, "list", **env)
