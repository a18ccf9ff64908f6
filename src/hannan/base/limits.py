"""The memory limit, past which a job is refused before it allocates."""

from __future__ import annotations

import math
import os

from hannan.base.errors import InputError


def memory_limit() -> float:
    """The most bytes that one job may ask for."""
    setting = os.environ.get("HANNAN_MEMORY_GB", "8")
    try:
        gigabytes = float(setting)
    except ValueError:
        gigabytes = math.nan
    if not 0 < gigabytes < math.inf:
        raise InputError(f"HANNAN_MEMORY_GB must be a positive number, not {setting!r}")
    return gigabytes * 2**30


def require_memory(size: float, what: str, cure: str = "make it smaller") -> None:
    """Refuse a job before it allocates `size` bytes that it may not have."""
    if size <= 2**20:  # not worth reading the setting for
        return
    limit = memory_limit()
    if size > limit:
        amount = f"{size / 2**30:.3g}" if size < 1e300 else "more than 1e290"
        raise InputError(
            f"{what} would need {amount} GB of memory, over the limit of {limit / 2**30:g} GB: "
            f"{cure}, or raise HANNAN_MEMORY_GB"
        )
