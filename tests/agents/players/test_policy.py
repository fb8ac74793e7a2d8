"""Functions and torch modules as agents, and the texts that name agents."""

import contextlib
import zipfile

import numpy as np
import pytest
import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from torch import nn

from icegames.agents import BatchAgent, evaluate, make_agent, policy_agent
from icegames.envs import IceGamesError, ice_dice_v0, make_setup
from icegames.scripts.export import command as export
from support.entrants import write_run

POND = make_setup("ice_dice", board="pond")
SIZE, ACTIONS = POND.observer.size, POND.action_count


def midgame(view="plain"):
    batch = ice_dice_v0.batch(16, board="pond", view=view, seed=0)
    out, walker = batch.reset(), make_agent("random", batch)
    for _ in range(5):
        out = batch.step(walker.act(batch))
    return batch, out


def last_action(observations, masks):
    return np.tile(np.arange(masks.shape[1]), (len(masks), 1))


@pytest.mark.parametrize("view", ["plain", "compact", "planes", "moves"])
def test_a_function_is_shown_whole_batches_in_its_view_and_plays_the_best_legal_score(view):
    (batch, out), calls = midgame(view), []

    def function(observations, masks):
        calls.append((observations.copy(), masks.copy()))
        return last_action(observations, masks)

    for agent in (policy_agent(function, POND, view=view), make_agent(function, batch)):
        assert list(agent.act(batch)) == [mask.nonzero()[0][-1] for mask in out.action_mask]
        observations, masks = calls.pop()
        assert np.array_equal(observations, out.observation)
        assert np.array_equal(masks, out.action_mask)
        assert not calls
    assert evaluate(POND, [last_action, "random"], games=2).agents[0].name == "last_action"


def test_sampling_follows_the_softmax_of_the_legal_scores():
    batch, out = midgame()
    odds = out.action_mask * np.exp(np.arange(ACTIONS))
    found = policy_agent(last_action, POND, sample=True).action_probabilities(batch)
    assert np.allclose(found, odds / odds.sum(1, keepdims=True))


@pytest.mark.parametrize("score", [-np.inf, np.inf])
def test_infinite_scores_still_give_a_legal_move(score):
    batch, out = midgame()
    actions = policy_agent(lambda _, masks: np.full(masks.shape, score), POND).act(batch)
    assert out.action_mask[np.arange(16), actions].all()


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda _, masks: masks.argmax(1), "in shape"),
        (lambda _, masks: None, "in shape"),
        (lambda _, masks: np.where(masks, np.nan, 0), "NaN"),
        (lambda env: 0, r"function\(observations, masks\)"),
    ],
)
def test_a_bad_function_is_told_what_is_wrong(function, message):
    with pytest.raises(IceGamesError, match=message):
        evaluate(POND, [function], games=2)


class Masking(nn.Sequential):
    def forward(self, observations, legal):
        return super().forward(observations).masked_fill(~legal, -1e9), "a value"


class Moody(nn.Sequential):
    def forward(self, observations, greedy=True, action_mask=None):
        assert greedy is True
        return super().forward(observations) + 100 * action_mask


@pytest.mark.parametrize("kind", [nn.Sequential, Masking, Moody])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_a_module_plays_in_evaluation_mode_and_gets_each_layers_mode_back(kind, dtype):
    torch.manual_seed(0)
    layers = nn.Linear(SIZE, 8), nn.BatchNorm1d(8), nn.Dropout(), nn.Linear(8, ACTIONS).eval()
    module, (batch, out) = kind(*layers).to(dtype), midgame()
    actions = make_agent(module, POND).act(batch)
    assert [layer.training for layer in layers] == [True, True, True, False]
    scores = nn.Sequential(*layers).eval()(torch.tensor(out.observation, dtype=dtype)).detach()
    assert np.array_equal(actions, np.where(out.action_mask, scores, -np.inf).argmax(1))


def test_a_policy_with_memory_has_one_for_each_game_and_seat():
    counts = []

    class Counter(nn.Module):
        def new_game(self):
            self.moves = 0

        def forward(self, observations, masks):
            self.moves += 1
            counts.append(self.moves)
            return masks

    evaluate(POND.with_options(max_cycles=3), [Counter()], games=5)
    assert counts.count(1) == counts.count(max(counts)) == 10


@pytest.mark.parametrize("view", ["plain", "moves"])
def test_a_run_plays_alike_whatever_torchs_default_dtype_and_device(view, tmp_path):
    run, (batch, _) = write_run(tmp_path, POND, view=view), midgame()
    usual = make_agent(run, POND).act(batch)
    torch.set_default_dtype(torch.float64)
    try:
        with torch.device("meta"):
            assert np.array_equal(make_agent(run, POND).act(batch), usual)
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    write_run(tmp_path / "run", POND)
    (tmp_path / "bare").mkdir()
    export("ice_dice_race", tmp_path / "value.onnx")
    zipfile.ZipFile(tmp_path / "model.zip", "w").close()
    for name in ("empty.onnx", "text.onnx", "text.zip", "weights.pt"):
        (tmp_path / name).write_text("" if "empty" in name else "hello")


def test_a_name_may_give_a_policy_or_a_factory_of_one(files, tmp_path):
    (tmp_path / "my_policies.py").write_text(
        "import torch\n"
        "def last(observations, masks): return masks.cumsum(1)\n"
        "def factory(env, mask): return last\n"
        f"net = torch.nn.Linear({SIZE}, {ACTIONS})\n"
        f"net.weight.data[:], net.bias.data = 0, torch.arange({ACTIONS}.0)\n"
    )
    batch, _ = midgame()
    for name in ("last", "last:view=compact", "factory:mask=1", "net"):
        found = make_agent(f"my_policies:{name}", POND).act(batch)
        assert np.array_equal(found, make_agent(last_action, POND).act(batch))


def test_a_file_may_lie_in_the_home_folder(files, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(IceGamesError, match="as an SB3 model"):
        make_agent("sb3:~/model.zip", POND)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("model.zip", "unpickling.*sb3:model.zip"),
        ("sb3:model.zip", "Cannot load model.zip as an SB3 model"),
        ("sb3:model", "no file at 'model'"),
        ("sb3:runs/absent.zip", "no file at 'runs/absent.zip'"),
        ("absent.onnx", "no file at 'absent.onnx'"),
        ("empty.onnx", "not an ONNX model"),
        ("text.onnx", "Cannot read text.onnx"),
        ("weights.pt", "module:factory that loads it"),
        pytest.param("search:guide=" * 500, "nests too many", id="nested"),
        ("expert:network=text.onnx", "Cannot read text.onnx"),
        ("sb3:model.zip:frame=2", "Did you mean 'frames'"),
    ],
)
def test_a_file_that_cannot_play_is_told_why(spec, message, files):
    with pytest.raises(IceGamesError, match=message):
        make_agent(spec, POND)


# Only these words and no free text can stand before a colon, so nothing else is imported.
NAMES = "random walker search expert pretrained run bare model.zip text.zip empty.onnx text.onnx"
NAMES += " value.onnx weights.pt run/agent.json . / ~ sb3:"
NAMES += " math:pi math:sqrt builtins:int builtins:len absent:x"
KEYS = "simulations seconds guide network sample transfer policy view frames normalize seed name"
KEYS += " setup env agent inputs folder file model function"
TEXT = st.text(st.characters(exclude_characters=":"), max_size=8) | st.just("x" * 5000)
NAME = st.sampled_from(NAMES.split()) | TEXT
VALUE = NAME | st.sampled_from(["true", "0", "-1", "2", "nan", "[1]", "{}", "9" * 5000, "[" * 5000])
SETTINGS = st.lists(st.tuples(st.sampled_from(KEYS.split()), VALUE).map("=".join), max_size=2)


@pytest.mark.slow
@settings(
    max_examples=200,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.sampled_from(["", "", "", "sb3:"]), NAME, SETTINGS)
def test_any_text_gives_an_agent_or_a_message(files, prefix, name, written):
    with contextlib.suppress(IceGamesError):
        spec = prefix + name + ":" * bool(written) + ",".join(written)
        assert isinstance(make_agent(spec, POND), BatchAgent)
