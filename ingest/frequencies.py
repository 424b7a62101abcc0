"""How common words are in English, from wordfreq."""

import math
from typing import NamedTuple

from wordfreq import word_frequency
from wordfreq.tokens import tokenize

_UNLISTED = 1e-9
"""Zero on wordfreq's Zipf scale, and a tenth of the frequency of the rarest word that it lists."""


class Unigrams(NamedTuple):
    words: int
    unknown_words: int
    unigram_log_prob: float


def unigrams(text: str) -> Unigrams:
    found = [word_frequency(word, "en") for word in tokenize(text, "en")]
    return Unigrams(len(found), found.count(0), sum(math.log(f or _UNLISTED) for f in found))


def frequency(word: str) -> float | None:
    """None for a phrase, whose frequency wordfreq would only guess from its words."""
    return (word_frequency(word, "en") or None) if len(tokenize(word, "en")) == 1 else None
