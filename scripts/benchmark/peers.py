"""Random legal play in other libraries, each by its quickest path. A missing one raises."""

import functools
import random
from typing import Any

import pettingzoo

from icegames.envs.common.errors import import_extra
from icegames.scripts.benchmark.paths import NOTED_GAMES, aec_loop
from icegames.scripts.benchmark.timing import Burst, timed

# No peer has our games. These are OpenSpiel's nearest: a dice race, and a race past walls.
OPEN_SPIEL_GAMES = {"ice_dice": "maedn", "glacier_collapse": "quoridor"}
# The fastest game of Pgx, and two that do work like ours: a dice race, and floods on a grid.
PGX_GAMES = ("connect_four", "backgammon", "go_9x9")
_SCANNED_STEPS = 23


def pettingzoo_connect_four() -> Burst:
    import_extra("pygame", "bench")
    return aec_loop(pettingzoo.make("aec", "classic/connect_four-v3"))


def open_spiel(name: str) -> tuple[Burst, Burst]:
    """The matches of `aec_loop` and `aec_replay`.

    Its observation is written into one reused array, and its legal actions stand for a mask.
    """
    game = import_extra("pyspiel", "bench").load_game(name)
    observation = import_extra("open_spiel.python.observation", "bench").make_observation(game)
    draw = random.Random(0).random

    def play(state: Any) -> int:
        steps = 0
        while not state.is_terminal():
            player = state.current_player()
            if player >= 0:  # otherwise a die, whose faces are equally likely
                observation.set_from(state, player)
                steps += 1
            legal = state.legal_actions()
            state.apply_action(legal[int(draw() * len(legal))])
        return steps

    noted = [game.new_initial_state() for _ in range(NOTED_GAMES)]
    noted_steps, histories = sum(map(play, noted)), [state.history() for state in noted]

    def replay() -> int:
        for history in histories:
            state = game.new_initial_state()
            for action in history:
                if (player := state.current_player()) >= 0:
                    observation.set_from(state, player)
                    state.legal_actions()
                state.apply_action(action)
        return noted_steps

    return lambda: timed(lambda: play(game.new_initial_state())), lambda: timed(replay)


@functools.cache  # JAX takes seconds to compile each
def pgx_steps(name: str, games: int) -> Burst:
    """Jitted and vmapped. As in our batch, finished games restart, and choosing is not timed."""
    jax, env = import_extra("jax", "bench"), import_extra("pgx", "bench").make(name)
    restarting = import_extra("pgx.experimental", "bench").auto_reset(env.step, env.init)
    advance = jax.jit(jax.vmap(restarting), donate_argnums=0)

    @jax.jit  # type: ignore[untyped-decorator]
    def choose(key: Any, mask: Any) -> tuple[Any, Any, Any]:
        key, drawing, stepping = jax.random.split(key, 3)
        actions = jax.random.categorical(drawing, jax.numpy.log(mask.astype("float32")))
        return key, actions, jax.random.split(stepping, games)

    key = jax.random.PRNGKey(0)
    state = jax.jit(jax.vmap(env.init))(jax.random.split(key, games))

    def step() -> tuple[int, float]:
        nonlocal key, state
        key, actions, keys = jax.block_until_ready(choose(key, state.legal_action_mask))
        state, seconds = timed(lambda: jax.block_until_ready(advance(state, actions, keys)))
        return games, seconds

    return step


def scanned_steps(env: Any, games: int) -> Burst:
    """Any Pgx env under one jitted `scan`, with restarts. Choosing is cheap, and is timed."""
    jax = import_extra("jax", "bench")
    wrap = import_extra("pgx.experimental", "bench").auto_reset
    advance = jax.vmap(getattr(env, "step_and_reset", None) or wrap(env.step, env.init))
    key = jax.random.PRNGKey(0)
    noise = 1 + jax.random.uniform(key, (_SCANNED_STEPS, games, env.num_actions))

    def step(state: Any, given: tuple[Any, Any]) -> tuple[Any, None]:
        actions = (state.legal_action_mask * given[0]).argmax(axis=1)
        return advance(state, actions, jax.random.split(given[1], games)), None

    @functools.partial(jax.jit, donate_argnums=0)
    def steps(state: Any, key: Any, noise: Any) -> tuple[Any, Any]:
        keys = jax.random.split(key, _SCANNED_STEPS + 1)
        return jax.lax.scan(step, state, (noise, keys[1:]))[0], keys[0]

    held = [jax.jit(jax.vmap(env.init))(jax.random.split(key, games)), key]

    def play() -> int:
        held[:] = jax.block_until_ready(steps(*held, noise))
        return games * _SCANNED_STEPS

    return lambda: timed(play)


@functools.cache
def scanned_pgx_steps(name: str, games: int) -> Burst:
    return scanned_steps(import_extra("pgx", "bench").make(name), games)
