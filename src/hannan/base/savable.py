"""The method by which a result saves itself."""

from __future__ import annotations

import os

import hannan


class Savable:
    def save(self, path: str | os.PathLike[str]) -> None:
        """Save it whole to one file, which `hannan.load` opens."""
        hannan.save(self, path)
