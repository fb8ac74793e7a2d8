"""A scene as text for a terminal or a log. The board is plain ASCII, three letters a square."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from icegames.envs.render.palette import palette, seat_role
from icegames.envs.render.scene import (
    Arrow,
    Heat,
    Highlight,
    Player,
    Scene,
    Square,
    Unit,
    printable,
)

_GROUND = {"ice": " . ", "wall": "###", "start": " _ ", "water": "~~~"}
_MARKS = {"letter": "{label}", "checkpoint": "<{label}>", "home": "h{seat}"}
_MARKS |= {"hill": "/^\\", "goal": "[G]"}
_FRAMES = {"note": ("(", ")"), "good": ("{", "}"), "bad": ("!", "!")}
_KEY = {
    "wall": "### wall",
    "water": "~~~ water",
    "start": "NESW start",
    "home": "h0 home",
    "stop": "* next stop of the player to act",
    "checkpoint": "<1> checkpoint",
    "hill": "/^\\ hill",
    "goal": "[G] goal",
    "crack": "--- crack",
    "endpoint": "o endpoint",
}


def to_text(scene: Scene, color: bool = False) -> str:
    """Draw a scene as lines of text. `color` adds ANSI colours, which tell nothing new."""
    roll = [] if scene.roll is None else [f"Roll {scene.roll}"]
    facts = " | ".join([scene.headline, *roll, *scene.clock.splitlines()])
    lines = [printable(scene.title), printable(facts), "", *_board(scene, color), ""]
    lines += [_player(scene, player, color) for player in scene.players]
    if scene.shape:
        lines += ["", "Shape, unturned:", *_shape(scene.shape)]
    symbols = ["@0 token", *(_KEY[name] for name in scene.key if name in _KEY)]
    lines += ["", ", ".join(symbols)]
    lines += [
        f"{arrow.tone}: {_name(arrow.start)} -> {_name(arrow.end)}"
        for arrow in scene.overlays
        if isinstance(arrow, Arrow)
    ]
    if scene.caption:
        lines.append(printable(scene.caption))
    return "\n".join(line.rstrip() for line in lines)


def board_as_text(scene: Scene) -> str:
    """The board alone, with its rulers. A change here needs a new `PROMPT_VERSION`."""
    return "\n".join(line.rstrip() for line in _board(scene, color=False))


def _name(square: Square) -> str:
    return f"[{square[0]}, {square[1]}]"


def _tinted(text: str, role: str, ink: str) -> str:
    colors = palette("light")
    back, front = (";".join(map(str, bytes.fromhex(colors[name][1:]))) for name in (role, ink))
    return f"\x1b[48;2;{back};38;2;{front}m{text}\x1b[0m"


def _in_seat_color(text: str, seat: int) -> str:
    return _tinted(text, seat_role(seat), f"on-{seat_role(seat)}")


def _symbol(player: Player) -> str:
    return f"{'x' if player.state == 'out' else '@'}{player.seat}"


def _player(scene: Scene, player: Player, color: bool) -> str:
    symbol = f"{_symbol(player):3}"
    facts = [f"at {_name(player.square)}" if player.square else "", player.note, player.score]
    return (
        f"{'>' if player.seat == scene.acting else ' '} "
        f"{_in_seat_color(symbol, player.seat) if color else symbol} "
        f"player_{player.seat}: {printable(', '.join(filter(None, facts)))}"
    )


def _squares(scene: Scene, color: bool) -> list[list[str]]:
    cells = [[_GROUND[kind] for kind in kinds] for kinds in scene.ground]

    def put(square: Square, text: str) -> None:
        cells[square[0]][square[1]] = f"{printable(text)[:3]:^3}"

    for mark in scene.marks:
        if mark.kind != "stop":
            put(mark.square, _MARKS[mark.kind].format(label=mark.label, seat=mark.seat))
    for overlay in scene.overlays:
        if isinstance(overlay, Heat):  # a label that is cut short would be a wrong number
            fits = 0 < len(overlay.label) <= 3
            put(overlay.square, overlay.label if fits else "_:=+%"[round(4 * overlay.value)] * 3)
    sharing: defaultdict[Square, list[Player]] = defaultdict(list)
    for player in sorted(scene.players, key=lambda p: (p.seat != scene.acting, p.state == "out")):
        if player.square is not None:
            sharing[player.square].append(player)
    for square, players in sharing.items():
        put(square, _symbol(players[0]) + "+" * (len(players) > 1))
    for mark in scene.marks:
        if mark.kind == "stop" and mark.seat == scene.acting:
            text = cells[mark.square[0]][mark.square[1]].strip()
            put(mark.square, f"{text}*" if len(text) < 3 else text.replace(">", "*"))
    for overlay in scene.overlays:
        if isinstance(overlay, Highlight):
            left, right = _FRAMES[overlay.tone]
            text = cells[overlay.square[0]][overlay.square[1]].strip()
            put(
                overlay.square,
                left + (text if len(text) == 2 else text[len(text) // 2 :][:1] + right),
            )
    if color:
        for row, kinds in enumerate(scene.ground):
            for column, kind in enumerate(kinds):
                text = cells[row][column]
                if (row, column) in sharing:
                    cells[row][column] = _in_seat_color(text, sharing[row, column][0].seat)
                elif kind in ("water", "start"):
                    cells[row][column] = _tinted(text, kind, "ink")
    return cells


def _board(scene: Scene, color: bool) -> Iterator[str]:
    cells = _squares(scene, color)
    spaced = bool(scene.cracks or scene.endpoints or "crack" in scene.key)
    gap = " " * spaced
    yield "   " + gap + gap.join(f"{column:^3}" for column in range(scene.columns))
    if not spaced:
        for row, squares in enumerate(cells):
            yield f"{row:2} {''.join(squares)}"
        return
    # Points and grid lines take the even rows and columns of a grid twice as fine.
    ink = _cracks(scene.cracks)
    ink |= {(2 * row, 2 * column): "o" for row, column in scene.endpoints}
    for row, squares in enumerate(cells):
        ink |= {(2 * row + 1, 2 * column + 1): text for column, text in enumerate(squares)}
    for y in range(1, 2 * scene.rows):
        ruler = f"{y // 2:2} " if y % 2 else "   "
        yield ruler + "".join(
            ink.get((y, x), "   " if x % 2 else " ") for x in range(2 * scene.columns)
        )


def _cracks(units: Iterable[Unit]) -> dict[Square, str]:
    ink = {}
    for r0, c0, r1, c1 in units:
        ink[2 * r0, 2 * c0] = ink[2 * r1, 2 * c1] = "+"
        ink[r0 + r1, c0 + c1] = "---" if r0 == r1 else "|"
    return ink


def _shape(strokes: Iterable[Iterable[Square]]) -> Iterator[str]:
    ink: dict[Square, str] = {}
    for stroke in strokes:
        last = (0, 0)
        for row, column in stroke:
            ink[row, 2 * column] = "+"
            if row == last[0] and column != last[1]:
                ink[row, column + last[1]] = "-"
            last = (row, column)
    ink[0, 0] = "o"
    ys, xs = zip(*ink, strict=True)
    for y in range(min(ys), max(ys) + 1):
        yield "  " + "".join(ink.get((y, x), " ") for x in range(min(xs), max(xs) + 1))
