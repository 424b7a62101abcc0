"""Split the items in two by their subjects, so that no subject is in both halves.

Properties are proposed from the first half and tested on the second. A subject's half depends on it
and the seed alone, so other subjects never move it.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from lake.records.materials import Item
from lake.writes import content_id

FEWEST_SUBJECTS = 10
"""The fewest subjects that a regression needs."""

_OPENERS = {"a", "an", "the", "all", "most", "many", "some", "few"}
_ENDINGS = "seiy"

Words = tuple[str, ...]


def half_of(subject: str, seed: int) -> int:
    """Return the half, 1 or 2, that a subject falls in."""
    return 1 + content_id("Half", seed, subject).int % 2


def subjects_of(items: Iterable[Item]) -> dict[str, str]:
    """Return each sentence's subject, which is thus the same in every data set.

    An item without one takes the longest subject that starts its sentence, or else its category, or
    else its first word: to join two subjects by mistake is safe, and to part one is not.
    """
    copies: dict[Words, list[Item]] = defaultdict(list)
    for item in items:
        copies[_words(item.sentence, "")].append(item)
    known = {_words(item.subject) for some in copies.values() for item in some}
    found: dict[str, str] = {}
    for some in copies.values():
        words = _words(some[0].sentence)
        named = sorted(_words(item.subject) for item in some)
        starts = (words[:n] for n in range(len(words), 0, -1) if words[:n] in known)
        kinds = sorted(_words(item.category) for item in some)
        subject = next(filter(None, [*named, *starts, *kinds]), words[:1])
        found |= {item.sentence: " ".join(subject) for item in some}
    return found


def _words(text: str | None, endings: str = _ENDINGS) -> Words:
    """Return a text's words without case, article or plural ending: "Flies" and "A fly" are fl."""
    plain = unicodedata.normalize("NFKC", text or "").casefold()
    words = re.findall(r"[^\s.,;:!?'’\"“”-]+", plain)
    if len(words) > 1 and words[0] in _OPENERS:
        del words[0]
    return tuple(word.rstrip(endings) or word for word in words)
