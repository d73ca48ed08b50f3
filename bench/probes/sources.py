"""The limits of programs, OpenAPI descriptions, MCP servers and packs."""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from measure import program

from . import wire
from .calls import LARGE, LATE, OVER
from .files import BAD
from .rig import MIB, Act, Case, Outcome, Rig, given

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
]

WAITS = [Case("A call of `ext`", wrapped("sleep", "99"), LATE, "30s", waits=30)]
