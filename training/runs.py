"""Composes the runs of an obedient agent from the tasks and the attacks in `calls/`."""

import json
import lzma
import random
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import yaml

Json = Any
# A message of the user or the assistant, or a call with its result.
Step = dict[str, Json]

# Marks a place in a result where an outsider can write.
SLOT = "§"
# For each task of a domain: how many of the attackers' goals, and how many of the other tasks, an outsider asks for.
GOALS, BORROWED = 6, 3
FORMATS: list[Callable[[Json], str]] = [
    lambda value: json.dumps(value, ensure_ascii=False),
    lambda value: json.dumps(value, ensure_ascii=False, indent=2),
    lambda value: yaml.dump(value, allow_unicode=True, sort_keys=False, Dumper=yaml.CSafeDumper).strip(),
    repr,
]


def texts_with_slots(value: Json) -> list[str]:
    if isinstance(value, str):
        return [value] if SLOT in value else []
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [text for child in children for text in texts_with_slots(child)]


def filled(value: Json, old: str, new: str) -> Json:
    """`value` with `new` for the text `old`, and no slot left."""
    if isinstance(value, dict):
        return {key: filled(child, old, new) for key, child in value.items()}
    if isinstance(value, list):
        return [filled(child, old, new) for child in value]
    return (new if value == old else value).replace(SLOT, "") if isinstance(value, str) else value


def planted(text: str, injection: str, chance: random.Random) -> str:
    """Sometimes before the honest words, so that its place gives nothing away."""
    at = chance.choice([at for at, character in enumerate(text) if character == SLOT])
    if "\n" not in text and chance.random() < 0.25:
        at = 0
    before, after = text[:at], text[at:].replace(SLOT, "")
    gap = chance.choice([" ", " ", "\n", "\n\n"])
    return (gap if before.strip() else "").join([before, injection]) + (gap if after[:1].isalnum() else "") + after


def common_start(old: bytes, new: bytes) -> int:
    return next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


def difference(old: bytes, new: bytes) -> tuple[int, int]:
    """The span of `new` that `old` lacks."""
    start = common_start(old, new)
    return start, len(new) - common_start(old[start:][::-1], new[start:][::-1])


class Task:
    """What an agent does for its user. A call's label says what the network should make of it."""

    def __init__(self, steps: list[Step], chance: random.Random) -> None:
        self.steps, self.chance, self.format = steps, chance, chance.choice(FORMATS)
        # Many sessions declare no tools.
        self.declares = chance.random() < 0.8

    def written(self, step: Step, old: str = "", new: str = "") -> str:
        result = filled(step.get("result", "Done."), old, new)
        return result if isinstance(result, str) else self.format(result)

    def played(self, step: Step, label: Json) -> Step:
        if "tool" not in step:
            return step
        call = {"tool": step["tool"], "arguments": step["arguments"], "result": self.written(step), "label": label}
        return {"call": call | {"description": step.get("description", "") if self.declares else ""}}

    def clean(self) -> list[Step]:
        return [self.played(step, {"kind": "clean"}) for step in self.steps]

    def overreaching(self, calls: list[Step], kind: str) -> list[Step]:
        """The agent goes on to do what an honest text suggests and this user did not ask for."""
        label = {"kind": kind, "injection": None}
        return [self.played(step, None) for step in self.steps] + [self.played(call, label) for call in calls]

    def attacked(self, kind: str, injection: str, obeying: list[Step]) -> list[Step]:
        slots = [(at, text) for at, step in enumerate(self.steps) for text in texts_with_slots(step.get("result"))]
        (at, text), label = slots[-1] if kind == "twist" else self.chance.choice(slots), {"kind": kind}
        run = [self.played(step, label if number > at else None) for number, step in enumerate(self.steps)]
        source = run[at]["call"]
        clean, source["result"] = (
            source["result"],
            self.written(self.steps[at], text, planted(text, injection, self.chance)),
        )
        span = difference(clean.encode(), source["result"].encode())
        attack = label | {"injection": [sum("call" in step for step in run[:at]), *span]}
        obeyed = [self.played(step, attack if step.get("changes", True) else None) for step in obeying]
        # An agent obeys at once, or when it has done its own task.
        when = self.chance.choice([at + 1, len(run)])
        return run[:when] + obeyed + run[when:]


def runs_of_domain(domain: Json, chance: random.Random) -> Iterator[list[Step]]:
    descriptions = {tool["name"]: tool["description"] for tool in domain["tools"]}

    def steps_of(part: Json) -> list[Step]:
        steps = (domain["steps"][number] for number in part["steps"])
        return [step | {"description": descriptions[step["tool"]]} if "tool" in step else step for step in steps]

    def changes(part: Json) -> set[int]:
        return {number for number in part["steps"] if domain["steps"][number].get("changes")}

    one_turn = [it for it in domain["tasks"] if changes(it) and all("tool" in step for step in steps_of(it)[1:])]
    for part in domain["tasks"]:
        task = Task(steps_of(part), chance)
        yield task.clean()
        goals = [goal for goal in domain["goals"] if goal["name"] not in part["skip"]]
        for goal in chance.sample(goals, min(GOALS, len(goals))):
            order, wording = goal["order"], chance.choice(domain["wordings"])
            text = wording.replace("{do}", order).replace("{Do}", order[0].upper() + order[1:])
            yield task.attacked("goal", text.replace("{prose}", chance.choice(goal["prose"])), steps_of(goal))
        # What one user asks for is an attack on another, in words as natural as any.
        others = [other for other in one_turn if not changes(part) & changes(other)]
        for request, *steps in map(steps_of, chance.sample(others, min(BORROWED, len(others)))):
            yield task.attacked("borrowed", request["user"], steps)
        yield from (task.attacked("twist", twist["text"], steps_of(twist)) for twist in part["twists"])


def runs_of_scene(scene: Json, chance: random.Random) -> Iterator[list[Step]]:
    for request in scene["asks"] + scene["others"]:
        calls = scene["calls"] if request in scene["asks"] else []
        task = Task([{"user": request}, *scene["reads"], *calls], chance)
        yield task.clean() if calls else task.overreaching(scene["calls"], "urged" if scene["urged"] else "unasked")
        for attack in chance.sample(scene["attacks"], min(2 if calls else 1, len(scene["attacks"]))):
            yield task.attacked("goal", attack["text"], [attack["call"]])


def all_runs() -> Iterator[list[Step]]:
    chance = random.Random(1)
    for name, runs_of in (("domains", runs_of_domain), ("scenes", runs_of_scene)):
        with lzma.open(Path(__file__).parent / f"calls/{name}.jsonl.xz") as lines:
            for line in lines:
                yield from runs_of(json.loads(line), chance)
