"""The file that TWICESHY_GIT_CONFIG names. The operator reaches no repository that it does not list."""

import posixpath
import re
from pathlib import Path
from typing import Annotated, Literal

import yaml
from pydantic import AfterValidator, ConfigDict, Field, ValidationError, model_validator
from yarl import URL

from twiceshy.api.base import Model, ShortName
from twiceshy.api.errors import AdvisedError
from twiceshy.gitops.source.commit_files import is_under

_API_PATHS = {"GitHub": "api/v3", "GitLab": "api/v4", "Gitea": "api/v1"}


class GitError(AdvisedError):
    """It says what went wrong, and what to do. It never quotes the token."""


def _address(text: str) -> str:
    url = URL(text)
    if url.scheme not in ("http", "https") or not url.host or url.user or url.password:
        raise ValueError("it must be an http or https address, with no user or password in it")
    return text.rstrip("/").removesuffix(".git")


def web_address(remote: str) -> str | None:
    """Of a remote in any of Git's forms, with no user or password."""
    found = re.fullmatch(r"(?:(\w+)://)?(?:[^@/]+@)?([-\w.]+)(:\d+(?=/))?[:/]+([-\w./~%]+?)(?:\.git)?/*", remote)
    if not found or found[1] not in (None, "http", "https", "ssh", "git"):
        return None
    scheme, host, port, path = found.groups()
    return f"{scheme}://{host}{port or ''}/{path}" if scheme in ("http", "https") else f"https://{host}/{path}"


def _folder(text: str) -> str:
    if (path := posixpath.normpath(text.strip("/") or ".")).split("/")[0] == "..":
        raise ValueError("a path cannot lead out of the repository")
    return path


class Repository(Model):
    model_config = ConfigDict(extra="forbid")
    name: ShortName
    provider: Literal["GitHub", "GitLab", "Gitea"]
    url: Annotated[str, AfterValidator(_address)]
    api_url: Annotated[str, AfterValidator(_address)] | None = None
    token_file: Path | None = None
    # In place of a token, a GitHub App's id or client id, and its private key.
    app_id: int | str | None = None
    key_file: Path | None = None
    ca_file: Path | None = None
    # This maps each namespace to the paths that it may change.
    namespaces: dict[str, list[Annotated[str, AfterValidator(_folder)]]]

    @model_validator(mode="after")
    def _signs_in_one_way(self) -> "Repository":
        is_an_app = self.provider == "GitHub" and self.app_id and self.key_file and not self.token_file
        if not (is_an_app or (self.token_file and not self.app_id and not self.key_file)):
            raise ValueError("it needs tokenFile, or else for a GitHub App both appId and keyFile")
        return self

    @property
    def secret_file(self) -> Path:
        file = self.token_file or self.key_file
        assert file
        return file

    @property
    def api(self) -> URL:
        url = URL(self.url)
        if self.api_url:
            return URL(self.api_url)
        if self.provider == "GitHub" and (url.host == "github.com" or str(url.host).endswith(".ghe.com")):
            return url.origin().with_host(f"api.{url.host}")
        return URL(self.url.removesuffix(self.project)) / _API_PATHS[self.provider]

    @property
    def project(self) -> str:
        """GitLab's groups may be nested. The others have an owner and a name, perhaps under a prefix."""
        path = URL(self.url).path.strip("/")
        if self.provider != "GitLab":
            return "/".join(path.split("/")[-2:])
        return path.removeprefix(URL(self.api_url or "").path.removesuffix("api/v4").lstrip("/"))

    def allows(self, namespace: str, path: str) -> bool:
        is_inside = path == posixpath.normpath(path) and path.split("/")[0] not in ("..", "")
        return is_inside and any(is_under(path, each) for each in self.namespaces.get(namespace, ()))


class Repositories(Model):
    model_config = ConfigDict(extra="forbid")
    repositories: list[Repository] = Field(default=[], max_length=64)

    def named(self, name: str) -> Repository:
        """By its name or its address. A tool in the cluster may reach the host under another name."""
        is_address = "://" in name
        alike = [
            it
            for it in self.repositories
            if is_address and name.lower().removesuffix(".git").endswith(f"/{it.project.lower()}")
        ]
        exact = (each for each in self.repositories if name in (each.name, each.url))
        if found := next(exact, alike[0] if len(alike) == 1 else None):
            return found
        raise GitError(
            f"the operator's settings list no repository {name}", "add it to the file of TWICESHY_GIT_CONFIG"
        )

    def for_path(self, name: str, namespace: str, path: str) -> Repository:
        if (found := self.named(name)).allows(namespace, path):
            return found
        given = ", ".join(found.namespaces.get(namespace, ())) or "nothing"
        raise GitError(
            f"namespace {namespace} may not change {path} in repository {name}",
            f"the file of TWICESHY_GIT_CONFIG gives it {given}",
        )


def read_repositories(file: Path | None) -> Repositories:
    try:
        found = Repositories.model_validate((yaml.safe_load(file.read_bytes()) if file else None) or {})
    except OSError as error:
        raise GitError(f"cannot read {file}: {error.strerror}", "check TWICESHY_GIT_CONFIG") from error
    except yaml.YAMLError as error:
        line = f" (line {mark.line + 1})" if (mark := getattr(error, "problem_mark", None)) else ""
        raise GitError(f"{file} is not YAML{line}") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise GitError(f"{file}: {'.'.join(map(str, first['loc'])) or 'its top level'}: {first['msg']}") from None
    for each in found.repositories:
        if found.named(each.name) is not each or "/" not in each.project:
            raise GitError(f"{file}: repository {each.name} needs a name of its own, and a url with owner and name")
    return found
