"""Starting or resuming a run. Bad settings are refused here, before torch is even imported."""

from pathlib import Path
from typing import Any

from icegames.agents.evaluation.folders import results_folder
from icegames.agents.players.protocol import setup_of
from icegames.agents.players.stored import policy_class
from icegames.agents.tasks.training_task import TrainingTask
from icegames.agents.training.config import (
    Config,
    Source,
    game_of,
    load_config,
    merged,
    read_config,
    resolved,
    with_absolute_paths,
)
from icegames.agents.training.opponents import following_moves
from icegames.agents.training.run_folder import newest_run, stored_config
from icegames.agents.training.trainer import run
from icegames.envs import make_setup
from icegames.envs.common.errors import brief
from icegames.envs.common.files import StrPath
from icegames.envs.common.validation import require

# The settings that may differ from the stored ones when a run is resumed.
_MAY_CHANGE = (
    "steps",
    "minutes",
    "device",
    "threads",
    "reports.opponent",
    "reports.count",
    "reports.games",
    "reports.final_games",
)


def train(
    game: Any = None,
    config: Source | None = None,
    *,
    out: StrPath | None = None,
    resume: bool = False,
    progress: bool = False,
    init: StrPath | None = None,
    policy: type | str | None = None,
    callback: Any = None,
    **settings: Any,
) -> Path:
    """Train an agent by self-play. Like any SB3 training, PPO seeds the global random generators.

    Ctrl-C and SIGTERM save the run before they take effect.

    Args:
        game: A game's name, or an environment to take the game and options from. It may be left
            out if the setting `task` names a task, such as "v2/sprint", or to resume `out`.
        config: A preset's name, a TOML file, or a dict such as that file would hold.
        out: The run folder; `runs/GAME-N` by default.
        resume: Go on with the run in `out`, or with the newest in `runs/`.
        progress: Show a progress bar, on a terminal or in a notebook.
        init: A run of the same game whose network and weights to start from.
        policy: For PPO, your own subclass of `MaskableActorCriticPolicy`, or "module:Class".
            A run never imports it by itself: give it again to resume, and to `make_agent`.
        callback: A function of each report, a dict like a row of `progress.csv`. It is called
            once the run is saved, and stops the run by returning False. PPO also takes SB3's
            callbacks, or a list of them.
        **settings: Changes to the config: `steps=500_000`, `minutes=5`, `algorithm="ppo"`,
            `options={"players": 3}`, `learning={"epochs": 4}`. `defaults.toml` lists them all.
            In `learning`, SB3's `n_envs` is `games`, `n_steps` is `rollout`, `batch_size` is
            `minibatch`, `n_epochs` is `epochs`, `vf_coef` is `value_weight` and `ent_coef` is
            `entropy`.

    Returns:
        The run folder.
    """
    if game is None and resume and out is not None:
        game = stored_config(Path(out)).game
    if not isinstance(game, str | None):
        setup = setup_of(game)
        named = {"task": game.name} if isinstance(game, TrainingTask) else {}
        inherited: dict[str, Any] = {"options": setup.option_values()} | named
        if setup.view != "plain":
            inherited["network"] = {"view": setup.view}
        if setup.shaping:
            inherited["learning"] = {"shaping": setup.shaping, "gamma": setup.gamma}
        game, settings = setup.id, merged(inherited, settings)
    game = game_of(game, settings if config is None else merged(read_config(config), settings))
    name = make_setup(game).name
    own = None if policy is None else policy_class(policy)
    settings |= {"policy": f"{own.__module__}:{own.__qualname__}"} if own else {}
    settings |= {} if init is None else {"init": init}
    if resume:
        out = newest_run(name) if out is None else Path(out)
        changes = settings if config is None else merged(read_config(config), settings)
        chosen = _resumed(game, out, changes)
    else:
        chosen = load_config(game, config, settings)
    check_policy(chosen, own)
    with results_folder(out, name, resume) as folder:
        run(chosen, folder, resume, progress, own, callback)
    return folder


def check_policy(config: Config, given: type | None) -> None:
    require(
        given or not config.policy,
        f"The config names the policy class {brief(config.policy, 100)}, and a file never makes "
        "icegames import one. If you trust it, give it as policy= or --policy.",
    )


def _resumed(game: str, folder: Path, changes: dict[str, Any]) -> Config:
    stored = stored_config(folder)
    setup = stored.setup()
    require(game in (setup.name, setup.id), f"The run {folder} plays {setup.id}, not {game}.")
    asked = resolved(merged(stored.model_dump(), changes) | {"game": setup.id})
    known = stored.agents()  # these keep their meaning, whatever the current folder holds
    asked = asked.with_agents(lambda a: a if a in known else with_absolute_paths(a))
    check_resumable(folder, stored, asked)
    return asked


def check_resumable(folder: Path, stored: Config, asked: Config) -> None:
    before = following_moves(stored, asked, folder).flat(all_sections=True)
    after = asked.flat(all_sections=True)
    for name in before | after:
        was, wanted = before.get(name), after.get(name)
        require(
            name in _MAY_CHANGE or was == wanted,
            f"The run {folder} has {name} = {brief(was)}, not {brief(wanted)}. When resuming, "
            f"only these may change: {', '.join(_MAY_CHANGE)}.",
        )
