"""The threads that the user's callables run on.

Python waits at exit for those of a `ThreadPoolExecutor`, and a callable may never end.
"""

import os
import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue

IDLE_SECONDS = 5

Task = Callable[[], None]

_idle: list[SimpleQueue[Task]] = []
"""The inbox of each thread that waits for a task. Whoever removes one must fill it."""
os.register_at_fork(after_in_child=_idle.clear)


def run_on_thread(task: Task) -> None:
    """Starts `task` at once, on an idle thread or a new one. It must not raise."""
    try:
        inbox = _idle.pop()
    except IndexError:
        inbox = SimpleQueue()
        threading.Thread(target=_serve, args=(inbox,), name="hookcell", daemon=True).start()
    inbox.put(task)


def _serve(inbox: SimpleQueue[Task]) -> None:
    while True:
        try:
            inbox.get(timeout=IDLE_SECONDS)()
        except Empty:
            try:
                _idle.remove(inbox)
            except ValueError:
                continue  # A task is on its way.
            return
        _idle.append(inbox)
