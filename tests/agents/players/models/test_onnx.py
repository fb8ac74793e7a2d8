"""`icegames export`, and ONNX files as agents."""

import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

from icegames.agents import evaluate, make_agent, policy_agent
from icegames.agents.evaluation.lineup import setup_for
from icegames.agents.evaluation.packing import pack, unpack
from icegames.agents.networks.stored import run_setup
from icegames.agents.networks.value import ELIMINATED, FIRST
from icegames.agents.registry import parse
from icegames.envs import IceGamesError, ice_dice_v0, make_setup
from icegames.envs.common.files import shipped_path
from icegames.scripts.export import command as export
from support.entrants import write_run
from support.runs import tiny_run, tiny_td_run

POND = make_setup("ice_dice", board="pond", max_cycles=20)


def moves(agent, setup, games):
    result = evaluate(setup, [agent, "random"], games=games, records=True, rotate=False)
    return [record.actions for record in result.records]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["glacier_2", "moves", "planes"])
def test_an_exported_policy_plays_the_same_moves_at_any_batch_size(name, tmp_path):
    """The pond's starts are mirror images, whose scores torch rounds differently."""
    is_shipped, file = name == "glacier_2", tmp_path / "agent.onnx"
    run = shipped_path("pretrained", name) if is_shipped else write_run(tmp_path, POND, view=name)
    export(name if is_shipped else str(run), file)
    setup = run_setup(run)
    assert not setup_for(setup.name, {}, [str(file)]).differences(setup)
    assert b"layers.py" not in file.read_bytes()  # no paths of this machine
    for games in (1, 20):
        assert moves(file, setup, games) == moves(run, setup, games)
    with pytest.raises(IceGamesError, match="was trained with max_cycles"):
        make_agent(file, setup.with_options(max_cycles=7))
    make_agent(file, setup.with_options(max_cycles=7), transfer=True)
    if name == "moves":
        with pytest.raises(IceGamesError, match="Its run may"):
            make_agent(file, make_setup("ice_dice"), transfer=True)
        code = f"""
import sys
from icegames.agents import evaluate
from icegames.envs import make_setup
pond = make_setup("ice_dice", board="pond", max_cycles=20)
assert evaluate(pond, [{str(file)!r}, "random"], games=8).games == 8
assert "torch" not in sys.modules
"""
        subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.slow
def test_a_run_with_a_policy_of_the_users_is_exported_and_needs_its_class_no_more(tmp_path):
    policy = "sb3_contrib.common.maskable.policies:MaskableActorCriticPolicy"
    settings = {"options": POND.option_values(), "network": {"view": "compact"}}
    run = f"{tiny_run(tmp_path / 'run', steps=128, policy=policy, **settings)}:policy={policy}"
    export(run, file := tmp_path / "agent.onnx")
    assert moves(file, POND, 20) == moves(run, POND, 20)


@pytest.mark.parametrize("name", ["ice_dice_race", "glacier_collapse"])
def test_an_exported_value_network_plays_the_same_moves_unless_it_is_edited(name, tmp_path):
    run, file = shipped_path("experts", name), tmp_path / "agent.onnx"
    export(name, file)
    onnx.checker.check_model(file, full_check=True)
    setup = run_setup(run)
    assert moves(file, setup, 2) == moves(run, setup, 2)
    experts = (make_agent("expert", setup, simulations=3, network=n) for n in (file, run))
    assert moves(next(experts), setup, 1) == moves(next(experts), setup, 1)

    model = onnx.load(file)
    model.graph.node[1].op_type = "Relu"
    onnx.save(model, file)
    with pytest.raises(IceGamesError, match="has been changed"):
        make_agent(file, setup)


def test_a_users_network_lets_expert_play_other_options_and_may_lie_at_home(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    export("ice_dice_race", tmp_path / "race.onnx")
    run, table = shipped_path("experts", "ice_dice_race"), ice_dice_v0.table(board="pond")
    for network in (run, "~/race.onnx"):
        spec = f"expert:network={network}"
        assert not setup_for("ice_dice", {}, [spec]).differences(run_setup(run))
        assert setup_for("ice_dice", {"players": 3}, [spec]).players == 3
        own, shipped = (make_agent(n, table).values(table) for n in (spec, "expert:version=1"))
        assert np.array_equal(own, shipped)


def test_onnxruntime_finds_a_td_runs_values_at_any_batch_size(tmp_path):
    run = tiny_td_run(tmp_path / "run", options=POND.option_values())
    export(str(run), file := tmp_path / "agent.onnx")
    agent, inputs, wins = make_agent(run, POND), [], []
    with agent.evaluator() as kernel:  # the one that later calls borrow again
        pass
    for table, _ in evaluate(POND, ["random"], games=2, records=True).records[0].frames():
        for move in table.legal_actions():
            (after := table.copy()).play(move)
            if after.position()["phase"] == "roll":
                wins.append(agent.fate_chances(after)[table.player, FIRST])  # leaves its inputs
                ones = np.bincount(kernel.sparse, minlength=kernel.network.sparse)
                inputs.append(np.concatenate([kernel.dense, ones], dtype=np.float32))
    assert kernel.network.sparse and np.ptp(wins) > 0.001
    session = onnxruntime.InferenceSession(file, None, ["CPUExecutionProvider"])
    for count in (1, len(inputs)):
        outputs = session.run(None, {"inputs": np.stack(inputs[:count])})[0]
        found = 1 / (1 + np.exp(outputs[:, ELIMINATED] - outputs[:, FIRST]))
        assert np.allclose(found, wins[:count], rtol=0, atol=1e-6)


def write_linear(file, view, games, takes_masks):
    """Someone else's model, with its weights in a second file. Returns it as a function."""
    sizes = POND.with_view(view).observer
    weights = np.random.default_rng(0).normal(size=(sizes.size, sizes.action_count))
    given = [helper.make_tensor_value_info("x", TensorProto.DOUBLE, [games, sizes.size])]
    scores = helper.make_tensor_value_info("y", TensorProto.DOUBLE, [games, sizes.action_count])
    nodes = [helper.make_node("MatMul", ["x", "w"], ["z" if takes_masks else "y"])]
    if takes_masks:
        given.insert(0, helper.make_value_info("ActionMask", scores.type))
        nodes.append(helper.make_node("Mul", ["z", "ActionMask"], ["y"]))
    graph = helper.make_graph(nodes, "g", given, [scores], [numpy_helper.from_array(weights, "w")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=8)
    onnx.save(model, file, save_as_external_data=True, location="weights.data")
    return policy_agent(lambda seen, _: seen @ weights, POND, view)


@pytest.mark.parametrize(
    ("view", "games", "takes_masks"),
    [("plain", "n", False), ("compact", 1, True), ("plain", 3, True)],
)
def test_anyones_file_plays_in_the_view_that_fits_and_travels_without_its_folder(
    view, games, takes_masks, tmp_path
):
    function = write_linear(file := tmp_path / "theirs.onnx", view, games, takes_masks)
    with pytest.raises(IceGamesError, match="takes observations"):
        make_agent(file, make_setup("glacier_collapse"))
    sent = pack(spec := parse(file))
    for path in tmp_path.iterdir():
        path.unlink()
    assert moves(spec.moved(unpack(sent, tmp_path)), POND, 8) == moves(function, POND, 8)


def test_links_are_followed_but_not_out_of_the_models_folder(tmp_path):
    blobs, snapshot, other = (tmp_path / name for name in ("blobs", "snapshot", "other"))
    for folder in (blobs, snapshot, other):
        folder.mkdir()
    expected = moves(write_linear(blobs / "graph.onnx", "compact", "n", False), POND, 4)
    (file := snapshot / "theirs.onnx").symlink_to("../blobs/graph.onnx")
    assert moves(file, POND, 4) == expected
    (weights := snapshot / "weights.data").symlink_to((blobs / "weights.data").rename(blobs / "1"))
    assert moves(file, POND, 4) == expected
    weights.unlink()
    weights.symlink_to((blobs / "1").rename(other / "1"))
    with pytest.raises(IceGamesError, match="outside its folder"):
        make_agent(file, POND)


@pytest.mark.parametrize("keepdims", [0, 1])
def test_a_file_that_gives_actions_is_told_to_give_scores(keepdims, tmp_path):
    write_linear(file := tmp_path / "theirs.onnx", "compact", "n", False)
    graph = (model := onnx.load(file)).graph
    graph.node.append(helper.make_node("ArgMax", ["y"], ["action"], axis=1, keepdims=keepdims))
    graph.output.insert(0, helper.make_tensor_value_info("action", TensorProto.INT64, None))
    onnx.save(model, file)
    with pytest.raises(IceGamesError, match=r"'action'.*a score for every action"):
        make_agent(file, POND)


@pytest.mark.parametrize(
    ("run", "out", "message"),
    [
        ("sprint", "taken.onnx", "exists already"),
        ("sprint", "new.zip", "must end in .onnx"),
        ("sprint:sample=true", "new.onnx", "where the file is played"),
        ("sprunt", "new.onnx", "no run folder.*sprint"),
    ],
)
def test_a_refused_export_changes_nothing(run, out, message, tmp_path):
    (tmp_path / "taken.onnx").write_text("mine")
    with pytest.raises(IceGamesError, match=message):
        export(run, tmp_path / out)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
