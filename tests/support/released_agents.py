"""What the agents of release 55c41f1 play and say, in the games of `view_playthroughs`.

To record the set-ups that have no file yet, run from `tests/`: `python -m support.released_agents`
"""

import json
from pathlib import Path

import numpy as np

from icegames.agents import evaluate, make_agent
from support.games import started
from support.view_playthroughs import PINNED, actions_in, digest, recording_of

STORED = Path(__file__).parents[1] / "project" / "stored_55c41f1"
EXPERT = "expert:version=1"  # the one with the networks of that release
# Each stored td run, and the set-up that it learned.
TD_RUNS = {"there_and_back": "ice_dice_td", "thin_ice": "glacier_collapse_td"}
LUCK = ("there_and_back", "hill", "generated", "glacier", "thin_ice")


def named(agent, settings):
    return f"{agent}{',' if ':' in agent else ':'}{settings}"


def rounded(array):
    return np.round(np.asarray(array, float), 5).tolist()


def tables_in(name, count):
    """Evenly spread over the recorded game, so no agent's answer depends on an earlier one."""
    env, tables = started(*PINNED[name], seed=1), []
    for action in actions_in(recording_of(name)["plain"]["game"]):
        tables.append(env.table())
        env.step(action)
    return [tables[i * (len(tables) - 1) // (count - 1)] for i in range(count)]


def self_play(name, agent):
    """A digest of the moves and their probabilities, for each 20 steps of a batch."""
    game, options = PINNED[name]
    batch = game.batch(6, seed=3, **options)
    batch.reset()
    agent, seen = make_agent(agent, batch, seed=1), []
    for _ in range(100):
        seen += [np.float16(agent.action_probabilities(batch)), np.int64(agent.act(batch))]
        batch.step(seen[-1])
    return " ".join(digest(*seen[at : at + 40]) for at in range(0, 200, 40))


def searching(name, agent):
    tables = tables_in(name, 8)
    agent = make_agent(agent, tables[0].setup, seed=1)
    analyses = [agent.analyse(table) for table in tables[2::3]]
    return {
        "moves": [int(agent.act(table)) for table in tables],
        "analyses": [[len(a.actions), *(rounded(part[:3]) for part in a)] for a in analyses],
    }


def valuing(name, agent, count):
    tables = tables_in(name, count)
    agent = make_agent(agent, tables[0].setup)
    return {
        "moves": [int(agent.act(table)) for table in tables],
        "values": [rounded(agent.values(table)) for table in tables],
        "fate_chances": rounded(agent.fate_chances(tables[count // 2])),
    }


def luck(name):
    game, options = PINNED[name]
    env = game.env(**options)
    is_solved = name == "there_and_back"  # elsewhere, True would take the newest expert
    values = is_solved or make_agent(EXPERT, env).first_chances_and_values
    result = evaluate(env, ["greedy", "walker"], games=12, adjust_luck=values)
    estimates = [(a.first, a.first_adjusted, a.reward_adjusted) for a in result.agents]
    return rounded([[e.mean for e in each] for each in estimates])


def questions(name):
    """By what is pinned: a function that gives it."""
    asked = {
        "walker": lambda: self_play(name, "walker"),
        "greedy": lambda: self_play(name, "greedy"),
        "search": lambda: searching(name, "search:simulations=60"),
        "expert": lambda: searching(name, named(EXPERT, "simulations=12")),
        "expert_values": lambda: valuing(name, named(EXPERT, "simulations=1"), 6),
    }
    if name in TD_RUNS:
        asked["td"] = lambda: valuing(name, STORED / TD_RUNS[name], 16)
    if name in LUCK:
        asked["luck"] = lambda: luck(name)
    return asked


def released_answers(name):
    return json.loads((STORED / "agents" / f"{name}.json").read_text())


if __name__ == "__main__":
    (STORED / "agents").mkdir(exist_ok=True)
    for name in PINNED:
        if not (path := STORED / "agents" / f"{name}.json").exists():
            lines = [f' "{key}": {json.dumps(ask())}' for key, ask in questions(name).items()]
            path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
            print(f"Recorded {path}")
