"""Child processes that start clean and never outlive their parent."""

import multiprocessing
import os
import signal
import threading

SPAWN = multiprocessing.get_context("spawn")


def follow_parent() -> None:
    """Make a new child exit with its parent, and ignore Ctrl-C, which reaches the whole process group."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def exit_after_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=exit_after_parent, daemon=True).start()
