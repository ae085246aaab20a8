"""How many requests work at once. Those that wait do so on the event loop, where they hold no thread or connection."""

from typing import Self

import anyio

from loamlight.errors import UnavailableError

MEDIUM_BYTES, LARGE_BYTES = 2**21, 2**25  # a request takes several times its body in memory
MEDIUM_AT_ONCE = 6
# Fewer than the threads and Postgres connections, so that readers find one while every writer waits for a lock.
WRITERS_AT_ONCE = 16
WAIT_SECONDS = 60.0


class Admission:
    def __init__(self, large_at_once: int) -> None:
        self.writers = anyio.Semaphore(WRITERS_AT_ONCE)
        self._medium, self._large = anyio.Semaphore(MEDIUM_AT_ONCE), anyio.Semaphore(large_at_once)

    def queue_for(self, size: int) -> anyio.Semaphore | None:
        return self._large if size > LARGE_BYTES else self._medium if size > MEDIUM_BYTES else None


class Turn:
    """One request's place among those with bodies of its size."""

    def __init__(self, admission: Admission) -> None:
        self._admission = admission
        self._held: anyio.Semaphore | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._held:
            self._held.release()

    async def wait(self, size: int) -> None:
        """Wait for a turn among bodies of this size. Call it again as a body of undeclared length grows."""
        queue = self._admission.queue_for(size)
        if queue is None or queue is self._held:
            return
        try:
            with anyio.fail_after(WAIT_SECONDS):
                await queue.acquire()
        except TimeoutError:
            raise UnavailableError("The service is busy with other large requests; try again shortly.") from None
        if self._held:
            self._held.release()
        self._held = queue
