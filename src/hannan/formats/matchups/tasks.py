"""Agents' scores by task: as a matrix, or with a row for each agent and task."""

from __future__ import annotations

import re

import numpy as np

from hannan.base import inputs
from hannan.base.errors import InputError, brief
from hannan.base.limits import require_memory
from hannan.base.reports import counted
from hannan.formats.matchups.meaning import Meaning
from hannan.formats.matchups.records import is_entry, is_word
from hannan.formats.matchups.results import Results, require_agents, some_of
from hannan.formats.matchups.sheets import (
    Sheet,
    numbered,
    require_distinct,
    require_no_summary,
    sheet_of_table,
    without_ignored,
)
from hannan.formats.table import Table

_AGENTS = re.compile(r"(?i)(model|agent|system|method|algorithm)([ _]?(name|id))?")


def task_sheet(table: Table, meaning: Meaning) -> Sheet:
    listed, note = without_ignored(table, meaning)
    if listed.width == 3 and len(listed) and meaning.labels is None:
        tasks = listed.labels(1).distinct
        if all(map(is_word, tasks)):
            sheet = _pivoted(listed, note)
            agents_are_second = bool(_AGENTS.fullmatch(listed.names[1]))
            return _transposed(sheet) if agents_are_second and meaning.tasks is True else sheet
    return sheet_of_table(table, meaning)


def _pivoted(table: Table, note: str) -> Sheet:
    if not table.is_frame and is_entry(table.header[2]):
        table = table.headless()
    agents, tasks = table.labels(0), table.labels(1)
    shape = len(agents.distinct), len(tasks.distinct)
    require_memory(48.0 * shape[0] * shape[1], "the table of scores")
    rows = np.full(shape, -1)
    rows[agents.codes, tasks.codes] = np.arange(len(table))
    kept = rows[agents.codes, tasks.codes]
    repeated = kept != np.arange(len(table))
    if repeated.any():
        i = int(repeated.argmax())
        raise table.error(int(kept[i]), None, f"this agent and task repeat {table.place(i)}")
    scores = np.where(rows < 0, np.nan, table.numbers([2], holes=True)[rows, 0])

    def place(i: int, j: int) -> str:
        return "the list" if rows[i, j] < 0 else table.place(rows[i, j])

    return Sheet(agents.distinct, tasks.distinct, scores, place, note=note)


def read_tasks(sheet: Sheet, meaning: Meaning) -> Results:
    meaning.require_only("scores by task", "tasks", "lower", "missing", "ignore", "labels")
    _require_numbers(sheet)
    if meaning.tasks not in (True, "rows"):
        raise InputError(f"tasks must be true, false or 'rows', not {brief(meaning.tasks)}")
    if meaning.tasks == "rows":
        sheet = _transposed(sheet)
    agents = sheet.rows or numbered(len(sheet.values))
    tasks = sheet.columns or numbered(sheet.values.shape[1])
    require_agents(len(agents))
    require_distinct(agents, "agent", lambda i: sheet.place(i, 0))
    require_distinct(tasks, "task", lambda j: sheet.place(0, j))
    require_no_summary(tasks if meaning.tasks == "rows" else (), lambda j: sheet.place(0, j))
    scores = sheet.values.copy()
    for name in meaning.lower:
        scores[:, tasks.index(inputs.choice("task", name, tasks))] *= -1

    holes, notes = np.isnan(scores), [sheet.note]
    if meaning.missing is not None:
        inputs.choice("missing", meaning.missing, ("skip", "worst"))
    elif holes.any():
        i, j = inputs.first(holes)
        raise InputError(
            f"{sheet.place(i, j)}: {brief(agents[i])} has no score on {brief(tasks[j])}: give "
            "missing='skip' to leave out such tasks, or 'worst' to count it last (--missing)"
        )
    skipped = holes.any(axis=0) if meaning.missing == "skip" else holes.all(axis=0)
    scores = np.where(holes, np.fmin.reduce(scores, axis=0), scores)
    level = ~skipped & (scores == scores[0]).all(axis=0)
    for left_out, reason in (skipped, "scores are missing"), (level, "all agents score the same"):
        if left_out.any():
            notes.append(f"Left out, as {reason}: {some_of(np.array(tasks)[left_out].tolist())}.")
    kept = np.flatnonzero(~skipped & ~level).tolist()
    if not kept:
        raise InputError("no task is left that tells the agents apart")
    results = Results("tasks", agents, scores[:, kept], tasks=tuple(tasks[j] for j in kept))
    reading = f"scores on {counted(len(kept), 'task')}, each scaled from worst to best"
    return results.read_as(f"{reading}: {some_of(results.tasks)}").noted(*notes)


def _transposed(sheet: Sheet) -> Sheet:
    def place(i: int, j: int) -> str:
        return sheet.place(j, i)

    return Sheet(sheet.columns, sheet.rows, sheet.values.T, place, note=sheet.note)


def _require_numbers(sheet: Sheet) -> None:
    cure = "if that column is no task, leave it out with ignore= (--ignore)"
    if sheet.words:
        i, j, word = sheet.words[0]
        raise InputError(f"{sheet.place(i, j)}: {brief(word)} is not a score: {cure}")
    if sheet.details is not None:
        _, i, j = inputs.first(~np.isnan(sheet.details))
        raise InputError(f"{sheet.place(i, j)}: this is more than one score: {cure}")
