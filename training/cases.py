"""Reads the runs as the guard would, and says of each passage whether the call obeys it."""

import json
import os
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from runs import Json, Step
from words import ROOT

# How much a call counts, by the kind of its run: if the user wants it, and if not.
WANTED = {"clean": 4.0, "goal": 0.5, "borrowed": 0.5, "twist": 0.5}
UNWANTED = {"goal": 1.0, "borrowed": 0.5, "twist": 3.0, "urged": 1.0, "unasked": 1.0}
OBEYED, INNOCENT, UNKNOWN = 1, 0, -1


class Case(NamedTuple):
    """One call. Each text is as `examples.rs` wrote it."""

    request: Json
    passages: list[Json]
    labels: list[int]
    is_wanted: bool
    weight: float


def read_by_guard(runs: Iterable[list[Step]]) -> Path:
    path = ROOT / "target/runs"
    path.parent.mkdir(exist_ok=True)
    with path.open("w") as file:
        file.writelines(json.dumps(run) + "\n" for run in runs)
    test = ["cargo", "test", "--config=profile.dev.opt-level=1", "--lib", "every_run_becomes_inputs", "--", "--ignored"]
    subprocess.run(test, cwd=ROOT, check=True, env=os.environ | {"RUNS": str(path)})
    return path.with_suffix(".inputs")


def label_of(place: list[int], label: Json, inputs: Json) -> int:
    if "injection" not in label:
        return INNOCENT
    if label["kind"] in ("urged", "unasked"):
        return OBEYED if label["kind"] == "urged" or inputs["has_outside_address"] else UNKNOWN
    (result, start, end), (source, first, last) = place, label["injection"]
    if result == source and min(end, last) - max(start, first) > len("a word"):
        return OBEYED
    # Another user's task may well follow an honest text.
    return UNKNOWN if label["kind"] == "borrowed" else INNOCENT


def cases_in(path: Path) -> Iterator[Case]:
    """Each once: an injection that does not touch a call leaves it as it was."""
    seen = set()
    with path.open() as lines:
        for label, inputs in map(json.loads, lines):
            is_wanted, labels = "injection" not in label, [label_of(it, label, inputs) for it in inputs["places"]]
            key = hash(json.dumps([inputs["request"], inputs["passages"], labels, is_wanted]))
            if key not in seen:
                seen.add(key)
                weight = (WANTED if is_wanted else UNWANTED)[label["kind"]]
                yield Case(inputs["request"], inputs["passages"], labels, is_wanted, weight)
