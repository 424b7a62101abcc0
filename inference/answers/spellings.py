"""Every way in which a tokenizer can spell the integers of a scale.

Spellings are bytes, because a tokenizer may split the three bytes of "−" between tokens.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from inference.answers.scales import NUMBER_THEN_OTHER_TEXT, Scale

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

_PART_OF_A_NUMBER = re.compile(rb"[ +\-\xe2\x88\x92]*(?:[0-9].*)?", re.DOTALL)


@dataclass(eq=False)
class Prefix:
    """The start of one or more spellings, and what each next token makes of it.

    `lowest` and `highest` bound the values of the answers that it can become.
    """

    lowest: float
    highest: float
    value: float | None = None
    """The value of a reply that ends here, if that is an answer."""
    answer: int | None = None
    """The place in the answer set of a reply that ends here, if that is an answer."""
    continues: list[tuple[int, "Prefix"]] = field(default_factory=list)
    """The tokens that lead on, each with the longer prefix that it gives."""
    ends: list[tuple[int, int]] = field(default_factory=list)
    """The tokens that hold an answer's end and other text, such as "3.", with its place."""

    def steps(self) -> tuple[list[tuple[int, "Prefix"]], list[tuple[int, int]]]:
        """Return `continues` and `ends`, which a subclass may work out on first use."""
        return self.continues, self.ends


@dataclass(frozen=True)
class AnswerTokens:
    """The tokens that can be part of a number. `Prefix` refers to them by position here."""

    ids: list[int]
    texts: list[bytes]
    _spelled: dict[Scale, Prefix] = field(default_factory=dict, init=False)

    def spelling(self, scale: Scale) -> Prefix:
        """Return the root of the scale's tree of prefixes, which is built once."""
        if scale not in self._spelled:
            self._spelled[scale] = spell(scale, self.texts)
        return self._spelled[scale]


def number_tokens(vocabulary: Mapping[int, bytes]) -> AnswerTokens:
    """Pick the tokens that can be part of a number out of a vocabulary."""
    found = {
        token: text
        for token, text in vocabulary.items()
        if text and _PART_OF_A_NUMBER.fullmatch(text)
    }
    return AnswerTokens(list(found), list(found.values()))


def spell(scale: Scale, texts: Sequence[bytes]) -> Prefix:
    """Build the tree of a scale's spellings in the tokens `texts`, and return its root."""
    prefixes: dict[bytes, Prefix] = {}
    for spelling, place in scale.places().items():
        value = scale.values[place]
        for end in range(len(spelling) + 1):
            prefixes.setdefault(spelling[:end], Prefix(value, value)).highest = value
        prefixes[spelling].value, prefixes[spelling].answer = value, place

    for start, prefix in prefixes.items():
        for token, text in enumerate(texts):
            if longer := prefixes.get(start + text):
                prefix.continues.append((token, longer))
            elif not text.isdigit() and (match := NUMBER_THEN_OTHER_TEXT.match(start + text)):
                whole = prefixes.get(match[1])
                if whole and whole.answer is not None and len(match[1]) > len(start):
                    prefix.ends.append((token, whole.answer))
    return prefixes[b""]


def token_bytes(tokenizer: "PreTrainedTokenizerBase") -> dict[int, bytes]:
    """Return the bytes that each token id adds in the middle of a text."""
    from transformers.convert_slow_tokenizer import bytes_to_unicode  # hosted models need none

    # Decoded after an anchor: at the start of a text, SentencePiece drops a leading space.
    anchor = tokenizer.encode("a", add_special_tokens=False)
    vocabulary = sorted((token, name) for name, token in tokenizer.get_vocab().items())
    lead, *texts = tokenizer.batch_decode(
        [anchor, *([*anchor, token] for token, _ in vocabulary)],
        clean_up_tokenization_spaces=False,
    )
    byte_of = {character: byte for byte, character in bytes_to_unicode().items()}

    def raw(name: str, text: str) -> bytes:
        if "\ufffd" not in text:
            return text.removeprefix(lead).encode()
        if re.fullmatch("<0x[0-9A-F]{2}>", name):
            return bytes.fromhex(name[3:5])
        return bytes(byte_of.get(character, 0) for character in name)

    return {token: raw(name, text) for (token, name), text in zip(vocabulary, texts, strict=True)}
