"""An agent's score on one task: the standard one, and a quick one for learning curves."""

import itertools
from dataclasses import asdict, astuple, dataclass, field, replace
from typing import Any, NamedTuple

from icegames.agents.evaluation.evaluate import OnFailure, new_match, play_all, seated
from icegames.agents.evaluation.failures import in_words
from icegames.agents.evaluation.intervals import Estimate
from icegames.agents.evaluation.ratings import Meetings
from icegames.agents.evaluation.results import Evaluation, summarise
from icegames.agents.evaluation.saving import SavedJobs, transcript_for
from icegames.agents.players.models.chat import ChatError
from icegames.agents.players.models.transcript import ChatUsage, Transcript
from icegames.agents.players.other_boards import on_other_boards
from icegames.agents.players.protocol import BatchAgent, has_probabilities
from icegames.agents.players.value.shipped import default_version, expert_means
from icegames.agents.registry import AgentSpec, built_in, make_agent
from icegames.agents.tasks.definitions import JUDGES, Definition
from icegames.agents.tasks.solved import Gaps, exact_gaps, on_each_board, sampled_gaps, score_of
from icegames.envs import IceGamesError, Setup

_QUICK_GAMES = {"solved": 200, "match": 100, "reward": 100}
_QUICK_BOARDS = 4
_QUICK_DICE = 2**33  # added to a run's seed, so that no task and no other report has these dice


@dataclass(frozen=True)
class TaskResult:
    """How an agent did on one task.

    Attributes:
        name: The task's name.
        score: On the scale of the task's kind. None if the agent does not fit the task.
        problem: Why it does not fit; otherwise None.
        evaluation: The games behind the score, with the agent first. None for a solved task, or
            if the agent could not be made.
        kind: "solved", "match" or, in suite v1, "reward".
        gap: In a solved task: by how many percentage points the agent falls short of 50% against
            a perfect player. The bounds equal the mean if it is exact.
        best_reply_gap: The same against the best reply; None if `gap` was sampled.
        games: How many were played; None if the score is exact.
        forfeits: For each game that the agent forfeited, why.
        trained_on_test_boards: True for a run of ours that is known to have met them.
        chat: For a language model, its calls, tokens and bad replies; otherwise None.
    """

    name: str
    score: Estimate | None
    problem: str | None
    evaluation: Evaluation | None = field(repr=False)
    kind: str
    gap: Estimate | None = None
    best_reply_gap: float | None = None
    games: int | None = None
    forfeits: tuple[str, ...] = field(default=(), repr=False)
    trained_on_test_boards: bool = False
    chat: ChatUsage | None = None

    def to_dict(self) -> dict[str, Any]:
        """Everything, JSON-ready."""
        found = asdict(replace(self, evaluation=None)) | {"forfeits": list(self.forfeits)}
        return found | {"evaluation": self.evaluation and self.evaluation.to_dict()}


class Playing(NamedTuple):
    """How to play a task's games, as `suite` describes it. Only `games` changes a result."""

    games: int | None = None
    workers: int | None = 1
    ray: str | None = None
    progress: bool = False
    saved: SavedJobs | None = None


def problem_with(agent: AgentSpec, task: Definition) -> str | None:
    """Why the agent cannot be made for the task, if it cannot."""
    try:
        if task.kind == "solved":
            next(on_each_board(agent, task, task.setup))
        else:
            make_agent(_on_test_boards(agent, task), task.setup)
    except IceGamesError as error:
        return str(error)
    except Exception as error:  # a user's factory may refuse a game in any way
        return f"{type(error).__name__}: {error}"
    return None


def standard_score(agent: AgentSpec, task: Definition, how: Playing) -> TaskResult:
    """An agent that fails in a game forfeits it. If it fails in all, it gets no score."""
    if task.kind == "solved":
        result = _solved(agent, task, how)
    else:
        result = _played(_on_test_boards(agent, task), task, task.setup, task.seed, "forfeit", how)
    if len(result.forfeits) != result.games:
        return result
    first = result.evaluation.failures[0].problem if result.evaluation else result.forfeits[0]
    return replace(result, score=None, gap=None, problem=f"It fails in every game: {first}")


def quick_score(agent: BatchAgent, task: Definition, seed: int) -> dict[str, float]:
    """Columns for a report, from a few games on training boards. The agent's errors are raised.

    A run has the same dice for all its reports, so that its curve shows learning and not luck.
    """
    setup, games, dice = task.training_setup, _QUICK_GAMES[task.kind], _QUICK_DICE + seed
    if task.kind != "solved":
        score = _played(agent, task, setup, dice, "raise", Playing(games)).score
        assert score and score.low is not None and score.high is not None
        return {"score": score.mean, "score_low": score.low, "score_high": score.high}
    boards = list(itertools.islice(on_each_board(agent, task, setup), _QUICK_BOARDS))
    gap = sampled_gaps(boards, games, dice, False, False, Transcript()).to_perfect.mean
    return {"score": score_of(gap, task), "gap": gap}


def _on_test_boards(agent: AgentSpec, task: Definition) -> AgentSpec:
    if not (task.training and isinstance(agent, BatchAgent)):
        return agent
    was_made_for_training = agent.setup.options == task.training_setup.options
    return on_other_boards(agent, task.setup) if was_made_for_training else agent


def _played(
    agent: AgentSpec, task: Definition, setup: Setup, seed: int, on_failure: OnFailure, how: Playing
) -> TaskResult:
    agents = [agent, *map(built_in, task.opponents)]
    match = new_match(setup, agents, seed, on_failure, records=False, adjust_luck=True)
    match = how.saved.as_begun(match) if how.saved else match
    match = replace(match, fixed_judge=JUDGES[task.suite])
    games = -(-(how.games or task.games) // setup.players) * setup.players  # whole rotations
    played = play_all(match, seated(match, games), how.workers, how.ray, how.progress, how.saved)
    found = summarise(match, played)
    own = found.agents[0]
    if task.kind == "match":
        score = Meetings(played.lineups, played.ranks, len(agents), played.luck).score(0, 1)
    else:
        rewards = astuple(own.reward_adjusted or own.reward)
        score = Estimate(*((r - task.random) / (task.reference - task.random) for r in rewards))
    forfeits = tuple(str(failure) for failure in found.failures if failure.agent == own.name)
    result = TaskResult(task.name, score, None, found, task.kind, games=games, forfeits=forfeits)
    return replace(result, chat=own.chat)


def _solved(agent: AgentSpec, task: Definition, how: Playing) -> TaskResult:
    if stored := how.saved and how.saved.figures():
        gaps = Gaps(Estimate(*stored[0]), *stored[1:-1])
        usage = ChatUsage(*stored[-1]) if stored[-1] else None
    else:
        try:
            with expert_means(how.saved.expert_version if how.saved else default_version()):
                gaps, usage = _gaps(agent, task, how)
        except ChatError:
            raise
        except (Exception, SystemExit) as error:  # a user's agent may raise anything
            problem = str(error) if isinstance(error, IceGamesError) else in_words(error)
            return TaskResult(task.name, None, f"It fails: {problem}", None, task.kind)
        if how.saved:
            how.saved.add_figures([astuple(gaps.to_perfect), *gaps[1:], usage and astuple(usage)])
    gap = gaps.to_perfect
    assert gap.low is not None and gap.high is not None
    # A sampled gap is scored by its upper bound, since a few games may miss every rare mistake.
    score = Estimate(*(score_of(end, task) for end in (gap.high, gap.high, gap.low)))
    figures = gap, gaps.to_best_reply, gaps.games, tuple(gaps.problems)
    return TaskResult(task.name, score, None, None, task.kind, *figures, chat=usage)


def _gaps(agent: AgentSpec, task: Definition, how: Playing) -> tuple[Gaps, ChatUsage | None]:
    boards = list(on_each_board(agent, task, task.setup))
    if has_probabilities(boards[0][1]):
        return exact_gaps(boards, how.progress), None
    transcript = transcript_for(boards[0][1], how.saved)
    gaps = sampled_gaps(boards, how.games or task.games, task.seed, True, how.progress, transcript)
    return gaps, transcript.usage()
