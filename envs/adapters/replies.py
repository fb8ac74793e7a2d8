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
_LABEL = re.compile(
    r"(?<!previous )(?<!last )\b(?:answer|final move) ?[:=]|^ ?answer,|<answer>|\\boxed"
    r"|\bfinal answer(?: is)? ?:?(?! ?[.!]|\Z)",
    re.MULTILINE,
)
_ASIDE = re.compile(r"(?<=\S) +(?:[-\u2013] |\((?=[a-z]))")  # such as "south (east is blocked)"
_DECORATION = re.compile(r"[-*_`$~'\"()\[\]{}\u2010-\u2013\u2018-\u201d]|\\(?!boxed)")
_SENTENCE = re.compile(r"[^.!?;\n]+\??")
_CONTEXT = 200  # characters on each side of a move that can say what is meant by it

# Just before a move, these make it the choice.
_CHOOSES = re.compile(
    r"(?:\b(?:i|we)(?: (?:will|ll|d|shall|should|must|have to|m going to|am going to|think|now|"
    r"choose to|decide to))*(?: (?:choose|chose|play|pick|select|go with|go for))?"
    r"|\b(?:move|choice|answer|option|action|best|decision)(?: here)?(?: is| will be)(?: to)?"
    r"|\b(?:move|choice|action|decision) ?[:=]|\blet s(?: play| go with)?|\bgoing with|<move>)"
    r"[ :]*$"
)
_IS_CHOSEN = re.compile(r" is (?:clearly )?(?:(?:the |my )?best|my (?:move|choice|answer))\b")
_CLAUSE_BEGINS = re.compile(r"(?:^|[,—]|\b(?:so|therefore|thus|hence):?)[ #>]*$")
# These make a move one that is only weighed: earlier in its sentence, earlier in its own clause,
# or just after it.
_SUPPOSES = re.compile(
    r"\b(?:if|unless|suppose|say|imagine|maybe|perhaps|whether|next turn|after that|later|"
    r"then (?:i|we))\b"
)
_WEIGHS = re.compile(
    r"\b(?:could|might|consider\w*|try|not|t|cannot|never|avoid|rule out|than|instead of|"
    r"(?:second|next) best|(?:player \d+|opponent|rival) s|their|option \w|options?(?= ?:)|"
    r"(?:one|an|another|other|first|second|third|last|previous|possible|alternative|legal|bad|"
    r"worst|wrong|worse) (?:moves?|options?|choices?|answer))\b(?:(?! so )[^,])*$"
)
_JUDGES = re.compile(r" (?:is|was|would|loses)\b|,? but\b")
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
        is_judged = _JUDGES.match(self.after) and not _IS_CHOSEN.match(self.after)
        is_doubted = _SUPPOSES.search(self.before) or _WEIGHS.search(self.before)
        return bool(is_judged or is_doubted) or self.after.endswith("?")

    @property
    def is_called_the_choice(self) -> bool:
        is_called = _CHOOSES.search(self.before) or _IS_CHOSEN.match(self.after)
        return bool(is_called) and not self.is_weighed


def plain_words(text: str) -> str:
    """In lower case, and without Markdown, LaTeX, quotes, brackets, hyphens or closing tags."""
    text = unicodedata.normalize("NFKC", text).lower().replace("\r", "\n")
    text = re.sub(r"^ *```\w* *$|\\(?:text|math)\w*|</\w+>", " ", text, flags=re.MULTILINE)
    text = _DECORATION.sub(" ", _ASIDE.sub(", ", text))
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
        raise _refusal("The reply does not choose a move in the words of the list of legal moves.")
    action, rest = action_named(chosen.move), text[chosen.end :]
    others = [
        other
        for other in mentions
        if other.end > chosen.end
        and action_named(other.move) != action
        and not (_TURNED_DOWN.search(other.before) or _SUPPOSES.search(other.before))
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
    if not mentions or _has_words(text[: mentions[0].sentence]):
        return None
    first = mentions[0]
    leads = not _has_words(first.before) or _CHOOSES.search(first.before)
    return first if leads and not first.is_weighed else None


def _unlabelled(text: str, mentions: list[_Mention]) -> _Mention | None:
    """The move that is called the choice, or else that is the reply's last or first words."""
    if called := [mention for mention in mentions if mention.is_called_the_choice]:
        *earlier, last = called
        rivals = [each for each in earlier if each.move[0] != last.move[0]]
        is_revised = rivals and _WITHDRAWS.search(text, rivals[-1].end, last.start)
        return last if is_revised or not rivals else None
    if not mentions:
        return None
    first, last = mentions[0], mentions[-1]
    if not _has_words(text[last.end :]) and _CLAUSE_BEGINS.search(last.before):
        listed = {each.move[0] for each in mentions[:-1] if not _has_words(each.before)}
        ends_a_list = last.stands_alone and listed and last.move[0] not in listed
        is_next_in_a_row = len(mentions) > 1 and not _has_words(text[mentions[-2].end : last.start])
        if not last.is_weighed:
            return None if ends_a_list or (is_next_in_a_row and listed != {last.move[0]}) else last
    is_explained = first.stands_alone or re.match(",? (because|since)", first.after)
    return first if is_explained and not _has_words(text[: first.start]) else None


def _has_words(text: str) -> bool:
    return bool(re.search("[a-z]", text))


def _refusal(problem: str) -> IllegalActionError:
    return IllegalActionError(f"{problem} {HOW_TO_ANSWER}")
