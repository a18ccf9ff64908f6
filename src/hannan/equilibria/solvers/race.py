"""Two searches by turns, where neither is known to be the quicker."""

from __future__ import annotations

import time
from contextlib import closing

from hannan.equilibria.search import Search

_LONGEST_STEP = 0.1  # seconds; the rest of a longer one was spent compiling or importing
_RIVAL_SHARE = 0.7  # of the leader's time


def race(leader: Search, rival: Search, head_start: float) -> Search:
    """Both searches' steps. The leader has a head start in seconds, and then most of the time."""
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
            seconds = min(time.thread_time() - began, _LONGEST_STEP)
            spent[search] += seconds if search is leader else seconds / _RIVAL_SHARE
            yield found
