"""What commands share: the GAME argument, and every game option as a flag."""

import functools
import inspect
import json
import os
import re
from collections.abc import Callable
from typing import Annotated, Any

import typer
from pydantic.fields import FieldInfo

from icegames.agents.registry import BUILT_IN
from icegames.envs import make_setup
from icegames.envs.core.registry import game_names

Command = Callable[..., None]
GameName = Annotated[str, typer.Argument(metavar="GAME", help=" or ".join(game_names()))]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
Seed = Annotated[int, typer.Option(min=0, max=2**63 - 1, help="The same seed repeats the result.")]
AgentNames = Annotated[
    list[str],
    typer.Argument(
        metavar="AGENT...",
        help=f"{', '.join(BUILT_IN)}, a run folder, FILE.onnx, sb3:FILE, chat:MODEL or "
        "module:factory",
    ),
]
Workers = Annotated[
    int | None,
    typer.Option(min=1, help="Processes to play in. By default all cores, if games prove slow."),
]
Ray = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Play on the Ray cluster at this address.")
]
Resume = Annotated[
    bool, typer.Option("--resume", help="Go on from the games in --out, or the newest in runs/.")
]
AdjustLuck = Annotated[
    bool, typer.Option("--adjust-luck", help="Also report figures with the dice's luck taken out.")
]

_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@functools.cache
def _fields() -> dict[str, dict[str, FieldInfo]]:
    """Each option, and its field in each game that has it."""
    fields: dict[str, dict[str, FieldInfo]] = {}
    for game in game_names():
        for name, field in type(make_setup(game).options).model_fields.items():
            fields.setdefault(name, {})[game] = field
    return fields


def _is_switch(name: str) -> bool:
    return any(field.annotation is bool for field in _fields().get(name, {}).values())


def with_game_options(command: Command) -> Command:
    """Add the flags to a command. Those that were given arrive in its `options` parameter."""
    signature = inspect.signature(command)
    parameters = [p for p in signature.parameters.values() if p.name != "options"]
    names = [name for name in _fields() if name not in signature.parameters]
    for name in names:
        uses = "; ".join(
            f"{game}: {field.description}"
            + f" (default {field.default})" * (field.default is not None)
            for game, field in _fields()[name].items()
        )
        flag = typer.Option(
            help=uses.replace("[", r"\["), rich_help_panel="Game options", show_default=False
        )
        kind = Annotated[bool | None, flag] if _is_switch(name) else Annotated[str | None, flag]
        parameters.append(
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        )

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in names}
        options = {name: parse_value(text) for name, text in given.items() if text is not None}
        command(**arguments, options=options)

    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def parse_value(text: str | bool) -> Any:
    """A flag's value: a number, JSON, a list such as `1,opposite` or `7x9`, or else text."""
    if isinstance(text, bool):
        return text
    for parse in (int, float, json.loads):
        try:
            return parse(text)
        except (ValueError, RecursionError):
            continue
    if not os.path.exists(text) and os.sep not in text:  # noqa: PTH110 (Path raises on long text)
        if re.fullmatch(r"\d+x\d+", text):
            return [parse_value(side) for side in text.split("x")]
        if "," in text:
            return [parse_value(item.strip()) for item in text.split(",") if item.strip()]
    return text


def names_in(text: str) -> list[str]:
    """A flag's list of names, with commas or spaces between them."""
    return text.replace(",", " ").split()


def fold_switches(words: list[str]) -> list[str]:
    """Let `--full-roll false` and `--full-roll=false` mean `--no-full-roll`."""
    folded: list[str] = []
    for word in words:
        flag, _, value = word.partition("=")
        if folded and word.lower() in _TRUTHS and _is_switch_flag(folded[-1]):
            flag, value = folded.pop(), word
        if value.lower() in _TRUTHS and _is_switch_flag(flag):
            word = flag if _TRUTHS[value.lower()] else f"--no-{flag[2:]}"
        folded.append(word)
    return folded


def _is_switch_flag(word: str) -> bool:
    return word.startswith("--") and _is_switch(word[2:].replace("-", "_"))
