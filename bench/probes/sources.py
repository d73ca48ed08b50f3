"""The limits of programs, OpenAPI descriptions, MCP servers and packs."""

import json
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from measure import program

from . import wire
from .calls import LARGE, LATE, OVER
from .files import BAD, BROKEN
from .rig import GIB, KIB, MIB, Act, Case, Outcome, Rig, given

NOWHERE = ("--base-url", "http://127.0.0.1:1")
TOOL_SERVER = str(Path(__file__).with_name("tool_server.py"))


def describe(operations: dict[str, dict[str, object]], method: str = "post") -> dict[str, object]:
    paths = {f"/{name}": {method: {"operationId": name} | it} for name, it in operations.items()}
    return {"openapi": "3.1.0", "paths": paths}


def taking(schema: object, kind: str = wire.JSON) -> dict[str, object]:
    return {"requestBody": {"content": {kind: {"schema": schema}}}}


def add(rig: Rig, description: object, name: str = "api.json") -> Outcome:
    return rig.call("add", "openapi", "api", rig.write(name, description), *NOWHERE)


def using(operation: dict[str, object], line: str, size: int = 0) -> Act:
    def act(rig: Rig) -> Outcome:
        add(rig, describe({"op": operation}))
        return given(size, line)(rig)

    return act


def referring(count: int, make: Callable[[Rig, str], object]) -> Act:
    def act(rig: Rig) -> Outcome:
        for n in range(count):
            make(rig, f"{n}.json")
        return add(rig, describe({f"op{n}": taking({"$ref": f"{n}.json"}) for n in range(count)}))

    return act


def yaml_nodes(rig: Rig) -> Outcome:
    return add(rig, f"openapi: 3.1.0\na: &a [{'1,' * 8000}]\nb: [{'*a,' * 1000}]", "api.yaml")


def anchored_nodes(rig: Rig) -> Outcome:
    return add(rig, f"openapi: 3.1.0\na: &a [{'1,' * 1_000_001}]", "api.yaml")


def commands(rig: Rig, added: Outcome) -> Outcome:
    """The outcome of an `add`, with the names of the commands that it made as the data."""
    return replace(added, data=[it["command"] for it in rig.prepare("list", "--site", "api").data])


def chains(rig: Rig) -> Outcome:
    links = {f"r{n}": {"$ref": f"#/links/r{n - 1}"} for n in range(1, 33)}
    operations: dict[str, dict[str, object]] = {
        name: {"parameters": [{"$ref": f"#/links/r{length - 1}"}]}
        for name, length in [("short", 1), ("within", 32), ("past", 33)]
    }
    end = {"r0": {"name": "p", "in": "query"}}
    return commands(rig, add(rig, describe(operations) | {"links": links | end}))


def long_servers(rig: Rig) -> Outcome:
    def served(length: int) -> dict[str, object]:
        start = f"{NOWHERE[1]}/"
        variables = {"v": {"default": "x" * (length - len(start))}}
        return {"servers": [{"url": start + "{v}", "variables": variables}]}

    description = describe({"short": served(99), "within": served(8192), "past": served(8193)})
    return commands(rig, rig.call("add", "openapi", "api", rig.write("api.json", description)))


def together(parts: int) -> object:
    """A schema of so many parts. The last two have a field each."""
    return {"allOf": [*[{}] * (parts - 2), *({"properties": {it: {}}} for it in ("early", "late"))]}


def mostly_read_only(count: int) -> object:
    """A schema of so many fields, of which only the last two can be flags."""
    unsent = {f"field{n}": {"readOnly": True} for n in range(count - 2)}
    return {"properties": unsent | {"early": {}, "late": {}}}


def arguments(operation: dict[str, Any]) -> dict[str, Any]:
    return dict(operation["args_schema"]["properties"])


def is_early_only(operation: dict[str, Any]) -> bool:
    return arguments(operation).keys() & {"early", "late"} == {"early"}


def long_tool(rig: Rig) -> Outcome:
    tool = {"name": "op", "description": "Q" * 1001, "inputSchema": {"type": "object"}}
    server = {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "tools", "version": "1"},
    }
    results = {"initialize": server, "tools/list": {"tools": [tool]}}

    def answer(request: wire.Request) -> list[bytes]:
        message = json.loads(request.body or "{}")
        if "id" not in message:
            return wire.whole("", status=202)
        result = results.get(message["method"], {})
        return wire.as_json({"jsonrpc": "2.0", "id": message["id"], "result": result})

    rig.prepare("add", "mcp", "tools", "--url", rig.serve(answer))
    return rig.call("describe", "tools", "op")


def stored(name: str) -> Act:
    """Without its table, an import is read from its stored files."""

    def act(rig: Rig) -> Outcome:
        add(rig, describe({"op": {}}))
        (file,) = rig.home.rglob(name)
        file.with_name("operations").unlink()
        rig.sparse(file, GIB + 1)
        return rig.call("api", "op", "--dry-run")

    return act


def parameters(count: int) -> dict[str, object]:
    return {"parameters": [{"name": f"p{n}", "in": "query"} for n in range(count)]}


def fields(count: int, schema: object) -> object:
    return {"type": "object", "properties": {f"field{n}": schema for n in range(count)}}


def add_server(rig: Rig, tools: int = 1, pages: int = 1, padding: int = 0) -> Outcome:
    rig.callback(rig.call, "sources", "stop")
    sizes = map(str, (tools, pages, padding))
    return rig.call("add", "mcp", "tools", "--", sys.executable, TOOL_SERVER, *sizes)


def pack(count: int, size: int) -> Act:
    """An adapter and `count` names of one blob, which costs git next to nothing."""

    def act(rig: Rig) -> Outcome:
        def git(*words: str, text: str = "") -> str:
            line = [program("git"), "-c", "user.name=a", "-c", "user.email=a@a.test", *words]
            return subprocess.check_output(line, cwd=rig.work, env=rig.env, input=text, text=True)

        git("init", "--quiet", "--bare")
        blob = git("hash-object", "-w", "--stdin", text="#" * size).strip()
        site = git("mktree", text="".join(f"100644 blob {blob}\t{n}.yaml\n" for n in range(count)))
        top = git("mktree", text=f"040000 tree {site.strip()}\tsite\n")
        git("update-ref", "HEAD", git("commit-tree", "-m", "Add", top.strip()).strip())
        return rig.call("add", "git", str(rig.work), "--name", "pack", "--yes")

    return act


def wrapped(*line: str) -> Act:
    def act(rig: Rig) -> Outcome:
        rig.prepare("add", "cli", "it", "--effect", "read", "--command", line[0], "--", *line[1:])
        return rig.call("ext", "it")

    return act


def shown(operation: dict[str, object]) -> int:
    return json.dumps(operation["args_schema"]).count('"field')


CASES = [
    Case("A description in a file", given(128 * MIB + 1, "add openapi a big"), OVER, "128 MiB"),
    Case(
        "A description on the web",
        lambda rig: rig.call("add", "openapi", "a", rig.serve(wire.promising(128 * MIB + 1))),
        LARGE,
        "128 MiB",
    ),
    Case(
        "With the documents that it refers to",
        referring(2, lambda rig, name: rig.write(name, "{}" + " " * 64 * MIB)),
        "ok",
        "128 MiB",
        cpu=2,
        mb=300,
    ),
    Case("Their number", referring(5000, lambda rig, name: rig.write(name, {})), OVER, "5000"),
    Case("Nodes of YAML", yaml_nodes, OVER, "8000000", cpu=10, mb=1000),
    Case("Those under anchors", anchored_nodes, OVER, "1000000", cpu=3, mb=300),
    Case("A chain of `$ref`", chains, "ok", "32", lambda made: made == ["short", "within"]),
    Case(
        "A schema's parts",
        using(taking(together(257)), "describe api op"),
        "ok",
        holds=is_early_only,
    ),
    Case(
        "Its fields",
        using(taking(mostly_read_only(1025)), "describe api op"),
        "ok",
        holds=is_early_only,
    ),
    Case("A server's URL", long_servers, "ok", "8192", lambda made: made == ["short", "within"]),
    Case(
        "A command's name",
        lambda rig: commands(rig, add(rig, describe({"x" * 91: {}}))),
        "ok",
        holds=lambda made: made == ["x" * 90],
    ),
    Case(
        "The text about an argument",
        using(taking(fields(1, {"description": "Q" * 241})), "describe api op"),
        "ok",
        holds=lambda operation: arguments(operation)["field0"]["description"].count("Q") == 240,
    ),
    Case("About a tool", long_tool, "ok", holds=lambda it: it["description"].count("Q") == 1000),
    Case(
        "An operation's parameters",
        lambda rig: add(rig, describe({"wide": parameters(1001), "op": {}})),
        "ok",
        "1000",
    ),
    Case(
        "Fields that become flags",
        using(taking(fields(201, {"type": "string"})), "describe api op"),
        "ok",
        holds=lambda operation: shown(operation) == 200,
    ),
    Case(
        "Schemas that are shown",
        using(taking(fields(2, fields(160, {"type": "string"}))), "describe api op"),
        "ok",
        holds=lambda operation: shown(operation) == 2 + 160,
    ),
    Case(
        "Their levels",
        using(taking(fields(1, fields(1, fields(1, fields(1, fields(1, {})))))), "describe api op"),
        "ok",
        holds=lambda operation: shown(operation) == 1 + 3,
    ),
    Case(
        "Their descriptions",
        using(taking(fields(1, fields(49, {"description": "Q" * 128}))), "describe api op"),
        "ok",
        holds=lambda it: (shown(it), json.dumps(arguments(it)).count("Q")) == (1 + 49, 6 * KIB),
    ),
    Case("`--body @FILE`", using(taking({}), "api op --body @big", 16 * MIB + 1), BAD, "16 MiB"),
    Case(
        "A file that is sent",
        using(taking({}, "image/png"), "api op --body @big", 128 * MIB + 1),
        OVER,
        "128 MiB",
    ),
    Case("The output of `ext`", wrapped("yes"), LARGE, "10 MiB"),
    Case(
        "An MCP server's message",
        lambda rig: add_server(rig, padding=64 * MIB),
        LARGE,
        "64 MiB",
        cpu=3,
        mb=300,
    ),
    Case(
        "Pages of tools", lambda rig: add_server(rig, pages=1001), "upstream_error", "1000", cpu=2
    ),
    Case("A pack's files", pack(100_001, 1), OVER, "100000", cpu=5),
    Case("A pack's size", pack(513, MIB), OVER, "512 MiB"),
    Case("An import's stored definition", stored("definition.json"), BROKEN, "1 GiB"),
    Case("Its stored description", stored("described.json"), BROKEN, "1 GiB"),
]

WAITS = [Case("A call of `ext`", wrapped("sleep", "99"), LATE, "30s", waits=30)]
