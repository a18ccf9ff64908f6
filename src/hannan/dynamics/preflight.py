"""What `play` would take, found without playing."""

from __future__ import annotations

from hannan.dynamics.kinds import run_type
from hannan.dynamics.play import begin
from hannan.dynamics.stretch import checked_stretch
from hannan.formats.interop import as_game

_SHARED_OPTIONS = "burn_in", "record", "until_stable"


def play_options(game: object) -> tuple[str, ...]:
    """The names of the options that change how `game` is played or scored, such as `burn_in`."""
    return (*_SHARED_OPTIONS, *run_type(as_game(game).kind).option_names)


def check_play(
    game: object,
    learners: object = None,
    rounds: int = 100_000,
    *,
    runs: int = 1,
    feedback: str = "sampled",
    burn_in: int = 0,
    record: int | None = None,
    until_stable: int | None = None,
    **options: object,
) -> None:
    """Raise the InputError that `play` would raise for these arguments, and play nothing."""
    stretch = checked_stretch(rounds, None, None, record, until_stable)
    begin(game, learners, rounds, runs, 0, feedback, burn_in, **options).require_playable(stretch)
