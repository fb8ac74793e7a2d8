"""The learning algorithms, by the names that a config uses."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from icegames.agents.training.config import Config
from icegames.agents.training.learner import Learner
from icegames.envs.common.errors import require_torch
from icegames.envs.common.validation import require
from icegames.envs.jit.threads import core_count


@contextlib.contextmanager
def make_learner(
    config: Config, policy: type | None, sb3_callback: Any, folder: Path | None = None
) -> Iterator[Learner]:
    """The learner that `config.algorithm` names. It refuses settings that it cannot honour.

    What `sb3_callback` logs goes to `folder`, from the first update on.
    """
    require(
        config.algorithm == "ppo" or (policy is None and sb3_callback is None),
        f"{config.algorithm} takes no policy class, and only a function as its callback.",
    )
    match config.algorithm:  # imported here, so that a run loads only its own libraries
        case "ppo":
            require_torch("PPO, unlike --algorithm td,")
            from icegames.agents.training.ppo import PPOLearner, torch_threads

            with torch_threads(config.threads or core_count()):
                learner = PPOLearner(config, policy, sb3_callback, folder)
                try:
                    yield learner
                    learner.callback.end()
                finally:
                    learner.close_log()
        case "td":
            from icegames.agents.training.td import TDLearner

            yield TDLearner(config)
