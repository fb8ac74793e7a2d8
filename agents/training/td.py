"""TD(λ) on afterstates by self-play, as a `Learner`.

Actors play with a copy of the weights while one thread fits what they played before. Each actor has
its own dice and its own rows of the samples, so the weights do not depend on the threads.
"""

import functools
import itertools
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from icegames.agents.networks.spec import ValueSpec
from icegames.agents.networks.stored import shapes
from icegames.agents.networks.value import OUTPUTS, ValueNetwork
from icegames.agents.players.value.agent import ValueAgent, network_for
from icegames.agents.players.value.inputs import Encoding, ValueInputs, encoding_for
from icegames.agents.players.value.lookahead import new_evaluator
from icegames.agents.players.value.stored import read_value_network
from icegames.agents.registry import modules_of
from icegames.agents.training.adam import Adam, new_samples
from icegames.agents.training.config import Config
from icegames.agents.training.curves import Row
from icegames.agents.training.td_kernels import Actor, Play, Samples, self_play_for
from icegames.envs import Setup
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import brief
from icegames.envs.common.validation import require
from icegames.envs.jit.compile import without_dispatch
from icegames.envs.jit.threads import core_count, run_together

_MAX_BUFFER_BYTES = 4 * 2**30


class _Actor:
    """One game of self-play, and the memory to play it in."""

    def __init__(
        self, inputs: ValueInputs, setup: Setup, encoding: Encoding, network: ValueNetwork
    ) -> None:
        self.setup, self._entry = setup, self_play_for(setup.game, inputs)
        self._kernel: Callable[..., tuple[int, int]] | None = None
        self._evaluator = new_evaluator(inputs, setup, encoding, network)
        self._record = Actor.zeros(1)
        values = np.zeros((2, setup.players, OUTPUTS), np.float32)
        self._scratch = setup.new_states(2), values, np.zeros(setup.players, np.int64)

    def restart(self, random: np.random.Generator) -> None:
        self._record[0] = (random.integers(2**63),), -1, random.integers(2**62)

    def play(self, settings: Play, samples: Samples, moves: int) -> tuple[int, int]:
        given = self._evaluator, settings, self._record, *self._scratch, samples, moves
        self._kernel = self._kernel or without_dispatch(self._entry, *given)
        return self._kernel(*given)


class TDLearner:
    """Every update starts new games from its own seed, so a checkpoint need hold no game."""

    def __init__(self, config: Config) -> None:
        require(config.device == "cpu", f"td runs on the CPU, not on {brief(config.device)}.")
        self._config, td, setup = config, config.td, config.setup()
        self._inputs = inputs = modules_of(setup).value_inputs
        self.architecture = ValueSpec(
            kind="value",
            width=td.width,
            depth=td.depth,
            general=bool(td.variants),
            inputs_version=td.inputs_version,
        )
        self._setups = [setup.with_options(**variant) for variant in td.variants] or [setup]
        self._encoding = encoding_for(inputs, setup, self.architecture)
        self._encodings = [encoding_for(inputs, s, self.architecture) for s in self._setups]
        for variant, other, encoding in zip(
            td.variants, self._setups, self._encodings, strict=False
        ):
            require(
                inputs.task(other) == inputs.task(setup) and encoding[:3] == self._encoding[:3],
                f"One network cannot play both this run's set-up and the variant {brief(variant)}.",
            )
        self._network = network_for(inputs, setup, self.architecture, config.seed)
        self._acting = network_for(inputs, setup, self.architecture)
        self._adam = Adam(self._network)
        self._actors: dict[int, _Actor] = {}
        seats = max(1 if encoding.zero_sum else s.players for s, encoding in self._variants())
        # The most samples that one actor makes in a rollout: a move and its roll may each add one.
        self._room = (2 * td.rollout + 1) * seats
        self._buffers = [self._new_samples(td.actors * self._room) for _ in range(2)]
        self.steps = self._updates = 0

    def _variants(self) -> list[tuple[Setup, Encoding]]:
        return list(zip(self._setups, self._encodings, strict=True))

    def _new_samples(self, count: int) -> Samples:
        dense, sparse = self._encoding.dense, self._encoding.most_sparse
        size = 8 * count * (dense + sparse)
        require(
            size <= _MAX_BUFFER_BYTES,
            f"The samples would take {size / 2**30:.0f} GB. Lower td.actors or td.rollout.",
        )
        return new_samples(count, dense, sparse)

    def update(self, done: float) -> Row:
        td, random = self._config.td, np.random.default_rng([self._config.seed, self._updates])
        rate, explore = (a + (b - a) * done for a, b in (td.learning_rate, td.explore))
        settings = Play(
            td.rolls, *map(float, (td.gamma, td.trace_decay, explore, td.explore_opening))
        )
        actors, rollouts = self._seat_actors(random), rollouts_per_update(self._config)
        order, squares, count = np.zeros(0, np.int64), 0.0, 0
        for rollout in range(rollouts + 1):
            played, playing = self._buffers[::-1] if rollout % 2 else self._buffers
            self._acting.weights[:] = self._network.weights
            fitting = functools.partial(self._adam.fit, played, order, td.minibatch, rate)
            jobs: list[Callable[[], Any]] = [fitting]
            for i, actor in enumerate(actors if rollout < rollouts else ()):
                own = Samples(*(part[i * self._room : (i + 1) * self._room] for part in playing))
                jobs.append(functools.partial(actor.play, settings, own, td.rollout))
            error, *results = _run_all(jobs, self._config.threads or core_count())
            squares, count = squares + error, count + len(order)
            self.steps += sum(moves for _, moves in results)
            filled = [i * self._room + np.arange(made) for i, (made, _) in enumerate(results)]
            order = random.permutation(np.concatenate([order[:0], *filled]))
        self._updates += 1
        require(
            np.isfinite(self._network.weights).all(),
            "Training diverged. The last checkpoint is whole. Lower td.learning_rate.",
        )
        return {"learning_rate": rate, "value_loss": squares / max(count, 1)}

    def _seat_actors(self, random: np.random.Generator) -> list[_Actor]:
        """Give each actor the next of the variants, in rotation, and a new game."""
        count, variants = self._config.td.actors, self._variants()
        for i in range(count):
            setup, encoding = variants[(self._updates * count + i) % len(variants)]
            if i not in self._actors or self._actors[i].setup is not setup:
                self._actors[i] = _Actor(self._inputs, setup, encoding, self._acting)
            self._actors[i].restart(random)
        return list(self._actors.values())

    def agent(self) -> ValueAgent:
        setup = self._config.setup()
        return ValueAgent(self._inputs, setup, self.architecture, self._network.weights)

    def weights(self) -> dict[str, Array]:
        return {"layers": self._network.weights}

    def start_from(self, run: Path) -> None:
        setup, own = self._config.setup(), self.architecture
        inputs = own.model_dump(include={"general", "inputs_version"})
        spec, weights = read_value_network(run, self._inputs, setup, **inputs)
        require(
            spec.depth == own.depth and weights.shape == self._network.weights.shape,
            f"The run {run} has td.width = {spec.width} and td.depth = {spec.depth}. Keep those.",
        )
        self._network.weights[:] = weights

    def state(self) -> tuple[dict[str, Array], dict[str, Any]]:
        notes = {"updates": self._updates, "adam_steps": self._adam.steps}
        return self.weights() | {"moments": self._adam.moments}, notes

    def restore(self, tensors: Mapping[str, Array], notes: Mapping[str, Any]) -> bool:
        if shapes(tensors) != shapes(self.state()[0]):
            return False
        self._network.weights[:] = tensors["layers"]
        self._adam.moments[:] = tensors["moments"]
        self.steps, self._updates = notes["steps"], notes["updates"]
        self._adam.steps = notes["adam_steps"]
        return True


def rollouts_per_update(config: Config) -> int:
    """`td.rollouts`, or fewer if an update would take more than the steps between two reports."""
    td = config.td
    if not config.steps:
        return td.rollouts
    between_reports = config.steps / config.reports.count
    return min(td.rollouts, math.ceil(between_reports / (td.actors * td.rollout)))


def _run_all(jobs: list[Callable[[], Any]], threads: int) -> list[Any]:
    """Each thread takes the next job when it is free. The results are in the jobs' order."""
    results, tickets = [None] * len(jobs), itertools.count()

    def work() -> None:
        while (ticket := next(tickets)) < len(jobs):
            results[ticket] = jobs[ticket]()

    run_together(work, [()] * min(threads, len(jobs)))
    return results
