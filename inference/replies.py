"""Read the rating that a model wrote. A reply that can be read two ways has no rating."""

import re
from typing import NamedTuple

from inference.scales import Scale

_NUMBER = r"[+\-−–]?[0-9]+(?:[.,][0-9]+)?"
_MARKUP = r"""[\s*_`"'“”\[(]*"""
_LEAD_IN = (
    r"(?:the |my )?(?:answer|rating|score)(?: is)?\**:?"
    r"|I(?: would|['’]d)? (?:rate|give) (?:it|(?:this|the) (?:sentence|statement))(?: as)?(?: an?)?"
)
_RATING = re.compile(rf"{_MARKUP}(?:(?:{_LEAD_IN}){_MARKUP})?({_NUMBER})", re.IGNORECASE)

_GLOSS = r"(?:\s*\([^()]*\))?"
_JOINER = r"[\s*%,;:/~\-−–—…]|\.\.|\b(?:to|or|and|out of|of|in|through|maybe|perhaps)\b"
_SECOND_NUMBER = re.compile(rf"{_GLOSS}(?:{_JOINER})*\+?[0-9]", re.IGNORECASE)
_SCALE_ECHO = re.compile(rf"[^\n]*\n\W*[0-9]+\s*[=:(]|.*?{_NUMBER}\s*=", re.DOTALL)
_THINKING = re.compile(r"\s*(?:<think>|\[THINK\]|<\|channel\|>)")


class Written(NamedTuple):
    rating: int | None
    reason: str | None = None


def opens_with_thinking(reply: str) -> bool:
    return _THINKING.match(reply) is not None


def parse_reply(reply: str, scale: Scale, *, cut_off: bool = False) -> Written:
    """The number that `reply` opens with. `cut_off` says that the token limit ended the reply."""
    if opens_with_thinking(reply):
        return Written(None, "thinking")
    if not reply.strip():
        return Written(None, "empty reply")
    match = _RATING.match(reply)
    rest = reply[match.end() :] if match else ""
    if match is None or re.match(r"-?[^\W\d_]", rest):  # "3rd", "4-legged"
        return Written(None, "no leading number")
    if _SECOND_NUMBER.match(rest) or _SCALE_ECHO.match(rest):
        return Written(None, "several numbers")
    if cut_off and re.fullmatch(rf"\.|(?:{_JOINER})*|\s*=[^\n]*", rest):
        return Written(None, "cut off")
    whole, _, fraction = re.sub("[−–]", "-", match[1]).replace(",", ".").partition(".")
    if fraction not in ("", "0", "00"):
        return Written(None, "not a whole number")
    if len(whole) > 6 or int(whole) not in scale.values:
        return Written(None, "off the scale")
    return Written(int(whole))
