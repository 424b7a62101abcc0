"""A reply in which a model reasons before it rates: generated in batches, and its rating read."""

from collections.abc import Sequence

from inference.devices import minding_memory
from inference.judgments import NOT_FINITE, Judgment
from inference.local_model import LocalModel
from inference.replies import final_rating
from inference.scales import Scale
from inference.walk import Branch


def reasoned_judgments(
    local: LocalModel, prompts: Sequence[str], scales: Sequence[Scale], max_reply_tokens: int
) -> tuple[list[Judgment], int]:
    """Greedy replies, and the tokens computed. A reply leaves the batch as soon as it ends."""
    scorer = local.scorer(local.model, local.chat.encode(prompts))
    replies: list[Branch] = [()] * len(prompts)
    endings, active = ["length"] * len(prompts), list(range(len(prompts)))
    with minding_memory():
        logits = scorer.start()
        while active:
            finite = logits.float().logsumexp(-1).isfinite().tolist()
            going = []
            for row, token, sound in zip(active, logits.argmax(-1).tolist(), finite, strict=True):
                if not sound or token in local.stop_tokens:
                    endings[row] = "stop" if sound else "logits not finite"
                else:
                    replies[row] += (token,)
                    going.append(row)
            if active := [row for row in going if len(replies[row]) < max_reply_tokens]:
                logits = scorer.extend([(row, replies[row]) for row in active])
    judgments = [_judge(local, *each) for each in zip(replies, endings, scales, strict=True)]
    tokens = scorer.tokens_computed
    for row, ending in enumerate(endings):
        if ending == "logits not finite" and len(prompts) > 1:  # perhaps through another's tokens
            alone = [prompts[row]], [scales[row]], max_reply_tokens
            [judgments[row]], more = reasoned_judgments(local, *alone)
            tokens += more
    return judgments, tokens


def _judge(local: LocalModel, tokens: Branch, ending: str, scale: Scale) -> Judgment:
    if ending == "logits not finite":
        return NOT_FINITE
    reply = str(local.chat.tokenizer.decode(list(tokens), clean_up_tokenization_spaces=False))
    written = final_rating(reply, scale, cut_off=ending == "length")
    return Judgment(reply, ending, *written, expected_reason="the reply reasons first")
