"""Learners as format 1 described them."""

from __future__ import annotations

from hannan.saving.archive import Saved


def learner_of(saved: Saved) -> Saved:
    """Format 1 let GradientAscent carry a `lipschitz` that its step rule did not use."""
    options = saved.get("options", {})
    options = {name: learner_of(x) if isinstance(x, dict) else x for name, x in options.items()}
    if options.get("lipschitz") and not (options["horizon"] or options["step"] == "decreasing"):
        options["lipschitz"] = None
    return saved | {"options": options} if options else saved
