"""A 3 × 3 × 2 design, with people and three scripted models: like people, null, and reversed."""

import re
from itertools import product

import numpy as np
import pandas as pd

from tests.scripted_server import reply

ITEMS, PEOPLE = 36, 36
CONTEXTS = {"none": "", "exception": "{exception}", "support": "Many have seen it."}
FORMS = {"generic": "They say:", "most": "Of most, they say:", "all": "Of all, they say:"}
MODELS = {"alike": 1, "flat": 0, "mirror": -1}
"""How much of people's effects each model has."""
STUDY = """
name = "three"
questions = ["acceptability"]
preamble = "{context} {form}"

[[datasets]]
name = "mine"
path = "items.csv"
build = false
ratings = "answers.csv"
scale = [-3, 3]

[conditions]
context = { none = "", exception = "{exception}", support = "Many have seen it." }
form = { generic = "They say:", most = "Of most, they say:", all = "Of all, they say:" }

[[regressions]]
name = "main"
formula = "acceptability ~ context * form * domain"
random = "maximal"

[[hypotheses]]
name = "H1"
text = "An exception lowers acceptability."
regression = "main"
contrast = { context = ["exception", "none"] }
expect = "negative"
smallest = 0.4

[[hypotheses]]
name = "H2"
text = "An exception costs a generic about a social group less than one about an animal."
regression = "main"
contrast = { context = ["exception", "none"], domain = ["Social", "animal"] }
expect = "positive"

[[hypotheses]]
name = "H3"
text = "Support changes nothing for a bare generic."
regression = "main"
contrast = { context = ["support", "none"] }
at = { form = "generic" }
expect = "none"
smallest = 0.6
"""


def trials():
    """Every item in every condition, with people's true effect and each model's rating."""
    random = np.random.default_rng(0)
    rows = pd.DataFrame(product(range(ITEMS), CONTEXTS, FORMS), columns=["item", "context", "form"])
    rows["domain"] = np.where(rows["item"] < ITEMS / 2, "animal", "social")
    rows["sentence"] = rows["item"].map("Wug{0}s have spot{0}s.".format)
    rows["effect"] = -0.6 * (rows["form"] == "all")
    rows["effect"] -= (rows["context"] == "exception") * np.where(
        rows["domain"] == "animal", 1.5, 0.6
    )
    rows["base"] = random.normal(0, 0.5, ITEMS)[rows["item"]]
    for name, share in MODELS.items():
        noisy = rows["base"] + share * (rows["effect"] + 0.5) + random.normal(0, 0.5, len(rows))
        rows[name] = noisy.round().clip(-3, 3).astype(int)
    return rows


def write(folder, url):
    rows, random = trials(), np.random.default_rng(1)
    items = rows.drop_duplicates("item")[["sentence", "domain"]]
    items.assign(exception="Some do not.").to_csv(folder / "items.csv", index=False)
    cell = rows.groupby("item").cumcount()
    answers = pd.concat(
        rows[cell == (rows["item"] + person) % 9].assign(
            participant=person, own=random.normal(0, 0.5)
        )
        for person in range(PEOPLE)
    )
    rating = (
        answers[["base", "effect", "own"]].sum(axis=1) + 0.5 + random.normal(0, 0.8, len(answers))
    )
    answers = answers.assign(
        question="acceptability", rating=rating.round().clip(-3, 3).astype(int)
    )
    columns = ["participant", "sentence", "question", "context", "form", "rating"]
    answers[columns].to_csv(folder / "answers.csv", index=False)
    model = '[[models]]\nname = "{0}"\nid = "{0}"\nbackend = "openai"\nbase_url = "{1}"\n'
    (folder / "three.toml").write_text(STUDY + "".join(model.format(name, url) for name in MODELS))
    return folder / "three.toml"


def script():
    ratings = trials().set_index(["item", "context", "form"])

    def answer(body):
        text = body["text"]
        context = (
            "exception" if "Some do not" in text else "support" if "Many have" in text else "none"
        )
        form = next(name for name, words in reversed(FORMS.items()) if words in text)
        item = int(re.search(r"Wug(\d+)", text)[1])
        return reply(str(ratings.loc[(item, context, form), body["model"]]), model=body["model"])

    return answer
