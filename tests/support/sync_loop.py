"""What the stand-ins for a GitOps tool share."""

import contextlib
import json
import threading

from twiceshy.sandbox.client import until
from twiceshy.sandbox.failure import SandboxError


class SyncLoop:
    def __init__(self, sync, interval):
        self._sync, self._interval, self._syncs, self._failure = sync, interval, 0, None

    @contextlib.contextmanager
    def running(self, despite=()):
        """A sync that ends in one of the errors `despite` does not count, and is tried again."""
        stop = threading.Event()

        def loop():
            try:
                while not stop.wait(self._interval):
                    with contextlib.suppress(*despite):
                        self._sync()
                        self._syncs += 1
            except Exception as error:
                self._failure = error

        thread = threading.Thread(target=loop)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()
            assert not self._failure

    def synced(self):
        """Wait for a whole sync that began after now."""
        enough = self._syncs + 2
        until(lambda: self._failure or self._syncs >= enough, "a sync")
        assert not self._failure


def apply(shop, obj, manager, *more):
    """Gives False for an object that has changed since it was read."""
    flags = ("--server-side", "--force-conflicts", f"--field-manager={manager}", *more)
    try:
        shop.kubectl("apply", *flags, "-f", "-", stdin=json.dumps(obj))
    except SandboxError as error:
        if "has been modified" not in str(error):
            raise
        return False
    return True
