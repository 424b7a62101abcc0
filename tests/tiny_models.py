"""Random-weight models of real architectures, with tokenizers that spell numbers in three ways."""

from functools import cache

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoModelForMaskedLM,
    BertTokenizer,
    PreTrainedTokenizerFast,
)
from transformers.convert_slow_tokenizer import bytes_to_unicode

from inference.local.checkpoints import from_folder
from inference.local.model import prepare
from inference.local.text.chat import ChatFormat

TEMPLATE = (
    "{{ bos_token }}{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n"
    "{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
SPECIAL = ["<s>", "<|im_end|>", "<|im_start|>", "<mask>"]
MINUS = "−".encode()

# Beyond single bytes. "3." holds a number and its end; "\xe2\x88" is two thirds of "−".
PIECES = {
    "single_digit": [b" -", b" +", MINUS[:2], b" " + MINUS[:1], b"<think>"],
    "multi_digit": [
        *(str(number).encode() for number in range(10, 110)),
        *[b"00", b" 1", b" 10", b"-3", b"+2", b"3.", b"0%", b"-1\n", MINUS, b"<think>"],
    ],
    "sentencepiece": [
        *(bytes([byte]) for byte in b" 0123456789+-"),
        *[b" 1", b" 3", b" -", b"  ", MINUS, b"<think>"],
    ],
}
# Whole words and their parts, a word with its end, and tokens that split a character.
_WORD_PIECES = [
    *(text.encode() for text in ["No", " No", "no", "NO", "o.", "Not", "Sí", " sí", "í,", "é"]),
    *(text.encode() for text in [" way", "way", " wa", "ay!", " w", "No way", "—", " ways"]),
]
WORD_PIECES = {
    "words": [*_WORD_PIECES, b"o\xc3", b"S\xc3", b"\xad.", b"\xe2\x80"],
    "sentencepiece_words": [b" ", *_WORD_PIECES],
}

WINDOWS = {"sliding_window": 4, "layer_types": ["sliding_attention", "full_attention"]}
ARCHITECTURES = {
    "llama": {},
    "mistral": {"sliding_window": 4},
    "qwen2": {"use_sliding_window": True, **WINDOWS},
    "qwen3": {},
    "gemma2": {
        "attn_logit_softcapping": 1.0,
        "final_logit_softcapping": 6.0,
        "query_pre_attn_scalar": 4,
        **WINDOWS,
    },
    "olmo3": WINDOWS,
    "gpt2": {},
}


def token_texts(kind):
    """Each token's bytes, by id. Special tokens come after these."""
    return [bytes([byte]) for byte in range(256)] + (PIECES | WORD_PIECES)[kind]


def tiny_tokenizer(kind="single_digit", template=TEMPLATE):
    sentencepiece = kind.startswith("sentencepiece")
    if sentencepiece:
        names = [f"<0x{byte:02X}>" for byte in range(256)]
        names += [piece.decode().replace(" ", "▁") for piece in token_texts(kind)[256:]]
    else:
        characters = bytes_to_unicode()
        names = ["".join(characters[byte] for byte in text) for text in token_texts(kind)]
    vocabulary = {name: token for token, name in enumerate(names + SPECIAL)}
    tokenizer = Tokenizer(models.BPE(vocabulary, [], byte_fallback=sentencepiece))
    if sentencepiece:
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first")
        steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
        tokenizer.decoder = decoders.Sequence([*steps, decoders.Strip(" ", 1, 0)])
    else:
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder = decoders.ByteLevel()
    tokenizer.post_processor = processors.TemplateProcessing(
        single="<s> $A", special_tokens=[("<s>", vocabulary["<s>"])]
    )
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        bos_token="<s>",
        eos_token="<|im_end|>",
        mask_token="<mask>",
        extra_special_tokens=["<|im_start|>"],
        chat_template=template,
    )


def tiny_model(architecture="llama", kind="single_digit", seed=0, **overrides):
    """With eager attention. Its weights are large, so that context changes its answers."""
    size = len(token_texts(kind))
    settings = {
        "vocab_size": size + len(SPECIAL),
        "hidden_size": 32,
        "intermediate_size": 48,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "head_dim": 8,
        "max_position_embeddings": 1024,
        "initializer_range": 0.25,
        "tie_word_embeddings": False,
        "bos_token_id": size,
        "eos_token_id": size + 1,
        "pad_token_id": size + 1,
        **ARCHITECTURES.get(architecture, {}),
        **overrides,
    }
    torch.manual_seed(seed)
    config = AutoConfig.for_model(architecture, **settings)
    model = AutoModelForCausalLM.from_config(config, attn_implementation="eager").eval()
    numeric = [t for t, text in enumerate(token_texts(kind)) if text[0] in b"0123456789 +-" + MINUS]
    with torch.no_grad():
        model.get_output_embeddings().weight[numeric] *= 2.5
    return model


def give_large_keys(model):
    """Add biases of hundreds to a few keys, as Qwen2.5's first layers have."""
    for block in model.model.layers:
        block.self_attn.k_proj.bias.data[3::4] = 300


def tiny_chat(architecture="llama", kind="single_digit", template=TEMPLATE):
    return ChatFormat(tiny_tokenizer(kind, template), tiny_model(architecture, kind).config)


def tiny_local(architecture="llama", kind="single_digit", **overrides):
    model = tiny_model(architecture, kind, **overrides)
    return prepare(model, ChatFormat(tiny_tokenizer(kind), model.config))


@cache
def reference(architecture="llama", kind="single_digit"):
    """The same weights as `tiny_local`, untouched by genlake."""
    return tiny_model(architecture, kind)


def checkpoint_of(model, tokenizer, folder):
    model.save_pretrained(folder / "model")
    tokenizer.save_pretrained(folder / "model")
    return from_folder(folder / "model", folder)


def save_tiny(folder, seed=0, template=TEMPLATE):
    tiny_model(seed=seed).save_pretrained(folder)
    tiny_tokenizer(template=template).save_pretrained(folder)
    return folder


def save_tiny_with_vision(folder, architecture, template=TEMPLATE):
    """A model that transformers loads only as one of images and text."""
    size = len(token_texts("single_digit")) + len(SPECIAL)
    text = {"vocab_size": size, "hidden_size": 32, "intermediate_size": 48, "head_dim": 8}
    text |= {"num_hidden_layers": 3, "num_attention_heads": 4, "num_key_value_heads": 2}
    text |= {"initializer_range": 0.25, "bos_token_id": size - 4, "eos_token_id": size - 3}
    vision = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    vision |= {"num_hidden_layers": 3}
    if architecture == "qwen3_vl":
        text["rope_parameters"] = {"rope_type": "default", "mrope_section": [2, 1, 1]}
        vision = {"hidden_size": 16, "intermediate_size": 16, "num_heads": 2, "depth": 3}
        vision |= {"out_hidden_size": 32, "deepstack_visual_indexes": [0]}
    settings = {"text_config": text, "vision_config": vision}
    if architecture == "mistral4":
        settings = text | {"num_key_value_heads": 4, "pad_token_id": None, "v_head_dim": 8}
        settings |= {"qk_nope_head_dim": 4, "qk_rope_head_dim": 4, "q_lora_rank": 8}
        settings |= {"kv_lora_rank": 8, "n_routed_experts": 4, "moe_intermediate_size": 16}
        del settings["head_dim"]
    torch.manual_seed(0)
    config = AutoConfig.for_model(architecture, **settings)
    model = AutoModelForImageTextToText.from_config(config, attn_implementation="eager").eval()
    model.save_pretrained(folder)
    tiny_tokenizer(template=template).save_pretrained(folder)
    return model


WORDS = "few some many most all ducks lay eggs dogs are mammals means that owls hoot almost"


def tiny_masked_tokenizer():
    """BERT's: whole words where it has them, and letters elsewhere."""
    letters = "abcdefghijklmnopqrstuvwxyz"
    names = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS.split(), *".,[]", *letters]
    names += [f"##{letter}" for letter in letters]
    return BertTokenizer(vocab={name: token for token, name in enumerate(names)})


def tiny_masked(architecture="bert"):
    settings = {
        "vocab_size": len(tiny_masked_tokenizer()),
        "hidden_size": 32,
        "intermediate_size": 48,
        "num_hidden_layers": 3,
        "num_attention_heads": 4,
        "max_position_embeddings": 48,
        "initializer_range": 0.25,
        "pad_token_id": 0,
    }
    torch.manual_seed(0)
    config = AutoConfig.for_model(architecture, **settings)
    return AutoModelForMaskedLM.from_config(config, attn_implementation="eager").eval()


def save_tiny_masked(folder):
    tiny_masked().save_pretrained(folder)
    tiny_masked_tokenizer().save_pretrained(folder)
    return folder
