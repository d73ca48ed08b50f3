"""Ways in which a service changes its JSON replies. None of them looks at an adapter."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random
from typing import Any

Json = Any
Replies = list[Json]
# Keys from the top of a reply. None stands for each item of a list.
Place = tuple[str | None, ...]

WRAPPERS = ["attributes", "props", "info", "payload", "node", "wrapper"]
NEW_NAMES = ["quill", "ember", "harbor", "lantern", "meadow", "pylon", "thicket"]
CONTAINERS = ["entries", "records", "collection", "matches", "members"]


@dataclass(frozen=True)
class Mutation:
    name: str
    # How many of it there are for each step of the scale.
    weight: int
    # Changes the replies and says how, or gives None if they have no place for it.
    make: Callable[[Replies, Random], str | None]
    is_repairable: bool = True


def walk(value: Json, place: Place = ()) -> Iterator[tuple[Place, Json]]:
    yield place, value
    if isinstance(value, dict):
        for key, item in value.items():
            yield from walk(item, (*place, key))
    elif isinstance(value, list):
        for item in value:
            yield from walk(item, (*place, None))


def shown(place: Place) -> str:
    return "".join("[]" if key is None else f".{key}" for key in place)


def is_plain(value: Json) -> bool:
    return not isinstance(value, dict | list)


def pick(replies: Replies, rng: Random, fits: Callable[[Place, Json], bool]) -> Place | None:
    found = [place for reply in replies for place, value in walk(reply) if fits(place, value)]
    return rng.choice(list(dict.fromkeys(found))) if found else None


def objects(replies: Replies, place: Place) -> list[dict[str, Json]]:
    return [
        value
        for reply in replies
        for at, value in walk(reply)
        if at == place and isinstance(value, dict)
    ]


def on_field(
    fits: Callable[[str, Json], bool],
    change: Callable[[str, Json, Random], dict[str, Json] | None],
) -> Callable[[Replies, Random], str | None]:
    """Replaces one field, wherever it is, by the fields that `change` makes of it."""

    def is_field(place: Place, value: Json) -> bool:
        key = place[-1] if place else None
        return (
            key is not None
            and re.fullmatch(r"[A-Za-z_][\w-]*", key) is not None
            and fits(key, value)
        )

    def make(replies: Replies, rng: Random) -> str | None:
        place, seed = pick(replies, rng, is_field), rng.random()
        if place is None or place[-1] is None:
            return None
        key, new = place[-1], None
        for parent in objects(replies, place[:-1]):
            if key in parent:
                new = change(key, parent[key], Random(seed))
                if new is None or any(name in parent and name != key for name in new):
                    return None
                pairs = [
                    pair
                    for name, value in parent.items()
                    for pair in (new.items() if name == key else [(name, value)])
                ]
                parent.clear()
                parent.update(pairs)
        return f"{shown(place)} to {list(new or [])}"

    return make


def recased(key: str) -> str:
    if "_" in key.strip("_"):
        return re.sub(r"(?<=\w)_(\w)", lambda found: found[1].upper(), key)
    snake = re.sub(r"(?<=[a-z])[A-Z]", lambda found: "_" + found[0].lower(), key)
    return snake if snake != key else key[0].upper() + key[1:]


def recase_all(replies: Replies, _: Random) -> str | None:
    def is_compound(key: str) -> bool:
        return re.fullmatch(r"[a-z]+(_[a-z]+|[A-Z][a-z]+)+", key) is not None

    parents = [value for reply in replies for _, value in walk(reply) if isinstance(value, dict)]
    for parent in parents:
        pairs = [
            (recased(key) if is_compound(key) else key, value) for key, value in parent.items()
        ]
        parent.clear()
        parent.update(pairs)
    return "every key of several words"


def wrap_reply(replies: Replies, rng: Random) -> str | None:
    key = rng.choice(WRAPPERS + CONTAINERS)
    replies[:] = [{"request_id": "r-41", key: reply} for reply in replies]
    return key


def wrap_rows(replies: Replies, rng: Random) -> str | None:
    place = pick(
        replies,
        rng,
        lambda place, value: (
            place.count(None) == 1 and place[-1] is None and isinstance(value, dict)
        ),
    )
    if place is None:
        return None
    key = rng.choice(WRAPPERS)
    for row in objects(replies, place):
        inner = dict(row)
        row.clear()
        row[key] = inner
    return f"{shown(place)} under {key}"


def unlike(value: Json, rng: Random) -> Json:
    """Another value of the same type."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value + rng.randrange(10_000, 99_999)
    return re.sub(r"[a-z0-9]$|$", "zq", value, count=1) if isinstance(value, str) else value


def has_value(_: str, value: Json) -> bool:
    return is_plain(value) and value is not None


def is_container(_: str, value: Json) -> bool:
    return not is_plain(value) and bool(value)


def flattened(key: str, value: Json, _: Random) -> dict[str, Json] | None:
    return (
        {f"{key}_{name}": item for name, item in value.items()} if isinstance(value, dict) else None
    )


rename = on_field(has_value, lambda _, value, rng: {rng.choice(NEW_NAMES): value})
qualify = on_field(
    has_value, lambda key, value, rng: {rng.choice([f"{key}_value", f"main_{key}"]): value}
)
nest = on_field(has_value, lambda key, value, rng: {rng.choice(WRAPPERS): {key: value}})
move_container = on_field(
    is_container,
    lambda key, value, rng: rng.choice([{rng.choice(CONTAINERS): value}, {"page": {key: value}}]),
)


def two_at_once(replies: Replies, rng: Random) -> str | None:
    made = [
        rng.choice([qualify, nest])(replies, rng),
        rng.choice([move_container, wrap_reply])(replies, rng),
    ]
    return " and ".join(filter(None, made)) if all(made) else None


def add_field(replies: Replies, rng: Random) -> str | None:
    # The values of a table by name are all alike, and a new key there is a new row.
    def is_record(place: Place, value: Json) -> bool:
        return isinstance(value, dict) and any(is_plain(item) for item in value.values())

    place = pick(replies, rng, is_record)
    for parent in objects(replies, place) if place is not None else []:
        parent[Random(shown(place or ())).choice(NEW_NAMES)] = rng.choice(["new", 7, True, None])
    return None if place is None else shown(place)


def reorder(replies: Replies, rng: Random) -> str | None:
    for value in [value for reply in replies for _, value in walk(reply)]:
        # A list of unlike things, or one whose order decides later requests, is not rows.
        if isinstance(value, list) and len(replies) == 1:
            if all(isinstance(item, dict) and item.keys() == value[0].keys() for item in value):
                rng.shuffle(value)
        elif isinstance(value, dict):
            pairs = rng.sample(list(value.items()), len(value))
            value.clear()
            value.update(pairs)
    return "keys and rows"


def empty_list(replies: Replies, rng: Random) -> str | None:
    def has_rows(place: Place, value: Json) -> bool:
        return (
            isinstance(value, list)
            and bool(value)
            and isinstance(value[0], dict)
            and all(isinstance(item, dict) for item in value)
        )

    place = pick(replies, rng, has_rows)
    for value in [value for reply in replies for at, value in walk(reply) if at == place]:
        if isinstance(value, list):
            value.clear()
    return None if place is None else shown(place)


def null(replies: Replies, rng: Random) -> str | None:
    """One value, in one place."""
    fields = [
        (place, parent, key)
        for reply in replies
        for place, parent in walk(reply)
        if isinstance(parent, dict)
        for key, value in parent.items()
        if has_value(key, value)
    ]
    if not fields:
        return None
    place, parent, key = rng.choice(fields)
    parent[key] = None
    return shown((*place, key))


def perturbed(before: Json, after: Json) -> Json:
    """`before`, with other values wherever `after` has a null or an empty list."""
    is_gone = after is None or after == []
    if isinstance(before, dict):
        return {
            key: perturbed(value, None if is_gone else after[key]) for key, value in before.items()
        }
    if isinstance(before, list):
        return [perturbed(value, None if is_gone else after[at]) for at, value in enumerate(before)]
    return unlike(before, Random(0)) if is_gone else before


BREAKING = [
    Mutation("field renamed", 5, rename),
    Mutation("field qualified", 5, qualify),
    Mutation(
        "field re-cased", 5, on_field(lambda *_: True, lambda key, value, _: {recased(key): value})
    ),
    Mutation("all keys re-cased", 5, recase_all),
    Mutation("field nested", 5, nest),
    Mutation("object flattened", 5, on_field(lambda _, value: isinstance(value, dict), flattened)),
    Mutation("container moved", 5, move_container),
    Mutation("reply wrapped", 5, wrap_reply),
    Mutation("rows wrapped", 5, wrap_rows),
    Mutation("two at once", 5, two_at_once),
    Mutation("field removed", 2, on_field(has_value, lambda *_: {}), is_repairable=False),
    Mutation(
        "field removed, another added",
        2,
        on_field(has_value, lambda _, value, rng: {rng.choice(NEW_NAMES): unlike(value, rng)}),
        is_repairable=False,
    ),
    Mutation(
        "field renamed twice",
        1,
        on_field(has_value, lambda _, value, rng: dict.fromkeys(rng.sample(NEW_NAMES, 2), value)),
        is_repairable=False,
    ),
]

HARMLESS = [
    Mutation("new field", 6, add_field),
    Mutation("new order", 6, reorder),
    Mutation("empty list", 6, empty_list),
    Mutation("null", 6, null),
]
