"""What both networks start from and end in: the meanings of words, and the files that `src/guard/network.rs` reads."""

import re
from collections.abc import Iterable
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

ROOT = Path(__file__).resolve().parent.parent

# As in network.rs.
WIDTH, STEP, TERM_BYTES = 48, 1 / 32, 16
# Its vocabulary is in order of frequency.
FREQUENT, FREQUENT_WORDS = "google-bert/bert-base-uncased", 11_000


def with_frequent(words: Iterable[str]) -> list[str]:
    """`words`, then the frequent English words that they lack."""
    ranks = AutoTokenizer.from_pretrained(FREQUENT).get_vocab()
    frequent = [word for word in sorted(ranks, key=ranks.__getitem__) if re.fullmatch("[a-z]{3,15}", word)]
    fitting = [word for word in words if word and len(word.encode()) < TERM_BYTES]
    return list(dict.fromkeys(fitting + frequent[:FREQUENT_WORDS]))


@torch.no_grad()
def meanings_of(vocabulary: list[str], name: str) -> Tensor:
    """A row for each word, from the model of this name, so that one which no example holds is read like its kin."""
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
    rows = []
    for start in range(0, len(vocabulary), 256):
        batch = tokenizer(vocabulary[start : start + 256], return_tensors="pt", padding=True)
        rows.append(
            functional.normalize((model(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1))
        )
    return torch.cat(rows)


def reduced(meanings: Tensor, width: int) -> Tensor:
    """Their main directions, after a row of zeros for no word."""
    directions, sizes, _ = torch.linalg.svd(meanings - meanings.mean(0), full_matrices=False)
    main = directions[:, :width] * sizes[:width].sqrt()
    return functional.pad(main / main.std() / 2, (0, 0, 1, 0))


def write_words(path: Path, vocabulary: list[str], rows: Tensor) -> None:
    pairs = zip(vocabulary, rows.round().clamp(-127, 127).to(torch.int8).numpy(), strict=True)
    path.write_bytes(b"".join(sorted(word.encode().ljust(TERM_BYTES, b"\0") + row.tobytes() for word, row in pairs)))


def write_weights(path: Path, parts: Iterable[Tensor]) -> None:
    path.write_bytes(torch.cat([part.flatten() for part in parts]).numpy().astype("<f4").tobytes())
