"""The definitions, computed the long way and with none of the product's code."""

import copy
import re
from itertools import groupby

import torch


def spellings(low, high):
    signs = {n: ["-", "−"] if n < 0 else ["", "+"] for n in range(low, high + 1)}
    return {
        f"{space}{sign}{abs(n)}".encode(): n
        for n in signs
        for sign in signs[n]
        for space in ["", " "]
    }


@torch.inference_mode()
def exhaustive_distribution(model, prompt_ids, texts, low, high, cached=False):
    """Follows every tokenization of every spelling. `texts` holds each token's bytes.

    `cached` computes the prompt once, with transformers' own cache: for real models.
    """
    numbers = spellings(low, high)
    starts = {spelling[:end] for spelling in numbers for end in range(len(spelling) + 1)}
    digits = [token for token, text in enumerate(texts) if text[:1].isdigit()]
    useful = [
        (token, text)
        for token, text in enumerate(texts)
        if text
        and (
            re.search(rb"\d", text) or any(text in start for start in (b" +", b" -", " −".encode()))
        )
    ]
    shared = prompt_ids[:-1] if cached else []
    cache = model(torch.tensor([shared]), use_cache=True).past_key_values if cached else None

    def next_probs(paths):
        ids = torch.tensor([[*prompt_ids[len(shared) :], *path] for path in paths])
        if not cached:
            return model(ids, use_cache=False).logits[:, -1].double().softmax(-1)
        past = copy.deepcopy(cache)
        past.batch_repeat_interleave(len(paths))
        return model(ids, past_key_values=past).logits[:, -1].double().softmax(-1)

    totals = dict.fromkeys(range(low, high + 1), 0.0)
    level = [((), b"", 1.0)]
    while level:
        deeper = []
        for _, chunk in groupby(enumerate(level), key=lambda pair: pair[0] // 64):
            nodes = [node for _, node in chunk]
            for (path, text, prob), after in zip(
                nodes, next_probs([n[0] for n in nodes]), strict=True
            ):
                if text in numbers:
                    totals[numbers[text]] += prob * (1 - after[digits].sum().item())
                for token, piece in useful:
                    longer = text + piece
                    if longer in starts:
                        deeper.append(((*path, token), longer, prob * after[token].item()))
                    for end in range(len(text) + 1, len(longer)):
                        if longer[:end] in numbers and not longer[end : end + 1].isdigit():
                            totals[numbers[longer[:end]]] += prob * after[token].item()
        level = deeper
    return totals


def mean(totals):
    return sum(value * prob for value, prob in totals.items()) / sum(totals.values())


@torch.inference_mode()
def greedy_reply(model, tokenizer, prompt_ids, limit):
    reply = []
    while len(reply) < limit:
        token = (
            model(torch.tensor([prompt_ids + reply]), use_cache=False).logits[0, -1].argmax().item()
        )
        if token == tokenizer.eos_token_id:
            break
        reply.append(token)
    return tokenizer.decode(reply, clean_up_tokenization_spaces=False)
