"""Bringing a file of any released format up to the current one, a version at a time."""

from __future__ import annotations

import importlib

from hannan.saving.archive import VERSION, Saved
from hannan.saving.models import OwnCode


def migrated(version: int, saved: Saved, own: OwnCode) -> Saved:
    """Each earlier version N has a module `from_version_N`, whose `migrate` gives version N + 1."""
    for old in range(version, VERSION):
        saved = importlib.import_module(f"hannan.saving.from_version_{old}").migrate(saved, own)
    return saved
