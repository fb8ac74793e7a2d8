"""Any function from observations and masks to scores, as an agent. Nothing here needs torch."""

import inspect
import operator
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from icegames.agents.players.protocol import RatingAgent
from icegames.envs import IceGamesError, Positions, Setup
from icegames.envs.adapters.positions import Observed
from icegames.envs.common.arrays import Array
from icegames.envs.common.validation import require

_CHUNK = 2048  # games at a time, which keeps the layers' outputs in the CPU's cache
_ROUNDING = 1e-4


class PolicyAgent(RatingAgent):
    """Plays the legal move with the highest score or, with `sample`, draws from their softmax.

    Args:
        setup: Its view is the one that `function` is shown, and whose actions it scores.
        function: A user's function or module, one of our networks, or an SB3 or ONNX model.
        seed: For `sample`, and for the function's own `seed` method if it has one.
        sample: Whether to draw each move.
        call: `call(function, observations, masks)` gives the scores.
        label: The kind of policy. Stored journals hold these words, so they must not change.
        name: Its name in results, if that is not `label`.
    """

    scores_rows = False  # whether a move's score depends on its own row of the observation alone

    def __init__(
        self,
        setup: Setup,
        function: Callable[..., Any],
        seed: int | None,
        sample: bool = False,
        *,
        call: Callable[..., Any] = operator.call,
        label: str = "PolicyAgent",
        name: str | None = None,
    ) -> None:
        super().__init__(setup)
        require(isinstance(sample, bool), "sample is true or false.")
        self.view, self.function, self.sample, self._call = setup.view, function, sample, call
        self.label, self.name = label, name or label
        self.seed(seed)

    def seed(self, seed: int | None) -> None:
        self._draws = np.random.default_rng(seed)
        if inspect.ismethod(reseed := getattr(self.function, "seed", None)):
            reseed(seed)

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

    def _think(self, positions: Positions) -> Iterator[tuple[slice, Observed, Array]]:
        for first in range(0, len(positions), _CHUNK):
            part = slice(first, first + _CHUNK)
            seen = positions.subset(part).with_view(self.view).observed()
            scores = self._call(self.function, seen.observation, seen.mask > 0)
            yield part, seen, masked(scores, seen.mask)


def masked(given: Any, masks: Array) -> Array:
    """What a policy gave, as floats that are finite for the legal actions and else -inf."""
    scores = given[0] if isinstance(given, tuple) and given else given
    if "torch" in sys.modules and isinstance(scores, sys.modules["torch"].Tensor):
        scores = scores.detach().cpu()
        scores = scores if scores.element_size() >= 4 else scores.float()  # NumPy has no bfloat16
    scores = np.asarray(scores)
    if scores.dtype.kind == "V" and np.can_cast(scores.dtype, np.float32):  # JAX's bfloat16
        scores = scores.astype(np.float32)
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
    """Of the moves whose rows of the observation equal the best one's, the first.

    Mirrored moves have equal rows, but rounding can give them scores that differ with the batch
    size or the library. Taking the first makes the choice the same everywhere.
    """
    equal = np.isclose(scores, scores.max(axis=1, keepdims=True), atol=_ROUNDING)
    games, columns = equal.nonzero()
    equal[games, columns] = (rows[games, columns] == rows[games, best[games]]).all(axis=1)
    first: Array = equal.argmax(axis=1)
    return first


def fitting_view(setup: Setup, view: str | None, fits: Callable[[Setup], bool]) -> Setup:
    """`view` if one is given. Otherwise the first that a model `fits`, starting from `setup`."""
    names = (setup.view, *setup.game.VIEWS) if view is None else ()
    return next(filter(fits, map(setup.with_view, names)), setup.with_view(view))
