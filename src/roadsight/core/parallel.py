"""Running work on every core. Decoders and networks release the GIL, so threads are enough."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

from roadsight.core.devices import usable_cores

_QUEUED_PER_WORKER = 4


def ordered_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], workers: int | None = None
) -> Iterator[Result]:
    """Like `map`, but side by side. It reads only a little ahead, so memory stays flat."""
    workers = workers or usable_cores()
    pool = ThreadPoolExecutor(workers)
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(pool.submit(function, item))
            while running and (running[0].done() or len(running) > _QUEUED_PER_WORKER * workers):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def read_ahead[Item](items: Iterator[Item]) -> Iterator[Item]:
    """Make the next item on another thread while this one is used, so that no core idles."""
    with ThreadPoolExecutor(1) as pool:
        ready = list(islice(items, 1))
        while ready:
            coming = pool.submit(list, islice(items, 1))
            yield ready[0]
            ready = coming.result()
