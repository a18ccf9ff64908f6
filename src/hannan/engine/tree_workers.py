"""Sharing a tree's runs out among threads, while the caller's hears progress and Ctrl-C."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

import numba
import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.engine.tree_table import TreeTable
from hannan.engine.workers import Progress

_WORK_AT_ONCE = 10**7  # steps, as `SequenceForm.work` counts them


def play_tables(
    tables: Sequence[TreeTable],
    done: int,
    marks: Ints,
    threads: int | None,
    progress: Progress | None,
) -> Floats:
    """Play each run to the last mark. Returns its measures and visits, in a row for each mark."""
    style = tables[0].style
    work = style.form.work
    if style.draws_values:
        work = 10 * style.form.players * int(style.form.widths[0])
    stride = 1 if tables[0].calls_python else max(1, _WORK_AT_ONCE // work)
    ends = (marks + style.burn_in).tolist()
    reached = np.full(len(tables), done)
    stop = threading.Event()

    def play(index: int) -> list[Floats]:
        table = tables[index]
        rows: list[Floats] = []
        for end in ends:
            while reached[index] < end:
                if stop.is_set():
                    return rows
                following = min(end, int(reached[index]) + stride)
                table.play(int(reached[index]), following)
                reached[index] = following
            if end > style.burn_in:
                rows.append(np.append(table.measure(end - style.burn_in), table.tally.visits))
        table.strategies()  # which are checked
        return rows

    tables[0].play(done, done)  # no rounds, so it only compiles: here, where Ctrl-C can interrupt
    threads = 1 if tables[0].calls_python else threads or numba.config.NUMBA_NUM_THREADS
    with ThreadPoolExecutor(min(threads, len(tables))) as pool:
        try:
            tasks = [pool.submit(play, index) for index in range(len(tables))]
            while True:
                finished, running = wait(tasks, 0.1, FIRST_EXCEPTION)
                for task in finished:
                    task.result()
                if not running:
                    return np.array([task.result() for task in tasks])
                if progress:
                    progress(float(reached.mean() - done) / (ends[-1] - done))
        finally:
            stop.set()
