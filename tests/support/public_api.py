"""The public interface, a line a promise. `python -m support.public_api` in `tests/` prints it."""

import dataclasses
import importlib
import inspect
import re
from pathlib import Path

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
    "GameEnv": "__init__ position positions table svg shaping gamma .setup .observation_parts",
    "Batch": "reset step final_observation positions shaping gamma .true_rewards "
    ".observation_space .action_space .observation_parts",
    "BatchStep": "*",
    "TransitionCollector": "__init__ reset step .batch",
    "Transitions": "*",
    "Table": "chances player board is_over roll legal_actions play describe payoffs ranks position "
    "load copy observation action_mask key prompt parse",
    "Positions": "player observation action_mask table subset with_view chances board "
    "is_over payoffs "
    "afterstates",
    "Afterstates": "*",
    "Setup": "option_values with_options .id .name .players",
    "ParallelGameEnv": "position positions shaping gamma true_rewards .observation_parts",
    "Agent": "act",
    "BatchAgent": "__init__ choose seed weigh act action_probabilities",
    "Record": "* frames final_table to_text",
    "Frame": "*",
    "SearchAgent": "analyse",
    "Analysis": "*",
    "ValueAgent": "values fate_chances first_chances_and_values",
    "ExpertAgent": "analyse .version",
    "FateAnalysis": "place_chances finish_chances out_chances",
    "Solution": "value action_values game_value first_mover start_values .endless",
    "Report": "* to_dict",
    "Mistake": "*",
    "BoardCheck": "* to_dict",
    "HardenedBoard": "* text to_dict",
    "Start": "*",
    "Board": "* text",
    "Evaluation": "* to_dict",
    "AgentResult": "*",
    "ChatUsage": "*",
    "PuzzleScore": "* to_dict",
    "Estimate": "*",
    "Failure": "*",
    "Tournament": "* ranking",
    "SuiteResult": "* to_dict",
    "TaskResult": "* to_dict",
    "Task": "env batch log .name .kind .setup",
    "TaskLog": "report finish is_finished .folder .steps",
    "OneSeatEnv": "__init__ action_masks position positions shaping gamma .observation_parts",
    "OneSeatVectorEnv": "__init__ action_masks positions shaping gamma .observation_parts",
    "OneSeatVecEnv": "__init__ action_masks positions shaping gamma .true_rewards "
    ".observation_parts",
    "SelfPlayVecEnv": "__init__ follow",
    "MovePolicy": "__init__",
    "PlanesExtractor": "__init__",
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


def find_class(name, members):
    """A class that functions return has no public import path, so look for it in the source."""
    for module in (importlib.import_module(f"icegames.{module}") for module in MODULES):
        if name in module.__all__:
            return getattr(module, name)
    found = []
    for package in ("icegames.envs", "icegames.agents"):
        root = Path(importlib.import_module(package).__file__).parent
        for file in sorted(root.rglob("*.py")):
            if re.search(rf"^class {name}\b", file.read_text(), re.MULTILINE):
                module = ".".join([package, *file.relative_to(root).with_suffix("").parts])
                kind = getattr(importlib.import_module(module.removesuffix(".__init__")), name)
                found += [kind] if all(has(kind, member) for member in members) else []
    assert len(found) == 1, f"Expected one class {name} with {members}; found {found}."
    return found[0]


def has(kind, member):
    if member == "*":
        return dataclasses.is_dataclass(kind) or hasattr(kind, "_fields")
    name = member.lstrip(".")
    inits = [base.__init__ for base in kind.__mro__ if inspect.isfunction(base.__init__)]
    return hasattr(kind, name) or any(name in init.__code__.co_names for init in inits)


def python_lines():
    for name in MODULES:
        module = importlib.import_module(f"icegames.{name}")
        for export in module.__all__:
            yield f"icegames.{name}.{export}{signature(getattr(module, export))}"
    for name, members in MEMBERS.items():
        kind = find_class(name, members.split())
        for member in members.split():
            if member == "*":
                yield from (f"{name}.{field}" for field in fields(kind))
            elif member.startswith("."):
                if has(kind, member):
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
        yield from (f"{game} {k} = {v}" for k, v in make_setup(game).options.model_dump().items())
    yield from command_lines(typer.main.get_command(build_app()), "icegames")


if __name__ == "__main__":
    print(*lines(), sep="\n")
