"""The files that a command names. An argument's `type` says what the command does with it.

    command.add_argument("--plot", type=FigureFile, metavar="FILE")

Each type is still the text that the user typed.
"""

from __future__ import annotations

import itertools
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from hannan.base.errors import InputError
from hannan.base.locks import locked
from hannan.base.paths import as_path, require_writable, same_file


class File(str):
    """A path on the command line."""

    def check(self) -> None:
        """Refuse a file that cannot serve, before any work is done that a typo would lose."""
        if not self:
            raise InputError("a file's name must not be empty")


class InputFile(File):
    """A file that is only read."""


class OutputFile(File):
    """A file that is written."""

    def check(self) -> None:
        super().check()
        require_writable(self)


class TableFile(OutputFile):
    """An output whose suffix names a format of table."""

    def check(self) -> None:
        from hannan.base.suffixes import table_format

        super().check()
        table_format(as_path(self))


class FigureFile(OutputFile):
    """An output whose suffix names a format of figure."""

    def check(self) -> None:
        from hannan.base.suffixes import figure_format

        super().check()
        figure_format(as_path(self))


class StateFile(OutputFile):
    """A file that is read and then written back. One command at a time may use it."""


@contextmanager
def guarded(options: Namespace) -> Iterator[None]:
    """Check the files among `options`, and keep other commands from the state files."""
    files = _files_among(options)
    for file in files:
        file.check()
    for file, other in itertools.permutations(files, 2):
        if isinstance(file, OutputFile) and same_file(file, other):
            raise InputError(
                f"writing {file} would overwrite {other}, which this command also uses: "
                "name another file"
            )
    with ExitStack() as locks:
        for file in files:
            if isinstance(file, StateFile):
                locks.enter_context(locked(file))
        yield


def _files_among(options: Namespace) -> list[File]:
    files = []
    for value in vars(options).values():
        values = value if isinstance(value, list) else [value]
        files += [item for item in values if isinstance(item, File)]
    return files
