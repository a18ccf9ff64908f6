"""Learners and games spelled as text, such as `hedge:eta=0.1` or `bandit(blum-mansour)`."""

from __future__ import annotations

import ast
import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from hannan.base.errors import InputError, brief
from hannan.base.inputs import choice, count, real

_SPEC = re.compile(r"([^:(]*)(\(.*?\))?(?::(.*))?", re.DOTALL)
_KEYWORD = re.compile(r"([A-Za-z][\w-]*)\s*=(.*)", re.DOTALL)
_GRID = re.compile(r"linspace\(([^()]*)\)")
_WORDS = {"true": True, "false": False, "none": None}
_LONGEST, _DEEPEST = 1_000_000, 40


def hyphenated(name: str) -> str:
    """`StoltzLugosi` or `stoltz_lugosi` as `stoltz-lugosi`."""
    parted = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", name.strip())
    return parted.replace("_", "-").lower()


def known(spec: str, names: Iterable[str]) -> str | None:
    """The name that `spec` starts with, whatever its case and hyphens."""
    letters = hyphenated(re.split(r"[:(]", spec)[0]).replace("-", "")
    return next((name for name in names if name.replace("-", "") == letters), None)


def build(kind: str, spec: str, makers: Mapping[str, Callable[..., Any]]) -> Any:
    """Call the maker that `spec` names, with the arguments that it gives."""
    match = _SPEC.fullmatch(spec.strip())
    if not match or len(spec) > _LONGEST or spec.count(":") > _DEEPEST:
        raise InputError(f"cannot read the {kind} {brief(spec)}: write NAME or NAME:KEY=VALUE,...")
    name = choice(kind, known(spec, makers) or hyphenated(match[1]), makers)
    args, options = [], {}
    for item in _split(match[2] or "") + _split(match[3] or ""):
        if not (keyword := _KEYWORD.fullmatch(item)):
            args.append(_value(item))
        elif (key := keyword[1].replace("-", "_")) in options:
            raise InputError(f"{name} is given {key} twice")
        else:
            options[key] = _value(keyword[2].strip())
    signature = inspect.signature(makers[name])
    try:
        signature.bind(*args, **options)
    except TypeError as error:
        takes = ", ".join(signature.parameters) or "no parameters"
        raise InputError(f"{name}: {error}; it takes {takes}") from None
    return makers[name](*args, **options)


def _split(text: str) -> list[str]:
    """The parts between commas that no bracket encloses."""
    items, depth, start = [], 0, 0
    for at, character in enumerate(text + ","):
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth == 0:
            items.append(text[start:at].strip())
            start = at + 1
    if depth:
        raise InputError(f"the brackets in {brief(text)} do not match")
    return [item for item in items if item]


def _value(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if (grid := _GRID.fullmatch(text)) and len(ends := _split(grid[1])) == 3:
        low, high = (real("an end of linspace", _value(end)) for end in ends[:2])
        return np.linspace(low, high, count("linspace's count", _value(ends[2]), most=10**6))
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text[1:-1] if text.startswith("(") else text
