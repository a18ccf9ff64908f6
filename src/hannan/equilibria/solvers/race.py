"""Two searches by turns, where neither is known to be the quicker.

Turns are counted in steps and never in seconds, so that the same search wins on every call.
"""

from __future__ import annotations

from contextlib import closing
from itertools import islice

from hannan.equilibria.search import Search


def race(leader: Search, rival: Search, head_start: int, pace: int) -> Search:
    """The leader takes `head_start` steps, and then `pace` for each of the rival's."""
    with closing(leader), closing(rival):
        yield from islice(leader, head_start)
        for found in rival:
            yield found
            yield from islice(leader, pace)
        yield from leader
