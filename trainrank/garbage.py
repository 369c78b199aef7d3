"""Makes the garbage collector run less often while the pipeline's libraries load and work."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

RARE_THRESHOLD = 100_000


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """Raises the garbage collector's threshold within the block.

    Importing the libraries makes a million objects that never die; this saves a quarter of the
    time.
    """
    before = gc.get_threshold()
    gc.set_threshold(RARE_THRESHOLD)
    try:
        yield
    finally:
        gc.set_threshold(*before)
