"""Kill the processes named on standard input once it closes.

The parent holds the other end of the pipe, so this runs however the parent ends, even by SIGKILL.
"""

import contextlib
import os
import signal
import sys

import psutil


def kill_tree(root: psutil.Process) -> None:
    """Kill a session leader with all that it started. psutil refuses a pid that has been reused."""
    with contextlib.suppress(psutil.NoSuchProcess, ProcessLookupError):
        # Postgres puts each backend in a session of its own, so the group alone is not enough.
        descendants = root.children(recursive=True)
        os.killpg(root.pid, signal.SIGKILL)
        for process in descendants:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()


def main() -> None:
    watched: list[psutil.Process] = []
    for line in sys.stdin:
        watched = [process for process in watched if process.is_running()]
        with contextlib.suppress(psutil.NoSuchProcess):
            watched.append(psutil.Process(int(line)))
    for process in reversed(watched):
        kill_tree(process)


if __name__ == "__main__":
    main()
