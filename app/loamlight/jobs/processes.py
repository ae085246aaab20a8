"""Child processes that start clean and never outlive their parent."""

import multiprocessing
import os
import signal
import threading

SPAWN = multiprocessing.get_context("spawn")


def follow_parent() -> None:
    """Call first in a child. Ctrl-C reaches the whole process group, and the parent decides what it means."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def exit_after_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=exit_after_parent, daemon=True).start()
