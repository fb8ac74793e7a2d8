"""Boards at the limits of what the options allow."""


def corridor(side):
    """One winding corridor from the north start to the south one. `side` is odd."""
    rows = [["#" if row % 2 else "."] * side for row in range(side)]
    for row in range(1, side, 2):
        rows[row][-1 if row % 4 == 1 else 0] = "."
    rows[0][0], rows[-1][0 if side % 4 == 3 else -1] = "N", "S"
    return ["".join(row) for row in rows]


def open_board(side=64):
    """No walls, and starts along half of each side: 128 at the largest."""
    rows = [["."] * side for _ in range(side)]
    for at in range(side // 4, side // 4 + side // 2):
        rows[0][at], rows[at][-1], rows[-1][at], rows[at][0] = "NESW"
    return ["".join(row) for row in rows]
