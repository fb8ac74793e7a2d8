"""A language model as a player: prompt it, read its reply, and ask again if that names no move."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from icegames.agents.players.models.transcript import (
    ASKING,
    Asking,
    Completion,
    Question,
    Reply,
    Transcript,
    digest,
)
from icegames.agents.players.protocol import BatchAgent, setup_of
from icegames.envs import IceGamesError, IllegalActionError, Positions, Table
from icegames.envs.adapters.prompts import HOW_TO_ANSWER, wording_of
from icegames.envs.common.arrays import Array
from icegames.envs.common.errors import brief
from icegames.envs.common.validation import one_of, positive, require, whole_number
from icegames.envs.core.dice import checked_seed

Messages = list[dict[str, str]]
_MAX_CONCURRENCY, _MAX_RETRIES = 100, 20


class ChatError(IceGamesError):
    """The model could not be asked. That is not its fault, so it forfeits nothing."""


class ForfeitError(IllegalActionError):
    """A model named no legal move, and its settings say that it loses the game."""


def chat_agent(
    function: Callable[[Messages], str | None],
    env: Any,
    retries: int = 2,
    *,
    on_bad_reply: str = "random",
    concurrency: int = 1,
    seed: int | None = 0,
) -> BatchAgent:
    """An agent that asks a language model for each move that is not forced.

    Args:
        function: Takes OpenAI-style messages, `[{"role": "user", "content": prompt}, ...]`, and
            returns the reply's text. If it raises, play stops and no game is forfeited.
        env: Any env, batch, table or set-up. The model is offered the moves of its view.
        retries: How often to ask again, with the reason, after an empty, unclear or illegal reply.
        on_bad_reply: What follows when those run out: a "random" legal move, or a "forfeit".
        concurrency: How many games' calls may run at once, each in a thread.
        seed: For the random moves.
    """
    return ChatAgent(function, env, retries, on_bad_reply, concurrency, seed)


class ChatAgent(BatchAgent):
    def __init__(
        self,
        function: Callable[[Messages], str | Completion | None],
        env: Any,
        retries: int,
        on_bad_reply: str,
        concurrency: int,
        seed: int | None,
    ) -> None:
        super().__init__(setup_of(env))
        wording_of(self.setup)
        require(callable(function), f"Give a function(messages); got {brief(function)}.")
        self._function, self._retries = function, checked_retries("retries", retries)
        self._forfeits = one_of("on_bad_reply", on_bad_reply, ("random", "forfeit")) == "forfeit"
        self._concurrency = positive("concurrency", concurrency, _MAX_CONCURRENCY)
        self.name = getattr(function, "__name__", type(function).__name__)
        self.label = f"{self.name}:retries={retries},on_bad_reply={on_bad_reply}"  # for journals
        self.seed(seed)

    def seed(self, seed: int | None) -> None:
        self._random = np.random.default_rng(checked_seed(seed))

    def choose(self, positions: Positions) -> Array:
        asking, rows = ASKING.get() or Asking(Transcript()), positions.rows.tolist()
        games = [(row, positions.states[row].tobytes()) for row in rows]
        if all(game in asking.decided for game in games):
            found = [asking.decided[game] for game in games]
        else:
            found = self._ask_about_all(positions, asking)
        for row, outcome in zip(rows, found, strict=True):
            if isinstance(outcome, str):
                asking.decided |= zip(games, found, strict=True)
                raise ForfeitError(f"The model named no legal move. {outcome}", row)
        return np.array(found, np.int64)

    def _ask_about_all(self, positions: Positions, asking: Asking) -> list[int | str]:
        # Drawn for every game, so that the order in which replies arrive changes nothing.
        draws, stop = self._random.random(len(positions)), threading.Event()

        def ask(index: int) -> int | str:
            table, row = positions.table(index), int(positions.rows[index])
            legal = table.legal_actions()
            at_random = legal[int(draws[index] * len(legal))]
            if len(legal) == 1 or row < asking.skip or stop.is_set():
                return at_random
            try:
                outcome = self._converse(table, asking, asking.first_game + row + 1, stop)
            except ChatError:
                stop.set()
                raise
            return at_random if isinstance(outcome, str) and not self._forfeits else outcome

        if self._concurrency == 1:
            return [ask(index) for index in range(len(positions))]
        # On the way out it waits for the calls under way, which are paid for and so must be saved.
        with ThreadPoolExecutor(self._concurrency) as pool:
            try:
                return list(pool.map(ask, range(len(positions))))
            finally:
                stop.set()

    def _converse(
        self, table: Table, asking: Asking, game: int, stop: threading.Event
    ) -> int | str:
        """The action or, once the retries have run out, what was wrong with the last reply."""
        prompt, transcript = table.prompt(), asking.transcript
        messages: Messages = [{"role": "user", "content": prompt}]
        place, attempts = (transcript.task, game, asking.move, asking.agent), self._retries + 1
        for attempt in range(1, attempts + 1):
            question = Question(*place, digest(prompt), attempt)
            saved = transcript.saved(question)
            completion = saved or self._call(messages)
            outcome = _read(table, completion)
            problem = outcome if isinstance(outcome, str) else None
            if not saved:
                is_random = bool(problem) and attempt == attempts and not self._forfeits
                transcript.add(Reply(question, completion, problem, is_random))
            if problem is None or stop.is_set():
                break
            said = completion.text if completion.text.strip() else "(no reply)"  # servers refuse ""
            messages.append({"role": "assistant", "content": said})
            messages.append({"role": "user", "content": problem})
        return outcome

    def _call(self, messages: Messages) -> Completion:
        try:
            reply = self._function([dict(message) for message in messages])
        except ChatError:
            raise
        except Exception as error:
            raise ChatError(f"{self.name} raised {type(error).__name__}: {error}") from error
        if isinstance(reply, Completion):
            return reply
        if not isinstance(reply, str | None):
            raise ChatError(f"{self.name} must return the reply's text; got {brief(reply)}.")
        return Completion(reply or "")


def checked_retries(name: str, value: int) -> int:
    is_good = whole_number(value) in range(_MAX_RETRIES + 1)
    require(is_good, f"{name} is a whole number from 0 to {_MAX_RETRIES}; got {brief(value)}.")
    return value


def _read(table: Table, completion: Completion) -> int | str:
    """The action, or what to tell the model."""
    if completion.is_cut_off:  # its last move may be one that it was only considering
        return f"The reply was cut off. Be brief. {HOW_TO_ANSWER}"
    if not completion.text.strip():
        return f"The reply was empty. {HOW_TO_ANSWER}"
    try:
        return table.parse(completion.text)
    except IllegalActionError as error:
        return str(error)
