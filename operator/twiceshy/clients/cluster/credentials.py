"""Log in to the API server from a kubeconfig or a pod's service account, and keep the token fresh."""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import aiohttp
from kubernetes.aio import client, config
from requests.utils import get_environ_proxies

from twiceshy.api.base import Json
from twiceshy.clients.cluster.kubeconfig import DEFAULT, Choice, exists

# Projected tokens and token files change, so they are read again this often. A plugin may say how long its own lasts.
_RELOAD_SECONDS = 60
_RENEW_EARLY_SECONDS = 10
_OWN_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


class LoginError(Exception):
    """No usable credentials."""


@dataclass(frozen=True)
class _Login:
    loaded: client.Configuration
    # None in a pod, with its service account.
    choice: Choice | None


async def _log_in(kubeconfig: str | None, context: str | None) -> _Login:
    """With no kubeconfig, as the pod."""
    loaded, choice = client.Configuration(), None
    # kubectl accepts older cluster CAs that Python 3.13 refuses by default.
    loaded.disable_strict_ssl_verification = True
    try:
        if kubeconfig:
            choice = Choice(kubeconfig, context)
            await choice.log_in(loaded)
        else:
            config.load_incluster_config(loaded, try_refresh_token=False)
    except Exception as error:  # whatever its YAML, files and plugin can raise
        source = f"the kubeconfig {kubeconfig}" if kubeconfig else "the pod's service account"
        raise LoginError(f"cannot log in with {source}: {str(error) or 'it took too long'}") from error
    # Left to itself, aiohttp would look for a proxy and a ~/.netrc at each call, in two threads one after the other.
    loaded.proxy = loaded.proxy or get_environ_proxies(loaded.host).get(urlsplit(loaded.host).scheme)
    loaded.client_session_kwargs = {"trust_env": False}
    return _Login(loaded, choice)


def _reload_time(login: _Login) -> float:
    expires_at = login.choice.expires_at if login.choice else None
    lasts = expires_at.timestamp() - time.time() - _RENEW_EARLY_SECONDS if expires_at else _RELOAD_SECONDS
    return time.time() + max(lasts, 1)


def _impersonation(user: Json) -> dict[str, str]:
    """The client ignores `as`, and would act with more rights than kubectl does, and under another name."""
    groups = user.get("as-groups") or []
    if len(groups) > 1 or user.get("as-user-extra"):
        raise LoginError("the kubeconfig impersonates several groups or extra fields; twiceshy can do one group")
    asked = {"User": user.get("as"), "Uid": user.get("as-uid"), "Group": next(iter(groups), None)}
    return {f"Impersonate-{name}": str(value) for name, value in asked.items() if value}


class Credentials:
    def __init__(self, kubeconfig: str | None, login: _Login) -> None:
        self._kubeconfig, self._choice = kubeconfig, login.choice
        self._loaded, self._reload_at = login.loaded, _reload_time(login)
        self._acting_as = _impersonation(login.choice.user) if login.choice else {}
        self.client = client.ApiClient(login.loaded)
        self.server: str = login.loaded.host

    @classmethod
    async def load(cls, kubeconfig: str | None, context: str | None = None) -> "Credentials":
        if not kubeconfig and (context or exists(DEFAULT) or "KUBERNETES_SERVICE_HOST" not in os.environ):
            kubeconfig = DEFAULT
        login = await _log_in(kubeconfig, context)
        try:
            return cls(kubeconfig, login)
        except OSError as error:
            raise LoginError(f"cannot use the kubeconfig's certificates: {error}") from error

    @property
    def name(self) -> str:
        """By which people know this cluster."""
        return self._choice.name if self._choice else self.server

    def namespace(self) -> str:
        """The one that kubectl would use."""
        if not self._choice:
            return _OWN_NAMESPACE.read_text().strip()
        return str(self._choice.context.get("namespace") or "default")

    def expire(self) -> None:
        self._reload_at = 0

    async def headers(self, as_user: str | None = None) -> dict[str, str]:
        if time.time() >= self._reload_at:
            self._reload_at = time.time() + _RELOAD_SECONDS
            # By name, so that a later `kubectl config use-context` cannot send another cluster's token to this one.
            login = await _log_in(self._kubeconfig, self.name)
            self._loaded, self._reload_at = login.loaded, _reload_time(login)
            if self._loaded.cert_file:
                self.client.rest_client.ssl_context.load_cert_chain(self._loaded.cert_file, self._loaded.key_file)
        token = self._loaded.api_key.get("BearerToken")
        acting_as = {"Impersonate-User": as_user} if as_user else self._acting_as
        return acting_as | ({"Authorization": token.strip()} if token else {})

    def session(self, *middlewares: aiohttp.ClientMiddlewareType) -> aiohttp.ClientSession:
        """An HTTP session with these credentials, for watches."""

        async def sign(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
            request.headers.update(await self.headers())
            request.server_hostname = self._loaded.tls_server_name
            return await send(request)

        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=self.client.rest_client.ssl_context),
            middlewares=[*middlewares, sign],
            proxy=self._loaded.proxy,
            read_bufsize=2**21,
        )
