"""Threads that tests leave running. A judgement that one of them fails to get must still fail the run."""

import atexit
import concurrent.futures
import os
import sys
import threading
import time
from pathlib import Path

from ..common.active import refuse_threads
from ..common.errors import NotJudged

_MOST_WAIT = 10.0
_STEP = 0.02
_POOL = str(Path(concurrent.futures.__file__).with_name("thread.py"))
_TOO_LATE = "A thread called a judge after the run had ended. Join it before its test returns."


class StrayThreads:
    """The threads that have started since this was made."""

    def __init__(self) -> None:
        self._before = set(threading.enumerate())

    def wait(self) -> None:
        """Give those that Python would wait for at exit some time to end while the session is still open."""
        for _ in range(round(_MOST_WAIT / _STEP)):
            if not any(_is_working(thread) for thread in self._alive() if not thread.daemon):
                return
            time.sleep(_STEP)

    def refuse_from_now(self) -> None:
        """With no session, their judges would ask the model. pytest has chosen its exit status by then."""
        refuse_threads(self._alive(), _refusal)

    def _alive(self) -> list[threading.Thread]:
        return [thread for thread in threading.enumerate() if thread not in self._before]


def _is_working(thread: threading.Thread) -> bool:
    """The idle workers of a pool stay until Python exits."""
    frame = sys._current_frames().get(thread.ident or 0)
    return frame is not None and frame.f_code.co_filename != _POOL


def _refusal() -> Exception:
    atexit.register(_exit_failed)
    return NotJudged(_TOO_LATE)


def _exit_failed() -> None:
    sys.stdout.flush()
    print(f"evalr: {_TOO_LATE}", file=sys.stderr, flush=True)
    os._exit(1)
