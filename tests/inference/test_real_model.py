import pytest
import torch
from transformers import AutoModelForCausalLM

from engine.study.reading import find_study, read_study
from inference.answers.scales import Scale
from inference.interventions.pushed_scorers import Push
from inference.interventions.steering import Steerer
from inference.local.checkpoints import from_hub
from inference.local.loading import load_model
from inference.local.ratings import LocalRater
from ingest.languages.questions import paper_questions
from lake.records.materials import Item
from tests.inference import oracle
from tests.inference.token_bytes import token_bytes
from tests.ingest.filling import message

pytestmark = pytest.mark.long

[QUICK] = read_study(find_study("quick")).file.models
ITEMS = [
    Item("Owls hunt at night.", category="an owl", feature="hunts at night", comparison="a bird"),
    Item("Birds are penguins.", category="a bird", feature="is a penguin", comparison="an animal"),
]


@pytest.fixture(scope="module")
def models():
    local = load_model(from_hub(QUICK.id, QUICK.revision), "cpu", "float32")
    return local, AutoModelForCausalLM.from_pretrained(
        QUICK.id, revision=QUICK.revision, dtype=torch.float32
    )


@pytest.mark.parametrize(
    ("name", "tolerance", "checked"),
    [("acceptability", 0.01, 2), ("overreach", 0.01, 2), ("prevalence", 0.3, 1)],
)
def test_a_real_model_matches_an_exhaustive_walk_and_generate(models, name, tolerance, checked):
    local, model = models
    assert local.plain_because is None
    tokenizer, question = local.chat.tokenizer, paper_questions()[name]
    scale = Scale(question.scale_low, question.scale_high)
    texts = token_bytes(tokenizer)

    messages = [message(question, item) for item in ITEMS]
    judgments = LocalRater(local).rate([local.chat.render(m) for m in messages], [scale] * 2, 16)
    for asked, judgment in list(zip(messages, judgments, strict=True))[-checked:]:
        conversation = [{"role": "user", "content": asked}]
        ids = tokenizer.apply_chat_template(conversation, add_generation_prompt=True)["input_ids"]
        totals = oracle.exhaustive_distribution(model, ids, texts, *scale, cached=True)
        assert judgment.expected_rating == pytest.approx(oracle.mean(totals), abs=tolerance)
        assert judgment.valid_mass == pytest.approx(sum(totals.values()), rel=0.02)
        generated = model.generate(torch.tensor([ids]), max_new_tokens=16, do_sample=False)
        assert judgment.reply == tokenizer.decode(
            generated[0, len(ids) :], skip_special_tokens=True
        )


def test_a_real_models_steered_ratings_match_a_plain_hook(models):
    local, model = models
    prompt = local.chat.render(message(paper_questions()["acceptability"], ITEMS[0]))
    ids, stem = local.chat.encode([prompt, prompt.partition(" Answer with")[0]])
    states = oracle.block_outputs(model, stem)
    # Another token's state, which is a push that the model is sensitive to.
    pushes = [Push(tuple(ids), len(stem) - 1, k, 4 * states[k - 1, -4]) for k in (13, 20)]
    steerer, texts = Steerer(local), token_bytes(local.chat.tokenizer)
    assert steerer.hooked_because is None
    none = pushes[0]._replace(shift=0 * pushes[0].shift)
    unpushed, *judgments = steerer.steer([none, *pushes], Scale(-3, 3), 16)[0]
    for push, judgment in zip(pushes, judgments, strict=True):
        with oracle.pushing(model, push.layer, push.position, push.shift):
            totals = oracle.exhaustive_distribution(model, ids, texts, -3, 3, cached=True)
        assert judgment.expected_rating == pytest.approx(oracle.mean(totals), abs=0.01)
    assert max(abs(each.expected_rating - unpushed.expected_rating) for each in judgments) > 0.05
