"""What a command returns, and how it writes a history."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

import hannan as hn
from hannan.base.reports import Printable, Report, Table, report_of

DONE = 0
FAILED = 1
BAD_INPUT = 2
NOT_CONVERGED = 3
INTERRUPTED = 130


class Result(Protocol):
    """Printed as its `repr`, or as its `to_dict()` in JSON."""

    def to_dict(self) -> Mapping[str, object]: ...


class Outcome(NamedTuple):
    """What to print, and the exit status.

    `commit` saves the command's state. It is called only once the result has been printed, so
    that a result which never arrived can be had by running the command again.
    """

    result: Result
    status: int = DONE
    commit: Callable[[], object] | None = None


class Message(Printable):
    """A result made of paragraphs, tables and other results. `facts` are its JSON."""

    def __init__(
        self, parts: Sequence[str | Table | Printable], facts: Mapping[str, object]
    ) -> None:
        self.parts = parts
        self.facts = facts

    def _report(self) -> Report:
        report: Report = []
        for part in self.parts:
            report += report_of(part) if isinstance(part, Printable) else [part]
        return report

    def to_dict(self) -> Mapping[str, object]:
        return self.facts


class History(Protocol):
    """A result with a table and a figure."""

    def to_frame(self) -> object: ...

    def plot(self, path: str, /) -> object: ...


def write_history(result: History, options: Namespace) -> None:
    """Write the table of `--output` and the figure of `--plot`, where they are asked for."""
    if options.output:
        hn.write_table(result.to_frame(), options.output)
    if options.plot:
        result.plot(options.plot)
