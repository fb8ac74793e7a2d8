"""Gumbel AlphaZero with mctx: python gumbel_alphazero.py [STEPS]

It needs the `jax` extra, and `pip install mctx optax`. The search samples one roll for each node.
"""

import functools
import sys
from typing import Any

import jax
import jax.numpy as jnp
import mctx
import optax

import icegames.envs.pgx
from icegames.agents import evaluate, make_task, policy_agent

STEPS = int(sys.argv[1]) if sys.argv[1:] else 200_000
GAMES, ROLLOUT, SIMULATIONS, MINIBATCHES, EPOCHS, REPORTS = 128, 16, 8, 8, 3, 4
GAMMA, LAMBDA = 0.98, 0.7
UPDATES = max(STEPS // (GAMES * ROLLOUT * REPORTS), 1)  # between reports

task = make_task("v2/sprint", view="compact")
env = icegames.envs.pgx.make(task.setup)
optimizer = optax.adam(optax.linear_schedule(3e-3, 0, REPORTS * UPDATES * EPOCHS * MINIBATCHES))


def think(weights: Any, observation: Any, mask: Any) -> tuple[Any, Any]:
    """Logits, and the value for the player to act."""
    outputs = jax.nn.relu(observation @ weights[0] + weights[1]) @ weights[2]
    return jnp.where(mask, outputs[..., :-1], -1e9), jnp.tanh(outputs[..., -1])


def reward_and_discount(now: Any, after: Any) -> tuple[Any, Any]:
    """For the mover. A value changes sign only if the turn passes, and often it does not: a player
    who chooses their start last may also win the roll-off.
    """
    sign = jnp.where(after.current_player == now.current_player, 1.0, -1.0)
    discount = GAMMA * sign * ~(after.terminated | after.truncated)
    return after.rewards[jnp.arange(GAMES), now.current_player], discount


def expand(weights: Any, key: Any, action: Any, now: Any) -> tuple[Any, Any]:
    after = jax.vmap(env.step)(now, action, jax.random.split(key, GAMES))
    logits, value = think(weights, after.observation, after.legal_action_mask)
    reward, discount = reward_and_discount(now, after)
    found = mctx.RecurrentFnOutput(
        reward=reward, discount=discount, prior_logits=logits, value=value
    )
    return found, after


def loss(weights: Any, batch: Any) -> Any:
    observation, mask, improved, target = batch
    logits, value = think(weights, observation, mask)
    return (optax.softmax_cross_entropy(logits, improved) + 4 * (value - target) ** 2).mean()


def update(carry: Any, key: Any) -> tuple[Any, None]:
    weights, moments, states = carry
    playing, shuffling = jax.random.split(key)

    def play(now: Any, key: Any) -> tuple[Any, Any]:
        keys, mask = jax.random.split(key, GAMES + 1), now.legal_action_mask
        logits, value = think(weights, now.observation, mask)
        root = mctx.RootFnOutput(prior_logits=logits, value=value, embedding=now)
        search = mctx.gumbel_muzero_policy(weights, keys[0], root, expand, SIMULATIONS, ~mask)
        after = jax.vmap(env.step_and_reset)(now, search.action, keys[1:])
        next_value = think(weights, after.observation, after.legal_action_mask)[1]
        seen = now.observation, mask, search.action_weights
        return after, (seen, (*reward_and_discount(now, after), next_value))

    def look_back(later: Any, step: Any) -> tuple[Any, Any]:
        reward, discount, next_value = step
        target = reward + discount * (LAMBDA * later + (1 - LAMBDA) * next_value)
        return target, target

    def learn(carry: Any, batch: Any) -> tuple[Any, None]:
        changes, moments = optimizer.update(jax.grad(loss)(carry[0], batch), carry[1])
        return (optax.apply_updates(carry[0], changes), moments), None

    states, (seen, steps) = jax.lax.scan(play, states, jax.random.split(playing, ROLLOUT))
    columns = *seen, jax.lax.scan(look_back, steps[2][-1], steps, reverse=True)[1]
    order = jnp.tile(jax.random.permutation(shuffling, GAMES * ROLLOUT), EPOCHS)
    order = order.reshape(EPOCHS * MINIBATCHES, -1)
    batches = [column.reshape(-1, *column.shape[2:])[order] for column in columns]
    return (*jax.lax.scan(learn, (weights, moments), batches)[0], states), None


first, second, starting, training = jax.random.split(jax.random.key(0), 4)
inputs = jax.random.normal(first, (*env.observation_shape, 128)) / 8
weights = inputs, jnp.zeros(128), jax.random.normal(second, (128, env.num_actions + 1)) / 100
carry = weights, optimizer.init(weights), jax.vmap(env.init)(jax.random.split(starting, GAMES))
until_a_report, jitted = jax.jit(functools.partial(jax.lax.scan, update)), jax.jit(think)

log = task.log("runs/gumbel_alphazero/sprint-0", algorithm="gumbel_alphazero", seed=0)
for report, keys in enumerate(jax.random.split(training, (REPORTS, UPDATES)), 1):
    carry = until_a_report(carry, keys)[0]
    agent = policy_agent(functools.partial(jitted, carry[0]), task, batch_sizes=(128, 2048))
    log.report(agent, report * UPDATES * GAMES * ROLLOUT)
won = evaluate(task, [agent, "walker"]).agents[0].first
print(f"without search: score {log.finish(agent).score:.3f}, first against walker: {won:.1%}")
