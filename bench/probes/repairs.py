"""The limits of repair and learning."""

import json
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import reduce

from . import wire
from .calls import LATE, OVER, numbers
from .files import BAD, nonsense
from .rig import MIB, Act, Case, Outcome, Rig, given, succeeded


def noticing(make: Callable[[], object]) -> Act:
    """The data is whether a renamed field is noticed in a small reply, and beside this ballast."""

    def act(rig: Rig) -> Outcome:
        replies: list[object] = []
        row = {"id": "${{ item.id }}", "name": "${{ item?.userName }}"}
        rig.install(changing(rig, replies), {"map": row})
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


def changing(rig: Rig, replies: list[object]) -> dict[str, object]:
    """A step that fetches the last of `replies`."""
    return {"fetch": {"url": rig.serve(lambda _: wire.as_json(replies[-1]))}}


def drifting(count: int, change: Callable[[str], dict[str, str]]) -> Act:
    """`change` gives what becomes of each field. The data is whether each is warned of."""

    def act(rig: Rig) -> Outcome:
        keys = [f"{word}Name" for word in nonsense(count).split()]
        replies: list[object] = [[{"id": 1} | {key: key for key in keys}]]
        row = {key: "${{ item?." + key + " }}" for key in ["id", *keys]}
        succeeded(rig.pipeline(changing(rig, replies), {"map": row}))
        replies.append([{"id": 1} | {new: it for key in keys for new, it in change(key).items()}])
        outcome = rig.call("t", "op")
        return replace(outcome, data=[f"{key}`" in outcome.text for key in keys])

    return act


def rounds(rig: Rig) -> Outcome:
    """Each reply names the next, so a round gets one request further than the one before.

    The data is what comes of 8 and of 9 requests, and how many of them a repair sends.
    """
    key, heard, found = "", [], []

    def answer(request: wire.Request) -> Iterable[bytes]:
        heard.append(request)
        return wire.as_json({key: {"page": request.number + 1}})

    url = rig.serve(answer)
    onward = [{"select": "nextPage"}, {"fetch": {"url": url + "/${{ data.page }}"}}]
    for count in (8, 9):
        key = "nextPage"
        (rig.home / "shapes/t/op.json").unlink(missing_ok=True)
        succeeded(rig.pipeline({"fetch": {"url": url + "/0"}}, *onward * (count - 1)))
        key = "next_page"
        heard.clear()
        outcome = rig.call("repair", "t", "op", "--propose")
        found.append((outcome.code, len(heard)))
    return replace(outcome, data=found)


def long_replies(rig: Rig) -> Outcome:
    """A field is renamed, in 256 replies of over 1 MiB. The data counts the repair's requests."""
    reply, heard = wire.as_json({"userName": "Ash"}), []

    def answer(request: wire.Request) -> Iterable[bytes]:
        heard.append(request)
        return reply

    fetch = {"url": rig.serve(answer) + "/${{ item }}"}
    succeeded(rig.pipeline(numbers(256), {"fetch": fetch}, {"map": {"a": "${{ item.userName }}"}}))
    reply = wire.whole(json.dumps({"user_name": "Ash"}).ljust(MIB + 1))
    heard.clear()
    return replace(rig.call("repair", "t", "op", "--propose"), data=len(heard))


def long_fixture(rig: Rig) -> Outcome:
    """Only its values tell where a field went, and only the fixture has those.

    The data is whether it is repaired with a fixture of 16 MiB, and of a byte more.
    """
    replies: list[object] = [{"id": 1, "wood": "Hickory handle"}]
    fixture, repaired = rig.home / "adapters/t/op.har", []
    rig.install(changing(rig, replies), {"map": {"id": "${{ item.id }}", "a": "${{ item.wood }}"}})
    rig.prepare("t", "op", "--har", str(fixture))
    replies.append({"id": 1, "left": "Hickory handle", "right": "Iron wedge"})
    for size in (16 * MIB, 16 * MIB + 1):
        rig.write(fixture, fixture.read_bytes().ljust(size))
        outcome = rig.call("repair", "t", "op", "--propose")
        repaired.append(outcome.code == "ok")
    return replace(outcome, data=repaired)


def reverts(rig: Rig) -> Outcome:
    """The data is whether ten reverts of eleven repairs leave the file as the first made it."""
    replies: list[object] = [{"id": 1, "userName": "Ash"}]
    file, texts = rig.home / "adapters/t/op.yaml", []
    rig.install(changing(rig, replies), {"map": {"a": "${{ item.userName }}"}})
    for n in range(11):
        rig.prepare("t", "op")
        replies.append({"id": 1, f"user{'_' * (n + 1)}name": "Ash"})
        rig.prepare("repair", "t", "op", "--apply")
        texts.append(file.read_text())
    for _ in range(10):
        rig.prepare("repair", "t", "op", "--revert")
    return replace(rig.call("repair", "t", "op", "--revert"), data=file.read_text() == texts[0])


def unanswered(rig: Rig) -> Outcome:
    rig.install({"fetch": {"url": rig.serve(wire.silence)}})
    return rig.call("repair", "t", "op")


def keyed(count: int) -> object:
    return dict.fromkeys(nonsense(count).split(), 1)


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


def compared(rig: Rig) -> Outcome:
    """The data is whether a parameter that varies in the 100th request, or the 101st, is found."""
    found = []
    for before in (99, 100):
        woods = ["ash"] * before + ["oak"]
        pairs = zip(searches(before + 1), woods, strict=True)
        exchanges = [(f"{path}&wood={wood}", reply) for (path, reply), wood in pairs]
        outcome = learn(rig, exchanges, "--dry-run")
        found.append("args.wood" in outcome.text)
    return replace(outcome, data=found)


def delivery(strategies: int, attempts: int) -> Act:
    way = {"kind": "manual", "label": "a", "priority": 1}
    attempt = {"strategy_id": "s0", "run_id": "r", "summary": {"status": "failed"}}
    spec = {
        "objective": {"id": "a", "goal": "b"},
        "strategies": [way | {"id": f"s{n}"} for n in range(strategies)],
        "attempts": [attempt | {"id": f"a{n}", "ordinal": n + 1} for n in range(attempts)],
    }
    return lambda rig: rig.call("delivery", "assess", rig.write("spec.json", spec))


CASES = [
    Case(
        "Replies that are held to a shape",
        noticing(lambda: "x" * 4 * MIB),
        "ok",
        holds=lambda noticed: noticed == [True, False],
    ),
    Case(
        "Moves",
        drifting(14, lambda key: {key.replace("Name", "_name"): key}),
        "ok",
        holds=lambda warned: warned[:13] == [True] * 12 + [False],
    ),
    Case(
        "Losses",
        drifting(13, lambda _: {}),
        "ok",
        holds=lambda warned: warned == [True] * 12 + [False],
    ),
    Case(
        "Rounds",
        rounds,
        "selector_miss",
        "8 rounds",
        lambda found: found == [("ok", 8), ("selector_miss", 8)],
    ),
    Case(
        "A shape's paths",
        noticing(lambda: dict.fromkeys(nonsense(40).split(), dict.fromkeys(nonsense(100).split()))),
        "ok",
        holds=lambda noticed: noticed == [True, False],
    ),
    Case("Its levels", shape_of(inside(15, {"early": {"late": 1}})), "ok", holds=is_early_only),
    Case("Its items", shape_of([*[{}] * 31, {"early": 1}, {"late": 1}]), "ok", holds=is_early_only),
    Case(
        "An object's keys",
        shape_of({"within": keyed(200), "past": keyed(201)}),
        "ok",
        holds=lambda shape: (shape.count('"qx'), shape.count('"*"')) == (200, 1),
    ),
    Case(
        "Replies that a repair works on",
        long_replies,
        OVER,
        "256 MiB",
        lambda sent: sent <= 256,
        cpu=6,
        mb=1000,
    ),
    Case(
        "A recording that it compares with",
        long_fixture,
        "selector_miss",
        holds=lambda repaired: repaired == [True, False],
    ),
    Case("Repairs that can be undone", reverts, BAD, "no repair", lambda is_first: is_first),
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
    Case("Its requests", compared, "ok", holds=lambda found: found == [True, False]),
    Case("A delivery spec", given(16 * MIB + 1, "delivery assess big"), BAD, "16 MiB"),
    Case("Its strategies", delivery(1001, 0), BAD, "1000"),
    Case("With its attempts", delivery(1, 1000), BAD, "1000"),
]

WAITS = [Case("A call of `repair`", unanswered, LATE, "90s", waits=90)]
