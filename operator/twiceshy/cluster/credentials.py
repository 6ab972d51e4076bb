"""Log in to the API server from a kubeconfig or a pod's service account, and keep the token fresh."""

import asyncio
import os
import time
from pathlib import Path

import aiohttp
from kubernetes.aio import client, config
from kubernetes.aio.config import kube_config

from twiceshy.model.base import Json

# Projected tokens, token files and exec plugins all expire, so they are read again this often.
_RELOAD_SECONDS = 60
_LOGIN_TIMEOUT_SECONDS = 30
_OWN_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


class LoginError(Exception):
    """No usable credentials."""


def _is_in_cluster(kubeconfig: str | None, context: str | None) -> bool:
    return not kubeconfig and not context and "KUBERNETES_SERVICE_HOST" in os.environ


async def _load(kubeconfig: str | None, context: str | None) -> client.Configuration:
    loaded = client.Configuration()
    # kubectl accepts older cluster CAs that Python 3.13 refuses by default.
    loaded.disable_strict_ssl_verification = True
    in_cluster = _is_in_cluster(kubeconfig, context)
    try:
        if in_cluster:
            config.load_incluster_config(loaded, try_refresh_token=False)
        else:
            async with asyncio.timeout(_LOGIN_TIMEOUT_SECONDS):
                await config.load_kube_config(kubeconfig, context, client_configuration=loaded, persist_config=False)
    except Exception as error:  # the loader raises whatever its YAML, file and plugin code raises
        source = "the pod's service account" if in_cluster else f"the kubeconfig {kubeconfig or '~/.kube/config'}"
        raise LoginError(f"cannot log in with {source}: {error or type(error).__name__}") from error
    return loaded


def _context_of(kubeconfig: str | None, context: str | None) -> tuple[Json, Json]:
    """The chosen context's entry, and its user."""
    merged = kube_config.KubeConfigMerger(kubeconfig or kube_config.KUBE_CONFIG_DEFAULT_LOCATION).config
    chosen = kube_config.KubeConfigLoader(merged, active_context=context).current_context
    user = merged["users"].get_with_name(chosen["context"].get("user"), safe=True) if merged.safe_get("users") else None
    return chosen, (user.safe_get("user") if user else None) or {}


def _impersonation(user: Json) -> dict[str, str]:
    """The client ignores `as`, and would act with more rights than kubectl does, and under another name."""
    groups = user.get("as-groups") or []
    if len(groups) > 1 or user.get("as-user-extra"):
        raise LoginError("the kubeconfig impersonates several groups or extra fields; twiceshy can do one group")
    asked = {"User": user.get("as"), "Uid": user.get("as-uid"), "Group": next(iter(groups), None)}
    return {f"Impersonate-{name}": str(value) for name, value in asked.items() if value}


class Credentials:
    def __init__(self, kubeconfig: str | None, context: str | None, loaded: client.Configuration) -> None:
        self._kubeconfig = kubeconfig
        self._loaded = loaded
        self._loaded_at = time.monotonic()
        self._chosen, user = ({}, {}) if _is_in_cluster(kubeconfig, context) else _context_of(kubeconfig, context)
        # By name, so that a later `kubectl config use-context` cannot send another cluster's token to this one.
        self._context = self._chosen.get("name")
        self._acting_as = _impersonation(user)
        self.client = client.ApiClient(loaded)
        self.server: str = loaded.host

    @classmethod
    async def load(cls, kubeconfig: str | None, context: str | None = None) -> "Credentials":
        loaded = await _load(kubeconfig, context)
        try:
            return cls(kubeconfig, context, loaded)
        except OSError as error:
            raise LoginError(f"cannot use the kubeconfig's certificates: {error}") from error

    @property
    def name(self) -> str:
        """By which people know this cluster."""
        return self._context or self.server

    def namespace(self) -> str:
        """The one that kubectl would use."""
        if _is_in_cluster(self._kubeconfig, self._context):
            return _OWN_NAMESPACE.read_text().strip()
        return str(self._chosen["context"].get("namespace") or "default")

    def expire(self) -> None:
        self._loaded_at = -_RELOAD_SECONDS

    async def headers(self) -> dict[str, str]:
        if time.monotonic() - self._loaded_at >= _RELOAD_SECONDS:
            self._loaded_at = time.monotonic()
            self._loaded = await _load(self._kubeconfig, self._context)
            if self._loaded.cert_file:
                self.client.rest_client.ssl_context.load_cert_chain(self._loaded.cert_file, self._loaded.key_file)
        token = self._loaded.api_key.get("BearerToken")
        return self._acting_as | ({"Authorization": token.strip()} if token else {})

    def session(self) -> aiohttp.ClientSession:
        """An HTTP session with these credentials, for watches."""

        async def sign(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
            request.headers.update(await self.headers())
            request.server_hostname = self._loaded.tls_server_name
            return await send(request)

        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=self.client.rest_client.ssl_context),
            middlewares=[sign],
            proxy=self._loaded.proxy,
            trust_env=True,
            read_bufsize=2**21,
        )
