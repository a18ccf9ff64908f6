"""Checks at the door: each returns a clean value or raises an InputError that names the cure."""

from __future__ import annotations

import contextlib
import math
import numbers
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from hannan.base.arrays import Bools, Floats
from hannan.base.errors import InputError, brief
from hannan.base.limits import require_memory

MOST_ROUNDS = 10**15  # counts are kept in float64, which is exact up to 9e15
_MOST_OPTIONS_SHOWN = 40

Watcher = TypeVar("Watcher")


def count(name: str, value: object, least: int = 1, most: int = MOST_ROUNDS) -> int:
    """A whole number. A whole float such as 1e6 is welcome."""
    whole = _as_whole(value)
    if whole is None or whole < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {brief(value)}")
    if whole > most:
        raise InputError(f"{name} must be at most {most:,}, not {brief(value)}")
    return whole


def _as_whole(value: object) -> int | None:
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        return int(value)
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return int(value)
    return None


def real(
    name: str,
    value: object,
    *,
    above: float = -math.inf,
    least: float = -math.inf,
    below: float = math.inf,
    most: float = math.inf,
) -> float:
    """A finite number within the given limits."""
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        with contextlib.suppress(OverflowError):
            number = float(value)
            if above < number < below and least <= number <= most:
                return number
    limits = {"above": above, "at least": least, "below": below, "at most": most}
    wanted = " and ".join(f"{word} {x:g}" for word, x in limits.items() if math.isfinite(x))
    raise InputError(f"{name} must be a finite number {wanted}".strip() + f", not {brief(value)}")


def watcher(progress: Watcher) -> Watcher:
    """A function that is told of progress, or None."""
    if progress is not None and not callable(progress):
        raise InputError(f"progress must be a function of one number, not {brief(progress)}")
    return progress


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be true or false, not {brief(value)}")
    return bool(value)


def choice(name: str, value: object, options: Collection[str]) -> str:
    """One of the `options`."""
    if isinstance(value, str) and value in options:
        return value
    from difflib import get_close_matches

    close = get_close_matches(str(value).lower(), options, n=1)
    hint = f"did you mean {close[0]!r}? " if close else ""
    shown = list(options)[:_MOST_OPTIONS_SHOWN]
    if len(options) > len(shown):
        shown.append("...")
    raise InputError(f"unknown {name} {brief(value)}: {hint}choose from {', '.join(shown)}")


def floats(name: str, value: Any) -> Floats:
    """A C-ordered float64 array, which may be `value` itself."""
    if hasattr(type(value), "collect_schema") and hasattr(value, "collect"):  # a lazy frame
        value = value.collect()
    if hasattr(value, "toarray"):  # a sparse matrix
        require_memory(8 * math.prod(value.shape), f"{name} as a dense array")
        value = value.toarray()
    if isinstance(value, np.ma.MaskedArray):
        value = np.ma.filled(value.astype(np.float64), np.nan)
    try:
        array = np.asarray(value)
    except ValueError:
        raise InputError(f"the parts of {name} have mismatched shapes: {_shapes(value)}") from None
    if array.dtype.kind in "biufO":
        require_memory(8 * array.size, name)
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            return np.asarray(array, np.float64, order="C")
    raise InputError(f"{name} must hold real numbers only, not {brief(value)}")


def _shapes(parts: Iterable[ArrayLike]) -> str:
    try:
        distinct = dict.fromkeys(np.shape(part) for part in parts)
    except ValueError:
        return "some rows are longer than others"
    return ", ".join(map(str, distinct))


def finite(name: str, value: object, ndim: int | None = None) -> Floats:
    """A non-empty array of finite numbers, which may be `value` itself."""
    return ranged(name, value, ndim)[0]


def ranged(name: str, value: object, ndim: int | None = None) -> tuple[Floats, float, float]:
    """A `finite` array, with its least and greatest values."""
    array = floats(name, value)
    if ndim is not None and array.ndim != ndim:
        raise InputError(f"{name} must have {ndim} dimension(s), but has shape {array.shape}")
    if array.size == 0:
        raise InputError(f"{name} must not be empty, but has shape {array.shape}")
    low, high = float(array.min()), float(array.max())
    if not (math.isfinite(low) and math.isfinite(high)):
        place = first(~np.isfinite(array))
        where = f"{name}{list(place)}" if place else name
        raise InputError(f"{where} is {array[place]}: every value must be finite")
    return array, low, high


def returned(name: str, value: object, size: int, at: object) -> Floats:
    """The `size` finite numbers that a user's function returned at a point."""
    with contextlib.suppress(InputError):
        array = np.atleast_1d(floats(name, value))
        if array.shape == (size,) and all(map(math.isfinite, array.tolist())):
            return array
    place = np.array2string(at, separator=", ", threshold=20) if isinstance(at, np.ndarray) else at
    raise InputError(
        f"{name} must return {size} finite numbers, but gave {brief(value)} at {place}"
    )


def first(mask: Bools) -> tuple[int, ...]:
    """The index of the first true entry."""
    return tuple(int(i) for i in np.unravel_index(mask.argmax(), mask.shape))


def each(name: str, value: object, size: int, least: float = -math.inf) -> Floats:
    """A copy with one number for each of `size` parts; a single number serves all."""
    array = finite(name, value)
    if array.shape not in ((), (size,)):
        raise InputError(f"{name} must be one number or {size} of them, not shape {array.shape}")
    real(name, array.min(), least=least)
    return np.full(size, array)


def point(name: str, value: Any) -> Any:
    """A number, or a tuple of them."""
    if hasattr(value, "iloc") and list(value.index) != list(range(len(value))):
        raise InputError(f"{name} goes by position, not by label: give a list in the game's order")
    array = finite(name, value)
    if array.ndim == 0:
        return np.asarray(value).item()  # a whole number stays whole
    return tuple(finite(name, array, ndim=1).tolist())


def distribution(name: str, value: object, shape: tuple[int, ...] | None = None) -> Floats:
    """Probabilities, renormalized to absorb the rounding of typed decimals."""
    array, least, _ = ranged(name, value)
    if shape is not None and array.shape != shape:
        raise InputError(f"{name} must have shape {shape}, not {array.shape}")
    if least < -1e-9:
        raise InputError(f"{name} holds the negative probability {least:g}")
    if least < 0:
        array = np.maximum(array, 0)
    total = array.sum()
    if abs(total - 1) > 1e-6:
        raise InputError(f"{name} must sum to 1, not {total:.9g}: divide it by its sum")
    return array / total


def labels(name: str, value: object, size: int | None = None) -> tuple[str, ...]:
    """Names in a fixed order, as text."""
    if isinstance(value, str | bytes | set | frozenset) or not isinstance(value, Iterable):
        raise InputError(f"{name} must be a list of labels, not {brief(value)}")
    names = tuple(str(label) for label in value)
    if size is not None and len(names) != size:
        raise InputError(f"{name} needs {size} labels, but has {len(names)}")
    return names


def by_label(name: str, value: Any, *axes: Sequence[object]) -> Any:
    """A dict, Series or frame in the order of its labels. Anything else is left as it is."""
    if isinstance(value, Mapping) and len(axes) == 1:
        given = [list(value)]
        values = floats(name, list(value.values()))
    elif hasattr(value, "iloc") and value.ndim == len(axes):
        given = [list(axis) for axis in value.axes]
        values = floats(name, value)
    else:
        return value
    for axis, (own, wanted) in enumerate(zip(given, axes, strict=True)):
        places = {str(label): i for i, label in enumerate(own)}
        names = [str(label) for label in wanted]
        is_unlabeled = own == list(range(len(own)))
        if len(places) == len(own) == len(names) and places.keys() == set(names):
            values = np.take(values, [places[label] for label in names], axis)
        elif not is_unlabeled and list(map(str, own)) != names:
            raise InputError(f"{name} has the labels {brief(own)}, but needs {brief(names)}")
    return values


def listed(name: str, value: object) -> Sequence[Any]:
    """A non-empty list."""
    if isinstance(value, str | bytes | dict) or not isinstance(value, Iterable):
        raise InputError(f"{name} must be a list, not {brief(value)}")
    if isinstance(value, range):
        require_memory(40 * len(value), name)
    items = list(value)
    if not items:
        raise InputError(f"{name} must not be empty")
    return items


def seed(value: object) -> int:
    """The given seed, or a fresh one that is short enough to type back in."""
    if value is None:
        return int.from_bytes(os.urandom(4))
    return count("seed", value, least=0, most=2**128)
