"""A user's program, written against 55c41f1. It uses every name that this release added."""

import tempfile
from pathlib import Path

import gymnasium
import numpy as np
from sb3_contrib import MaskablePPO

from icegames import agents, envs
from icegames.agents.sb3 import OneSeatVecEnv, PlanesExtractor, agent_from_model

HERE = Path(__file__).parent
AIDS = {"view": "compact", "shaping": 0.5, "gamma": 0.9}
POND = envs.make_setup("ice_dice", board="pond")
GAMES = {
    "IceDice": (envs.ice_dice_v0, {"boards": ["pond", "rink"], "max_cycles": 6}),
    "GlacierCollapse": (envs.glacier_collapse_v0, {"size": 7, "short_opening": True}),
}


def read(thing, names):
    return {name: getattr(thing, name) for name in names.split()}


def digest(array):
    """Short, and different if an entry changes or moves."""
    array = np.asarray(array)
    return [array.shape, str(array.dtype), array.ravel() @ np.cos(np.arange(array.size))]


def last(observations, masks):
    return masks.cumsum(axis=1)


class Restless:
    def __init__(self):
        self.last = None

    def new_game(self):
        return Restless()

    def act(self, env):
        legal = env.table().legal_actions()
        self.last = next((action for action in legal if action != self.last), self.last)
        return self.last


class Taxed(envs.GameEnv):
    def step(self, action):
        mover = self.agent_selection
        super().step(action)
        self.rewards[mover] -= 1


def shaping():
    for name, (module, options) in GAMES.items():
        env = Taxed(module.env(**options).setup, render_mode=None, on_illegal="raise")
        env.reset(seed=1)
        env.step(agents.make_agent("walker", env).act(env))
        yield env.rewards, len(env.positions()), read(env.setup, "view shaping gamma")

        parallel = module.parallel_env(**options, **AIDS)
        seen, _ = parallel.reset(seed=1)
        parallel.shaping, parallel.gamma = 1.0, 0.5
        for _ in range(4):
            moves = {agent: own["action_mask"].nonzero()[0][-1] for agent, own in seen.items()}
            seen, rewards, *_ = parallel.step(moves)
        yield rewards, parallel.true_rewards, parallel.positions().player

        one = gymnasium.make(f"icegames/{name}-v0", **options, **AIDS).unwrapped
        one.reset(seed=1)
        _, reward, *_, info = one.step(one.action_masks().nonzero()[0][-1])
        yield reward, info["true_reward"], read(one, "shaping gamma"), one.positions().player
        many = gymnasium.make_vec(f"icegames/{name}-v0", num_envs=2, **options, **AIDS)
        many.reset(seed=1)
        yield many.step(many.action_masks().argmax(axis=1))[1], read(many, "shaping gamma")
        stacked = OneSeatVecEnv(module.env(**options, **AIDS), 2, seed=1)
        stacked.reset()
        yield stacked.step(stacked.action_masks().argmax(axis=1))[1], stacked.true_rewards
        yield list(stacked.observation_parts), stacked.positions().player


def transitions():
    for module, options in GAMES.values():
        collector = envs.TransitionCollector(module.batch(3, **options, **AIDS))
        step, found = collector.reset(seed=1, positions=None), []
        for count in range(20):
            actions = last(None, step.action_mask).argmax(axis=1)
            step, rows = collector.step(actions, count=np.full(3, count))
            found.append(rows)
        *arrays, extras = zip(*found, strict=True)
        yield isinstance(rows, envs.Transitions), [digest(np.concatenate(a)) for a in arrays]
        yield digest(np.concatenate([each["count"] for each in extras]))
        yield collector.batch.true_rewards, read(collector.batch, "shaping gamma")


def planning():
    for module, options in GAMES.values():
        batch = module.batch(2, seed=1, **options, **AIDS)
        batch.reset()
        for _ in range(3):
            batch.step(agents.make_agent("greedy", batch).act(batch))
        after, game, action = batch.positions().afterstates()
        yield game, action, after.chances, after.board, after.is_over, digest(after.payoffs())
        yield digest(after.observation(seat=0, view="planes")), digest(after.action_mask())
        yield digest(after.with_view("moves").observation())
        table = batch.positions().table(1)
        other = table.copy(view="plain")
        yield table.board, table.key() == other.key(), digest(other.observation())
        yield digest(table.observation(seat=1, view="moves")), digest(table.action_mask(view=None))
        yield digest(batch.reset(seed=2, positions=[table, table.position()]).observation)


def values():
    table = envs.ice_dice_v0.table(board="pond", objective="there_and_back", max_cycles=40)
    while table.chances:
        table.roll(0)
    expert = agents.make_agent("expert", table, network=HERE / "ice_dice_td")
    analysis = expert.analyse(table, simulations=10, seconds=None)
    yield tuple(analysis), read(analysis, "place_chances finish_chances out_chances")
    run = agents.make_agent(HERE / "ice_dice_td", table)
    yield run.values(env=table), run.fate_chances(env=table)
    result = agents.evaluate(
        table, [run, "walker"], games=6, adjust_luck=run.first_chances_and_values, rotate=False
    )
    own = result.agents[0]
    yield result.rotate, own.first_adjusted.mean, own.reward_adjusted.mean


def own_agents():
    entrants = {"last": last, "compact": agents.policy_agent(last, POND, "compact", sample=False)}
    result = agents.tournament(
        POND, entrants | {"restless": Restless()}, games=4, mixes=True, adjust_luck=True
    )
    yield result.to_dict()
    yield [len(each) for each in read(result, "payoffs payoffs_adjusted scores_adjusted").values()]
    yield {name: round(rating.mean) for name, rating in result.ratings_adjusted.items()}
    settings = {"features_extractor_class": PlanesExtractor}
    settings["features_extractor_kwargs"] = {"features_dim": 8, "width": 4, "depth": 1}
    planes = OneSeatVecEnv(POND, 2, view="planes")
    model = MaskablePPO("CnnPolicy", planes, n_steps=4, batch_size=8, policy_kwargs=settings)
    agent = agent_from_model(model, POND, view="planes", normalize=None, frames=None)
    yield agents.evaluate(POND, [agent, model], games=2).games


def measuring():
    report = agents.exploit(POND, "walker", method="exact", minutes=None, games=None, seed=None)
    yield read(report, "method is_upper_bound interval budget"), report.to_dict()
    yield agents.evaluate(POND, [report.best_reply, "walker"], games=2).games
    with tempfile.TemporaryDirectory() as folder:
        result = agents.suite({"pond": "walker"}, tasks=["pond", "sprint"], out=folder, resume=True)
    played, unfit = result.tasks
    yield result.suite, read(result.aggregate, "mean low high"), list(result.to_dict())
    yield played.name, played.score.mean, played.evaluation.games, unfit.score, bool(unfit.problem)


PARTS = (shaping, transitions, planning, values, own_agents, measuring)
