import signal
import sys

_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def exit_on_signals() -> None:
    """Turn the first Ctrl-C, hang-up or SIGTERM into an orderly exit, and let no second one cut the clean-up short."""

    def leave(number: int, _frame: object) -> None:
        for ending in _ENDINGS:
            signal.signal(ending, signal.SIG_IGN)
        sys.exit(128 + number)

    for ending in _ENDINGS:
        signal.signal(ending, leave)
