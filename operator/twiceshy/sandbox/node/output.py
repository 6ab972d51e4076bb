"""Write a process's output to its log, with the time before each line as a container runtime has it."""

import asyncio
import contextlib
import os
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path


def line_stamp(at: datetime) -> bytes:
    return at.strftime("%Y-%m-%dT%H:%M:%S.%f000Z ").encode()


@contextlib.contextmanager
def logging_to(path: Path) -> Iterator[int]:
    """Yields the descriptor for the process to write to."""
    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    is_mid_line = False

    def copy() -> bool:
        nonlocal is_mid_line
        try:
            piece = os.read(reader, 1 << 16)
        except BlockingIOError:
            return False
        stamp = line_stamp(datetime.now(UTC))
        log.write(stamp * (not is_mid_line) + piece[:-1].replace(b"\n", b"\n" + stamp) + piece[-1:])
        is_mid_line = not piece.endswith(b"\n")
        return True

    with path.open("wb", buffering=0) as log:
        asyncio.get_running_loop().add_reader(reader, copy)
        try:
            yield writer
        finally:
            asyncio.get_running_loop().remove_reader(reader)
            for _ in range(16):
                copy()
            os.close(reader)
            os.close(writer)
