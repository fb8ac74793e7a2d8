"""Letting an agent that was made for one list of boards play another."""

import copy
from typing import Any, cast

from icegames.agents.players.protocol import Agent, BatchAgent
from icegames.agents.players.scratch import ScratchPool
from icegames.envs import Setup


def on_other_boards(agent: BatchAgent, setup: Setup) -> BatchAgent:
    """A copy of the agent for `setup`, which must differ from its own in the boards alone.

    It shares the agent's weights. The agents inside it, such as a search's guide or those that a
    user's agent asks, are moved too.
    """
    options, seen = agent.setup.options, set()

    def moved(part: Any) -> Any:
        if isinstance(part, Setup) and part.options == options:
            return setup.with_options(**part.aids)
        if isinstance(part, ScratchPool):  # its contents hold the old rules
            return ScratchPool()
        if type(part) is tuple and part and all(isinstance(item, Agent) for item in part):
            return tuple(map(moved, part))
        if not isinstance(part, Agent) or isinstance(part, type) or id(part) in seen:
            return part
        seen.add(id(part))  # agents may refer to each other
        own = getattr(part, "__dict__", {})
        changes = {name: new for name, old in own.items() if (new := moved(old)) is not old}
        seen.remove(id(part))
        twin = copy.copy(part) if changes else part
        getattr(twin, "__dict__", {}).update(changes)
        return twin

    return cast(BatchAgent, moved(agent))
