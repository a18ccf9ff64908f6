"""Installed fonts for the characters that Matplotlib's own font lacks, such as Chinese."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import suppress

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text


def give_fonts(figure: Figure) -> None:
    """Let every text fall back on fonts that have its characters, or say that none has."""
    texts = figure.findobj(Text)
    characters = {x for text in texts for x in text.get_text() if not (x.isascii() or x.isspace())}
    if not characters:
        return
    missing = _lacking(font_manager.findfont(font_manager.FontProperties()), characters)
    families = []
    for font in _installed() if missing else ():
        still_missing = _lacking(font.fname, missing)
        if still_missing != missing:
            families.append(font.name)
        missing = still_missing
        if not missing:
            break
    for text in texts:
        text.set_fontfamily([*text.get_fontfamily(), *families])
    if missing:
        warnings.warn(
            f"no installed font has the characters {''.join(sorted(missing)[:10])}, so the figure "
            "shows boxes: install one that has, such as Noto Sans CJK",
            stacklevel=2,
        )


def _installed() -> Iterator[font_manager.FontEntry]:
    """Upright fonts, with the regular weights first."""
    manager = font_manager.fontManager
    # Matplotlib's list is cached, and does not have fonts that were installed since.
    for path in sorted(set(font_manager.findSystemFonts()) - {x.fname for x in manager.ttflist}):
        with suppress(OSError, RuntimeError):
            manager.addfont(path)
    for font in sorted(manager.ttflist, key=lambda font: (font.weight != 400, font.name)):
        # The font of last resort has a box for every character.
        if font.style == "normal" and "lastresort" not in font.name.lower().replace(" ", ""):
            yield font


def _lacking(path: str, characters: set[str]) -> set[str]:
    try:
        font = font_manager.get_font(path)
    except (OSError, RuntimeError):  # it was removed, or is damaged
        return characters
    return {character for character in characters if not font.get_char_index(ord(character))}
