"""Print each name in the public interface of the tree that is the working directory. Run with it on PYTHONPATH."""

import re
from pathlib import Path

import click
import yaml

import twiceshy
from twiceshy.cli.main import main


def fields(schema, path):
    yield f"{path}: {schema.get('type')}"
    yield from (f"{path} may be {value}" for value in schema.get("enum", []))
    for name, child in schema.get("properties", {}).items():
        yield from fields(child, f"{path}.{name}")
    for part in ("items", "additionalProperties"):
        if isinstance(schema.get(part), dict):
            yield from fields(schema[part], f"{path}[]")


def commands(command, path):
    yield f"command {path}"
    for option in (each for each in command.params if isinstance(each, click.Option)):
        yield from (f"flag {path} {flag}" for flag in (*option.opts, *option.secondary_opts))
        yield from (f"choice {path} {option.opts[0]}={each}" for each in getattr(option.type, "choices", ()))
        variables = [option.envvar] if isinstance(option.envvar, str) else option.envvar or []
        yield from (f"variable {path} {name}" for name in variables)
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), f"{path} {name}")


def names():
    for file in Path("crds").glob("*.yaml"):
        spec = yaml.safe_load(file.read_text())["spec"]
        for version in spec["versions"]:
            yield from fields(version["schema"]["openAPIV3Schema"], f"field {spec['names']['kind']}/{version['name']}")
    yield from commands(main, "twiceshy")
    yield from fields(yaml.safe_load(Path("charts/twiceshy/values.schema.json").read_text()), "chart value ")
    source = "".join(file.read_text() for file in Path("operator").rglob("*.py"))
    yield from (f"annotation {name}" for name in re.findall(r'"(twiceshy\.io/[a-z-]+)"', source))
    yield from (f"route {path}" for path in re.findall(r'\b(?:web|routes)\.(?:get|post)\("(/[^"]*)"', source))


assert Path(twiceshy.__file__).is_relative_to(Path.cwd())
print(*sorted(set(names())), sep="\n")
