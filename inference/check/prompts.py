"""The model-written sentences and questions on which a device is checked."""

from itertools import islice, product

from inference.answers.scales import Scale
from inference.errors import ModelError
from inference.local.model import LocalModel

KINDS = ["Ducks", "Lions", "Ticks", "Sharks", "Cars", "Books", "Teachers", "Violins"]
KINDS += ["Owls", "Tigers", "Ravens", "Bridges", "Lemons", "Sailors", "Bees", "Kettles"]
FEATURES = ["lay eggs", "have long manes that grow darker as they get older", "carry diseases"]
FEATURES += ["attack swimmers", "have radios"]
FEATURES += ["are paperbacks", "work hard", "have strings", "hunt at night", "are striped"]
FEATURES += ["are black", "span rivers", "taste sour", "tie knots", "make honey", "whistle"]

QUESTIONS = {
    Scale(1, 7): 'Consider the sentence "{}" How far do you agree with it? Answer on a scale from '
    "1 to 7, where 1 means that you strongly disagree, 4 that you neither agree nor disagree, and "
    "7 that you strongly agree. Reply with a single whole number, and nothing else.",
    Scale(0, 100): 'Consider the sentence "{}" Of what percentage of them is that true? Answer on '
    "a scale from 0 to 100, where 0 means that it is true of none of them, and 100 that it is true "
    "of every one. Reply with a single whole number, and nothing else.",
}
SEVEN_POINTS, PERCENT = QUESTIONS


def sentences(count: int) -> list[str]:
    """Return up to 256 sentences. The first 16 are true, and the rest cross their parts."""
    places = islice(product(range(len(KINDS)), repeat=2), count)
    return [f"{KINDS[kind]} {FEATURES[(kind + by) % len(KINDS)]}." for by, kind in places]


def rendered(local: LocalModel, scale: Scale, count: int) -> list[str]:
    """Return the question with this scale about `count` sentences, as the model is to read it."""
    messages = [QUESTIONS[scale].format(sentence) for sentence in sentences(count)]
    try:
        return [local.chat.render(message) for message in messages]
    except ModelError:  # a base model has no chat template
        return [f"{message}\nAnswer:" for message in messages]
