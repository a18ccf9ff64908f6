"""Checks at the door: each returns a clean value or raises an InputError that names the cure."""

from __future__ import annotations

import math
import numbers
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hannan.base.arrays import Floats
from hannan.base.errors import InputError, brief
from hannan.base.limits import require_memory

MOST_ROUNDS = 10**15  # counts are kept in float64, which is exact up to 9e15


def count(name: str, value: Any, least: int = 1, most: int = MOST_ROUNDS) -> int:
    """A whole number. A whole float such as 1e6 is welcome."""
    whole = isinstance(value, numbers.Integral) or (
        isinstance(value, float | np.floating) and float(value).is_integer()
    )
    if isinstance(value, bool) or not whole or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {brief(value)}")
    if value > most:
        raise InputError(f"{name} must be at most {most:,}, not {brief(value)}")
    return int(value)


def real(
    name: str,
    value: Any,
    *,
    above: float = -math.inf,
    least: float = -math.inf,
    below: float = math.inf,
    most: float = math.inf,
) -> float:
    """A finite number within the given limits."""
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        x = math.nan if isinstance(value, int) and value.bit_length() > 1023 else float(value)
        if above < x < below and least <= x <= most:
            return x
    limits = {"above": above, "at least": least, "below": below, "at most": most}
    wanted = " and ".join(f"{word} {x:g}" for word, x in limits.items() if math.isfinite(x))
    raise InputError(f"{name} must be a finite number {wanted}".strip() + f", not {brief(value)}")


def watcher(progress: Any) -> Any:
    if progress is not None and not callable(progress):
        raise InputError(f"progress must be a function of one number, not {brief(progress)}")
    return progress


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be true or false, not {brief(value)}")
    return bool(value)


def choice(name: str, value: Any, options: Collection[str]) -> str:
    if isinstance(value, str) and value in options:
        return value
    from difflib import get_close_matches

    close = get_close_matches(str(value).lower(), options, n=1)
    hint = f"did you mean {close[0]!r}? " if close else ""
    listed = ", ".join(list(options)[:40]) + (", ..." if len(options) > 40 else "")
    raise InputError(f"unknown {name} {brief(value)}: {hint}choose from {listed}")


def floats(name: str, value: Any) -> Floats:
    """A C-ordered float64 array, which may be `value` itself."""
    if hasattr(value, "toarray"):
        require_memory(8 * math.prod(value.shape), f"{name} as a dense array")
        value = value.toarray()
    if isinstance(value, np.ma.MaskedArray):
        value = np.ma.filled(value.astype(np.float64), np.nan)
    try:
        array = np.asarray(value)
    except ValueError:
        raise InputError(f"the parts of {name} have mismatched shapes{_shapes(value)}") from None
    if array.dtype.kind in "biufO":
        require_memory(8 * array.size, name)
        try:
            return np.asarray(array, np.float64, order="C")
        except (TypeError, ValueError, OverflowError):
            pass
    raise InputError(f"{name} must hold real numbers only, not {brief(value)}")


def _shapes(parts: Any) -> str:
    try:
        return ": " + ", ".join(map(str, dict.fromkeys(np.shape(part) for part in parts)))
    except ValueError:
        return ": some rows are longer than others"


def finite(name: str, value: Any, ndim: int | None = None) -> Floats:
    """A non-empty array of finite numbers, which may be `value` itself."""
    return ranged(name, value, ndim)[0]


def ranged(name: str, value: Any, ndim: int | None = None) -> tuple[Floats, float, float]:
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


def returned(name: str, value: Any, size: int, at: Any) -> Floats:
    """The `size` finite numbers that a user's function returned at a point."""
    try:
        array = np.atleast_1d(floats(name, value))
        if array.shape == (size,) and all(map(math.isfinite, array.tolist())):
            return array
    except InputError:
        pass
    point = np.array2string(at, separator=", ", threshold=20) if isinstance(at, np.ndarray) else at
    raise InputError(
        f"{name} must return {size} finite numbers, but gave {brief(value)} at {point}"
    )


def first(mask: NDArray[np.bool_]) -> tuple[int, ...]:
    """The index of the first true entry."""
    return tuple(int(i) for i in np.unravel_index(mask.argmax(), mask.shape))


def each(name: str, value: Any, size: int, least: float = -math.inf) -> Floats:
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
    return tuple(finite(name, array, ndim=1).tolist()) if array.ndim else np.asarray(value).item()


def distribution(name: str, value: Any, shape: tuple[int, ...] | None = None) -> Floats:
    """Probabilities, renormalized to absorb the rounding of typed decimals."""
    array, least, _ = ranged(name, value)
    if shape is not None and array.shape != shape:
        raise InputError(f"{name} must have shape {shape}, not {array.shape}")
    if least < -1e-9:
        raise InputError(f"{name} holds the negative probability {least:g}")
    array = np.maximum(array, 0) if least < 0 else array
    if abs((total := array.sum()) - 1) > 1e-6:
        raise InputError(f"{name} must sum to 1, not {total:.9g}: divide it by its sum")
    return array / total


def labels(name: str, value: Any, size: int | None = None) -> tuple[str, ...]:
    if isinstance(value, str | bytes | set | frozenset) or not isinstance(value, Iterable):
        raise InputError(f"{name} must be a list of labels, not {brief(value)}")
    names = tuple(str(label) for label in value)
    if size is not None and len(names) != size:
        raise InputError(f"{name} needs {size} labels, but has {len(names)}")
    return names


def by_label(name: str, value: Any, *axes: Sequence[Any]) -> Any:
    """A dict, Series or frame in the order of its labels. Anything else is left as it is."""
    if isinstance(value, Mapping) and len(axes) == 1:
        given, values = [list(value)], floats(name, list(value.values()))
    elif hasattr(value, "iloc") and value.ndim == len(axes):
        given, values = [list(axis) for axis in value.axes], floats(name, value)
    else:
        return value
    for axis, (own, wanted) in enumerate(zip(given, axes, strict=True)):
        places, names = {str(x): i for i, x in enumerate(own)}, list(map(str, wanted))
        if len(places) == len(own) == len(names) and places.keys() == set(names):
            values = np.take(values, [places[label] for label in names], axis)
        elif own != list(range(len(own))) and list(map(str, own)) != names:
            raise InputError(f"{name} has the labels {brief(own)}, but needs {brief(names)}")
    return values


def listed(name: str, value: Any) -> Sequence[Any]:
    """A non-empty list."""
    if isinstance(value, str | bytes | dict) or not isinstance(value, Iterable):
        raise InputError(f"{name} must be a list, not {brief(value)}")
    if isinstance(value, range):
        require_memory(40 * len(value), name)
    items = list(value)
    if not items:
        raise InputError(f"{name} must not be empty")
    return items


def seed(value: Any) -> int:
    """The given seed, or a fresh one that is short enough to type back in."""
    if value is None:
        return int.from_bytes(os.urandom(4))
    return count("seed", value, least=0, most=2**128)
