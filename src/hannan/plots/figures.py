"""Making and saving a figure, the same way for every plot."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from hannan.base.paths import replacing
from hannan.base.reports import plain
from hannan.base.suffixes import figure_format
from hannan.plots.fonts import give_fonts

Destination = str | os.PathLike[str] | None

_STYLE: Any = {
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
    "legend.frameon": False,
}


def literal(text: str, longest: int = 40) -> str:
    """A user's text, so that Matplotlib neither typesets nor hides it."""
    text = plain(text if len(text) <= longest else text[: longest - 3] + "...")
    if text.startswith("_"):  # a legend would leave it out
        text = " " + text
    return text.replace("$", r"\$")


@contextmanager
def panels(title: str, count: int, path: Destination) -> Iterator[tuple[Figure, Any]]:
    """Side-by-side axes to draw on. Without a path the figure is pyplot's, ready to show."""
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # `give_fonts` says it once
        size = (1 + 5 * count, 4.2)
        if path is None:
            import matplotlib.pyplot as plt

            figure = plt.figure(figsize=size, layout="constrained")
        else:
            figure = Figure(figsize=size, layout="constrained")
        figure.suptitle(literal(title, 55 * count))
        yield figure, figure.subplots(1, count, squeeze=False)[0]
        give_fonts(figure)
        if path is not None:
            with replacing(path) as draft:
                figure.savefig(draft, format=figure_format(path), dpi=120)
