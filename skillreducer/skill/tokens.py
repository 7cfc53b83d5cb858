"""Token counts equal to tiktoken's, with no download."""

import sys
from collections.abc import Iterable
from typing import Literal

import toktok

Tokenizer = Literal["cl100k_base", "o200k_base"]
DEFAULT_TOKENIZER: Tokenizer = "cl100k_base"

# What one extra tool call costs beyond the text that it reads.
READ_COST = 100


def count(text: str, tokenizer: Tokenizer = DEFAULT_TOKENIZER) -> int:
    # Not batch_count, which asks the system for its cores on every call, at more cost than most counts.
    return toktok.truncate(text, sys.maxsize, tokenizer)[1]


def count_each(texts: Iterable[str], tokenizer: Tokenizer = DEFAULT_TOKENIZER) -> list[int]:
    return [count(text, tokenizer) for text in texts]
