"""The public interface, a line a promise. `python -m support.public_api` in `tests/` prints it."""

import dataclasses
import importlib
import inspect

import gymnasium
import typer

from icegames.envs import make_setup
from icegames.scripts.cli import build_app

MODULES = (
    "envs",
    "envs.ice_dice_v0",
    "envs.glacier_collapse_v0",
    "agents",
    "agents.gym",
    "agents.sb3",
)

# Classes, with the members that are public beyond those of the library's interface that they
# follow. `__init__` is there if users may build one, `*` stands for all fields, and a dot
# marks an attribute that `__init__` sets.
MEMBERS = {
    "envs:GameEnv": "position table svg .setup .observation_parts",
    "envs:Batch": "reset step final_observation positions "
    ".observation_space .action_space .observation_parts",
    "envs:BatchStep": "*",
    "envs:Table": "chances player is_over roll legal_actions play describe payoffs ranks position "
    "load copy",
    "envs:Positions": "player observation action_mask table subset",
    "envs:Setup": "option_values with_options .id .name .players",
    "envs:ParallelGameEnv": "position .observation_parts",
    "agents:Agent": "act",
    "agents:BatchAgent": "__init__ choose seed weigh act action_probabilities",
    "agents:Record": "* frames final_table to_text",
    "agents.records:Frame": "*",
    "agents.search.agent:SearchAgent": "analyse",
    "agents.search.agent:Analysis": "*",
    "agents.exact.solution:Solution": "value action_values game_value first_mover start_values "
    ".endless",
    "agents.exact.exploit:Report": "*",
    "agents.exact.mistakes:Mistake": "*",
    "agents.exact.boards:BoardCheck": "* to_dict",
    "agents.exact.boards:Start": "*",
    "envs.ice_dice.board:Board": "* text",
    "agents.evaluation.results:Evaluation": "* to_dict",
    "agents.evaluation.results:AgentResult": "*",
    "agents.evaluation.intervals:Estimate": "*",
    "agents.evaluation.jobs:Failure": "*",
    "agents.evaluation.tournament:Tournament": "* ranking",
    "agents.gym:OneSeatEnv": "__init__ action_masks position .observation_parts",
    "agents.gym:OneSeatVectorEnv": "__init__ action_masks .observation_parts",
    "agents.sb3:OneSeatVecEnv": "__init__ action_masks",
    "agents.sb3:SelfPlayVecEnv": "__init__ follow",
    "agents.sb3:MovePolicy": "__init__",
}


def signature(thing):
    if not (inspect.isfunction(thing) or inspect.ismethod(thing)):
        return ""
    parameters = inspect.signature(thing).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(bare))


def fields(kind):
    return (
        [f.name for f in dataclasses.fields(kind)]
        if dataclasses.is_dataclass(kind)
        else kind._fields
    )


def python_lines():
    for name in MODULES:
        module = importlib.import_module(f"icegames.{name}")
        for export in module.__all__:
            yield f"icegames.{name}.{export}{signature(getattr(module, export))}"
    for place, members in MEMBERS.items():
        module, name = place.split(":")
        kind = getattr(importlib.import_module(f"icegames.{module}"), name)
        for member in members.split():
            if member == "*":
                yield from (f"{name}.{field}" for field in fields(kind))
            elif member.startswith("."):
                if member[1:] in kind.__init__.__code__.co_names:
                    yield f"{name}{member}"
            else:
                yield f"{name}.{member}{signature(getattr(kind, member))}"


def command_lines(command, name):
    for parameter in command.params:
        words = " ".join([*parameter.opts, *parameter.secondary_opts])
        yield f"{name} {words}" + ("" if parameter.default is None else f" = {parameter.default}")
    for word, inner in getattr(command, "commands", {}).items():
        yield from command_lines(inner, f"{name} {word}")


def lines():
    yield from python_lines()
    for name, spec in gymnasium.registry.items():
        if name.startswith("icegames/"):  # Minari stores these in its data sets
            yield f"gymnasium {name} {spec.entry_point} {spec.vector_entry_point} {spec.kwargs}"
    for game in ("ice_dice-v0", "glacier_collapse-v0"):
        yield from (f"{game} {k} = {v}" for k, v in make_setup(game).option_values().items())
    yield from command_lines(typer.main.get_command(build_app()), "icegames")


if __name__ == "__main__":
    print(*lines(), sep="\n")
