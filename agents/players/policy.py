"""Any function from observations and masks to scores, as an agent. Nothing here needs torch."""

import copy
import inspect
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from icegames.agents.players.memory import UsersMemory, for_new_game, remembers
from icegames.agents.players.protocol import BatchAgent, RatingAgent, setup_of
from icegames.envs import IceGamesError, Positions, Setup
from icegames.envs.adapters.positions import Observed
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import brief
from icegames.envs.common.validation import require
from icegames.envs.core.dice import checked_seed

_CHUNK = 2048  # games at a time, which keeps the layers' outputs in the CPU's cache
_ROUNDING = 1e-4


class PolicyAgent(RatingAgent):
    """Plays the legal move with the highest score or, with `sample`, draws from their softmax.

    `function` is shown the view of `setup`, and scores that view's actions.
    """

    scores_rows = False  # whether a move's score depends on its own row of the observation alone

    def __init__(
        self, setup: Setup, function: Callable[..., Any], seed: int | None, sample: bool = False
    ) -> None:
        super().__init__(setup)
        require(isinstance(sample, bool), "sample is true or false.")
        self.view, self.function, self.sample = setup.view, function, sample
        self.seed(seed)

    def seed(self, seed: int | None) -> None:
        self._draws = np.random.default_rng(seed)

    def choose(self, positions: Positions) -> Array:
        actions = np.empty(len(positions), np.int64)
        for part, seen, scores in self._think(positions):
            columns = pick(scores, self._draws if self.sample else None)
            if self.scores_rows and not self.sample:
                columns = _first_of_equals(seen.observation, scores, columns)
            actions[part] = seen.game_actions(columns)
        return actions

    def rate(self, positions: Positions) -> Array:
        rated = np.full((len(positions), self.setup.action_count), -np.inf)
        for part, seen, scores in self._think(positions):
            games, own = seen.mask.nonzero()
            moves = seen.actions[games, own] if seen.actions.size else own
            rated[part][games, moves] = scores[games, own]
        return rated

    def weigh(self, positions: Positions) -> Array:
        if not self.sample:
            chosen: Array = np.arange(self.setup.action_count) == self.choose(positions)[:, None]
            return chosen.astype(np.float64)
        logits = self.rate(positions)
        odds = np.exp(logits - logits.max(1, keepdims=True))
        probabilities: Array = odds / odds.sum(1, keepdims=True)
        return probabilities

    def scores(self, observations: Array, masks: Array) -> Any:
        return self.function(observations, masks)

    def _think(self, positions: Positions) -> Iterator[tuple[slice, Observed, Array]]:
        for first in range(0, len(positions), _CHUNK):
            part = slice(first, first + _CHUNK)
            seen = positions.subset(part).with_view(self.view).observed()
            yield part, seen, masked(self.scores(seen.observation, seen.mask > 0), seen.mask)


class UsersPolicy(PolicyAgent):
    """A user's function or torch module."""

    @property
    def name(self) -> str:
        return str(getattr(self.function, "__name__", type(self.function).__name__))

    def seed(self, seed: int | None) -> None:
        super().seed(seed)
        if inspect.ismethod(reseed := getattr(self.function, "seed", None)):
            reseed(seed)

    def scores(self, observations: Array, masks: Array) -> Any:
        try:
            if not is_module(self.function):
                return self.function(observations, masks)
            from icegames.agents.players.network import module_scores

            return module_scores(self.function, observations, masks)
        except Exception as error:
            error.add_note(f"It was shown the {self.view} view, in shape {observations.shape}.")
            raise


class _RememberingPolicy(UsersPolicy):
    def new_game(self) -> "_RememberingPolicy":
        player = copy.copy(self)
        player.function = for_new_game(self.function)
        return player


def policy_agent(
    function: Callable[..., Any],
    env: Any,
    view: str | None = None,
    *,
    seed: int | None = 0,
    sample: bool = False,
) -> BatchAgent:
    """An agent that plays the legal action to which `function` gives the highest score.

    Args:
        function: From float32 observations `[games, ...]` and bool masks `[games, actions]` to
            scores `[games, actions]`. A torch module is given tensors, in evaluation mode, and
            need not take the masks. Of a tuple, the scores are the first item.
        env: Any env or set-up, for its game and options.
        view: The one that `function` is shown, if not that of `env`.
        seed: For `sample`.
        sample: Draw each move from the softmax of the scores.
    """
    require(
        is_policy(function),
        f"A policy is a torch module or function(observations, masks); got {brief(function)}.",
    )
    setup, seed = setup_of(env).with_view(view), checked_seed(seed)
    if not remembers(function):
        return UsersPolicy(setup, function, seed, sample)
    agent = UsersMemory(setup, _RememberingPolicy(setup, function, seed, sample))
    agent.seed(seed)
    return agent


def is_module(thing: object) -> bool:
    return "torch" in sys.modules and isinstance(thing, sys.modules["torch"].nn.Module)


def is_sb3(thing: object) -> bool:
    library = sys.modules.get("stable_baselines3")
    return library is not None and isinstance(
        thing, (library.common.base_class.BaseAlgorithm, library.common.policies.BasePolicy)
    )


def is_policy(thing: Any) -> bool:
    if is_module(thing):
        return True
    try:
        inspect.signature(thing).bind("observations", "masks")
    except (TypeError, ValueError):
        return False
    return not isinstance(thing, type)


def masked(given: Any, masks: Array) -> Array:
    """What a policy gave, as floats that are finite for the legal actions and else -inf."""
    scores = given[0] if isinstance(given, tuple) and given else given
    if "torch" in sys.modules and isinstance(scores, sys.modules["torch"].Tensor):
        scores = scores.detach().cpu()
        scores = scores if scores.element_size() >= 4 else scores.float()  # NumPy has no bfloat16
    scores = np.asarray(scores)
    if scores.shape != masks.shape or scores.dtype.kind not in "biuf":
        raise IceGamesError(
            f"A policy gives a score for each game and action, in shape {masks.shape}; "
            f"got {scores.dtype} in shape {scores.shape}."
        )
    scores = scores if scores.dtype == np.float32 else scores.astype(np.float64)
    limit = np.finfo(scores.dtype).max / 2
    result = np.where(masks, scores.clip(-limit, limit), -np.inf)
    require(not np.isnan(result).any(), "The policy gave a legal action the score NaN.")
    return result


def pick(scores: Array, draws: np.random.Generator | None) -> Array:
    """The best column of each row of `masked` scores or, with `draws`, one from their softmax."""
    if draws:  # the largest logit after Gumbel noise is a draw from the softmax
        legal = scores > -np.inf
        scores[legal] += draws.gumbel(size=np.count_nonzero(legal))
    columns: Array = scores.argmax(axis=1)
    return columns


def _first_of_equals(rows: Array, scores: Array, best: Array) -> Array:
    """Mirrored moves have equal rows, yet their scores round differently by batch and library."""
    equal = np.isclose(scores, scores.max(axis=1, keepdims=True), atol=_ROUNDING)
    games, columns = equal.nonzero()
    equal[games, columns] = (rows[games, columns] == rows[games, best[games]]).all(axis=1)
    first: Array = equal.argmax(axis=1)
    return first


def fitting_view(setup: Setup, view: str | None, fits: Callable[[Setup], bool]) -> Setup:
    """`view` if one is given. Otherwise the first that a model `fits`, starting from `setup`."""
    names = (setup.view, *setup.game.VIEWS) if view is None else ()
    return next(filter(fits, map(setup.with_view, names)), setup.with_view(view))
