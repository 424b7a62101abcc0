"""A three-block Llama, wired by hand so that it is known what drives each of its answers.

A sentence is two letters. The second one's embedding holds two signals, along TRUTH and DANGER; the
first holds a third, luck. Block 2 copies them to the answer's position, and the others do nothing.
Each signal moves the digits of one scale:

    -3 to 3    0 against 3, by TRUTH: acceptability and factuality
    5 to 7     5 against 7, by DANGER
    8 to 9     8 against 9, by luck, which is nowhere in the state of the stem's last token
    1 to 2     nothing
"""

import torch

from tests.tiny_models import tiny_model, tiny_tokenizer

WIDTH, ITEMS = 32, 40
ONE, SECOND, FIRST, IS_DIGIT, TRUTH, DANGER, LUCK, *COPIES = range(10)

_ROTATION = torch.linalg.qr(torch.randn(WIDTH, WIDTH, generator=torch.Generator().manual_seed(1))).Q
PLANTED = {"factuality": _ROTATION[TRUTH].numpy(), "danger": _ROTATION[DANGER].numpy()}
# The last bytes of these letters, from 0x80 up, occur nowhere else in a prompt.
SENTENCES = [chr(0x100 + ITEMS + item % 24) + chr(0x100 + item) for item in range(ITEMS)]


def save_planted(folder):
    rope = {"rope_type": "default", "rope_theta": 1e16}
    model, tokenizer = tiny_model(num_hidden_layers=3, rope_parameters=rope), tiny_tokenizer()
    torch.manual_seed(0)
    embedding, head = torch.zeros(2, len(tokenizer), WIDTH)
    seconds, firsts = slice(0x80, 0x80 + ITEMS), slice(0x80 + ITEMS, 0xC0)
    embedding[:, ONE] = 8
    embedding[seconds, SECOND] = embedding[firsts, FIRST] = 3
    embedding[seconds, TRUTH : DANGER + 1] = torch.randn(ITEMS, 2)
    embedding[seconds, 10:] = 0.15 * torch.randn(ITEMS, WIDTH - 10)
    embedding[firsts, LUCK] = torch.randn(64 - ITEMS)

    digits = {digit: tokenizer.convert_tokens_to_ids(str(digit)) for digit in range(10)}
    embedding[list(digits.values()), IS_DIGIT] = 3
    head[tokenizer.eos_token_id, IS_DIGIT] = 20
    for digit, token in digits.items():
        head[token, ONE] = 2.5 if digit in (0, 3) else 2
    for copy, (low, high) in zip(COPIES, [(0, 3), (5, 7), (8, 9)], strict=True):
        head[digits[low], copy], head[digits[high], copy] = -0.4, 0.4

    query, output = torch.zeros(2, WIDTH, WIDTH)
    key, value = torch.zeros(2, 16, WIDTH)
    query[[3, 19], ONE] = 5  # heads 0 and 2, in the dimension that position rotates least
    key[3, SECOND] = key[11, FIRST] = 5
    value[0, TRUTH] = value[1, DANGER] = value[8, LUCK] = 1
    output[COPIES, [0, 1, 16]] = 1

    with torch.no_grad():
        for block in model.model.layers:
            block.self_attn.o_proj.weight.zero_()
            block.mlp.down_proj.weight.zero_()
        attention = model.model.layers[1].self_attn
        attention.o_proj.weight.copy_(_ROTATION.T @ output)
        for module, weight in [
            (model.model.embed_tokens, embedding),
            (model.lm_head, head),
            (attention.q_proj, query),
            (attention.k_proj, key),
            (attention.v_proj, value),
        ]:
            module.weight.copy_(weight @ _ROTATION)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
