"""`chat:MODEL`: a language model behind an OpenAI-compatible server."""

import functools
import os
from typing import Any
from urllib.parse import urlsplit

from icegames.agents.players.models.chat import ChatAgent, ChatError, Messages, checked_retries
from icegames.agents.players.models.transcript import Completion
from icegames.envs import IceGamesError, Setup
from icegames.envs.common.errors import brief, import_extra
from icegames.envs.common.validation import require

_KEY, _URL = "OPENAI_API_KEY", "OPENAI_BASE_URL"
_SHORTEST_SECRET = 8  # a local server's dummy key, such as "x", would blot out ordinary words


def server_agent(
    model: str,
    setup: Setup,
    seed: int | None,
    url: str | None = None,
    retries: int = 2,
    on_bad_reply: str = "random",
    concurrency: int = 8,
    timeout: float = 600,
    server_retries: int = 2,
    temperature: float | None = None,
    max_tokens: int | None = None,
    max_completion_tokens: int | None = None,
    reasoning_effort: str | None = None,
) -> ChatAgent:
    """The arguments after `seed` are the settings that docs/language_models.md describes."""
    require(model, "Name the model, as in chat:MODEL.")
    require(
        type(timeout) in (int, float) and timeout > 0,
        f"timeout is a number of seconds above 0; got {brief(timeout)}.",
    )
    request = {
        "model": model,
        "temperature": temperature,
        "max_tokens": max_tokens,
        "max_completion_tokens": max_completion_tokens,
        "reasoning_effort": reasoning_effort,
    }
    client = {"timeout": timeout, "max_retries": checked_retries("server_retries", server_retries)}
    server = _Server(
        {"base_url": _checked_url(url or os.environ.get(_URL)), **client},
        {name: value for name, value in request.items() if value is not None},
    )
    import_extra("openai", "chat")
    return ChatAgent(server, setup, retries, on_bad_reply, concurrency, seed)


def _checked_url(url: object) -> str:
    require(url, f"Give the server's address, as chat:MODEL:url=http://HOST:PORT/v1 or in {_URL}.")
    try:
        parts = urlsplit(str(url))
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address:
        raise IceGamesError("The server's address must look like http://HOST:PORT/v1.")
    # The address is part of the agent's name, and so of records and results.
    require(
        "@" not in parts.netloc and not parts.query,
        f"The server's address may hold no password and no query. Put the key in {_KEY}.",
    )
    return str(url)


class _Server:
    """Asks for a completion when called. The key is only in its client, which no copy gets."""

    def __init__(self, client: dict[str, Any], request: dict[str, Any]) -> None:
        self._settings, self._request = client, request
        self.__name__ = f"chat:{request['model']}"

    def __reduce__(self) -> tuple[Any, ...]:
        return _Server, (self._settings, self._request)

    @functools.cached_property
    def _client(self) -> Any:
        import openai

        # The client insists on a key, which local servers do not check.
        return openai.OpenAI(api_key=_key() or "none", **self._settings)

    def __call__(self, messages: Messages) -> Completion:
        try:
            response = self._client.chat.completions.create(messages=messages, **self._request)
        except Exception as error:  # its text and its causes may quote the key
            raise self._failure(f"{type(error).__name__}: {error}") from None
        try:
            choice, usage = response.choices[0], response.usage
            text = _without_key(choice.message.content or "")
            tokens = (int(getattr(usage, f"{k}_tokens", 0) or 0) for k in ("prompt", "completion"))
            return Completion(text, choice.finish_reason == "length", *tokens)
        except (AttributeError, LookupError, TypeError):  # the client checks no reply's form
            raise self._failure("Its answer is not a chat completion.") from None

    def _failure(self, cause: str) -> ChatError:
        said = " ".join(_without_key(cause).split())[:300]
        return ChatError(f"Cannot ask {self.__name__} at {self._settings['base_url']}. {said}")


def _key() -> str:
    return os.environ.get(_KEY, "").strip()


def _without_key(text: str) -> str:
    return text.replace(_key(), "[key]") if len(_key()) >= _SHORTEST_SECRET else text
