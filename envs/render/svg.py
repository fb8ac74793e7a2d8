"""A scene as SVG that stands alone, and that a page can theme, animate and make clickable.

Parts are groups with a class and data attributes:

    .ig-square     data-row, data-column, data-ground (wall, start or water; plain ice has none)
    .ig-token      data-seat, data-row, data-column, data-state; .ig-acting on the one to act
    .ig-mark       data-kind, data-row, data-column; data-seat on a home or stop
    .ig-crack      data-unit ("r0,c0,r1,c1")
    .ig-endpoint   data-row, data-column

Squares, tokens, marks and endpoints are drawn around their own origin and put in place by a
`transform`. The root's data-rows and data-columns size the grid, and its data-left, data-top and
data-cell place it: point [r, c] is at x = left + c * cell, y = top + r * cell, as
`layout(scene).point` says in Python.

Colours are attributes, which any viewer shows. Each also has a class, `ig-fill-ROLE` or
`ig-stroke-ROLE`, so the rules from `theme_css` can recolour a picture without drawing it again.
"""

from html import escape

from icegames.envs.render.palette import Palette, palette
from icegames.envs.render.picture import picture
from icegames.envs.render.scene import Scene, printable
from icegames.envs.render.shapes import Box, Group, Line, Shape, Text

_FONTS = "Helvetica, Arial, 'Liberation Sans', sans-serif"


def to_svg(scene: Scene, theme: str = "light", *, panel: bool = True) -> str:
    """Draw a scene as one `<svg>` element. `panel=False` draws the board alone."""
    colors = palette(theme)
    at, shapes = picture(scene, panel)
    summary = ". ".join(filter(None, (scene.title, scene.headline, scene.caption)))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="ig-scene" role="img" '
        f'aria-label="{escape(printable(summary))}" width="{at.width}" height="{at.height}" '
        f'viewBox="0 0 {at.width} {at.height}" font-family="{_FONTS}" '
        f'stroke-linecap="round" stroke-linejoin="round" '
        f'data-rows="{scene.rows}" data-columns="{scene.columns}" '
        f'data-left="{at.left}" data-top="{at.top}" data-cell="{at.cell}">'
        f"{''.join(_element(shape, colors) for shape in shapes)}</svg>"
    )


def icon_svg(shapes: list[Shape], side: int, label: str = "") -> str:
    """Shapes from `icons`, in a square around their origin. With no `label` it is decoration."""
    role = f'role="img" aria-label="{escape(label)}"' if label else 'aria-hidden="true"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {role} width="{side}" height="{side}" '
        f'viewBox="{-side / 2} {-side / 2} {side} {side}" font-family="{_FONTS}" '
        f'stroke-linecap="round" stroke-linejoin="round">'
        f"{''.join(_element(shape, palette('light')) for shape in shapes)}</svg>"
    )


def theme_css(theme: str, scope: str = ".ig-scene") -> str:
    """CSS that gives the theme's colours to the pictures inside the selector `scope`."""
    return "\n".join(
        f"{scope} .ig-{part}-{role} {{ {part}: {color}; }}"
        for role, color in palette(theme).items()
        for part in ("fill", "stroke")
    )


def _number(value: float) -> str:
    return f"{round(value, 2):g}"


def _numbers(**values: float) -> str:
    return " ".join(f'{name}="{_number(value)}"' for name, value in values.items())


def _paint(colors: Palette, fill: str | None, stroke: str | None = None, weight: float = 1) -> str:
    classes = [f"ig-fill-{fill}"] if fill else []
    paint = f'fill="{colors[fill] if fill else "none"}"'
    if stroke:
        classes.append(f"ig-stroke-{stroke}")
        paint += f' stroke="{colors[stroke]}" stroke-width="{_number(weight)}"'
    return f'class="{" ".join(classes)}" {paint}'


def _element(shape: Shape, colors: Palette) -> str:
    match shape:
        case Group(name, shapes, (x, y), data):
            tag = f'g class="{" ".join(f"ig-{word}" for word in name.split())}"'
            tag += "".join(f' data-{key}="{escape(str(value))}"' for key, value in data.items())
            if x or y:
                tag += f' transform="translate({_number(x)} {_number(y)})"'
            return f"<{tag}>{''.join(_element(part, colors) for part in shapes)}</g>"
        case Box(x, y, width, height, fill, stroke, weight, radius, opacity):
            tag = f"rect {_numbers(x=x, y=y, width=width, height=height)}"
            tag += f" {_numbers(rx=radius)}" if radius else ""
            tag += f" {_numbers(opacity=opacity)}" if opacity < 1 else ""
            return f"<{tag} {_paint(colors, fill, stroke, weight)}/>"
        case Line(points, stroke, weight, fill):
            path = " ".join(f"{_number(x)},{_number(y)}" for x, y in points)
            tag = "polygon" if fill else "polyline"
            return f'<{tag} points="{path}" {_paint(colors, fill, stroke, weight)}/>'
        case Text(x, _, text, size, color, anchor, bold):
            tag = f'text {_numbers(x=x, y=shape.baseline)} font-size="{_number(size)}"'
            tag += f' text-anchor="{anchor}"' + (' font-weight="600"' if bold else "")
            return f"<{tag} {_paint(colors, color)}>{escape(text)}</text>" if text else ""
