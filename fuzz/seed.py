#!/usr/bin/env python3
"""Fills a target's corpus from the project's adapters, fixtures, tests and manual.

Usage: seed.py TARGET FOLDER
"""

import hashlib
import json
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
CASES = ROOT / "crates/helve/tests/cases"
ROW = '{"a": [1, "b", null], "title": "<b>Ash</b> 斧😀", "id": -2.5, "url": "http://a.test/b.c"}'
# A string, or else a value that is a Rust expression with at most two levels of brackets.
VALUE = re.compile(r'"(?:\\.|[^"\\])*"|(?<=: )[a-z_][\w.!&]*(?:\((?:[^()]|\([^()]*\))*\))?')


def read(*patterns: str) -> Iterator[str]:
    for pattern in patterns:
        yield from (path.read_text() for path in sorted(ROOT.glob(pattern)))


def objects(*patterns: str) -> Iterator[dict[str, Any]]:
    """Each JSON object that is written in these files, with text in the place of Rust's values."""

    def plain(value: re.Match[str]) -> str:
        return value[0] if value[0][0] == '"' or value[0] in ("true", "false", "null") else '"a"'

    for text in read(*patterns):
        for start in re.finditer(r'\{\s*"', text):
            source = VALUE.sub(plain, text[start.start() : start.start() + 2000])
            try:
                yield json.JSONDecoder().raw_decode(re.sub(r",(\s*[]}])", r"\1", source))[0]
            except ValueError:
                continue


def templates() -> Iterator[str]:
    for path in sorted([*ROOT.glob("adapters/*/*.yaml"), *CASES.glob("*/adapter.yaml")]):
        text, reply = path.read_text().replace("BASE_URL", "http://a.test"), ROW
        if (fixture := path.with_suffix(".har")).exists():
            for entry in json.loads(fixture.read_text())["log"]["entries"][:1]:
                reply = entry["response"].get("content", {}).get("text", ROW)
        if (case := path.with_name("case.json")).exists():
            for route in json.loads(case.read_text()).get("routes", [])[:1]:
                reply = route.get("body", ROW)
        yield f"{text}\0{reply}"
        yield from (f"{hole}\0{reply}" for hole in re.findall(r"\$\{\{[^|\n]* \| .*\}\}", text))


def sse() -> Iterator[str]:
    for event in objects("crates/helve/tests/cli/agent/*.rs", "crates/helve-model/src/*.rs"):
        yield f"data: {json.dumps(event)}\n\n"
    yield from map(json.dumps, objects("crates/helve/tests/cli/browser/wheel/services.rs"))


def har() -> Iterator[str]:
    for text in read("adapters/*/*.har"):
        log = json.loads(text)["log"]
        parts = [{key: it[key] for key in ("request", "response")} for it in log["entries"]]
        yield json.dumps({"log": {"entries": parts}})
    yield from read("adapters/hackernews/*.har")
    replies = [("text/html", page) for page in read("crates/helve/tests/pages/*.html")]
    for text in read("crates/helve/tests/cases/*/case.json"):
        for route in json.loads(text).get("routes", [])[:1]:
            replies.append((route.get("headers", {}).get("Content-Type"), route.get("body")))
    for kind, body in replies:
        asked = {"method": "GET", "url": "http://a.test/items?q=ash"}
        answer = {"status": 200, "content": {"mimeType": kind, "text": body}}
        yield json.dumps({"log": {"entries": [{"request": asked, "response": answer}]}})


def openapi() -> Iterator[str]:
    for found in objects("crates/helve/tests/cli/imports/openapi.rs"):
        body = {"requestBody": {"content": {"application/json": {"schema": found}}}}
        operation = {"parameters": [found]} if "in" in found else body
        paths = found if min(found).startswith("/") else {"/a": {"post": operation}}
        yield json.dumps({"openapi": "3.1.0", "paths": paths})


def plans() -> Iterator[str]:
    sources = ("crates/helve-ui/src/plan/tests.rs", "crates/helve/tests/cli/browser/plans.rs")
    for found in objects(*sources, "docs/browser.md", "docs/desktop.md"):
        yield json.dumps(found if "steps" in found else {"steps": [found]})
        yield json.dumps({"steps": [{"type": "click", "ref": "e1", "expect": found}]})


def rules() -> Iterator[str]:
    for text in read("crates/helve/src/commands/policy/starter.yaml"):
        yield text.replace("  # -", "  -").replace("  #   ", "    ")
    for found in objects("crates/helve/tests/cli/rules.rs", "docs/security.md"):
        rule = found if "match" in found else {"id": "a", "decision": "allow", "match": found}
        file = {"schema_version": "2", "default": "deny", "rules": [rule]}
        yield json.dumps(found if "rules" in found else file) + "\0https://a.test"


SEEDS: dict[str, Callable[[], Iterator[str]]] = {
    seeds.__name__: seeds for seeds in (templates, sse, har, openapi, plans, rules)
}

if __name__ == "__main__":
    target, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for seed in (text.encode() for text in (*SEEDS[target](), *read(f"fuzz/seeds/{target}/*"))):
        (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
