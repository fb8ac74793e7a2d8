"""ONNX files as agents, and runs as ONNX files. Playing one needs no torch."""

import functools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from icegames.agents.networks import onnx_files
from icegames.agents.networks.spec import NetworkSpec, ValueSpec
from icegames.agents.networks.stored import read_card
from icegames.agents.players.protocol import BatchAgent
from icegames.agents.players.scoring import PolicyAgent, fitting_view
from icegames.agents.players.stored import require_same_task, run_agent
from icegames.agents.players.value.agent import ValueAgent, network_for
from icegames.agents.players.value.inputs import ValueInputs, encoding_for
from icegames.envs import IceGamesError, Setup
from icegames.envs.adapters.games import Games
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import import_extra
from icegames.envs.common.validation import require
from icegames.envs.core.dice import new_dice


class Session:
    """A graph from observations, and perhaps masks, to scores. It pickles as its bytes."""

    def __init__(self, model: Any, file: Path) -> None:
        dtype_of = import_extra("onnx", "onnx").helper.tensor_dtype_to_np_dtype
        self._content, self._file = model.SerializeToString(), file
        types = {given.name: given.type.tensor_type.elem_type for given in model.graph.input}
        inputs = sorted(self._runtime.get_inputs(), key=lambda given: "mask" in given.name.lower())
        require(
            len(inputs) in (1, 2) and all(given.shape and types[given.name] for given in inputs),
            f"{file} takes {[given.name for given in inputs]}. An agent takes observations, "
            "and perhaps masks. Call any other model in a function for policy_agent.",
        )
        self._inputs = {given.name: dtype_of(types[given.name]) for given in inputs}
        games, *self.shape = (n if isinstance(n, int) else None for n in inputs[0].shape)
        self._fixed_games = games
        scores = self._runtime.get_outputs()[0]
        self._output, self.scores_shape = scores.name, scores.shape
        if scores.shape:  # a graph need not say
            self._refuse_actions(scores.shape)

    @functools.cached_property
    def _runtime(self) -> Any:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is read at the import
        onnxruntime = import_extra("onnxruntime", "onnx")
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # workers have a core each, and a pool breaks `fork`
        options.log_severity_level = 4  # its errors are raised too
        try:
            return onnxruntime.InferenceSession(self._content, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors share no base
            raise IceGamesError(f"Cannot load {self._file}: {str(error)[:300]}") from None

    def _refuse_actions(self, shape: Sequence[Any]) -> None:
        if tuple(shape[1:]) in ((), (1,)):
            raise IceGamesError(
                f"The first output of {self._file}, {self._output!r}, has one number for each "
                "game, such as an action. Export it with a score for every action as its first "
                "output, such as logits or Q-values, so that the best legal one can be played."
            )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_runtime"}

    def fits(self, setup: Setup) -> bool:
        wanted = (*setup.observer.shape, setup.observer.action_count)
        found = (*self.shape, *(self.scores_shape[1:] if self.scores_shape else [None]))
        return len(found) == len(wanted) and all(
            not isinstance(n, int) or n == size for n, size in zip(found, wanted, strict=True)
        )

    def __call__(self, observations: Array, masks: Array) -> Array:
        size, scores = self._fixed_games or len(masks), []
        for first in range(0, len(masks), size):
            rows = np.arange(first, first + size).clip(max=len(masks) - 1)
            given = zip(self._inputs.items(), (observations, masks), strict=False)
            feed = {name: array[rows].astype(dtype, copy=False) for (name, dtype), array in given}
            try:
                scores += self._runtime.run([self._output], feed)
            except Exception as error:
                raise IceGamesError(f"{self._file} failed: {str(error)[:300]}") from None
        self._refuse_actions(np.shape(scores[0]))
        return np.concatenate(scores)[: len(masks)]


def onnx_agent(
    inputs: ValueInputs,
    file: Path,
    setup: Setup,
    seed: int | None,
    sample: bool = False,
    view: str | None = None,
    transfer: bool = False,
) -> BatchAgent:
    """The agent in an ONNX file. The last three arguments are its settings in `make_agent`."""
    model = onnx_files.read_onnx(file)
    if card := onnx_files.card_in(model, file):
        trained_for, spec = card
        require_same_task(f"The model {file}", trained_for, setup, transfer)
        if isinstance(spec, ValueSpec):
            require(sample is False and view is None, f"{file} holds a value, not a policy.")
            return ValueAgent(inputs, setup, *value_network_in(file, inputs, setup))
        require(view in (None, spec.view), f"{file} was trained on the {spec.view} view.")
        view = spec.view
        old, new = (each.with_view(view).observer.constants for each in (trained_for, setup))
        require(view != "moves" or np.array_equal(old, new), _misfit(file, trained_for))
    else:
        require(transfer is False, f"{file} names no options, so it needs no transfer.")
    session = Session(model, file)
    seen = fitting_view(setup, view, session.fits)
    require(
        session.fits(seen),
        f"{file} takes observations {tuple(session.shape)}, and its first output is "
        f"{session.scores_shape}. These options give {seen.observer.shape} in the {seen.view} "
        f"view, and need [games, {seen.observer.action_count}] scores.",
    )
    agent = PolicyAgent(seen, session, seed, sample)
    if card:  # anyone else's graph may be slow or random
        agent.weighs_cheaply = True
        agent.scores_rows = type(spec) is NetworkSpec and len(seen.observer.shape) == 2
    return agent


def value_network_in(file: Path, inputs: ValueInputs, setup: Setup) -> tuple[ValueSpec, Array]:
    """The network that a `td` run was exported to, if it fits `setup`."""
    model = onnx_files.read_onnx(file)
    trained_for, spec = onnx_files.card_in(model, file) or (setup, None)
    if not isinstance(spec, ValueSpec):
        raise IceGamesError(f"{file} has no value network. Export a run of --algorithm td.")
    weights = onnx_files.value_weights(model, spec, file)
    misfit = _misfit(file, trained_for)
    require(trained_for.id == setup.id and inputs.task(trained_for) == inputs.task(setup), misfit)
    old, new = (encoding_for(inputs, each, spec).codes for each in (trained_for, setup))
    require(np.array_equal(old, new), misfit)
    require(weights.shape == network_for(inputs, setup, spec).weights.shape, misfit)
    return spec, weights


def _misfit(file: Path, trained_for: Setup) -> str:
    return f"{file} is for {trained_for.in_words()}, and cannot play this. Its run may."


def exported(inputs: ValueInputs, folder: Path, policy: str | None) -> bytes:
    """A run's network as the content of an ONNX file. `policy` is as for `run_agent`."""
    setup, spec = read_card(folder)
    agent: Any = run_agent(inputs, folder, setup, 0, policy=policy)
    if isinstance(spec, ValueSpec):
        graph = onnx_files.value_graph(agent.weights, spec)
    else:
        example = Games(setup, new_dice(0, 3)).positions().observation(view=spec.view)
        graph = onnx_files.policy_graph(agent.function, example)
    return onnx_files.with_card(graph, setup, spec)
