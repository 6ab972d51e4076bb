"""libgit2's three-way merge, with no repository on disk."""

import pygit2
from pygit2.enums import FileMode, ObjectType


class _Blobs(pygit2.OdbBackend):
    def __init__(self, contents: dict[pygit2.Oid, bytes]) -> None:
        super().__init__()
        self._contents = contents

    def read_cb(self, oid: pygit2.Oid) -> tuple[int, bytes]:
        return ObjectType.BLOB, self._contents[oid]


def merge_file(base: bytes, ours: bytes, theirs: bytes) -> str | None:
    """None if they conflict."""
    sides, objects, repository = (base, ours, theirs), pygit2.Odb(), pygit2.Repository()
    objects.add_backend(_Blobs({pygit2.hash(each): each for each in sides}), 1)
    repository.set_odb(objects)
    first, second, third = (pygit2.IndexEntry("it", pygit2.hash(each), FileMode.BLOB) for each in sides)
    result = repository.merge_file_from_index(first, second, third)
    return result.contents if result.automergeable else None
