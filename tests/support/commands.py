"""Run `twiceshy` as a user does."""

import json
import os
import sys

from click.testing import CliRunner

from twiceshy.cli.main import main

COMMAND = [sys.executable, "-m", "twiceshy", "memory"]


def clean_environment(**settings):
    ours = {name for name in os.environ if name.startswith("TWICESHY_")} - {"TWICESHY_CACHE_DIR"}
    return {name: value for name, value in os.environ.items() if name not in ours} | settings


def settings_for(stack, kubeconfig=None):
    return {
        "KUBECONFIG": str(kubeconfig or stack.plane.kubeconfig),
        "TWICESHY_PROMETHEUS_URL": stack.prometheus_url,
        "TWICESHY_HINDSIGHT_URL": stack.hindsight_url,
    }


def run(*args, exits=0, stdin=None, **env):
    result = CliRunner().invoke(main, list(map(str, args)), stdin, {"COLUMNS": "400", **env}, catch_exceptions=False)
    assert exits in (None, result.exit_code), result.output
    return result


def twiceshy(shop, *args, kubeconfig=None, **options):
    """In the shop's namespace. Gives all that it printed."""
    return run(*args, "-n", shop.namespace, **settings_for(shop.stack, kubeconfig) | options).output


def as_json(shop, *args, **options):
    return json.loads(run(*args, "-o", "json", "-n", shop.namespace, **settings_for(shop.stack) | options).stdout)


def refusal(shop, *args, exits=1, **options):
    """The error, which must be one line."""
    (line,) = run(*args, "-n", shop.namespace, exits=exits, **settings_for(shop.stack) | options).stderr.splitlines()
    return line


class Memory:
    def __init__(self, url, bank, cache):
        self.url, self.bank = url, bank
        self.settings = {"TWICESHY_HINDSIGHT_URL": url, "TWICESHY_BANK": bank, "XDG_CACHE_HOME": str(cache)}

    def __call__(self, *args, stdin=None, exits=0):
        result = CliRunner().invoke(main, ["memory", *map(str, args)], stdin, self.settings, catch_exceptions=False)
        assert result.exit_code == exits, result.output
        return result

    def found(self, text, *args):
        return [each["id"] for each in json.loads(self("search", text, "-o", "json", *args).stdout)["matches"]]

    def ids(self, *args):
        return sorted(each["id"] for each in json.loads(self("list", "-o", "json", *args).stdout)["items"])
