"""Training runs that take a moment."""

from icegames.agents import train

TINY = {
    "steps": 512,
    "learning": {"games": 16, "rollout": 8, "minibatch": 64},
    "self_play": {"remember_every": 128, "pool_size": 3},
    "reports": {"count": 2, "games": 8, "final_games": 8},
    "network": {"width": 8},
}


def flags_of(config):
    """Its sections, as `--set` takes them."""
    sections = {name: each for name, each in config.items() if isinstance(each, dict)}
    return [f"--set={s}.{k}={v}" for s, each in sections.items() for k, v in each.items()]


TINY_FLAGS = flags_of(TINY)


def tiny_run(folder, game="ice_dice", **settings):
    return train(game, out=folder, **TINY | settings)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


TINY_TD = {
    "algorithm": "td",
    "steps": 2048,
    "threads": 1,
    "td": {"actors": 4, "rollout": 32, "rollouts": 4, "variants": []},
    "reports": TINY["reports"],
}
TINY_TD_FLAGS = ["--algorithm=td", "--set=threads=1", *flags_of(TINY_TD)]


def tiny_td_run(folder, game="ice_dice", td=(), **settings):
    return train(game, out=folder, **TINY_TD | {"td": TINY_TD["td"] | dict(td)} | settings)
