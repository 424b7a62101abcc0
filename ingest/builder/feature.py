"""A predicate as it is said of one member: "lay their eggs" to "lays its eggs"."""

from dataclasses import dataclass
from itertools import takewhile

from spacy.tokens import Doc, Token

from ingest.builder import findings, wordnet, words
from ingest.builder.findings import Findings, RejectionError
from ingest.builder.lexicon import (
    AUXILIARIES,
    BE,
    LINKING_VERBS,
    OF_GROUPS,
    ONE_EACH,
    PASSIVES_WITH_OBJECT,
    SEVERAL,
)
from ingest.builder.rewriting import Rewrite
from ingest.builder.verbs import finite_verb, main_verb, subject_of

_BEFORE_ARTICLE = {"as", "not", "n't", "either", "both", "just", "only"}
_NOT_IN_BARE_PHRASE = ("ADP", "SCONJ", "CCONJ", "PART", "NUM", "DET", "PRON")
_POSSESSING = ("have", "wear", "lack", "need", "grow", "possess")
_SINGULAR_PRONOUNS = {
    "they": "it",
    "them": "it",
    "their": "its",
    "theirs": "its own",
    "themselves": "itself",
}


@dataclass(frozen=True)
class Feature:
    phrase: str
    kind: str | None
    """For an is_a generic, the category that the predicate names: "desert plant"."""


def build_feature(doc: Doc, plural: bool, people: bool, found: Findings) -> Feature:
    """`doc` is the predicate after "They" or "It", a subject that the parser cannot misread."""
    verb = next((t for t in doc[1:] if not (words.is_adverb(t.text) or t.is_punct)), None)
    content = (t for t in doc[1:] if not t.is_punct and t.lower_ not in ("not", "n't", "be"))
    if verb is None or all(token.lower_ in AUXILIARIES for token in content):
        raise RejectionError(findings.EMPTY_FEATURE)
    rewrite = Rewrite(doc[1:], found)
    complements = _complements(main_verb(verb))
    if plural:
        for token in doc[1 : verb.i + 2]:
            if token.lower_ in ("all", "both") and token.dep_ not in ("preconj", "det", "predet"):
                rewrite.texts[token.i] = ""
        for each in rewrite.agree(verb):
            for noun in _complements(main_verb(each)) + _roles(main_verb(each)):
                _name_one(rewrite, noun)
            _possessions(rewrite, main_verb(each))
        _singular_pronouns(rewrite, verb, people)
        if any(f" {phrase} " in f" {' '.join(t.lower_ for t in doc)} " for phrase in OF_GROUPS):
            found.doubt("the feature may hold of the kind, not of a member")
    if any(_opens_clause(token, main_verb(verb)) for token in doc):
        found.doubt("the sentence has a second clause")
    if verb.lower_ in BE and main_verb(verb).tag_ == "VBG":
        found.doubt("the predicate may name a kind or an action")
    is_a = complements and verb.lower_ in BE and main_verb(verb).lower_ not in PASSIVES_WITH_OBJECT
    if verb.lower_ == "are" and not complements:
        stretch = takewhile(lambda t: t.pos_ not in ("ADP", "SCONJ", "PART", "NUM"), doc[verb.i :])
        if any(words.is_plural(token.text) for token in stretch):
            found.doubt("the predicate may name a kind")
    if is_a and plural and rewrite.texts[complements[0].i] == complements[0].text:
        bare = not any(t.dep_ in ("det", "poss") for t in complements[0].lefts)
        if bare and _first_word(complements[0]) == complements[0]:
            found.doubt("the predicate may name a kind or a material")  # "are leather"
    return Feature(rewrite.text(), _kind(complements[0]) if is_a else None)


def _complements(verb: Token) -> list[Token]:
    """The nouns that a linking verb equates with its subject."""
    if verb.tag_ in ("VBN", "VBG") and verb.lower_ not in {*PASSIVES_WITH_OBJECT, *LINKING_VERBS}:
        # A passive has no object, and generics are seldom progressive: these are nouns, as in
        # "are stringed instruments" and "are flying mammals".
        helper = next((t for t in verb.lefts if t.lower_ in BE), None)
        return _plural_after(helper) if helper else []
    if verb.lower_ not in LINKING_VERBS:
        passive = verb.lower_ in ("considered", "called")
        nested = [t for t in verb.rights if t.dep_ == "xcomp" and t.lower_ in LINKING_VERBS]
        nouns = [t for t in verb.rights if t.dep_ == "oprd" and passive and _is_noun(t)]
        return nouns + [noun for each in nested for noun in _complements(each)]
    first = next((t for t in verb.rights if t.dep_ in ("attr", "acomp", "dobj")), None)
    if first is None:
        return _plural_after(verb)
    nouns = [t for t in (first, *first.conjuncts) if t.i >= first.i and _is_noun(t)]
    return nouns or _plural_after(verb)


def _plural_after(verb: Token) -> list[Token]:
    """A plural noun phrase right after the verb, whatever the parser made of it."""
    for token in verb.doc[verb.i + 1 :]:
        passive = token.lower_ in PASSIVES_WITH_OBJECT and token.dep_ != "amod"
        if passive or token.is_punct or token.pos_ in _NOT_IN_BARE_PHRASE:
            break
        if words.is_plural(token.text) or (
            words.is_own_plural(token.text) and token.dep_ == "dobj"
        ):
            return [token] if _is_noun(token) else []
    return []


def _is_noun(token: Token) -> bool:
    if token.i + 1 < len(token.doc) and token.nbor().lower_ in ("old", "long", "tall", "wide"):
        return False
    if words.is_plural(token.text) or any(t.dep_ == "det" for t in token.lefts):
        return True
    if token.lower_ == "one":
        return any(t.lower_ == "of" for t in token.rights)
    modified = any(t.dep_ in ("amod", "compound") for t in token.lefts)
    return token.pos_ in ("NOUN", "PROPN") and (modified or not _adjectival(token))


def _adjectival(token: Token) -> bool:
    """A word for a person, without its article, is an adjective: "Tigers are albino"."""
    person = wordnet.topics(token.text)[:1] == ["noun.person"]
    return person or not words.can_be(token.text, "NOUN") or words.can_be(token.text, "ADJ")


def _roles(verb: Token) -> list[Token]:
    """The noun of "work as antioxidants", "grow into dogs" or "make good pets"."""
    if verb.lower_ == "make":
        objects = (t for t in verb.rights if t.dep_ == "dobj")
        return [t for t in objects if t.nbor(-1).lower_ in ("good", "great", "bad", "poor")]
    if any(t.dep_ == "dobj" for t in verb.rights):
        return []
    links = ("as", "into") if verb.lower_ in ("grow", "turn", "develop", "mature") else ("as",)
    roles = (t for t in verb.rights if t.lower_ in links and t.dep_ == "prep" and t.i == verb.i + 1)
    return [noun for role in roles for noun in role.rights if noun.dep_ == "pobj"]


def _name_one(rewrite: Rewrite, noun: Token) -> None:
    herd = words.is_own_plural(noun.text) and not words.is_mass(noun.text, bare=False)
    counted = words.is_plural(noun.text) or herd or noun.lower_ in ("species", "aircraft")
    first = _first_word(noun)
    if not counted or any(t.dep_ == "nummod" and t.i == first.i for t in noun.lefts):
        return
    if first.lower_ == "the" or first.tag_ in ("PRP$", "JJS") or first.lower_ in ("some", "all"):
        if words.is_plural(noun.text) and first.lower_ not in ("some", "all"):
            rewrite.texts[first.i] = f"one of {rewrite.texts[first.i]}"
        return
    if first.lower_ in ("a", "an", "no"):
        rewrite.texts[noun.i] = words.singular(noun.text)
    else:
        rewrite.with_article(first, noun)
    rewrite.agree_relative(noun)
    for clause in noun.rights:
        subject = subject_of(clause)
        if clause.dep_ == "relcl" and subject is not None and subject.tag_ in ("WDT", "WP"):
            rewrite.agree(finite_verb(clause))


def _first_word(noun: Token) -> Token:
    """Where the article goes: after "not" and "basically", but before "very"."""
    if determiner := next((t for t in noun.lefts if t.lower_ in ("the", "a", "an")), None):
        return determiner
    doc, index = noun.doc, noun.i
    while index > 2:
        before = doc[index - 1]
        inside = noun.is_ancestor(before) and before.dep_ != "preconj"
        joins = before.lower_ in LINKING_VERBS | PASSIVES_WITH_OBJECT | _BEFORE_ARTICLE
        modifier = before.pos_ in ("ADJ", "NOUN", "PROPN") or before.tag_ in ("VBN", "VBG")
        stray = modifier and before.dep_ != "conj" and not words.is_plural(before.text)
        adverb = words.is_adverb(before.text) and not words.can_be(before.text, "ADJ")
        sentential = adverb and before.head == noun
        if joins or sentential or not (inside or stray or _grades_participle(before)):
            break
        index -= 1
    return doc[index]


def _grades_participle(token: Token) -> bool:
    """As in "naturally occurring"."""
    return token.lower_.endswith("ly") and token.head.tag_ == "VBG" and token.head == token.nbor()


def _kind(noun: Token) -> str:
    while noun.lower_ in ("one", "kind", "type", "sort", "form", "kinds", "types", "forms"):
        inner = [t for of in noun.rights if of.lower_ == "of" for t in of.rights]
        if not inner:
            break
        noun = inner[0]
    modifiers = [t.text for t in noun.lefts if t.dep_ in ("compound", "amod")]
    return " ".join([*modifiers, words.singular(noun.text)])


def _possessions(rewrite: Rewrite, verb: Token) -> None:
    """A lion has a mane but a bird has wings, and the sentence does not tell which."""
    objects = [t for t in verb.rights if t.dep_ == "dobj" and verb.lower_ in _POSSESSING]
    for noun in [each for first in objects for each in (first, *first.conjuncts)]:
        counted = any(t.dep_ in ("det", "nummod", "poss") for t in noun.lefts)
        if counted or not words.is_plural(noun.text):
            continue
        if words.singular(noun.lower_) in ONE_EACH and not any(
            t.lower_ in SEVERAL for t in noun.lefts
        ):
            rewrite.with_article(_first_word(noun), noun)
        elif verb.lower_ != "need":
            rewrite.found.doubt("a member may have one of these, or several")


def _singular_pronouns(rewrite: Rewrite, verb: Token, people: bool) -> None:
    """A person keeps "they", which serves for one too."""
    doc = verb.doc
    for token in doc[1:]:
        if token.lower_ not in _SINGULAR_PRONOUNS:
            continue
        rivals = [
            other
            for other in doc[verb.i + 1 : token.i]
            if other.pos_ in ("NOUN", "PROPN")
            and words.is_plural(other.text)
            and rewrite.texts[other.i] == other.text
        ]
        if rivals and not people:
            rewrite.found.doubt("a pronoun may stand for something else")
        if rivals and not _means_subject(token, rivals):
            continue
        if token.dep_ == "poss" and words.singular(token.head.lower_) in ONE_EACH:
            rewrite.texts[token.head.i] = words.singular(token.head.text)
        if people:
            continue
        rewrite.texts[token.i] = _SINGULAR_PRONOUNS[token.lower_]
        if token.lower_ == "they":
            after = (t for t in doc[token.i + 1 :] if not words.is_adverb(t.text))
            if (own := next(after, None)) is not None:
                for each in rewrite.agree(own):
                    for noun in _complements(main_verb(each)):
                        _name_one(rewrite, noun)


def _means_subject(pronoun: Token, rivals: list[Token]) -> bool:
    """Which of two readings is likelier, when another plural comes before the pronoun."""
    verb = next((t for t in pronoun.ancestors if t.pos_ in ("VERB", "AUX")), pronoun)
    if pronoun.lower_ == "them":
        # "catch mice and eat them" would need "themselves" to mean the subject.
        inside = verb.lower_ in ("have", "carry") and pronoun.dep_ == "pobj"
        return inside or subject_of(verb) in rivals
    if pronoun.lower_ == "they":
        return True
    subject = subject_of(verb)
    relative = verb.dep_ == "relcl" and verb.tag_ != "VB" and verb.head in rivals
    return not (relative and (subject is None or subject.tag_ in ("WDT", "WP"))) and (
        subject not in rivals or pronoun.head == subject
    )


def _opens_clause(token: Token, main: Token) -> bool:
    if token == main:
        return token.dep_ != "ROOT" and any(t.i > 0 for t in token.head.lefts if t.dep_ == "nsubj")
    if token.dep_ in ("conj", "parataxis") and subject_of(token) is not None:
        return True
    before = token.doc[max(token.i - 2, 0) : token.i]
    return (
        len(before) == 2
        and before[0].lower_ in ("and", "but")
        and words.is_plural(before[1].text)
        and token.pos_ in ("VERB", "AUX", "NOUN")
        and words.verb_number(token.text) == "plural"
    )
