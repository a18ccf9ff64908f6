"""Policies to compete with: what each would play in each round."""

from __future__ import annotations

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError

Policies = np.ndarray  # (rounds, policies) actions, or (rounds, policies, actions) mixtures


def checked_policies(policies: object, rounds: int, n: int) -> Policies:
    advice = inputs.finite("policies", policies)
    if advice.ndim == 2 and len(advice) == rounds:
        if (advice != np.clip(advice.round(), 0, n - 1)).any():
            raise InputError(f"a (T, M) table of policies holds actions, from 0 to {n - 1}")
        return advice.astype(np.int64)
    if advice.ndim != 3 or advice.shape[::2] != (rounds, n):
        raise InputError(
            f"policies must be ({rounds}, M) or ({rounds}, M, {n}), not {advice.shape}"
        )
    if advice.min() < 0 or np.abs(advice.sum(-1) - 1).max() > 1e-6:
        raise InputError("each policy's mixture must be a distribution over the actions")
    return advice


def policy_losses(advice: Policies, losses: Floats) -> Floats:
    if advice.ndim == 2:
        return np.take_along_axis(losses, advice, axis=1)
    return np.einsum("tmn,tn->tm", advice, losses)


def mixed_policies(advice: Policies, weights: Floats, n: int) -> Floats:
    if advice.ndim == 3:
        return np.einsum("tmn,tm->tn", advice, weights)
    cells = advice + n * np.arange(len(advice))[:, None]
    sums = np.bincount(cells.ravel(), weights.ravel(), n * len(advice))
    return np.asarray(sums, float).reshape(-1, n)
