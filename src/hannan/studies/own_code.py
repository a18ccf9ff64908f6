"""A user's own code in a game or a learner, and whether it has changed."""

from __future__ import annotations

import contextlib
import dis
import functools
import hashlib
import importlib.util
import os
import random
import site
import sys
import sysconfig
import types
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

_ATOMS = type(None), bool, int, float, complex, str, bytes, range, type(...)
_GENERATORS = random.Random, np.random.Generator, np.random.RandomState
# What Python notes in a class for itself, or changes as the class is used.
_BOOKKEEPING = {
    "__annotations__",
    "__dataclass_fields__",
    "__dataclass_params__",
    "__dict__",
    "__firstlineno__",
    "__slotnames__",
    "__weakref__",
    "_abc_impl",
}


class OwnCode(NamedTuple):
    """What is known of the code in an object.

    Attributes:
        digest: Changes with the object's data, its code, and the code and data that these name.
            It is never the same twice if some part cannot be read.
        modules: The user's modules that it draws on, as opposed to installed libraries.
        shares_generator: Whether its functions draw from a random generator outside the object.
            Copies of that would all give the same numbers.
    """

    digest: str
    modules: frozenset[str]
    shares_generator: bool


def examine(thing: object) -> OwnCode:
    walk = _Walk()
    try:
        digest = walk.digest(thing)
    except Exception:  # it is too deep, or a user's object answers with an error
        digest = _unknown()
    return OwnCode(digest, frozenset(walk.modules), walk.shares_generator)


def _unknown() -> str:
    return os.urandom(16).hex()


class _Walk:
    """Follows the user's code to all that it names. A library counts by its version and file."""

    def __init__(self) -> None:
        self.modules: set[str] = set()
        self.shares_generator = False
        # The values are kept so that no other can take their ids.
        self._seen: dict[int, tuple[object, str]] = {}

    def digest(self, value: object) -> str:
        if type(value) in _ATOMS:
            return repr(value)
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "a cycle"
            parts = [type(value).__name__, *map(self.digest, self._parts(value))]
            self._seen[id(value)] = value, hashlib.sha256(repr(parts).encode()).hexdigest()
        return self._seen[id(value)][1]

    def _parts(self, value: Any) -> Sequence[object]:
        """The values that together determine `value`."""
        if type(value) in (list, tuple):
            return list(value)
        if type(value) in (dict, types.MappingProxyType):
            return list(value.items())
        if type(value) in (set, frozenset):
            return sorted(map(self.digest, value))
        if type(value) is np.ndarray and not value.dtype.hasobject:
            return [str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).digest()]
        if isinstance(value, types.CodeType):
            return [value.co_code, value.co_consts, value.co_names, value.co_exceptiontable]
        if isinstance(value, types.ModuleType):
            self._note_if_own(value.__name__)
            return [value.__name__, _module_stamp(value.__name__)]
        if isinstance(value, type):
            return self._class_parts(value)
        if isinstance(value, types.FunctionType):
            return self._function_parts(value)
        if isinstance(value, types.MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, property):
            return [value.fget, value.fset]
        if isinstance(value, functools.cached_property):
            return [value.func]
        if _is_library(type(value).__module__) and hasattr(value, "__wrapped__"):
            # A function that is compiled, memoized, or a static or class method.
            return [value.__wrapped__]
        return _pickled_parts(value)

    def _note_if_own(self, module: str) -> bool:
        is_own = not _is_library(module)
        if is_own:
            self.modules.add(module)
        return is_own

    def _class_parts(self, kind: type) -> list[object]:
        if not self._note_if_own(kind.__module__):
            return [kind.__module__, kind.__qualname__, _module_stamp(kind.__module__)]
        members = {name: x for name, x in vars(kind).items() if name not in _BOOKKEEPING}
        return [kind.__qualname__, kind.__bases__, members]

    def _function_parts(self, function: types.FunctionType) -> list[object]:
        enclosed = []
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # it is not yet filled
                enclosed.append(cell.cell_contents)
        # Not `__module__`, which a library's decorator copies from the function that it wraps.
        module = function.__globals__.get("__name__", "")
        if not self._note_if_own(module):
            return [module, function.__qualname__, _module_stamp(module), enclosed]
        codes = list(_nested(function.__code__))
        names = sorted({name for code in codes for name in code.co_names})
        read = self._named(function.__globals__, names, prefix="")
        if any(isinstance(x, _GENERATORS) for x in [*read.values(), *enclosed]):
            self.shares_generator = True
        imported = [_module_stamp(name) for code in codes for name in _imports(code)]
        defaults = function.__defaults__, function.__kwdefaults__
        return [function.__code__, defaults, vars(function), enclosed, read, imported]

    def _named(
        self, scope: Mapping[str, object], names: list[str], prefix: str
    ) -> dict[str, object]:
        """What the names may stand for in `scope`, or in the user's modules that it holds."""
        found = {}
        for name in names:
            if name not in scope:
                continue
            value = found[prefix + name] = scope[name]
            if isinstance(value, types.ModuleType) and self._note_if_own(value.__name__):
                others = [other for other in names if other != name]
                found |= self._named(vars(value), others, f"{prefix}{name}.")
        return found


def _pickled_parts(value: object) -> list[object]:
    """What a pickle of `value` would hold, but for results that it has only remembered."""
    try:
        recipe = value.__reduce_ex__(4)
    except Exception:  # such as a lock, or an open file
        return [_unknown()]
    if isinstance(recipe, str):
        return [recipe]
    parts = [list(part) if isinstance(part, Iterator) else part for part in recipe]
    if len(parts) > 2 and isinstance(state := parts[2], dict):
        parts[2] = {
            name: x
            for name, x in state.items()
            if not isinstance(getattr(type(value), str(name), None), functools.cached_property)
        }
    return parts


def _nested(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _nested(constant)


def _imports(code: types.CodeType) -> list[str]:
    return [step.argval for step in dis.get_instructions(code) if step.opname == "IMPORT_NAME"]


def _file_of(module: str) -> str | None:
    if module in sys.modules:
        return getattr(sys.modules[module], "__file__", None)
    try:
        spec = importlib.util.find_spec(module)
    except (ImportError, ValueError):
        return None
    return spec.origin if spec and spec.has_location else None


def _is_library(module: str) -> bool:
    package = module.partition(".")[0]
    if package == "hannan":
        return True
    if package == "__main__":
        return False
    file = _file_of(module) or _file_of(package)
    if file is None:
        return package in sys.stdlib_module_names
    installed = sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()
    return any(Path(file).is_relative_to(folder) for folder in installed)


def _module_stamp(module: str) -> str:
    """Changes with the module's file, or with its package's version."""
    file = _file_of(module)
    if file is None or not os.path.isfile(file):
        return ""
    package = sys.modules.get(module.partition(".")[0])
    version = getattr(package, "__dict__", {}).get("__version__")
    return f"{version} {_file_digest(file, os.stat(file).st_mtime_ns)}"


@functools.cache
def _file_digest(file: str, _changed: int) -> str:
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()
