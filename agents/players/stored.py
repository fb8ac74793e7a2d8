"""Agents from run folders, and the pretrained ones."""

import pkgutil
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from icegames.agents.networks.spec import ValueSpec
from icegames.agents.networks.stored import OwnPolicy, load_network, pretrained_folder, read_card
from icegames.agents.players.protocol import BatchAgent
from icegames.agents.players.value.agent import ValueAgent
from icegames.agents.players.value.inputs import ValueInputs
from icegames.agents.players.value.stored import read_value_network
from icegames.envs import IceGamesError, Setup
from icegames.envs.common.errors import brief, require_torch
from icegames.envs.common.validation import require


def run_agent(
    inputs: ValueInputs,
    folder: Path,
    setup: Setup,
    seed: int | None,
    sample: bool = False,
    transfer: bool = False,
    policy: type | str | None = None,
) -> BatchAgent:
    """The agent in a run folder. The last three arguments are a run's settings in `make_agent`.

    Args:
        inputs: What the game tells a value network.
        folder: The run.
        setup: What it is to play.
        seed: For `sample`.
        sample: Draw moves from the policy, in place of playing the likeliest.
        transfer: Play other options than the run was trained with, if its network fits them.
        policy: The class, or "module:Class", for a run that was trained with one of the user's.
    """
    trained_for, spec = read_card(folder)
    require_same_task(f"The run {folder}", trained_for, setup, transfer)
    if isinstance(spec, OwnPolicy):
        require(
            policy is not None,
            f"The run {folder} needs the policy class {brief(spec.policy, 100)}, and a file never "
            f"makes icegames import one. If you trust it, play {folder}:policy=MODULE:CLASS.",
        )
    else:
        require(policy is None, f"The run {folder} has no policy class of its own to give.")
    if isinstance(spec, ValueSpec):
        require(sample is False, f"The run {folder} learned a value, and has no policy to sample.")
        return ValueAgent(inputs, setup, *read_value_network(folder, inputs, setup))
    return _load(folder, setup, seed, sample, policy)


def require_same_task(who: str, trained_for: Setup, setup: Setup, transfer: object) -> None:
    require(isinstance(transfer, bool), "transfer is true or false.")
    differences, same_game = trained_for.differences(setup), trained_for.id == setup.id
    require(
        not differences or (transfer and same_game),
        f"{who} was trained with {differences}."
        + (" To play it all the same, give it transfer=true." if same_game else ""),
    )


def pretrained_agent(setup: Setup, seed: int | None, sample: bool = False) -> BatchAgent:
    return _load(pretrained_folder(setup), setup, seed, sample)


def policy_class(policy: object) -> type:
    found = import_users(policy, "policy") if isinstance(policy, str) else policy
    if not isinstance(found, type):
        raise IceGamesError(f"policy is a class, or module:Class; got {brief(policy)}.")
    return found


def search_here() -> None:
    """Put the current folder on `sys.path`: users' modules lie there, and commands leave it out."""
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)


def import_users(target: str, what: str) -> Any:
    """What `module:name` names. `what` is its role, for the error."""
    search_here()
    try:
        return pkgutil.resolve_name(target)
    except Exception as error:
        problem = f"{type(error).__name__}: {error}"
        raise IceGamesError(f"Cannot load the {what} {brief(target)}. {problem}") from error


def is_users(target: str) -> bool:
    """Whether `module:name` names something in a module that can be imported."""
    search_here()
    module, _, name = target.partition(":")
    found, main = module not in sys.modules and find_spec(module), sys.modules["__main__"]
    if found and Path(found.origin or "") == Path(getattr(main, "__file__", "")).absolute():
        return hasattr(main, name)  # importing the running script would run it again
    try:
        import_users(target, "agent")
    except IceGamesError:
        return False
    return True


def _load(
    folder: Path, setup: Setup, seed: int | None, sample: bool, policy: object = None
) -> BatchAgent:
    require_torch("Playing `pretrained` or a PPO run")
    from icegames.agents.networks.layers import build_network
    from icegames.agents.players.network import ActorCritic, network_agent

    spec = read_card(folder)[1]
    assert not isinstance(spec, ValueSpec)
    seen = setup.with_view(spec.view)
    view = seen.observer
    if not isinstance(spec, OwnPolicy):
        network = load_network(
            folder, setup, lambda: build_network(spec, view.box(), view.action_count)
        )
        return network_agent(seen, network, seed, sample)
    build, sizes = policy_class(policy), (view.box(), view.action_space())
    require(hasattr(build, "get_distribution"), f"{brief(policy)} is not an SB3 policy class.")
    own: Any = load_network(folder, setup, lambda: build(*sizes, lambda _: 0.0, **spec.arguments))
    return network_agent(seen, ActorCritic(own).eval(), seed, sample)
