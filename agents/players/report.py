"""What `exploit` finds out about an agent."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any

from icegames.agents.players.models.transcript import ChatUsage
from icegames.agents.players.protocol import BatchAgent

MAX_MISTAKES = 50


@dataclass(frozen=True)
class Report:
    """Probabilities that the agent comes first, over all seats. In a race of two, 0.5 is perfect.

    Attributes:
        against_perfect: Against `optimal`; None for the learned method.
        against_best_reply: Against the player who makes the most of its habits; None for the
            sampled method.
        positions_asked: How many positions the agent was asked about, or played in training.
        reads_clock: Whether the exact method saw its policy depend on the turn counter. If so,
            the figures are for the agent with that counter stopped at `turn`.
        turn: The turn counter that the exact method showed it.
        mistakes: As many `Mistake`s as were asked for, the costliest first.
        best_reply: That player, as an agent; None for the sampled method.
        method: "exact", "learned" or "sampled".
        is_upper_bound: True for the learned method, since a better reply may exist.
        interval: The learned method's 95% interval for `against_best_reply`, or the sampled
            method's for `against_perfect`.
        budget: What the learned method spent: "minutes", "steps" and evaluation "games".
            The sampled method has only "games".
        expert_version: The version of `expert` that the agent is or is guided by, if any.
        judge_version: The version of `expert` that judged the learned method's luck, if one did.
        chat: For a language model in the sampled method, its calls, tokens and bad replies.
    """

    against_perfect: float | None
    against_best_reply: float | None
    positions_asked: int
    reads_clock: bool
    turn: int
    mistakes: tuple[Any, ...]
    best_reply: BatchAgent | None = field(compare=False, repr=False)
    method: str = "exact"
    is_upper_bound: bool = False
    interval: tuple[float, float] | None = None
    budget: dict[str, float] | None = field(default=None, hash=False)
    expert_version: int | None = None
    judge_version: int | None = None
    chat: ChatUsage | None = None

    def to_dict(self) -> dict[str, Any]:
        """Everything but `best_reply`, JSON-ready."""
        found = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "best_reply"}
        found["chat"] = self.chat and asdict(self.chat)
        return found | {"mistakes": [asdict(mistake) for mistake in self.mistakes]}
