"""PPO by self-play in one jitted function, for several seeds: python jax_ppo.py [STEPS [SEEDS]]

It needs the `jax` extra, and `pip install optax`.
"""

import functools
import sys
from typing import Any

import jax
import jax.numpy as jnp
import optax

import icegames.envs.pgx
from icegames.agents import evaluate, make_task, policy_agent

STEPS = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
SEEDS = int(sys.argv[2]) if sys.argv[2:] else 3
GAMES, ROLLOUT, MINIBATCHES, EPOCHS, REPORTS = 256, 32, 8, 2, 4
GAMMA, LAMBDA, CLIP = 0.97, 0.5, 0.2
UPDATES = max(STEPS // (GAMES * ROLLOUT * REPORTS), 1)  # between reports

task = make_task("v2/sprint", view="compact", shaping=0.25, gamma=GAMMA)
env = icegames.envs.pgx.make(task.setup)
optimizer = optax.adam(optax.linear_schedule(3e-3, 0, REPORTS * UPDATES * EPOCHS * MINIBATCHES))


def think(weights: Any, observation: Any, mask: Any) -> tuple[Any, Any]:
    """Log probabilities, and the value for the player to act."""
    hidden = jax.nn.relu(observation @ weights[0] + weights[1])
    outputs = hidden @ weights[2]
    return jax.nn.log_softmax(jnp.where(mask, outputs[..., :-1], -1e9)), outputs[..., -1]


def loss(weights: Any, batch: Any) -> Any:
    observation, mask, action, old, advantage, target = batch
    log_probs, value = think(weights, observation, mask)
    ratio = jnp.exp(jnp.take_along_axis(log_probs, action[:, None], 1)[:, 0] - old)
    advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
    gain = jnp.minimum(ratio * advantage, ratio.clip(1 - CLIP, 1 + CLIP) * advantage)
    entropy = -(jnp.exp(log_probs) * log_probs).sum(1)
    return (0.5 * (value - target) ** 2 - gain - 0.01 * entropy).mean()


def update(carry: Any, key: Any) -> tuple[Any, None]:
    weights, moments, states = carry
    playing, shuffling = jax.random.split(key)

    def play(now: Any, key: Any) -> tuple[Any, Any]:
        keys = jax.random.split(key, GAMES + 1)
        log_probs, value = think(weights, now.observation, now.legal_action_mask)
        action = jax.random.categorical(keys[0], log_probs)
        after = jax.vmap(env.step_and_reset)(now, action, keys[1:])
        seen = now.observation, now.legal_action_mask, action, log_probs[jnp.arange(GAMES), action]
        ended = (after.terminated | after.truncated)[:, None]
        acts = jax.nn.one_hot(now.current_player, env.num_players, dtype=bool)
        return after, (seen, (acts, value[:, None], after.rewards, ended))

    def look_back(later: Any, step: Any) -> tuple[Any, Any]:
        """`later` is each seat's return from here on, and whether that is known yet."""
        acts, value, rewards, ended = step
        returns, is_known = jnp.where(ended, 0, later[0]) + rewards, later[1] | ended
        target = jnp.where(is_known, returns, value)
        earlier = GAMMA * (LAMBDA * target + (1 - LAMBDA) * value)  # one discount for each own move
        found = ((target - value) * acts).sum(1), (target * acts).sum(1)
        return (jnp.where(acts, earlier, returns), is_known | acts), found

    def learn(carry: Any, batch: Any) -> tuple[Any, None]:
        changes, moments = optimizer.update(jax.grad(loss)(carry[0], batch), carry[1])
        return (optax.apply_updates(carry[0], changes), moments), None

    states, (seen, steps) = jax.lax.scan(play, states, jax.random.split(playing, ROLLOUT))
    unknown = jnp.zeros(states.rewards.shape), jnp.zeros(states.rewards.shape, bool)
    columns = *seen, *jax.lax.scan(look_back, unknown, steps, reverse=True)[1]
    order = jnp.tile(jax.random.permutation(shuffling, GAMES * ROLLOUT), EPOCHS)
    order = order.reshape(EPOCHS * MINIBATCHES, -1)
    batches = [column.reshape(-1, *column.shape[2:])[order] for column in columns]
    return (*jax.lax.scan(learn, (weights, moments), batches)[0], states), None


def train(seed: Any) -> Any:
    """The weights at each report."""
    first, second, starting, training = jax.random.split(jax.random.key(seed), 4)
    inputs = jax.random.normal(first, (*env.observation_shape, 128)) / 8
    weights = inputs, jnp.zeros(128), jax.random.normal(second, (128, env.num_actions + 1)) / 100
    carry = weights, optimizer.init(weights), jax.vmap(env.init)(jax.random.split(starting, GAMES))

    def until_a_report(carry: Any, keys: Any) -> tuple[Any, Any]:
        carry = jax.lax.scan(update, carry, keys)[0]
        return carry, carry[0]

    return jax.lax.scan(until_a_report, carry, jax.random.split(training, (REPORTS, UPDATES)))[1]


trained, jitted = jax.jit(jax.vmap(train))(jnp.arange(SEEDS)), jax.jit(think)
for seed in range(SEEDS):
    log = task.log(f"runs/jax_ppo/sprint-{seed}", algorithm="jax_ppo", seed=seed)
    for report in range(REPORTS):
        policy = functools.partial(jitted, [layer[seed, report] for layer in trained])
        agent = policy_agent(policy, task, batch_sizes=(128, 2048))
        log.report(agent, (report + 1) * UPDATES * GAMES * ROLLOUT)
    first = evaluate(task, [agent, "walker"]).agents[0].first
    print(f"seed {seed}: score {log.finish(agent).score:.3f}, first against walker: {first:.1%}")
