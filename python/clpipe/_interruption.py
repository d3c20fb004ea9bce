"""Lets Ctrl-C through while the library is at work."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

T = TypeVar("T")
# A kernel that is running in this process cannot be stopped, and may never end.
SECONDS_TO_STOP = 2


def interruptible(action: Callable[[], T], stop: Callable[[], None]) -> T:
    """Runs `action` on a thread of its own, since Python handles a signal only between its own instructions.

    If a signal's handler raises an exception, `stop` is called, and the exception goes on to the caller.
    """
    outcome: Future[T] = Future()

    def work() -> None:
        try:
            outcome.set_result(action())
        except BaseException as error:
            outcome.set_exception(error)

    try:
        threading.Thread(target=work, name="clpipe", daemon=True).start()
        # A signal that the system gives to another thread does not end a wait.
        while not outcome.done():
            wait([outcome], 0.1)
    except BaseException:
        stop()
        wait([outcome], SECONDS_TO_STOP)
        raise
    return outcome.result()
