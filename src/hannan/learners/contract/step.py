"""What a learner's kernel sees each round."""

from __future__ import annotations

import zlib
from collections import namedtuple
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import cloudpickle
import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.learners.contract.copies import Copies
from hannan.numerics.fields import FieldType, fields_viewer
from hannan.numerics.kernel import UNBOUND, Body, Job, Kernel, by_name, is_built_in, job_type
from hannan.numerics.lanes import ints_in, matrix_in
from hannan.numerics.memory import floats_at, part

Params = TypeVar("Params")
State = TypeVar("State")

# The first five are addresses. The other places count words from the start of the row, but for
# `scratch` and `base`, which count from the learner's own `memory`. The learner's round is
# `clock_start`, plus the engine's round if it is `learning`.
LEARNER = job_type(
    "params", "params_table", "state_table", "base_kernel", "base_job",
    "n", "n_params", "strategy", "loss", "n_loss", "actions", "players", "player", "key",
    "memory", "size", "scratch", "scratch_height", "base", "base_width", "base_height",
    "clock_start", "learning",
)  # fmt: skip


class Step(NamedTuple, Generic[Params, State]):
    """One round, as a learner's kernel sees it.

    The kernel reads `loss`, updates `state`, and overwrites `strategy` with the next one.

    Attributes:
        params: The program's parameters, shared by all runs. Read only.
        state: The learner's own memory: its arrays by name, or its one array.
        strategy: The distribution just played, or the point in a continuous game.
        loss: Each action's loss in [0, 1]. A bandit learner gets one number, its own loss.
            In a continuous game, the utility's gradient with its sign reversed.
        round: How many rounds it has learned from, this one included.
        clock: The number of the round just played, counting any without learning too.
        learning: False if it should only follow play. Only a program that `remembers` sees that.
        key: The key of the learner's own random stream.
        scratch: A matrix to work in, with a column for each action. It does not last.
        base: A reduction's copies of its base learner.
        action: The action drawn. A kernel that reads it is refused where none is drawn.
        actions: Every player's action, likewise.
    """

    params: Params
    state: State
    strategy: Floats
    loss: Floats
    round: int
    clock: int
    learning: bool
    key: int
    scratch: Floats
    base: Copies
    action: int
    actions: Ints


# Where nothing is drawn, a user's kernel that reads an action does not compile.
StepWithoutActions = namedtuple("StepWithoutActions", Step._fields[:-2])  # type: ignore[misc]

# `_step` is a template. `Update.compiled_for` binds these names anew for each declaration.
params_in: Callable[[Floats, int, int], object] = UNBOUND
state_in: Callable[[Floats, int, int], object] = UNBOUND
step_type: Callable[..., object] = UNBOUND
step_size: int = UNBOUND
sees_one_loss: bool = UNBOUND


def _step(job: Job, n: int, memory: Floats, t: int) -> object:
    own = part(memory, job.memory, job.size)
    actions = ints_in(memory, job.actions, job.players)
    copies = part(own, job.base, job.base_width * job.base_height)
    parts = (  # in the order of `Step`
        params_in(floats_at(job.params, job.n_params), job.params_table, n),
        state_in(own, job.state_table, n),
        part(memory, job.strategy, n),
        part(memory, job.loss, 1 if sees_one_loss else n),
        job.clock_start + job.learning * t,
        t,
        job.learning != 0,
        ints_in(memory, job.key, 1)[0],
        matrix_in(own, job.scratch, job.scratch_height, n),
        Copies(copies, job.base_kernel, job.base_job, n, job.base_width, job.base_height),
        actions[np.uint64(job.player)],
        actions,
    )
    return step_type(*parts[:step_size])


class Declared(NamedTuple):
    """What the compiler knows of a program's parameters, or of its state.

    Attributes:
        bare: Whether it is one array without a name.
    """

    fields: tuple[FieldType, ...]
    bare: bool


class Update:
    """A learner's update function, compiled anew for each declaration of its arrays."""

    def __init__(self, body: Body, any_layout: bool = False) -> None:
        self.body: Body = getattr(body, "py_func", body)
        self.__wrapped__ = self.body
        self.any_layout = any_layout
        self.built_in = is_built_in(self.body)
        self._kernels: dict[tuple[object, ...], Kernel] = {}

    def compiled_for(self, params: Declared, state: Declared, bandit: bool, drawn: bool) -> Kernel:
        kind = Step if drawn or self.built_in else StepWithoutActions
        key = params, state, bandit, kind.__name__
        if key not in self._kernels:
            bound = {
                "params_in": fields_viewer(*params, numbers_by_value=True),
                "state_in": fields_viewer(*state, numbers_by_value=False),
                "sees_one_loss": bandit,
                "step_type": kind,
                "step_size": len(kind._fields),
            }
            variant = f".{zlib.crc32(repr(key).encode()):x}"
            self._kernels[key] = Kernel(self.body, LEARNER, _step, self.any_layout, bound, variant)
        return self._kernels[key]

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object, ...]]:
        # Plain pickle would look for the body under its name, which is now this object's.
        return by_name(self, self.body) or (_unpickled, (cloudpickle.dumps(self.body),))

    def __deepcopy__(self, _: object) -> Update:
        return self


def _unpickled(body: bytes) -> Update:
    return Update(cloudpickle.loads(body))


def kernel(update: Callable[[Step[Params, State]], None]) -> Update:
    """Make `update(step)` a learner's kernel. It is compiled with Numba on first use."""
    return Update(update)


def any_layout(update: Callable[[Step[Params, State]], None]) -> Update:
    """Like `kernel`, for an update that also compiles across the lanes; see `numerics.lanes`."""
    return Update(update, any_layout=True)
