"""Repairs to a sentence's text before it is parsed. The sentence itself is never changed."""

import re

from ingest.builder.findings import Findings
from ingest.cells import STRAIGHT_QUOTES

_SHORT_FORMS = "".join(
    rf"(?<!\b{form})" for form in ("[A-Z]", r"\w\.\w", "vs", "etc", "St", "Mrs", "[MD]r", "approx")
)
_MINOR_WORDS = {"a", "an", "the", "and", "or", "of", "in", "on", "at", "to", "for", "by", "with"}
_LINK = re.compile(r"\s*\(?(?:https?://|www\.)\S+")
_CITATION = re.compile(r"\s*[(\[](?:[\d\s,;–-]+|[^()]*(?:et al|[Ff]ig|see )[^()]*)[)\]]")
_LATER_SENTENCE = re.compile(rf"(?:;|{_SHORT_FORMS}[.!?]+\"?(?= [^a-z]))\s.*\w.*")
_ENDING = re.compile(r"(?:[\s!?…,;:]|(?<!\.[^\W\d])(?<!etc)\.)+(?=\"?$)")


def readable(sentence: str) -> str:
    """The sentence as the parser reads it best, with each character in its place."""
    text = sentence.translate(STRAIGHT_QUOTES)
    later = text.split()[1:]
    # In a title or in capitals, the verb has a capital too.
    titled = bool(later) and not any(w[0].islower() and w not in _MINOR_WORDS for w in later)
    lowered = text[:1] + text[1:].lower()
    return lowered if titled and len(lowered) == len(text) else text


def first_sentence(text: str) -> str:
    return _LATER_SENTENCE.sub(".", text)


def without_ending(text: str) -> str:
    return _ENDING.sub("", text).strip()


def tidy_predicate(predicate: str, found: Findings) -> str:
    text, links = _LINK.subn("", predicate)
    text, citations = _CITATION.subn("", text)
    if links or citations:
        found.repair("dropped a link or citation")
    text, later = _LATER_SENTENCE.subn("", text)
    if later:
        found.repair("dropped a second sentence", sure=False)
    if "?" in predicate[-2:]:
        found.doubt("the sentence is a question")
    return without_ending(paired(without_ending(text), found))


def paired(text: str, found: Findings) -> str:
    """Without quotation marks or brackets that lack their other half."""
    lone = '"' * (text.count('"') % 2) + "()" * (text.count("(") != text.count(")"))
    if lone:
        found.repair("dropped an unpaired quotation mark or bracket")
    return text.translate(dict.fromkeys(map(ord, lone)))
