"""Colours by role. Seats use the Okabe-Ito set, which colour-blind readers can tell apart."""

from collections.abc import Mapping

from icegames.envs.common.errors import unknown

Palette = Mapping[str, str]

# Each seat's fill, and the ink that reads best on it.
_SEATS = (
    ("#d55e00", "#ffffff"),
    ("#0072b2", "#ffffff"),
    ("#f0e442", "#14212e"),
    ("#009e73", "#ffffff"),
    ("#cc79a7", "#14212e"),
    ("#56b4e9", "#14212e"),
    ("#e69f00", "#14212e"),
    ("#2b2b2b", "#ffffff"),
)
SEAT_COLORS = len(_SEATS)

# role: (light, dark)
_ROLES = {
    "paper": ("#ffffff", "#0d1722"),
    "card": ("#eaf3f9", "#1a2b3d"),
    "ink": ("#14212e", "#e8f1f8"),
    "muted": ("#566b7d", "#9db2c4"),
    "grid": ("#c6dcec", "#263c52"),
    "ice": ("#eaf5fc", "#34506b"),
    "wall": ("#2c3f54", "#0a121b"),
    "start": ("#bfc8d1", "#64778a"),
    "letter": ("#41556a", "#f3f9fd"),
    "water": ("#79b7dc", "#0a2447"),
    "wave": ("#e3f2fb", "#4187c4"),
    "crack": ("#16304d", "#dff3ff"),
    "halo": ("#ffffff", "#e8f1f8"),
    "outline": ("#14212e", "#08101a"),
    "hill": ("#f6c85f", "#f6c85f"),
    "out": ("#d5dde4", "#b4c0cb"),
    "heat": ("#f08a24", "#b8560a"),
    "note": ("#7b3fb3", "#cfa8f5"),
    "good": ("#00795a", "#4fe0b0"),
    "bad": ("#b3261e", "#ff9a8a"),
    **{f"seat{i}": (fill, fill) for i, (fill, _) in enumerate(_SEATS)},
    **{f"on-seat{i}": (ink, ink) for i, (_, ink) in enumerate(_SEATS)},
}
_PALETTES = {
    theme: {role: pair[i] for role, pair in _ROLES.items()}
    for i, theme in enumerate(("light", "dark"))
}


def palette(theme: str) -> Palette:
    """The `#rrggbb` of each role in the `light` or `dark` theme."""
    if theme not in _PALETTES:
        raise unknown("theme", theme, _PALETTES)
    return _PALETTES[theme]


def seat_role(seat: int) -> str:
    """The role of a seat's colour; with `on-` before it, of the ink that goes on it."""
    return f"seat{seat % SEAT_COLORS}"
