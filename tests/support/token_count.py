"""Counts tokens as a small model would."""

import functools

from tokenizers import Tokenizer


@functools.cache
def tokenizer():
    """It has a small vocabulary and a token for each digit, so it counts more than most."""
    return Tokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct").compile()


def tokens(text):
    return len(tokenizer().encode(text).ids)
