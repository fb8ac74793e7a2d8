"""What an agent's spec needs, and the text that journals and checkpoints keep of it."""

import pytest

from icegames.agents import evaluate, make_agent
from icegames.agents.evaluation.packing import fingerprint
from icegames.agents.evaluation.saving import identity
from icegames.agents.registry import built_in, parse
from icegames.envs import IceGamesError, make_setup


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("run", "expert", "odd:a=1", "bare"):
        (tmp_path / name).mkdir()
        if name != "bare":
            (tmp_path / name / "agent.json").write_text("{}")
            (tmp_path / name / "agent.safetensors").write_text("weights")
    for name in ("net.onnx", "model.zip", "stats.pkl"):
        (tmp_path / name).write_text(name)


@pytest.mark.parametrize(
    ("text", "runs", "files", "modules"),
    [
        ("walker", [], [], []),
        ("expert:sample=true", ["expert"], [], []),
        ("odd:a=1", ["odd:a=1"], [], []),
        ("bare", ["bare"], [], []),
        ("search:guide=bare", [], [], []),
        ("search:guide=search:guide=run:policy=my.nets:Wide", ["run"], [], ["my.nets"]),
        ("search:guide=net.onnx,simulations=2", [], ["net.onnx"], []),
        ("sb3:model.zip:frames=2,normalize=stats.pkl", [], ["model.zip", "stats.pkl"], []),
        ("mine:make:base=run,file=net.onnx,other=a:b", ["run"], [], ["mine"]),
    ],
)
def test_a_spec_knows_what_it_needs(text, runs, files, modules):
    spec = parse(text)
    assert (str(spec), spec.runs(), list(spec.modules())) == (text, runs, modules)
    assert [part.path for part in spec.files()] == files


@pytest.mark.parametrize(
    ("text", "released"),
    [
        ("search:guide=walker,seconds=1e-1", "search:guide=walker,seconds=1e-1"),
        ("run:sample=true", "9a129038d9a00aed:sample=true"),
        (
            "search:seconds=1e-1,guide=run:sample=true",
            'search:seconds=0.1,guide="9a129038d9a00aed:sample=true"',
        ),
        (
            "sb3:model.zip:normalize=stats.pkl,view=plain",
            'sb3:f93993953d0294a4:normalize="7c5b9bcad789f5d2",view="plain"',
        ),
    ],
)
def test_fingerprints_are_those_that_stored_journals_hold(text, released):
    assert fingerprint(text) == released


def test_a_run_of_the_same_name_does_not_replace_a_built_in_agent_that_we_ask_for():
    pond = make_setup("ice_dice", board="pond", max_cycles=2)
    with pytest.raises(IceGamesError, match=r"expert.agent\.json"):
        make_agent("expert", pond)
    assert evaluate(pond, [built_in("expert")], games=2).agents[0].name == "expert"
    for agent in (make_agent("expert:seconds=1", pond), make_agent("expert", pond, simulations=1)):
        assert hasattr(agent, "analyse")


def test_a_policy_has_the_identity_that_stored_journals_hold():
    agents = (make_agent(each, make_setup("ice_dice")) for each in (lambda _, m: m, "pretrained"))
    assert list(map(identity, agents)) == ["UsersPolicy", "NetworkAgent"]
