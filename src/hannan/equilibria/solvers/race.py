"""Two searches by turns, where neither is known to be the quicker."""

from __future__ import annotations

import time
from contextlib import closing

from hannan.equilibria.search import Search

_LONGEST_STEP = 0.1  # seconds; the rest of a longer one was spent compiling or importing


def race(leader: Search, rival: Search, head_start: float) -> Search:
    """Both searches' steps. After the leader's head start in seconds, they share the time."""
    with closing(leader), closing(rival):
        spent = {leader: 0.0, rival: head_start}
        while spent:
            search = min(spent, key=spent.__getitem__)
            began = time.thread_time()
            try:
                found = next(search)
            except StopIteration:
                del spent[search]
                continue
            spent[search] += min(time.thread_time() - began, _LONGEST_STEP)
            yield found
