"""Independent pieces of numerical work, run side by side."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend
from threadpoolctl import threadpool_limits

from loamlight.progress import Progress, silent, tracked

T = TypeVar("T")


def side_by_side(tasks: Sequence[Callable[[], T]], progress: Progress = silent, most_at_once: int = 64) -> list[T]:
    """Run the tasks in threads, on all cores or as many as `joblib.parallel_config` allows. Results keep their order.

    Each task has one BLAS thread. So its result does not depend on the number of cores, and no task waits for a BLAS
    thread that a busy machine has set aside. NumPy's linear algebra releases the interpreter's lock; SciPy's does not.
    """
    threads = max(1, min(effective_n_jobs(get_active_backend()[1] or -1), most_at_once, len(tasks)))
    with threadpool_limits(1):
        results = Parallel(threads, backend="threading", return_as="generator")(delayed(task)() for task in tasks)
        return list(tracked(results, progress, len(tasks)))
