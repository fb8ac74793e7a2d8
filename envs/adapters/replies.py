"""Finding the move that a reply settles on, among those that it only mentions.

A move counts only where the words round it say that it is the choice. When in doubt the reply is
refused, since asking again is cheap and a misread move is scored as the model's.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import NamedTuple

from icegames.envs.adapters.prompts import HOW_TO_ANSWER
from icegames.envs.common.errors import IllegalActionError, brief

_THINKING = r"(?:think|thinking|thought|reasoning)"
_LABEL = re.compile(r"\b(?:answer|final move) ?[:=]|<answer>|\bfinal answer(?: is)? ?:?|\\boxed")
_DECORATION = re.compile(r"[-*_`$~'\"()\[\]{}\u2010-\u2013\u2018-\u201d]|\\(?!boxed)")
_SENTENCE = re.compile(r"[^.!?;\n]+\??")
_CONTEXT = 200  # characters on each side of a move that can say what is meant by it

# Just before a move, these make it the choice.
_CHOOSES = re.compile(
    r"(?:\b(?:i|we)(?: (?:will|ll|d|shall|should|must|have to|m going to|am going to|think|"
    r"choose to|decide to))*(?: (?:choose|chose|play|pick|select|go with|go for))?"
    r"|\b(?:move|choice|answer|option|action|best|decision)(?: here)?(?: is| will be)(?: to)?"
    r"|\b(?:move|choice|action|decision) ?[:=]|\blet s(?: play| go with)?|\bgoing with|<move>)"
    r"[ :]*$"
)
_IS_CHOSEN = re.compile(r" is (?:clearly )?(?:(?:the |my )?best|my (?:move|choice|answer))\b")
_CLAUSE_BEGINS = re.compile(r"(?:^|[,:—]|\b(?:so|therefore|thus|hence))[ #>]*$")
# Earlier in its sentence, these make a move one that is only weighed or turned down.
_ONLY_WEIGHS = re.compile(
    r"\b(?:if|unless|suppose|say|imagine|maybe|perhaps|could|might|whether|consider\w*|try|"
    r"(?:one|an|another|other|first|second|third|last|possible|alternative|legal|opponent s|"
    r"rival s|their|bad|worst|wrong|worse) (?:moves?|options?|choices?)|option \w|options?(?= ?:)|"
    r"not|t|cannot|never|avoid|rule out|than|instead of)\b"
)
_TURNED_DOWN = re.compile(r"\b(?:not|than|instead of|over|unlike|if|because|since)\b[^,]*$")
_OR_ANOTHER = re.compile(r",? ?(?:or\b|/)")
_WITHDRAWS = re.compile(r"\b(?:wait ?[,.!]|no,? wait|on second thought|scratch that|correction)")
_CONTRASTS = re.compile(r"\b(?:actually|but|however|though|instead|better|rather|hmm)\b")


class _Mention(NamedTuple):
    """A move in a reply, with the parts of its sentence that come before and after it."""

    move: re.Match[str]
    before: str
    after: str
    # Where the sentence starts in the reply, and where the move starts and ends.
    sentence: int
    start: int
    end: int

    @property
    def stands_alone(self) -> bool:
        return not re.search(r"[a-z?]", self.before + self.after)

    @property
    def is_weighed(self) -> bool:
        return bool(_ONLY_WEIGHS.search(self.before)) or self.after.endswith("?")


def plain_words(text: str) -> str:
    """In lower case, and without Markdown, LaTeX, quotes, brackets, hyphens or closing tags."""
    text = unicodedata.normalize("NFKC", text).lower().replace("\r", "\n")
    text = re.sub(r"^ *```\w* *$|\\(?:text|math)\w*|</\w+>", " ", text, flags=re.MULTILINE)
    text = _DECORATION.sub(" ", text)
    return re.sub(r" (?=,)", "", re.sub(r"[^\S\n]+", " ", text)).strip()


def chosen_move(
    reply: str, pattern: str, action_named: Callable[[re.Match[str]], int | None]
) -> int:
    """The action that `reply` settles on, legal or not.

    Args:
        reply: As the model wrote it.
        pattern: The game's `MOVE_PATTERN`.
        action_named: The action of a match of that, or None if it names none.

    Raises:
        IllegalActionError: With a text for the model.
    """
    reply = re.split(f"(?i)</{_THINKING}>", reply)[-1]
    text = plain_words(re.split(f"(?i)<{_THINKING}>", reply)[0])
    *reasoning, text = _LABEL.split(text)
    mentions = list(_mentions(text, re.compile(rf"\b(?:{pattern})\b")))
    chosen = _labelled(text, mentions) if reasoning else _unlabelled(text, mentions)
    if chosen is None:
        raise _refusal("The reply does not end with a choice of one move.")
    action, rest = action_named(chosen.move), text[chosen.end :]
    others = [
        other
        for other in mentions
        if other.end > chosen.end
        and action_named(other.move) != action
        and not _TURNED_DOWN.search(other.before)
    ]
    is_joined = any(other.sentence == chosen.sentence or other.stands_alone for other in others)
    is_doubted = _WITHDRAWS.search(rest) or (others and _CONTRASTS.search(rest))
    if is_joined or is_doubted or _OR_ANOTHER.match(chosen.after):
        raise _refusal("The reply does not settle on one move.")
    if action is None:
        raise _refusal(f"{brief(chosen.move[0])} is not a whole move of this position.")
    return action


def _mentions(text: str, pattern: re.Pattern[str]) -> Iterator[_Mention]:
    for sentence in _SENTENCE.finditer(text):
        words, start = sentence[0], sentence.start()
        for move in pattern.finditer(words):
            before = words[max(move.start() - _CONTEXT, 0) : move.start()]
            after = words[move.end() : move.end() + _CONTEXT].rstrip()
            yield _Mention(move, before, after, start, start + move.start(), start + move.end())


def _labelled(text: str, mentions: list[_Mention]) -> _Mention | None:
    """`text` follows a label such as "Answer:", so it must begin with the move."""
    if not mentions or re.search("[a-z]", text[: mentions[0].sentence]):
        return None
    first = mentions[0]
    leads = not re.search("[a-z]", first.before) or _CHOOSES.search(first.before)
    return first if leads and not first.is_weighed else None


def _unlabelled(text: str, mentions: list[_Mention]) -> _Mention | None:
    """The last move that is called the choice, or that is the reply's last or first words."""
    letters = [found.start() for found in re.finditer("[a-z]", text)] or [0]
    for index in reversed(range(len(mentions))):
        mention, earlier = mentions[index], mentions[index - 1] if index else None
        if mention.is_weighed:
            continue
        if _CHOOSES.search(mention.before) or _IS_CHOSEN.match(mention.after):
            return mention
        if mention.end > letters[-1] and _CLAUSE_BEGINS.search(mention.before):
            is_other = earlier and earlier.move[0] != mention.move[0]
            ends_a_list = earlier and not re.search("[a-z]", text[earlier.end : mention.start])
            return None if is_other and ends_a_list else mention
        is_explained = mention.stands_alone or re.match(",? (because|since)", mention.after)
        if mention.start <= letters[0] and is_explained:
            return mention
    return None


def _refusal(problem: str) -> IllegalActionError:
    return IllegalActionError(f"{problem} {HOW_TO_ANSWER}")
