"""Users' agents and stored runs, for tests of evaluation."""

import numpy as np

# A user's module. It imports its neighbour, `habits`, which must travel with it.
MINE = """
import numpy as np
from habits import legal

class Drifter:
    def __init__(self, env, seed):
        self.draws = np.random.default_rng(seed)

    def act(self, env):
        return self.draws.choice(legal(env))

class Chatty(Drifter):
    def __init__(self, env, seed):
        super().__init__(env, seed)
        print("hello")

class Shaky(Drifter):
    def act(self, env):
        luck = self.draws.random()
        if luck < 0.02:
            raise KeyError("<b>oops</b>")
        return 8 if luck < 0.04 and 8 not in legal(env) else super().act(env)
"""
HABITS = """
def legal(env):
    return env.observe(env.agent_selection)["action_mask"].nonzero()[0]
"""


def write_users_module(folder, more=""):
    (folder / "mine.py").write_text(MINE + more)
    (folder / "habits.py").write_text(HABITS)


def write_run(folder, setup, seed=0, view="plain"):
    """A run with random weights."""
    from icegames.agents.networks.layers import build_network
    from icegames.agents.networks.spec import NetworkSpec
    from icegames.agents.networks.stored import save_agent

    spec, draws = NetworkSpec(view=view, width=8, depth=1), np.random.default_rng(seed)
    view = setup.with_options(view=view).observer
    layers = build_network(spec, view.box(), view.action_count).state_dict()
    weights = {k: draws.normal(size=v.shape).astype(np.float32) for k, v in layers.items()}
    save_agent(folder, setup, spec, weights, 0)
    return folder
