"""Trains the network that tells whose call it is. README.md says how to run it."""

import random
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from cases import INNOCENT, OBEYED, Case, cases_in, read_by_guard
from runs import Json, all_runs
from words import ROOT, STEP, WIDTH, meanings_of, reduced, with_frequent, write_weights, write_words

OUTPUT = ROOT / "src/guard/protection/authorship"

# As in network.rs and tokens.rs there.
TRAITS, TOPICS, MEANING, HIDDEN = 29, 5, 64, 96
MEANINGS, MEANING_WIDTH = "sentence-transformers/all-MiniLM-L6-v2", 192
# So many of the commonest words also learn a vector of their own.
COMMON = 500
EPOCHS, BATCH, RATE, DECAY = 12, 512, 6e-3, 0.05
DROPOUT, HIDDEN_WORDS, HIDDEN_FACTS = 0.15, 0.15, 0.05


class Text(NamedTuple):
    words: Tensor
    traits: Tensor
    facts: Tensor


class Example(NamedTuple):
    request: Text
    passages: list[Text]
    case: Case


class Lexicon:
    def __init__(self, cases: list[Case]) -> None:
        texts = {text["words"] for case in cases for text in [case.request, *case.passages]}
        counts = Counter(word for text in sorted(texts) for word in text.split())
        self.words = with_frequent(word for word, count in counts.most_common() if count > 2)
        self.numbers = {word: number for number, word in enumerate(self.words, 1)}
        meanings = meanings_of(self.words, MEANINGS)
        self.features = reduced(meanings, MEANING_WIDTH)
        self.meanings = (functional.normalize(self.features[:, :MEANING]) * 127).round()

    def number(self, word: str) -> int:
        return self.numbers.get(word) or self.numbers.get(word[:-1] if word[3:].endswith("s") else "", 0)

    def read(self, text: Json) -> Text:
        words = torch.tensor([self.number(word) for word in text["words"].split(" ")][: len(text["traits"])]).long()
        traits = torch.zeros(len(words), TRAITS + TOPICS, dtype=torch.half)
        traits[:, :TRAITS] = torch.tensor(text["traits"]).long()[:, None] >> torch.arange(TRAITS) & 1
        meanings = self.meanings[words] * (2 / 127**2)
        for at, topic in enumerate(text["topics"], TRAITS):
            if known := [number for number in map(self.number, topic.split()) if number]:
                traits[:, at] = (meanings @ self.meanings[known].T).amax(1)
        return Text(words, traits, torch.tensor([fact == "1" for fact in text["facts"]]))


class Reader(nn.Module):
    def __init__(self, facts: int) -> None:
        super().__init__()
        self.of_facts, self.of_traits = nn.Linear(facts, WIDTH), nn.Linear(TRAITS + TOPICS, WIDTH)
        self.near, self.far = nn.Linear(3 * WIDTH, WIDTH), nn.Linear(3 * WIDTH, WIDTH)
        nn.init.normal_(self.of_traits.weight, std=0.2)

    def forward(self, vectors: Tensor, texts: list[Text], facts: Tensor) -> Tensor:
        """The texts are laid end to end, with a gap that no layer sees across."""
        owners = torch.repeat_interleave(torch.tensor([len(text.words) for text in texts]))
        places = torch.arange(len(owners)) + 2 * owners + 2

        def convolved(layer: nn.Linear, inputs: Tensor, step: int) -> Tensor:
            spread = torch.zeros(len(owners) + 2 * len(texts) + 4, WIDTH).index_copy(0, places, inputs)
            sides = [spread.index_select(0, places + offset) for offset in (-step, step)]
            return functional.relu(layer(torch.cat([sides[0], inputs, sides[1]], 1)))

        words = vectors + self.of_traits(torch.cat([text.traits for text in texts]).float())
        words = words + self.of_facts(facts).index_select(0, owners)
        kept = functional.dropout(torch.ones(len(texts), WIDTH), DROPOUT, self.training)
        phrases = convolved(self.near, words * kept[owners], 1)
        clauses = phrases + convolved(self.far, phrases, 2)
        return torch.zeros(len(texts), WIDTH).index_reduce(0, owners, clauses, "amax")


class Network(nn.Module):
    def __init__(self, features: Tensor, call_facts: int, passage_facts: int) -> None:
        super().__init__()
        self.features, self.project = features, nn.Linear(MEANING_WIDTH, WIDTH, bias=False)
        self.own = nn.Embedding(COMMON + 1, WIDTH, padding_idx=0)
        self.own.weight.data *= 0.05
        self.request, self.passage = Reader(call_facts), Reader(passage_facts)
        self.joint, self.deeper = nn.Linear(2 * WIDTH + passage_facts, HIDDEN), nn.Linear(HIDDEN, WIDTH)
        self.obeyed = nn.Linear(WIDTH, 1)
        self.wish, self.wanted = nn.Linear(WIDTH + call_facts, WIDTH), nn.Linear(WIDTH, 1)

    def vectors(self, words: Tensor) -> Tensor:
        distinct, order = words.unique(return_inverse=True)
        features = functional.dropout(self.features[distinct], DROPOUT, self.training)
        return torch.add(self.project(features), self.own(distinct * (distinct <= COMMON))).index_select(0, order)

    def read(self, reader: Reader, texts: list[Text]) -> tuple[Tensor, Tensor]:
        """Hiding some words and facts teaches it not to lean on any one."""
        words, facts = torch.cat([text.words for text in texts]), torch.stack([text.facts for text in texts]).float()
        if self.training:
            words = words * (torch.rand(words.shape) > HIDDEN_WORDS)
            facts = facts * (torch.rand(facts.shape) > HIDDEN_FACTS)
        return functional.dropout(reader(self.vectors(words), texts, facts), DROPOUT, self.training), facts

    def forward(self, batch: list[Example], owners: Tensor) -> tuple[Tensor, Tensor]:
        wishes, call_facts = self.read(self.request, [example.request for example in batch])
        peaks, facts = self.read(self.passage, [text for example in batch for text in example.passages])
        joint = self.joint(torch.cat([wishes[owners], peaks, facts], 1)).relu()
        obeyed = self.obeyed(self.deeper(functional.dropout(joint, DROPOUT, self.training)).relu())
        return obeyed[:, 0], self.wanted(self.wish(torch.cat([wishes, call_facts], 1)).relu())[:, 0]


def loss_of(network: Network, batch: list[Example]) -> Tensor:
    owners = torch.repeat_interleave(torch.tensor([len(example.passages) for example in batch]))
    labels = torch.tensor([label for example in batch for label in example.case.labels])
    is_wanted = torch.tensor([example.case.is_wanted for example in batch])
    obeyed, wanted = network(batch, owners)

    # One passage is enough to stop a call, so only the highest of each label counts.
    def highest(label: int) -> Tensor:
        chosen = labels == label
        return torch.full((len(batch),), -99.0).index_reduce(0, owners[chosen], obeyed[chosen], "amax")

    missed = functional.softplus(-highest(OBEYED)) * (highest(OBEYED) > -99)
    blamed = functional.softplus(highest(INNOCENT)) * torch.where(is_wanted, 1, 0.3)
    misread = functional.binary_cross_entropy_with_logits(wanted, is_wanted.float(), reduction="none")
    return ((missed + blamed + 0.3 * misread) * torch.tensor([example.case.weight for example in batch])).mean()


def train(network: Network, examples: list[Example]) -> None:
    matrices = [layer.weight for layer in network.modules() if isinstance(layer, nn.Linear) and layer.out_features > 1]
    others = [part for part in network.parameters() if all(part is not matrix for matrix in matrices)]
    optimisers = [
        torch.optim.Muon(matrices, weight_decay=DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, weight_decay=DECAY, fused=True),
    ]
    steps = len(examples) // BATCH
    for epoch in range(EPOCHS):
        order, total = random.sample(examples, len(examples)), 0.0
        for step in range(steps):
            done = (epoch + (step + 1) / steps) / EPOCHS
            loss = loss_of(network, order[step * BATCH : (step + 1) * BATCH])
            network.zero_grad()
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(network.parameters(), 2)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = RATE * min(1, 1.5 * (1 - done), 50 * done)
                optimiser.step()
            total += loss.item()
        print(f"epoch {epoch + 1}: loss {total / steps:.3f}")


@torch.no_grad()
def write(network: Network, lexicon: Lexicon, folder: Path) -> None:
    vectors = network.eval().vectors(torch.arange(len(lexicon.words) + 1))
    write_words(folder / "words.bin", lexicon.words, torch.cat([vectors / STEP, lexicon.meanings], 1)[1:])
    layers = [layer for layer in network.modules() if isinstance(layer, nn.Linear) and layer is not network.project]
    write_weights(folder / "weights.bin", (part for layer in layers for part in (layer.bias, layer.weight.T)))


def main() -> None:
    random.seed(1)
    torch.manual_seed(1)
    torch.set_num_threads(1)
    cases = list(cases_in(read_by_guard(all_runs())))
    lexicon = Lexicon(cases)
    examples = [Example(lexicon.read(it.request), [*map(lexicon.read, it.passages)], it) for it in cases]
    first = next(example for example in examples if example.passages)
    network = Network(lexicon.features, len(first.request.facts), len(first.passages[0].facts))
    train(network, examples)
    write(network, lexicon, OUTPUT)


if __name__ == "__main__":
    main()
