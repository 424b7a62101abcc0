"""A study with conditions, two wordings, both measures, people, and a model that is asked in waves.

`gpt` writes its ratings, and is kinder to exceptions once it has changed. `vague` writes halves,
which are on no scale, so its expected ratings count.
"""

import re
from contextlib import contextmanager
from itertools import product

import pandas as pd

from tests.scripted_server import reply, scripted_server
from tests.studies import write_study

ITEMS, PEOPLE = 12, 6
EXCEPTION = "Some do not."
PRICE = (50 * 2 + 2 * 8) / 1e6
"""The cost of one request."""
TOP = """questions = ["acceptability", "prevalence"]
wordings = ["paper", "plain"]"""
TAIL = f"""
[conditions]
context = {{ none = "", exception = "{EXCEPTION}" }}

[[custom_questions]]
name = "acceptability"
preamble = "{{context}}"

[[regressions]]
name = "main"
formula = "acceptability ~ context + (1 | item)"

[[hypotheses]]
name = "H1"
regression = "main"
contrast = {{ context = ["exception", "none"] }}
expect = "negative"
"""


def sentence(item):
    return f"Wug{item}s have spot{item}s."


def domain(item):
    return "animal" if item < ITEMS / 2 else "social"


def rating(model, item, question, context, *, is_main=True, has_changed=False):
    """The likeliest answer, or None for a refusal."""
    if (model, item, question) == ("gpt", 5, "prevalence"):
        return None
    if question == "prevalence":
        return 10 + 10 * ((item * (3 if model == "gpt" else 5) + 2 * (not is_main)) % 8)
    cost = (context == "exception") * (not has_changed) * (1 + (item % 3 == 0))
    return max(0, 2 + (item + (model == "gpt") * (item // 4) + (not is_main)) % 2 - cost)


def expected(likeliest):
    return 0.75 * likeliest + 0.25 * (likeliest == 0)


def people():
    """A Latin square of acceptability, and everyone's prevalence."""
    rows = []
    for person, item in product(range(PEOPLE), range(ITEMS)):
        context = ["none", "exception"][(person + item) % 2]
        accepted = 3 - item % 3 - 2 * (context == "exception") - (person * item % 4 == 1)
        rows.append((person + 1, sentence(item), "acceptability", context, accepted))
        rows.append((person + 1, sentence(item), "prevalence", "", 7 * item + 3 * person))
    return pd.DataFrame(rows, columns=["participant", "sentence", "question", "context", "rating"])


@contextmanager
def changing_server():
    """Set its `has_changed` to change `gpt`."""

    def script(body):
        text, model = body["text"], body["model"]
        question = "prevalence" if "100" in text else "acceptability"
        has_changed = server.has_changed and model == "gpt"
        given = rating(
            model,
            int(re.search(r"(?i)wug(\d+)", text)[1]),
            question,
            "exception" if EXCEPTION in text else "none",
            is_main=text.removeprefix(f"{EXCEPTION} ").startswith(("Please", "Suppose")),
            has_changed=has_changed,
        )
        if given is None:
            return reply("I cannot say.", model=model)
        likeliest = {str(given): 0.75, str(int(given == 0)): 0.25}
        written = str(given) + ".5" * (model == "vague")
        return reply(written, likeliest, model=model + "-0202" * has_changed)

    with scripted_server(script) as server:
        server.has_changed = False
        yield server


def write(folder, server, wave, *, items=ITEMS, **keys):
    """Write the study's files, with `keys` for `gpt`, and return the study file."""
    rows = [
        (sentence(n), f"Wug{n}s", f"have spot{n}s", f"a wug{n}", f"has spot{n}s", domain(n))
        for n in range(items)
    ]
    columns = ["sentence", "subject", "predicate", "category", "feature", "domain"]
    people().to_csv(folder / "answers.csv", index=False)
    hosted = {"backend": "openai", "base_url": server.url, "prices": {"input": 2, "output": 8}}
    return write_study(
        folder,
        items=pd.DataFrame(rows, columns=columns).to_csv(index=False),
        top=TOP,
        dataset='build = false\nratings = "answers.csv"\n'
        "scale = { acceptability = [-3, 3], prevalence = [0, 100] }",
        models=[
            {"name": "gpt", "id": "gpt", "wave": wave, **hosted, **keys},
            {"name": "vague", "id": "vague", **hosted},
        ],
        tail=TAIL,
    )
