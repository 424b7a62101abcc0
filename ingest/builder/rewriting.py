"""Word-by-word changes that put a parsed phrase into the singular."""

from spacy.tokens import Span, Token

from ingest.builder import words
from ingest.builder.findings import Findings
from ingest.builder.lexicon import RELATIVES
from ingest.builder.verbs import coordinated

_CONTRACTED = {"'re": " is", "'ve": " has", "'ll": " will", "'d": "'d"}


class Rewrite:
    def __init__(self, span: Span, found: Findings) -> None:
        self.span, self.found = span, found
        self.texts = {token.i: token.text for token in span}

    def text(self, start: int = 0) -> str:
        pieces = (self.texts[t.i] + t.whitespace_ for t in self.span if t.i >= start)
        return " ".join("".join(pieces).split())

    def with_article(self, first: Token, head: Token) -> None:
        """Makes the phrase from `first` to `head` name one member."""
        self.texts[head.i] = words.singular(self.texts[head.i])
        phrase = self.text(first.i)
        article = words.one(phrase, head.text).removesuffix(phrase)
        self.texts[first.i] = article + self.texts[first.i]

    def agree(self, verb: Token) -> list[Token]:
        """Gives a finite verb, and each that shares its subject, a singular one. Returns them."""
        verbs = [verb, *coordinated(verb, self.span, self.found)]
        for each in verbs:
            self.texts[each.i] = _CONTRACTED.get(each.lower_) or words.third_person(each.text)
            if each.i + 1 in self.texts and each.nbor().lower_ == "nt":
                self.texts[each.i + 1] = "n't"
        return verbs

    def agree_relative(self, noun: Token) -> None:
        """For a relative clause that directly follows the noun: "insects that sting"."""
        rest = [token for token in self.span if token.i > noun.i and not token.is_punct]
        if rest and rest[0].lower_ in RELATIVES:
            verb = next((token for token in rest[1:] if not words.is_adverb(token.text)), None)
            if verb is not None and words.verb_number(verb.text) == "plural":
                own_subject = verb.dep_ in ("nsubj", "compound") and verb.head.dep_ == "relcl"
                if not own_subject:  # "things that people need"
                    self.agree(verb)
