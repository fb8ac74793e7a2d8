"""A user's program, written against 0.1.0. It uses every name that docs/api.md had then."""

import tempfile
from pathlib import Path

import gymnasium
import numpy as np
from sb3_contrib import MaskablePPO

from icegames import agents, envs
from icegames.agents.gym import OneSeatEnv, OneSeatVectorEnv
from icegames.agents.sb3 import MovePolicy, OneSeatVecEnv, SelfPlayVecEnv, agent_from_model

POND = envs.make_setup("ice_dice", board="pond")
GAMES = {
    "IceDice": (envs.ice_dice_v0, {"board": "pond"}),
    "GlacierCollapse": (envs.glacier_collapse_v0, {"size": 9, "players": 3}),
}


def read(thing, names):
    return {name: getattr(thing, name) for name in names.split()}


def digest(array):
    """Short, and different if an entry changes or moves."""
    array = np.asarray(array)
    return [array.shape, str(array.dtype), array.ravel() @ np.cos(np.arange(array.size))]


def refused(attempt, kind):
    try:
        attempt()
    except kind as error:
        return isinstance(error, ValueError)
    return False


class Last(agents.BatchAgent):
    def __init__(self, env):
        super().__init__(env)

    def choose(self, positions):
        return self.weigh(positions).argmax(axis=1)

    def weigh(self, positions):
        mask = positions.action_mask()
        return np.eye(mask.shape[1])[(mask * np.arange(1, mask.shape[1] + 1)).argmax(axis=1)]

    def seed(self, seed):
        pass


class Illegal(agents.Agent):
    def act(self, env):
        return -1


def environments():
    for module, options in GAMES.values():
        env = module.env(render_mode="ansi", on_illegal="raise", **options)
        env.reset(seed=1)
        for _ in range(3):
            env.step(Last(env).act(env))
        yield isinstance(env, envs.GameEnv), isinstance(module.raw_env(**options), envs.GameEnv)
        yield env.position(), env.table().legal_actions(), "<svg" in env.svg()
        yield list(env.observation_parts), digest(env.last()[0]["observation"])
        yield refused(lambda env=env: env.step(-1), envs.IllegalActionError)
        yield refused(lambda module=module: module.env(players=99), envs.IceGamesError)
        setup = env.setup.with_options(max_cycles=9)
        yield isinstance(setup, envs.Setup), read(setup, "id name players"), setup.option_values()

        parallel = module.parallel_env(**options)
        parallel.reset(seed=1)
        yield isinstance(parallel, envs.ParallelGameEnv), parallel.position()
        yield list(parallel.observation_parts)


def batches():
    for module, options in GAMES.values():
        batch = module.batch(3, 1, copy=True, threads=1, max_cycles=4, **options)
        step, agent = batch.reset(seed=2), agents.make_agent("walker", batch, seed=1)
        while not (step.terminated | step.truncated).any():
            step = batch.step(agent.act(batch))
        observation, action_mask, player, rewards, terminated, truncated, ranks = step
        yield isinstance(batch, envs.Batch), isinstance(step, envs.BatchStep)
        yield (
            digest(observation),
            digest(action_mask),
            player,
            rewards,
            terminated,
            truncated,
            ranks,
        )
        yield digest(batch.final_observation(0)), list(batch.observation_parts)
        yield batch.observation_space.shape, str(batch.action_space)
        positions = batch.positions()
        yield isinstance(positions, envs.Positions), len(positions), positions.player
        yield digest(positions.observation(seat=1)), digest(positions.action_mask(seat=0))
        yield positions.subset(np.array([2, 0])).table(index=0).position()


def tables():
    for module, options in GAMES.values():
        table, draws = module.table(**options), np.random.RandomState(0)
        while not table.is_over:
            if table.chances:
                table.roll(outcome=draws.randint(table.chances))
            else:
                before, action = table.copy(), agents.make_agent("greedy", table).act(table)
                table.play(action=action)
        yield table.position(), table.payoffs(), table.ranks()
        table = envs.Table(envs.make_setup(before.position()["game"], **options))
        table.load(position=before.position())
        yield table.player, table.legal_actions(), table.describe(action=action)


def one_seat():
    for name, (module, options) in GAMES.items():
        env = gymnasium.make(f"icegames/{name}-v0", opponent="greedy", seat=1, **options)
        env.reset(seed=1)
        inner = env.unwrapped
        observation, *rest, info = env.step(inner.action_masks().argmax())
        yield isinstance(inner, OneSeatEnv), digest(observation), rest, info["seat"], info["rank"]
        yield inner.position(), list(inner.observation_parts)
        many = gymnasium.make_vec(f"icegames/{name}-v0", num_envs=2, **options)
        many.reset(seed=1)
        observations, *rest, _ = many.step(many.action_masks().argmax(axis=1))
        yield isinstance(many, OneSeatVectorEnv), digest(observations), rest
        yield list(many.observation_parts)
        for view in ("plain", "moves"):
            env = OneSeatVecEnv(module.env(**options), 2, view=view, shaping=0.5, gamma=0.9, seed=1)
            env.reset()
            for _ in range(4):
                observations, rewards, done, _ = env.step(env.action_masks().argmax(axis=1))
            yield digest(observations), rewards, done


def training():
    env = SelfPlayVecEnv(POND, 2, ("latest", "past"), pool_size=2, remember_every=8, view="moves")
    model = MaskablePPO(MovePolicy, env, n_steps=8, batch_size=16, seed=0, device="cpu")
    env.follow(model=model)
    agent = agent_from_model(model.learn(16), POND, seed=0, sample=True)
    yield agents.evaluate(POND, [agent, "random"], games=2).games
    with tempfile.TemporaryDirectory() as folder:
        config = Path(__file__).with_name("config.toml")
        run = agents.train("ice_dice", config, out=folder, resume=False, progress=False, seed=1)
        yield [(run / name).exists() for name in ("best", "curve.png", "progress.csv")]


def search():
    for module, options in GAMES.values():
        env = module.env(**options)
        env.reset(seed=1)
        agent = agents.make_agent("search", env, seed=1, simulations=20)
        actions, values, first_chances, simulations = agent.analyse(env, simulations=30)
        yield actions, values, first_chances, simulations, agent.act(env)
        yield digest(agents.make_agent("walker", env).action_probabilities(env))
        yield agents.make_agent(Last(env), env).action_probabilities(env).argmax()


def measuring():
    def figures(of):
        estimates = [of.first, of.reward, of.length, *of.fates.values()]
        return of.games, [read(estimate, "mean low high") for estimate in estimates]

    settings = {"games": 4, "seed": 1, "workers": 1, "ray": None, "progress": False}
    lineup = {"a": "walker", "b": Last(POND), "c": Illegal()}
    result = agents.tournament(POND, lineup, records=True, on_failure="forfeit", **settings)
    yield result.tables, [agent.name for agent in result.ranking], list(result.scores)
    yield {name: round(rating.mean) for name, rating in result.ratings.items()}
    for failure in result.failures:
        yield read(failure, "agent game move seat"), "-1" in failure.problem, failure.record.actions
    result = agents.evaluate(POND, ["greedy", "random"], records=True, **settings)
    yield read(result, "game options seed games truncated"), result.to_dict()
    for agent in result.agents:
        yield read(agent, "name forfeits"), figures(agent), [figures(s) for s in agent.seats]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "game.jsonl").write_text(result.records[0].to_text())
        (record,) = agents.read_records(path=Path(folder, "game.jsonl"))
    yield isinstance(record, agents.Record), read(record, "actions rolls start agents note")
    yield record.setup.id, record.final_table().position()
    yield [(frame.table.player, frame.action) for frame in record.frames()]


def exact():
    solution = agents.solve(POND, progress=False)
    yield read(solution, "game_value endless first_mover start_values")
    report = agents.exploit(POND, "walker", starts=None, mistakes=1, turn=0, progress=False)
    yield read(report, "against_perfect against_best_reply positions_asked reads_clock turn")
    (mistake,) = report.mistakes
    yield read(mistake, "value better_value times cost")
    values = solution.action_values(position=mistake.position)  # its mirror image costs as much
    yield values[mistake.action], values[mistake.better_action], mistake.move != mistake.better_move
    yield 0 < solution.value(position=mistake.position) < 1
    check = agents.check_board("pond", "sprint", full_roll=True, quick=False, progress=False)
    yield read(check, "rows objective full_roll fair tolerance traps turns_from notes")
    yield read(check, "win_chances first_mover skill endless"), check.verdict, check.to_dict()
    yield [read(start, "square area turns win_chance") for start in check.starts]
    board = agents.generate_board(seed=1, size=9, wall_density=0.2)
    yield board.rows, board.text()


PARTS = (environments, batches, tables, one_seat, training, search, measuring, exact)
