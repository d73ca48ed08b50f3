"""The limits of repair and learning."""

import json
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import reduce

from . import wire
from .files import BAD, nonsense
from .rig import MIB, Act, Case, Outcome, Rig, given


def noticing(make: Callable[[], object]) -> Act:
    """The data is whether a renamed field is noticed in a small reply, and beside this ballast."""

    def act(rig: Rig) -> Outcome:
        replies: list[object] = []
        fetch = {"fetch": {"url": rig.serve(lambda _: wire.as_json(replies[-1]))}}
        rig.install(fetch, {"map": {"id": "${{ item.id }}", "name": "${{ item?.userName }}"}})
        noticed = []
        ballast: object
        for ballast in ("", make()):
            (rig.home / "shapes/t/op.json").unlink(missing_ok=True)
            for key in ("userName", "user_name"):
                replies.append({"id": 1, key: "Ash", "more": ballast})
                outcome = rig.call("t", "op")
            noticed.append("user_name" in outcome.text)
        return replace(outcome, data=noticed)

    return act


def shape_of(reply: object) -> Act:
    """The data is the text of the shape that is kept."""

    def act(rig: Rig) -> Outcome:
        outcome = rig.pipeline({"fetch": {"url": rig.host(json.dumps(reply))}})
        return replace(outcome, data=(rig.home / "shapes/t/op.json").read_text())

    return act


def is_early_only(shape: str) -> bool:
    return "early" in shape and "late" not in shape


def inside(levels: int, value: object) -> object:
    return reduce(lambda inner, _: {"a": inner}, range(levels), value)


def har(exchanges: Iterable[tuple[str, object]]) -> object:
    def entry(path: str, reply: object) -> object:
        content = {"mimeType": wire.JSON, "text": json.dumps(reply)}
        return {
            "request": {"method": "GET", "url": f"http://127.0.0.1:1/{path}", "headers": []},
            "response": {"status": 200, "headers": [], "content": content},
        }

    return {"log": {"entries": [entry(*exchange) for exchange in exchanges]}}


def items(word: str, padding: int = 0) -> object:
    rows = [{"id": n, "title": f"{word} number {n}", "price": n * 3} for n in range(5)]
    return {"items": rows, "padding": " " * padding}


def learn(rig: Rig, exchanges: Iterable[tuple[str, object]], *flags: str) -> Outcome:
    return rig.call("learn", "shop", "--har", rig.write("a.har", har(exchanges)), *flags)


def polls(rig: Rig) -> Outcome:
    """The data is whether a reply that is too long is come to, as the 20th poll and the 21st."""
    warned = []
    for before in (19, 20):
        replies = [items("a")] * before + [items("a", 8 * MIB)]
        outcome = learn(rig, [(f"api/news?t={n}", it) for n, it in enumerate(replies)], "--dry-run")
        warned.append("8 MiB" in outcome.text)
    return replace(outcome, data=warned)


def endpoints(rig: Rig) -> Outcome:
    exchanges = [
        (f"api/{word}", {word: [{word: "a", "id": 1}] * 3}) for word in nonsense(301).split()
    ]
    return learn(rig, exchanges, "--max", "301", "--dry-run")


def searches(count: int, padding: int = 0) -> list[tuple[str, object]]:
    return [(f"api/search?q={word}", items(word, padding)) for word in nonsense(count).split()]


def delivery(rig: Rig) -> Outcome:
    ways = [{"id": f"s{n}", "kind": "manual", "label": "a", "priority": n} for n in range(1001)]
    spec = {"objective": {"id": "a", "goal": "b"}, "strategies": ways}
    return rig.call("delivery", "assess", rig.write("spec.json", spec))


CASES = [
    Case(
        "Replies that are held to a shape",
        noticing(lambda: "x" * 4 * MIB),
        "ok",
        holds=lambda noticed: noticed == [True, False],
    ),
    Case(
        "A shape's paths",
        noticing(lambda: dict.fromkeys(nonsense(40).split(), dict.fromkeys(nonsense(100).split()))),
        "ok",
        holds=lambda noticed: noticed == [True, False],
    ),
    Case("Its levels", shape_of(inside(15, {"early": {"late": 1}})), "ok", holds=is_early_only),
    Case("Its items", shape_of([*[{}] * 31, {"early": 1}, {"late": 1}]), "ok", holds=is_early_only),
    Case("The time of a repair", given(0, "repair t op --timeout 301"), BAD, "300"),
    Case("A HAR file for `learn`", given(256 * MIB + 1, "learn shop --har big"), BAD, "256 MiB"),
    Case("One reply", lambda rig: learn(rig, searches(2) + searches(1, 8 * MIB)), "ok", "8 MiB"),
    Case(
        "All replies", lambda rig: learn(rig, searches(7, 7 * MIB)), "ok", "48 MiB", cpu=4, mb=400
    ),
    Case("Their number", lambda rig: learn(rig, searches(2001)), "ok", "2000", cpu=2),
    Case("Polls", polls, "ok", holds=lambda warned: warned == [True, False]),
    Case("Endpoints", endpoints, "ok", holds=lambda learned: len(learned) == 300, cpu=3),
    Case(
        "An endpoint's parameters",
        lambda rig: learn(
            rig, [*searches(2), (f"api/wide?{nonsense(201).replace(' ', '=1&')}=1", items("a"))]
        ),
        "ok",
        "200",
    ),
    Case("A delivery spec", given(16 * MIB + 1, "delivery assess big"), BAD, "16 MiB"),
    Case("Its strategies", delivery, BAD, "1000"),
]

WAITS: list[Case] = []
