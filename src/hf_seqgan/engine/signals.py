"""Ctrl-C and SIGTERM as a request to stop after the current step."""

import contextlib
import signal
import threading
from collections.abc import Iterator


@contextlib.contextmanager
def deferred(stop: threading.Event) -> Iterator[None]:
    """Set `stop` at the first signal. A second Ctrl-C acts at once."""

    def request_stop(number: int, _: object) -> None:
        stop.set()
        signal.signal(signal.SIGINT, previous[signal.SIGINT])

    # Only the main thread may set handlers.
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, request_stop) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
