"""Learners and games spelled as text, such as `hedge:eta=0.1` or `bandit(blum-mansour)`."""

from __future__ import annotations

import ast
import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

import numpy as np

from hannan.base.errors import InputError, brief
from hannan.base.inputs import choice, count, real

_SPEC = re.compile(r"(?P<name>[^:(]*)(?P<bracketed>\(.*?\))?(?::(?P<after_colon>.*))?", re.DOTALL)
_KEYWORD = re.compile(r"(?P<key>[A-Za-z][\w-]*)\s*=(?P<value>.*)", re.DOTALL)
_GRID = re.compile(r"linspace\(([^()]*)\)")
_WORDS = {"true": True, "false": False, "none": None}
_LONGEST = 1_000_000  # characters
_DEEPEST = 40  # colons, and so specs within specs
_MOST_POINTS = 10**6

Made = TypeVar("Made")


def hyphenated(name: str) -> str:
    """`StoltzLugosi` or `stoltz_lugosi` as `stoltz-lugosi`."""
    parted = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", name.strip())
    return parted.replace("_", "-").lower()


def known(spec: str, names: Iterable[str]) -> str | None:
    """The name that `spec` starts with, whatever its case and hyphens."""
    letters = hyphenated(re.split(r"[:(]", spec)[0]).replace("-", "")
    return next((name for name in names if name.replace("-", "") == letters), None)


def build(kind: str, spec: str, makers: Mapping[str, Callable[..., Made]]) -> Made:
    """Call the maker that `spec` names, with the arguments that it gives."""
    match = _SPEC.fullmatch(spec.strip())
    if not match or len(spec) > _LONGEST or spec.count(":") > _DEEPEST:
        raise InputError(f"cannot read the {kind} {brief(spec)}: write NAME or NAME:KEY=VALUE,...")
    name = choice(kind, known(spec, makers) or hyphenated(match["name"]), makers)
    items = _split(match["bracketed"] or "") + _split(match["after_colon"] or "")
    by_position, by_name = _arguments(name, items)
    signature = inspect.signature(makers[name])
    try:
        signature.bind(*by_position, **by_name)
    except TypeError as error:
        takes = ", ".join(signature.parameters) or "no parameters"
        raise InputError(f"{name}: {error}; it takes {takes}") from None
    return makers[name](*by_position, **by_name)


def _arguments(name: str, items: list[str]) -> tuple[list[object], dict[str, object]]:
    by_position = []
    by_name = {}
    for item in items:
        keyword = _KEYWORD.fullmatch(item)
        if keyword is None:
            by_position.append(_value(item))
            continue
        key = keyword["key"].replace("-", "_")
        if key in by_name:
            raise InputError(f"{name} is given {key} twice")
        by_name[key] = _value(keyword["value"].strip())
    return by_position, by_name


def _split(text: str) -> list[str]:
    """The parts between commas that no bracket encloses."""
    items = []
    depth = start = 0
    for at, character in enumerate(text + ","):
        if character in "([{":
            depth += 1
        elif character in ")]}":
            depth -= 1
        elif character == "," and depth == 0:
            items.append(text[start:at].strip())
            start = at + 1
    if depth:
        raise InputError(f"the brackets in {brief(text)} do not match")
    return [item for item in items if item]


def _value(text: str) -> object:
    """A word such as `true`, a `linspace`, a Python literal, or else the text itself."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    grid = _GRID.fullmatch(text)
    if grid and len(_split(grid[1])) == 3:
        low, high, points = map(_value, _split(grid[1]))
        return np.linspace(
            real("an end of linspace", low),
            real("an end of linspace", high),
            count("linspace's count", points, most=_MOST_POINTS),
        )
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        is_base = text.startswith("(")  # as in `bandit(hedge)`
        return text[1:-1] if is_base else text
