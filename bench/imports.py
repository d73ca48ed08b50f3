"""Importing a large OpenAPI description, and calling an MCP server that is kept warm."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from measure import Bench, Command, Figure, program, take_turns

SERVER = Path(__file__).resolve().parent.parent / "target/js-tools/node_modules/.bin"
RESOURCES, FIELDS = 1000, 28


def write_description(path: Path) -> None:
    """Over 10 MB: three operations on each resource, whose schema refers to the next one's."""

    def to(number: int) -> dict[str, object]:
        return {"$ref": f"#/components/schemas/Thing{number % RESOURCES}"}

    def operation(verb: str, number: int) -> dict[str, object]:
        content = {"content": {"application/json": {"schema": to(number)}}}
        page = {"name": "page", "in": "query", "schema": {"type": "integer", "minimum": 1}}
        return {
            "operationId": f"{verb}Thing{number}",
            "summary": f"{verb} one thing of kind {number}",
            "parameters": [{"name": "id", "in": "path", "required": True}, page],
            "responses": {"200": {"description": "The thing", **content}},
        } | ({} if verb == "get" else {"requestBody": content})

    field = {"type": "string", "description": "What the service says of this field. " * 6}
    fields: dict[str, object] = {f"field_{number}": field for number in range(FIELDS)}
    paths = {
        f"/things{number}/{{id}}": {
            verb: operation(verb, number) for verb in ("get", "put", "post")
        }
        for number in range(RESOURCES)
    }
    schemas = {
        f"Thing{number}": {"type": "object", "properties": fields | {"next": to(number + 1)}}
        for number in range(RESOURCES)
    }
    document = {"openapi": "3.1.0", "paths": paths, "components": {"schemas": schemas}}
    path.write_text(json.dumps(document, indent=2))


def description(bench: Bench, origin: str, file: Path) -> Iterator[Figure]:
    path = bench.folder / "description.json"
    write_description(path)
    add = [bench.helve, "add", "openapi", "things", str(path), "--base-url", origin]
    if int(bench.output([*add, "--pluck", "operations"])) != 3 * RESOURCES:
        sys.exit("the description was not imported whole")
    name = f"Importing {3 * RESOURCES:,} operations, {path.stat().st_size / 1e6:.0f} MB"
    yield bench.ratio(name, 9, add, [program("jq"), ".", str(path)], 3.0)

    call = [bench.helve, "things", "get-thing500", "--id", file.name, "-f", "json"]
    if json.loads(bench.output(call))["data"] != json.loads(file.read_text()):
        sys.exit("the imported operation gave another reply")
    curl = [program("curl"), "--silent", "--fail", f"{origin}/things500/{file.name}"]
    yield bench.ratio("A call of an imported operation", 200, call, curl, 1.0)


def server(bench: Bench, name: str, args: Command, tool: Command) -> Figure:
    binary = SERVER / f"mcp-server-{name}"
    if not binary.exists():
        sys.exit(f"{binary} is not installed; scripts/test installs it")
    bench.output([bench.helve, "add", "mcp", name, "--", str(binary), *args])
    call, stop = [bench.helve, name, *tool], [bench.helve, "sources", "stop"]

    def sample(is_cold: bool) -> float:
        if is_cold:
            bench.output(stop)
        return bench.time(call)

    try:
        cold, warm = take_turns(15, [True, False], sample)
    finally:
        bench.output(stop)
    title = f"A warm call of `server-{name}`"
    return Figure(title, f"{warm:.1f} ms", f"cold {cold:.1f} ms", warm / cold, 0.1)


def figures(bench: Bench, origin: str, file: Path) -> Iterator[Figure]:
    yield from description(bench, origin, file)
    yield server(bench, "everything", [], ["echo", "--message", "hello"])
    yield server(bench, "filesystem", [str(file.parent)], ["read-text-file", "--path", str(file)])
