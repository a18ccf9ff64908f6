"""Learners' states as format 1 held them: padded, nameless, and as they lay in memory."""

from __future__ import annotations

from typing import NamedTuple

from hannan.base.arrays import Floats
from hannan.learners.contract.program import Program
from hannan.numerics.vectors import padded

_NOTES = 8  # the words that some states began with, for their single numbers


class _Layout(NamedTuple):
    """Where each single number, vector and square matrix started, and the size of the whole."""

    size: int
    numbers: dict[str, int]
    vectors: dict[str, int]
    matrix: str | None = None


def _layout(kernel: str, n: int) -> _Layout:
    room = padded(n)

    def rows(start: int, *names: str) -> _Layout:
        starts = {name: start + i * room for i, name in enumerate(names)}
        return _Layout(start + len(names) * room, {}, starts)

    def notes(numbers: str, *vectors: str) -> _Layout:
        places = {name: i for i, name in enumerate(numbers.split())}
        return rows(_NOTES, *vectors)._replace(numbers=places)

    return {
        "hedge": rows(0, "totals"),
        "optimistic_hedge": rows(0, "totals"),
        "weighted_majority": rows(0, "totals"),
        "greedy": rows(0, "lags"),
        "fixed_share": rows(0, "lags"),
        "regret_matching": rows(0, "regrets"),
        "sample_means": rows(0, "counts", "means", "widths"),
        "box_ascent": rows(0, "forecast", "energy"),
        "simplex_ascent": _Layout(room + 1, {"energy": room}, {"forecast": 0}),
        "adahedge": _Layout(n + 2, {"gap": n, "mass": n + 1}, {"lags": 0}),
        "tsallis_inf": _Layout(n + 1, {"level": n}, {"totals": 0}),
        "hart_mas_colell": _Layout(n * room, {}, {}, "regrets"),
        "stoltz_lugosi": _Layout(2 * n * room, {}, {}, "regrets"),
        "ml_poly": notes("largest", "sums", "squares"),
        "bernstein": notes("", "sums", "squares"),
        "regret_testing": notes("signal_round draws locked_at", "mixture", "regrets"),
        "foster_young": notes(
            "period_end draws on_trial usual_loss usual_rounds", "mixture", "trial_loss", "trials"
        ),
        "germano_lugosi": notes("period_end draws stage periods_done strayed", "center", "regrets"),
    }[kernel]


def _kernel_name(program: Program) -> str | None:
    """None for a user's kernel, or for none at all. Their state was, and is, one array."""
    if program.kernel is None or not program.kernel.built_in:
        return None
    return program.kernel.body.__name__


def state_size(program: Program, n: int) -> int:
    """The words that a program's state took, with its padding."""
    kernel = _kernel_name(program)
    if kernel is None:
        return padded(sum(array.size for array in program.first_state.values()))
    if program.base is None:
        return padded(_layout(kernel, n).size)
    rates = n * padded(n) if kernel == "blum_mansour" else 0
    return program.copies * row_size(program.base, n) + rates


def row_size(program: Program, n: int) -> int:
    """A copy's row had its strategy, its losses and its state."""
    return 2 * padded(n) + state_size(program, n)


def state_by_name(program: Program, n: int, words: Floats) -> dict[str, Floats]:
    """The named arrays in (..., size) words."""
    kernel, leading = _kernel_name(program), words.shape[:-1]
    if kernel is None:
        declared = [(name, x) for name, x in program.first_state.items() if x.size]
        return {name: words[..., : x.size].reshape(*leading, *x.shape) for name, x in declared}
    if program.base is not None:
        rows = words[..., : program.copies * row_size(program.base, n)]
        if program.copies > 1:
            rows = rows.reshape(*leading, program.copies, -1)
        return {f"base.{name}": x for name, x in row_by_name(program.base, n, rows).items()}
    layout = _layout(kernel, n)
    found = {name: words[..., start] for name, start in layout.numbers.items()}
    found |= {name: words[..., start : start + n] for name, start in layout.vectors.items()}
    if layout.matrix:
        found[layout.matrix] = words[..., : n * padded(n)].reshape(*leading, n, -1)[..., :n]
    if kernel == "adahedge":
        found["recent_gap"] = 0.0 * found["gap"]
    return found


def row_by_name(program: Program, n: int, rows: Floats) -> dict[str, Floats]:
    return {"strategy": rows[..., :n], **state_by_name(program, n, rows[..., 2 * padded(n) :])}
