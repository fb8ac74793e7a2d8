"""How a game declares a view: a way to show a position, with named parts."""

from collections.abc import Hashable
from typing import Any, Literal, NamedTuple, Protocol

from icegames.envs.common.arrays import Array
from icegames.envs.jit.structs import Ints, Struct, field

NO_ACTION = -1


class Part(NamedTuple):
    sides: tuple[int | str, ...]
    name: str | None


def part(*sides: int | str, name: str | None = None) -> Any:
    """A field of a `Layout`. A side that is a string is the options' attribute of that name.

    `name` is for a part whose public name a field cannot have.
    """
    return Part(sides, name)


class Layout(Struct):
    """A subclass lists a view's parts in order. In a kernel, a field is where its part starts."""

    length: int  # of all parts together
    plane_size: int  # 0 unless the numbers after the grids are spread into planes
    first_scalar: int


class Blank(Struct):
    """The `Shown` of a view that draws everything every time."""

    unused: int = field("i1")


class Canvas(NamedTuple):
    """What a view's kernel draws on and with."""

    at: Any  # its `Parts`
    out: Array  # float32, flat: zeros, or the last drawing
    shown: Any  # its `Shown`, which describes the last drawing; zeros mean blank
    actions: Ints  # if the view has actions of its own: the game's action for each, to fill in
    constants: Ints  # what its `constants` gave
    legal: Ints  # scratch space for `legal_actions`
    workspace: Array


class ViewKernels(Hashable, Protocol):
    """A module. It may also have:

    Shown: a `Struct` in which `observe` notes what it drew, so as to draw only what changes.
    prefetch_changes(rules, at, out, shown): a kernel that starts loading the parts of `out` that
        the next drawing is likely to change. It speeds up batches too large for the CPU's cache.
    action_count(options): the size of an action space of its own. `observe` is then handed
        `actions` full of NO_ACTION, and must fill in at least one for the player to act.
    bounds(options): the lowest and highest value, or one of each a column, if not 0 and 1.
    constants(options): a 2-D int32 array for `observe`.
    """

    @property
    def Parts(self) -> type[Layout]: ...

    def observe(self, rules: Any, state: Any, seat: int, canvas: Canvas) -> None:
        """Kernel: draw what `seat` sees. The state may be at a chance step, or over."""


class View(NamedTuple):
    """`form` arranges the parts.

    vector: end to end.
    planes: `[channels, rows, columns]`. The grids come first, and each other number fills a plane.
    rows: `[actions, columns]`, with all the parts in each action's row.
    """

    kernels: ViewKernels
    form: Literal["vector", "planes", "rows"] = "vector"
