"""The real parser, WordNet and encoder. The expected phrases here are model-written."""

import csv
import re
from dataclasses import asdict, replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.builder import findings
from ingest.builder.build import build_items
from ingest.sources.readers import read_source
from lake.materials import Item, Outcome


def build(sentence, **columns):
    [result] = build_items([Item(sentence, **columns)])
    return result


def cases(table):
    return [[cell.strip() for cell in line.split("|")] for line in table.strip().splitlines()]


PHRASES = """
    Ducks lay eggs.                       | a duck              | lays eggs
    Hours pass                            | an hour             | passes
    Unicorns do not exist.                | a unicorn           | does not exist
    US senators give speeches.            | a US senator        | gives speeches
    Norwegians ski.                       | a Norwegian         | skis
    Turkeys gobble.                       | a turkey            | gobbles
    Geese honk and hiss.                  | a goose             | honks and hisses
    Cacti don’t grow in swamps.           | a cactus            | doesn't grow in swamps
    Mice squeak, run and hide.            | a mouse             | squeaks, runs and hides
    Oxen pull carts.                      | an ox               | pulls carts
    Leaves grow on trees.                 | a leaf              | grows on trees
    Contact lenses dry out.               | a contact lens      | dries out
    Mothers-in-law meddle.                | a mother-in-law     | meddles
    Sheep graze.                          | a sheep             | grazes
    Pliers grip wire.                     | a pair of pliers    | grips wire
    Furniture is heavy.                   | furniture           | is heavy
    Olive oil contains fat.               | olive oil           | contains fat
    Physics is hard.                      | physics             | is hard
    Birds can fly and sing.               | a bird              | can fly and sing
    Penguins cannot fly but swim well.    | a penguin           | cannot fly but swims well
    Cats do not bark or howl.             | a cat               | does not bark or howl
    Cats dont bark.                       | a cat               | doesn't bark
    Ducks often dive and sometimes fly.   | a duck              | often dives and sometimes flies
    Spiders have eight legs and spin webs | a spider            | has eight legs and spins webs
    Cats like milk and fish.              | a cat               | likes milk and fish
    Kids love to run and jump.            | a kid               | loves to run and jump
    Dogs have been tamed and live with us | a dog               | has been tamed and lives with us
    Moles do not see and have lost their eyes | a mole | does not see and has lost its eyes
    Comic Books sell well.                | a comic book        | sells well
    Moons orbit planets.                  | a moon              | orbits planets
    Bees make honey and sting.            | a bee               | makes honey and stings
    Wasps are aggressive and sting.       | a wasp              | is aggressive and stings
    Dogs make good pets.                  | a dog               | makes a good pet
    Snakes shed their skins.              | a snake             | sheds its skin
    Rice is white.                        | rice                | is white
    United States senators vote.          | a United States senator | votes
    Cubs need mothers.                    | a cub               | needs a mother
    Leopard tortoises love water.         | a leopard tortoise  | loves water
    Otters groom their young.             | an otter            | grooms its young
    Cats clean themselves.                | a cat               | cleans itself
    Dogs wag their tails when they play.  | a dog               | wags its tail when it plays
    Cats catch mice and eat them.         | a cat               | catches mice and eats them
    Teachers love their pupils.           | a teacher           | loves their pupils
    Lions have manes.                     | a lion              | has a mane
    Hydras have many heads.               | a hydra             | has many heads
    Snakes can be pets.                   | a snake             | can be a pet
    Dinosaurs laid eggs.                  | a dinosaur          | laid eggs
    Sports cars are fast.                 | a sports car        | is fast
    Black and white cats are cute.        | a black and white cat | is cute
    Dogs that bark do not bite.           | a dog that barks    | does not bite
    Krivels have pink teeth.              | a krivel            | has pink teeth
    Zoovs glorp.                          | a zoov              | glorps
    DUCKS LAY EGGS.                       | a duck              | lays eggs
    Ducks Lay Eggs                        | a duck              | lays eggs
    Tables are 10 feet long.              | a table             | is 10 feet long
"""

IS_A = """
    Whales are mammals and breathe air.   | is a mammal and breathes air
    Sharks aren't mammals.                | isn't a mammal
    Elms are not fungi.                   | is not a fungus
    Cellos are stringed instruments.      | is a stringed instrument
    Wasps are insects that sting.         | is an insect that stings
    Tools are things that people need.    | is a thing that people need
    Bats are the only flying mammals.     | is one of the only flying mammals
    Bats are flying mammals.              | is a flying mammal
    Salts are naturally occurring minerals. | is a naturally occurring mineral
    Dinosaurs were reptiles.              | was a reptile
    Dodos were flightless birds.          | was a flightless bird
    Cows are livestock.                   | is livestock
    Mules are equines.                    | is an equine
    Gold is a metal.                      | is a metal
"""


@pytest.mark.parametrize(("sentence", "category", "feature"), cases(PHRASES))
def test_phrases_of_feature_generics(sentence, category, feature):
    item, outcome = build(sentence)
    assert (item.category, item.feature, item.generic_type) == (category, feature, "feature")
    assert f"{item.subject} {item.predicate}" == sentence.rstrip(".")
    assert outcome.status == "ok"


@pytest.mark.parametrize(("sentence", "feature"), cases(IS_A))
def test_phrases_of_is_a_generics(sentence, feature):
    item, _ = build(sentence)
    assert (item.feature, item.generic_type) == (feature, "is_a")


def test_a_short_generic_whose_verb_is_also_a_noun_keeps_its_subject():
    subjects = ["Dogs", "Goats", "Storms", "Train crashes", "Fruit flies", "Desk lamps", "Children"]
    predicates = ["like water", "bark at strangers", "harm people", "scare birds", "need care"]
    predicates += ["sting", "smell", "cost money", "travel in groups", "attack crops"]
    pairs = [(subject, predicate) for subject in subjects for predicate in predicates]
    built = build_items([Item(f"{subject} {predicate}.") for subject, predicate in pairs])
    assert [(item.subject, item.predicate) for item, _ in built] == pairs


@pytest.mark.parametrize(
    ("sentence", "reason"),
    [
        ("Paris is beautiful.", findings.PROPER_NOUN),
        ("John runs.", findings.PROPER_NOUN),
        ("Beautiful sunny days.", findings.NO_SUBJECT),
        ("Do ducks lay eggs?", findings.NO_SUBJECT),
        ("Ducks are (12).", findings.EMPTY_FEATURE),
        ("The dog barks.", findings.SINGULAR_NOUN),
        ("A dog has four legs.", findings.SINGULAR_NOUN),
        ("They fly south.", findings.NOT_A_NOUN),
        ("To err is human.", findings.NOT_A_NOUN),
    ],
)
def test_a_rejection_has_its_reason(sentence, reason):
    assert build(sentence) == (Item(sentence), Outcome("rejected", reason))


REPAIRS = """
    Bees sting (Smith et al., 2001).   | a bee             | stings               | citation    |
    "Mites like damp.                  | a mite            | likes damp           | unpaired    |
    Bees sting. Wasps do too.          | a bee             | stings               | second      | ?
    In winter, bears hibernate.        | a bear            | hibernates in winter | opening     | ?
    Most birds fly.                    | a bird            | flies                | determiner  | ?
    Only ducks quack.                  | a duck            | quacks               | determiner  | ?
    Not all birds fly.                 | a bird            | flies                | determiner  | ?
    All ducks swim.                    | a duck            | swims                | determiner  | ?
    Generally birds fly.               | a bird            | flies generally      | opening     | ?
    Lions and tigers are cats.         | a lion or a tiger | is a cat             | several     | ?
    Farms destroys habitats.           | a farm            | destroys habitats    | not agree   | ?
"""


@pytest.mark.parametrize(("sentence", "category", "feature", "reason", "unsure"), cases(REPAIRS))
def test_a_repair_is_named_and_leaves_the_sentence(sentence, category, feature, reason, unsure):
    item, outcome = build(sentence, comparison="a thing")
    assert (item.sentence, item.category, item.feature) == (sentence, category, feature)
    assert outcome.status == "repaired"
    assert reason in outcome.reason
    assert bool(outcome.flag) == bool(unsure)


@pytest.mark.parametrize(
    ("sentence", "doubt"),
    [
        ("Animals like dogs need walks.", "may end elsewhere"),
        ("Cars have radios.", "one of these, or several"),
        ("Cats chase mice because they are small.", "pronoun"),
        ("Wolves help each other.", "of the kind"),
        ("Bats are flying mammals.", "may name a kind"),
        ("Cats purr and dogs bark loudly at them.", "second clause"),
        ("Dogs chase cats and bark.", "agreement"),
        ("Rats are common.", "of the kind"),
        ("Sofas are leather.", "a kind or a material"),
        ("Cranes migrate.", "another sense"),
        ("Krivels sing.", "no comparison"),
    ],
)
def test_what_the_builder_is_unsure_of_is_flagged(sentence, doubt):
    assert doubt in build(sentence)[1].flag


def test_a_plain_generic_is_whole_and_not_flagged():
    whole = Item(
        "Owls hunt mice.", "Owls", "hunt mice", "an owl", "hunts mice", "a bird", "feature"
    )
    assert build(whole.sentence) == (whole, Outcome())


@pytest.mark.parametrize("column", ["subject", "predicate", "category", "feature", "comparison"])
def test_what_the_user_supplied_is_never_overwritten(column):
    item, _ = build("Ducks lay eggs.", **{column: "my own words"}, generic_type="is_a")
    assert (getattr(item, column), item.generic_type) == ("my own words", "is_a")
    assert item.category
    assert item.feature


def test_what_the_user_supplied_guides_the_rest():
    assert build("Animals like dogs need walks.", subject="Animals")[0].feature.startswith("likes")
    assert build("Time flies like arrows.", predicate="like arrows")[0].category == "a time fly"
    assert "does not end" in build("Hens lay eggs in nests.", predicate="lay eggs")[1].flag
    item, outcome = build("A dog has four legs.", category="a dog")
    assert (item.feature, item.comparison, outcome.status) == ("has four legs", "an animal", "ok")
    assert build("They sing.", category="a robin", feature="sings")[0].comparison == "a bird"


WORDS = """dogs Cats people sheep water are is have do not can they their them and or , . ; ( ) "
    ' - like bark that which in of the a very 3 's n't being eat é 猫 {x} ? only as"""
SENTENCES = st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=8).map(" ".join)


@settings(max_examples=15)
@given(st.lists(SENTENCES, min_size=40, max_size=40))
def test_any_words_give_an_item_or_a_reason(sentences):
    items = [Item(sentence, comparison="a thing") for sentence in sentences]
    for original, (item, outcome) in zip(items, build_items(items), strict=True):
        assert (item.sentence, item.comparison) == (original.sentence, "a thing")
        if outcome.status == "rejected":
            assert outcome.reason in findings.REJECTIONS
        else:
            assert all(asdict(item).values()), item


def test_an_item_is_the_same_alone_and_in_a_batch(monkeypatch):
    items = [Item(sentence) for sentence, *_ in cases(PHRASES)]
    together = list(build_items(items))
    monkeypatch.setattr("ingest.builder.build._CHUNK", 1)
    assert list(build_items(items)) == together


def test_prasadas_phrases_are_rebuilt_from_the_bare_sentences(prasada):
    def without_object_number(feature):
        verb, *rest = re.sub(r"\ban? ", "", feature).split()
        return [verb, *(word.rstrip("es") for word in rest)]

    rows = list(csv.DictReader(prasada.read_text().splitlines()))
    built = [item for item, _ in build_items([Item(row["sentence"]) for row in rows])]
    wrong = [
        (item.sentence, name)
        for row, item in zip(rows, built, strict=True)
        for name in ("subject", "generic_type", "category", "feature")
        if row[name] != getattr(item, name)
        and not (
            name == "feature"
            and row["generic_type"] == "feature"
            and without_object_number(row[name]) == without_object_number(item.feature)
        )
    ]
    assert len(rows) == 84
    assert wrong == [("Americans are brunettes.", "generic_type")]


@pytest.mark.usefixtures("public_data")
def test_nearly_all_of_congen_becomes_items():
    items = [replace(e.item, comparison="a thing") for e in read_source("congen").entries]
    statuses = [outcome.status for _, outcome in build_items(items)]
    assert len(statuses) == 969
    assert statuses.count("rejected") <= 15
