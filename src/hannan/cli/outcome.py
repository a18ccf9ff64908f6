"""What a command returns, and how it writes its files."""

from __future__ import annotations

import itertools
from argparse import Namespace
from dataclasses import dataclass
from typing import Any

import hannan as hn
from hannan.base.paths import replacing
from hannan.base.reports import Printable, Report

Outcome = tuple[Any, int]


@dataclass(repr=False)
class Message(Printable):
    parts: Report
    facts: dict[str, Any]

    def _report(self) -> Report:
        return self.parts

    def to_dict(self) -> dict[str, Any]:
        return self.facts


def game_of(options: Namespace) -> Any:
    names = "layout", "labels", "symmetric", "decimal", "sheet"
    return hn.as_game(options.game, **{name: getattr(options, name) for name in names})


def write_table(path: str, header: Any, rows: Any) -> None:
    from hannan.formats.rows import write_rows

    with replacing(path) as draft:
        write_rows(draft, itertools.chain([header], rows))


def write_history(result: Any, options: Namespace) -> None:
    if options.output:
        frame = result.to_frame()
        write_table(options.output, list(frame), frame.itertuples(index=False))
    if options.plot:
        result.plot(options.plot)
