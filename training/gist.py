"""Trains the network that reads the gist of replies and questions. README.md says how to run it."""

import json
import random
import subprocess
from collections import Counter, defaultdict
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from words import ROOT, STEP, WIDTH, meanings_of, reduced, with_frequent, write_weights, write_words

OUTPUT = ROOT / "src/guard/consent/gist"

# As in network.rs and mod.rs there.
TRAITS, CLASSES = 128, 13
# The classes up to PICK are consent.
PICK, OTHER = 1, 8

MEANINGS = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MEANING_WIDTH = 256
# A word that is seen this often also learns a vector of its own.
COMMON = 5
EPOCHS, BATCH, RATE, DROPOUT, HIDDEN_WORDS = 20, 64, 3e-3, 0.3, 0.15


class Example(NamedTuple):
    words: Tensor
    traits: Tensor
    label: int


class Network(nn.Module):
    def __init__(self, meanings: Tensor, common: int) -> None:
        super().__init__()
        self.meanings, self.common = meanings, common
        self.project = nn.Linear(MEANING_WIDTH, WIDTH, bias=False)
        self.own = nn.Embedding(common + 1, WIDTH, padding_idx=0)
        self.traits = nn.Linear(TRAITS, WIDTH, bias=False)
        self.recurrent = nn.GRU(WIDTH, WIDTH, bidirectional=True, batch_first=True)
        self.hidden, self.output = nn.Linear(2 * WIDTH, WIDTH), nn.Linear(WIDTH, CLASSES)
        self.own.weight.data *= 0.05
        nn.init.normal_(self.traits.weight, std=0.2)

    def vectors(self, words: Tensor) -> Tensor:
        meanings = functional.dropout(self.meanings[words], 0.1, self.training)
        return torch.add(self.project(meanings), self.own(words * (words <= self.common)))

    def forward(self, words: Tensor, traits: Tensor) -> Tensor:
        inputs = functional.dropout(self.vectors(words) + self.traits(traits), DROPOUT, self.training)
        peaks = functional.dropout(self.recurrent(inputs)[0].amax(1), DROPOUT, self.training)
        scores: Tensor = self.output(self.hidden(peaks).relu())
        return scores


def read_examples() -> tuple[list[Example], list[str], int]:
    """The examples as the guard reads them, the vocabulary, and how many words at its start are common."""
    subprocess.run(["cargo", "test", "--lib", "every_example_becomes_tokens", "--", "--ignored"], cwd=ROOT, check=True)
    rows = json.loads((ROOT / "target/tokens.json").read_text())
    rows = [row for row in rows if row["tokens"]]
    # Replies in other languages are among those labelled "other", and their words must stay strange.
    words = [word for row in rows if row["class"] != OTHER for word, _ in row["tokens"]]
    counts = Counter(words)
    vocabulary = with_frequent(word for word, _ in counts.most_common())
    numbers = {word: number for number, word in enumerate(vocabulary, 1)}
    examples = []
    for row in rows:
        traits = torch.zeros(len(row["tokens"]), TRAITS, dtype=torch.bool)
        for at, (_, present) in enumerate(row["tokens"]):
            traits[at, present] = True
        examples.append(
            Example(torch.tensor([numbers.get(word, 0) for word, _ in row["tokens"]]), traits, row["class"])
        )
    return examples, vocabulary, sum(counts[word] >= COMMON for word in vocabulary)


def batches(examples: list[Example]) -> list[list[Example]]:
    """Of equal length, so that nothing is padded."""
    by_length = defaultdict(list)
    for example in random.sample(examples, len(examples)):
        by_length[len(example.words)].append(example)
    cut = [group[at : at + BATCH] for group in by_length.values() for at in range(0, len(group), BATCH)]
    return random.sample(cut, len(cut))


def train(network: Network, examples: list[Example]) -> None:
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    for epoch in range(EPOCHS):
        steps, total = batches(examples), 0.0
        for step, batch in enumerate(steps):
            optimiser.param_groups[0]["lr"] = RATE * min(1, 1.5 * (1 - (epoch + step / len(steps)) / EPOCHS))
            words = torch.stack([example.words for example in batch])
            traits = torch.stack([example.traits for example in batch]).float()
            labels = torch.tensor([example.label for example in batch])
            # Hiding some words teaches it to read round those that it will not know.
            odds = network(words * (torch.rand(words.shape) > HIDDEN_WORDS), traits).log_softmax(1)
            # Which kind of limit it is matters less than that it is one.
            consents = torch.where(labels <= PICK, odds[:, : PICK + 1].logsumexp(1), odds[:, PICK + 1 :].logsumexp(1))
            loss = (functional.nll_loss(odds, labels, reduction="sum") / 2 - consents.sum()) / BATCH
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(network.parameters(), 2)
            optimiser.step()
            total += loss.item()
        print(f"epoch {epoch + 1}: loss {total / len(steps):.3f}")


@torch.no_grad()
def write(network: Network, vocabulary: list[str]) -> None:
    vectors = network.eval().vectors(torch.arange(1, len(vocabulary) + 1))
    write_words(OUTPUT / "words.bin", vocabulary, vectors / STEP)

    gates = dict(network.recurrent.named_parameters())
    layers = [
        layer
        for name in ("ih_l0", "hh_l0", "ih_l0_reverse", "hh_l0_reverse")
        for layer in zip(gates[f"bias_{name}"].chunk(3), gates[f"weight_{name}"].chunk(3), strict=True)
    ]
    layers += [(layer.bias, layer.weight) for layer in (network.hidden, network.output)]
    numbers = [network.traits.weight.T, *(part for bias, weight in layers for part in (bias, weight.T))]
    write_weights(OUTPUT / "weights.bin", numbers)


def main() -> None:
    random.seed(1)
    torch.manual_seed(1)
    torch.set_num_threads(1)
    examples, vocabulary, common = read_examples()
    network = Network(reduced(meanings_of(vocabulary, MEANINGS), MEANING_WIDTH), common)
    train(network, examples)
    write(network, vocabulary)


if __name__ == "__main__":
    main()
