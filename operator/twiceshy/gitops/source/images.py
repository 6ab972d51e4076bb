"""An image's name, and the places that give it in parts."""

from dataclasses import replace
from typing import NamedTuple

from twiceshy.gitops.source.places import Document, Place
from twiceshy.gitops.source.tree import Node


class Image(NamedTuple):
    repository: str
    tag: str | None
    digest: str | None

    @classmethod
    def parse(cls, text: str) -> "Image":
        rest, _, digest = text.partition("@")
        repository, colon, tag = rest.rpartition(":")
        is_tagged = colon and "/" not in tag
        return cls(repository if is_tagged else rest, tag if is_tagged else None, digest or None)


def part_place(document: Document, entry: Node, name: str, key: str, sides: tuple[str | None, str | None]) -> Place:
    """Of one part, which the mapping `entry` has under `name`, or would have."""
    place = replace(document, root=entry).place_at((name,), *sides)
    return replace(place, key=f"{key}.{name}")


def first_open(parts: list[Place]) -> Place:
    """Several parts are edited one after another, so the first that is not done stands for all."""
    return next((each for each in parts if not each.has_after), parts[-1])
