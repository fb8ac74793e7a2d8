"""What a picture of a game shows, as plain data. Games build a `Scene`; renderers draw it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from icegames.envs.common.errors import IceGamesError, brief

Square = tuple[int, int]
"""`(row, column)`. The grid point of the same name is the square's top left corner."""

Unit = tuple[int, int, int, int]
"""A unit of grid line, as the row and column of each end."""

Ground = Literal["ice", "wall", "start", "water"]
MarkKind = Literal["letter", "checkpoint", "home", "stop", "hill", "goal"]
TokenState = Literal["playing", "finished", "out"]
Tone = Literal["note", "good", "bad"]


@dataclass(frozen=True)
class Mark:
    """Something painted on a square. A home or a stop belongs to `seat`."""

    kind: MarkKind
    square: Square
    label: str = ""
    seat: int = 0


@dataclass(frozen=True)
class Player:
    """A token (`square` is None while it is off the board) and its line in the list of players."""

    seat: int
    square: Square | None
    note: str = ""
    score: str = ""
    state: TokenState = "playing"


@dataclass(frozen=True)
class Arrow:
    """An overlay from one square to another. A `bad` one is dashed."""

    start: Square
    end: Square
    tone: Tone = "note"


@dataclass(frozen=True)
class Highlight:
    """An overlay that frames a square. A `bad` frame is broken."""

    square: Square
    tone: Tone = "note"


@dataclass(frozen=True)
class Heat:
    """An overlay that tints a square, from not at all (0) to fully (1), and may label it."""

    square: Square
    value: float
    label: str = ""


Overlay = Arrow | Highlight | Heat


@dataclass(frozen=True)
class Scene:
    """One position of a game, ready to draw.

    The picture's size follows from the board's size, the number of players and `key`, so a game
    keeps those the same in every position of a set-up.
    """

    title: str
    ground: tuple[tuple[Ground, ...], ...]
    headline: str = ""
    """Whose turn it is, or how the game ended."""
    clock: str = ""
    players: tuple[Player, ...] = ()
    acting: int | None = None
    roll: int | None = None
    shape: tuple[tuple[Square, ...], ...] = ()
    """The rolled shape: each stroke's points, as offsets from its dot."""
    marks: tuple[Mark, ...] = ()
    cracks: tuple[Unit, ...] = ()
    endpoints: tuple[Square, ...] = ()
    key: tuple[str, ...] = ()
    """The symbols to explain: kinds of mark or ground, `crack` and `endpoint`."""
    overlays: tuple[Overlay, ...] = ()
    caption: str = ""

    @property
    def rows(self) -> int:
        return len(self.ground)

    @property
    def columns(self) -> int:
        return len(self.ground[0])

    def annotated(self, *overlays: Overlay, caption: str | None = None) -> Self:
        """A copy with more overlays and, if one is given, another caption."""
        for overlay in overlays:
            self._check(overlay)
        caption = self.caption if caption is None else caption
        return replace(self, overlays=self.overlays + overlays, caption=caption)

    def _check(self, overlay: Overlay) -> None:
        match overlay:
            case Arrow(start, end):
                squares = [start, end]
            case Heat(_, value) if not 0 <= value <= 1:
                raise IceGamesError(f"Heat runs from 0 to 1, not {brief(value)}. Scale it first.")
            case Highlight(square) | Heat(square):
                squares = [square]
            case _:
                raise IceGamesError(
                    f"An overlay is an Arrow, Highlight or Heat, not {brief(overlay)}."
                )
        if not isinstance(overlay, Heat) and overlay.tone not in ("note", "good", "bad"):
            raise IceGamesError(f"A tone is 'note', 'good' or 'bad', not {brief(overlay.tone)}.")
        for row, column in squares:
            if not (0 <= row < self.rows and 0 <= column < self.columns):
                raise IceGamesError(
                    f"Square [{row}, {column}] is off this {self.rows}x{self.columns} board."
                )


def ending(outcome: Mapping[str, Any]) -> str:
    """The headline for an outcome that any game can have."""
    headlines = {
        "won": "player_{} wins",
        "forfeit": "player_{} forfeits by an illegal move",
        "truncated": "Out of time",
    }
    return headlines[outcome["reason"]].format(outcome.get("player"))


def printable(text: str) -> str:
    """One line with no control characters, which would break XML or steer a terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
