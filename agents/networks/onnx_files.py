"""Our networks as ONNX files. The metadata holds the same card as a run's `agent.json`."""

import contextlib
import importlib.metadata
import json
import logging
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from icegames.agents.networks.spec import ValueSpec
from icegames.agents.networks.stored import Architecture, card_of, parse_card
from icegames.agents.networks.value import _LEAK, OUTPUTS
from icegames.envs import IceGamesError, Setup
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import brief, import_extra
from icegames.envs.common.files import parse_json
from icegames.envs.common.validation import require

_KEY = "icegames"
_OPSET, _IR_VERSION = 18, 8  # old enough for most runtimes


def read_onnx(file: Path) -> Any:
    """The model, with any weights that lie in a file beside it."""
    onnx = import_extra("onnx", "onnx")
    try:
        model = onnx.load(file, format="protobuf", load_external_data=False)
        external = onnx.external_data_helper
        for tensor in filter(external.uses_external_data, _tensors_in(model)):
            external.load_external_data_for_tensor(tensor, str(_follow_links(tensor, file)))
    except Exception as error:  # protobuf and onnx have errors of their own
        raise IceGamesError(f"Cannot read {file} as an ONNX model: {error}") from None
    require(model.graph.output, f"{file} is not an ONNX model, or is cut short.")
    return model


def _tensors_in(message: Any) -> Iterator[Any]:
    """All of a model's tensors, including those in nodes, subgraphs and functions."""
    if message.DESCRIPTOR.name == "TensorProto":
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type:
            for inner in value if isinstance(value, Sequence) else [value]:
                yield from _tensors_in(inner)


def _follow_links(tensor: Any, file: Path) -> Path:
    """Point a tensor at the real file of its weights, and return that file's folder.

    onnx refuses links, so that a model cannot read just any file. But in a download cache the graph
    and its weights are both links into one folder. So the weights may lie in the folder of `file`
    or in that of the real graph, and nowhere else.
    """
    location = {entry.key: entry for entry in tensor.external_data}["location"]
    folders = file.parent.resolve(), file.resolve().parent
    places = [(folder / location.value).resolve() for folder in folders]
    real: Path = next(filter(Path.exists, places), places[0])
    if not any(map(real.is_relative_to, folders)):
        name = brief(location.value)
        raise IceGamesError(f"its weights, {name}, lie outside its folder. Copy them into it.")
    location.value = real.name
    return real.parent


def card_in(model: Any, file: Path) -> tuple[Setup, Architecture] | None:
    """What one of our files says that it is. None for anyone else's."""
    text = next((entry.value for entry in model.metadata_props if entry.key == _KEY), None)
    return None if text is None else parse_card(parse_json(text, f"metadata of {file}"), file)


def with_card(model: Any, setup: Setup, network: Architecture) -> bytes:
    model.producer_name, model.producer_version = _KEY, importlib.metadata.version("icegames")
    model.metadata_props.add(key=_KEY, value=json.dumps(card_of(setup, network)))
    return bytes(model.SerializeToString())


def policy_graph(network: Any, example: Array) -> Any:
    """A torch module from observations like `example` to logits and values, at any batch size."""
    import_extra("onnxscript", "onnx")
    import torch

    try:
        with _for_export():
            program = torch.onnx.export(
                network,
                (torch.from_numpy(example),),
                input_names=["observations"],
                output_names=["logits", "values"],
                dynamic_shapes=({0: "games"},),
                opset_version=_OPSET,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().splitlines()[0][:300]
        raise IceGamesError(f"torch cannot export that network: {cause}") from error
    assert program is not None
    model = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with the paths of this machine
    return model


@contextlib.contextmanager
def _for_export() -> Iterator[None]:
    """Keep the exporter's remarks from users, and distributions from branching on their data."""
    from torch.distributions import Distribution

    with contextlib.ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore", category=FutureWarning))
        for logger in map(logging.getLogger, ("torch.onnx", "onnx_ir")):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR)
        stack.callback(Distribution.set_default_validate_args, __debug__)  # torch's default
        Distribution.set_default_validate_args(False)
        yield


def value_graph(weights: Array, spec: ValueSpec) -> Any:
    """A `ValueNetwork`'s weights as a graph from all its inputs to its outputs before softmax."""
    onnx = import_extra("onnx", "onnx")
    make, floats = onnx.helper, onnx.TensorProto.FLOAT
    inputs = len(weights) - (spec.depth - 1) * (1 + spec.width) - (1 + OUTPUTS) - 1
    *hidden, last = np.split(weights, 1 + inputs + (1 + spec.width) * np.arange(spec.depth))
    layers = [(rows[1:], rows[0]) for rows in hidden] + [(last[1:].T, last[0, :OUTPUTS])]
    stored: list[Any] = []
    nodes, before = [], "inputs"
    for i, layer in enumerate(layers):
        names = [f"weight_{i}", f"bias_{i}"]
        stored += map(onnx.numpy_helper.from_array, layer, names)
        sums = f"sums_{i}" if i < spec.depth else "outputs"
        nodes.append(make.make_node("Gemm", [before, *names], [sums]))
        if i < spec.depth:
            before = f"hidden_{i}"
            nodes.append(make.make_node("LeakyRelu", [sums], [before], alpha=_LEAK))
    given = make.make_tensor_value_info("inputs", floats, ["afterstates", inputs])
    result = make.make_tensor_value_info("outputs", floats, ["afterstates", OUTPUTS])
    graph = make.make_graph(nodes, "value", [given], [result], stored)
    opsets = [make.make_opsetid("", _OPSET)]
    return make.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)


def value_weights(model: Any, spec: ValueSpec, file: Path) -> Array:
    """The weights that `value_graph` made this model from."""
    to_array = import_extra("onnx", "onnx").numpy_helper.to_array
    try:
        found = {tensor.name: to_array(tensor) for tensor in model.graph.initializer}
        *hidden, last = ((found[f"weight_{i}"], found[f"bias_{i}"]) for i in range(spec.depth + 1))
        rows = [part for weight, bias in hidden for part in (bias, weight)]
        weights = np.vstack([*rows, np.pad(last[1], (0, spec.width - OUTPUTS)), last[0].T])
        is_ours = value_graph(weights, spec).graph.node == model.graph.node
    except (KeyError, ValueError, IndexError):
        is_ours = False
    require(is_ours, f"{file} has been changed since it was exported. Export its run again.")
    require(np.isfinite(weights).all(), f"{file} holds NaN or infinity.")
    return weights.astype(np.float32)
