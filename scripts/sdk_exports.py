#!/usr/bin/env python3
"""Compares all that helve-sdk exports, with every feature, with crates/helve-sdk/exports.txt.

usage: scripts/sdk_exports.py [--write]

A line that has gone or changed is a break, and a new one an addition. Either exits 1, unless
--write is given, which stores today's lines. A type of helve's that a signature has and the library
does not export is listed too, as `unexported::NAME`, since a user can still work with its values.

rustdoc is run by hand on what clippy has checked. Its JSON needs RUSTC_BOOTSTRAP, which given to
cargo would rebuild most dependencies.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

ROOT = Path(__file__).resolve().parent.parent
SNAPSHOT = ROOT / "crates/helve-sdk/exports.txt"
LIBRARY = "helve_sdk"

# The version of rustdoc's JSON that this reads.
FORMAT = 57

# As in .ci/run, so that neither makes the other check anything again.
CLIPPY = (
    "clippy --locked --workspace --all-targets --message-format=json-render-diagnostics"
    " -- -D warnings"
)

# The compiler implements these by itself, and no user can name them.
UNSTABLE = {"Freeze", "UnsafeUnpin", "StructuralPartialEq", "TrivialClone"}


def cargo(words: str) -> str:
    ran = subprocess.run(
        ["cargo", "--quiet", *words.split()], cwd=ROOT, stdout=subprocess.PIPE, check=False
    )
    if ran.returncode:
        sys.exit(f"`cargo {words}` failed")
    return ran.stdout.decode()


class Workspace:
    """The checked crates, and rustdoc's description of those that are helve's."""

    def __init__(self) -> None:
        self.artifacts: dict[str, Json] = {}
        for message in map(json.loads, cargo(CLIPPY).splitlines()):
            if message["reason"] != "compiler-artifact" or message["profile"]["test"]:
                continue
            # A library that is more than checked is a build script's own copy.
            is_checked = all(name.endswith(".rmeta") for name in message["filenames"])
            kinds = message["target"]["kind"]
            if "proc-macro" in kinds or (is_checked and {"lib", "rlib"} & set(kinds)):
                self.artifacts[message["package_id"]] = message
        host = cargo("--version --verbose").split("host: ")[1].split()[0]
        metadata = json.loads(
            cargo(f"metadata --locked --format-version=1 --filter-platform={host}")
        )
        self.needs = {node["id"]: node["deps"] for node in metadata["resolve"]["nodes"]}
        versions = {package["id"]: package["version"] for package in metadata["packages"]}
        self.versions = {
            Path(it["filenames"][0]).name: versions[id] for id, it in self.artifacts.items()
        }
        self.members = {
            package["name"].replace("-", "_"): package
            for package in metadata["packages"]
            if package["id"] in metadata["workspace_members"]
        }
        self.described: dict[str, Json] = {}
        library = self.members[LIBRARY]
        if off := set(library["features"]) - set(self.artifacts[library["id"]]["features"]):
            sys.exit(f"switch on {sorted(off)} in helve-sdk's dev-dependency on itself")

    def describe(self, name: str) -> Json:
        if name not in self.described:
            self.described[name] = self.run_rustdoc(name)
        return self.described[name]

    def run_rustdoc(self, name: str) -> Json:
        package = self.members[name]["id"]
        own = self.artifacts[package]
        command = ["rustdoc", own["target"]["src_path"], "--crate-type=lib", f"--crate-name={name}"]
        command += [f"--edition={own['target']['edition']}", "--cap-lints=allow"]
        command += ["-Zunstable-options", "--output-format=json"]
        command += [f"-Ldependency={Path(own['filenames'][0]).parent}"]
        command += [f'--cfg=feature="{feature}"' for feature in own["features"]]
        for need in self.needs[package]:
            if need["pkg"] in self.artifacts and any(not it["kind"] for it in need["dep_kinds"]):
                file = self.artifacts[need["pkg"]]["filenames"][0]
                command.append(f"--extern={need['name']}={file}")
        env = {"RUSTC_BOOTSTRAP": "1", "CARGO_PKG_VERSION": self.members[name]["version"]}
        with tempfile.TemporaryDirectory() as out:
            subprocess.run([*command, "-o", out], env=os.environ | env, cwd=ROOT, check=True)
            crate: Json = json.loads(Path(out, f"{name}.json").read_bytes())
        if crate["format_version"] != FORMAT:
            print(f"note: rustdoc wrote format {crate['format_version']}", file=sys.stderr)
        return crate


def tagged(value: Json | str) -> tuple[str, Any]:
    """The variant and the content of one of rustdoc's enums."""
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


def listed(before: str, parts: Iterable[str], after: str = "", between: str = ", ") -> str:
    """Nothing, if there are no parts."""
    text = between.join(parts)
    return before + text + after if text else ""


class Exports:
    """The name by which a user knows each item. An item is its crate and its id there."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.names: dict[tuple[str, int], str] = {}
        self.waiting: list[tuple[str, int, str]] = []
        self.others: set[str] = set()
        self.gather(LIBRARY, workspace.describe(LIBRARY)["root"], LIBRARY)

    def locate(self, crate: str, id: int) -> tuple[str, int] | str:
        """Where an item is defined, or its path if it is not helve's."""
        described = self.workspace.describe(crate)
        if described["index"].get(str(id), {}).get("crate_id") == 0:
            return crate, id
        summary = described["paths"][str(id)]
        home = summary["path"][0]
        # The modules between are often private, and move from release to release.
        if home in ("core", "alloc", "std"):
            return f"std::{summary['path'][1]}::{summary['path'][-1]}"
        if home not in self.workspace.members:
            # Users name this crate too, so a move to its next major version breaks them.
            file = Path(described["external_crates"][str(summary["crate_id"])]["path"])
            major, minor, *_ = self.workspace.versions[file.name].split(".")
            self.others.add(f"{LIBRARY}: exposes {home} {f'0.{minor}' if major == '0' else major}")
            return f"{home}::{summary['path'][-1]}"
        theirs = self.workspace.describe(home)["paths"].items()
        place = (summary["path"], summary["kind"])
        return home, next(int(key) for key, it in theirs if (it["path"], it["kind"]) == place)

    def gather(self, crate: str, id: int, path: str) -> None:
        if (first := self.names.setdefault((crate, id), path)) != path:
            self.others.add(f"{path}: use {first}")
            return
        self.waiting.append((crate, id, path))
        index = self.workspace.describe(crate)["index"]
        for child in index[str(id)]["inner"].get("module", {}).get("items", []):
            use = index[str(child)]["inner"].get("use")
            if not use:
                self.gather(crate, child, f"{path}::{index[str(child)]['name']}")
            elif use["is_glob"]:
                sys.exit(f"{path} must name what it takes from {use['source']}")
            elif isinstance(place := self.locate(crate, use["id"]), str):
                self.others.add(f"{path}::{use['name']}: use {place}")
            else:
                self.gather(*place, f"{path}::{use['name']}")

    def name(self, crate: str, id: int) -> str:
        place = self.locate(crate, id)
        if isinstance(place, str):
            return place
        if place not in self.names:
            item = self.workspace.describe(place[0])["index"].get(str(place[1]))
            if not item:
                return f"private::{self.workspace.describe(crate)['paths'][str(id)]['path'][-1]}"
            self.gather(*place, f"unexported::{item['name']}")
        return self.names[place]

    def lines(self) -> list[str]:
        lines: set[str] = set()
        features = self.workspace.members[LIBRARY]["features"]
        for feature in features.keys() - {"default"}:
            lines.add(
                f"{LIBRARY}: feature {feature}{' (default)' * (feature in features['default'])}"
            )
        while self.waiting:
            crate, id, path = self.waiting.pop()
            lines.update(Printer(self, crate).item(id, path))
        return sorted(line.replace(f"{LIBRARY}::", "") for line in lines | self.others)


class Printer:
    """Writes one crate's items much as Rust does, without the names of parameters."""

    def __init__(self, exports: Exports, crate: str) -> None:
        self.exports, self.crate = exports, crate
        self.described = exports.workspace.describe(crate)

    def get(self, id: int) -> Json:
        item: Json = self.described["index"][str(id)]
        return item

    def path(self, path: Json) -> str:
        return self.exports.name(self.crate, path["id"]) + self.arguments(path["args"])

    def arguments(self, arguments: Json | None) -> str:
        match tagged(arguments or "none"):
            case "none", _:
                return ""
            case "parenthesized", it:
                return f"({', '.join(map(self.type, it['inputs']))}){self.output(it['output'])}"
            case "angle_bracketed", it:
                parts = [*map(self.term, it["args"]), *map(self.constraint, it["constraints"])]
                return listed("<", parts, ">")
        raise NotImplementedError(arguments)

    def term(self, term: Json) -> str:
        kind, it = tagged(term)
        return self.type(it) if kind == "type" else str(it if kind == "lifetime" else it["expr"])

    def constraint(self, constraint: Json) -> str:
        kind, it = tagged(constraint["binding"])
        rest = f" = {self.term(it)}" if kind == "equality" else f": {self.bounds(it)}"
        return f"{constraint['name']}{self.arguments(constraint['args'])}{rest}"

    def output(self, type: Json | None) -> str:
        return f" -> {self.type(type)}" if type else ""

    def binder(self, parameters: list[Json]) -> str:
        return listed("for<", map(self.parameter, parameters), "> ")

    def bound(self, bound: Json) -> str:
        match tagged(bound):
            case "trait_bound", it:
                maybe = "?" if it["modifier"] == "maybe" else ""
                return self.binder(it["generic_params"]) + maybe + self.path(it["trait"])
            case "outlives", it:
                return str(it)
            case "use", it:
                return f"use<{', '.join(tagged(one)[1] for one in it)}>"
        raise NotImplementedError(bound)

    def bounds(self, bounds: list[Json]) -> str:
        return " + ".join(sorted(map(self.bound, bounds)))

    def type(self, type: Json) -> str:
        match tagged(type):
            case "resolved_path", it:
                return self.path(it)
            case "generic" | "primitive", it:
                return str(it)
            case "tuple", it:
                return f"({', '.join(map(self.type, it))}{',' * (len(it) == 1)})"
            case "slice", it:
                return f"[{self.type(it)}]"
            case "array", it:
                return f"[{self.type(it['type'])}; {it['len']}]"
            case "borrowed_ref", it:
                lifetime = f"{it['lifetime']} " if it["lifetime"] else ""
                return f"&{lifetime}{'mut ' * it['is_mutable']}{self.type(it['type'])}"
            case "raw_pointer", it:
                return f"*{'mut' if it['is_mutable'] else 'const'} {self.type(it['type'])}"
            case "impl_trait", it:
                return f"impl {self.bounds(it)}"
            case "dyn_trait", it:
                parts = [
                    self.binder(t["generic_params"]) + self.path(t["trait"]) for t in it["traits"]
                ]
                return f"dyn {' + '.join(filter(None, [*parts, it['lifetime']]))}"
            case "function_pointer", it:
                return self.binder(it["generic_params"]) + self.signature(it, "")
            case "qualified_path", it:
                owner = self.type(it["self_type"])
                if it["trait"] and it["trait"]["path"]:
                    owner = f"<{owner} as {self.path(it['trait'])}>"
                return f"{owner}::{it['name']}{self.arguments(it['args'])}"
        raise NotImplementedError(type)

    def parameter(self, parameter: Json) -> str:
        name: str = parameter["name"]
        match tagged(parameter["kind"]):
            case "lifetime", it:
                return name + listed(": ", it["outlives"], between=" + ")
            case "type", it:
                default = f" = {self.type(it['default'])}" if it["default"] else ""
                return name + listed(": ", [self.bounds(it["bounds"])]) + default
            case "const", it:
                return f"const {name}: {self.type(it['type'])}" + listed(
                    " = ", [it["default"] or ""]
                )
        raise NotImplementedError(parameter)

    def parameters(self, generics: Json) -> str:
        # An `impl Trait` argument is written where it stands.
        named = (it for it in generics["params"] if not tagged(it["kind"])[1].get("is_synthetic"))
        return listed("<", map(self.parameter, named), ">")

    def predicate(self, predicate: Json) -> str:
        match tagged(predicate):
            case "bound_predicate", it:
                subject = self.binder(it["generic_params"]) + self.type(it["type"])
                return f"{subject}: {self.bounds(it['bounds'])}"
            case "lifetime_predicate", it:
                return f"{it['lifetime']}: {' + '.join(it['outlives'])}"
        raise NotImplementedError(predicate)

    def where(self, generics: Json) -> str:
        return listed(" where ", sorted(map(self.predicate, generics["where_predicates"])))

    def signature(self, function: Json, parameters: str) -> str:
        words = [word for word in ("const", "async", "unsafe") if function["header"][f"is_{word}"]]
        inputs = ", ".join(
            "self: " * (name == "self") + self.type(type)
            for name, type in function["sig"]["inputs"]
        )
        head = " ".join([*words, "fn"])
        return f"{head}{parameters}({inputs}){self.output(function['sig']['output'])}"

    def fields(self, shape: Json | str, path: str, is_open: bool) -> tuple[str, list[str]]:
        """What a pattern needs to know of a struct or a variant, and a line for each field.

        One that users can write out whole names its fields, so that a new one is a break.
        """
        kind, it = tagged(shape)
        if it is None:
            return "", []
        ids = it if kind == "tuple" else it["fields"]
        shown = [self.get(id) for id in ids if id is not None]
        lines = [f"{path}.{f['name']}: {self.type(f['inner']['struct_field'])}" for f in shown]
        is_open = is_open or (None in ids if kind == "tuple" else it["has_stripped_fields"])
        names = ".." if is_open else ", ".join(sorted(field["name"] for field in shown))
        return (f" ({names})" if kind == "tuple" else f" {{ {names} }}"), lines

    def item(self, id: int, path: str, note: str = "") -> Iterator[str]:
        item = self.get(id)
        kind, it = tagged(item["inner"])
        is_open = "non_exhaustive" in item["attrs"]
        head = f"{path}: {'#[non_exhaustive] ' * is_open}"
        generics = it.get("generics") if isinstance(it, dict) else None
        parameters, where = (
            (self.parameters(generics), self.where(generics)) if generics else ("", "")
        )
        match kind:
            case "module" | "macro":
                yield head + kind
            case "function":
                yield head + self.signature(it, parameters) + where + note
            case "constant" | "assoc_const" | "static":
                word = "static" if kind == "static" else "const"
                yield f"{head}{word} {self.type(it['type'])}{note}"
            case "type_alias" | "assoc_type":
                bounds = listed(": ", [self.bounds(it.get("bounds", []))])
                value = f" = {self.type(it['type'])}" if it["type"] else ""
                yield f"{head}type{parameters}{bounds}{value}{where}{note}"
            case "struct" | "variant":
                shape, fields = self.fields(it["kind"], path, is_open)
                yield head + kind + parameters + shape + where
                yield from fields
            case "enum":
                variants = {self.get(id)["name"]: id for id in it["variants"]}
                # A match needs every variant, so one more changes this line.
                names = ".." if is_open else ", ".join(sorted(variants))
                yield f"{head}enum{parameters} {{ {names} }}{where}"
                for name, variant in variants.items():
                    yield from self.item(variant, f"{path}::{name}")
            case "trait":
                required = []
                for member in map(self.get, it["items"]):
                    inner = tagged(member["inner"])[1]
                    if not inner.get("has_body", inner.get("value", inner.get("type"))):
                        required.append(member["name"])
                    yield from self.item(member["id"], f"{path}::{member['name']}")
                words = f"{'unsafe ' * it['is_unsafe']}trait{parameters}"
                bounds = listed(": ", [self.bounds(it["bounds"])])
                yield f"{head}{words}{bounds}{where} requires {{ {', '.join(sorted(required))} }}"
                if it["is_dyn_compatible"]:
                    yield f"{head}dyn compatible"
            case _:
                raise NotImplementedError(f"{path} is a {kind}")
        if kind in ("struct", "enum", "trait"):
            for block in it["implementations" if kind == "trait" else "impls"]:
                impl = self.get(block)["inner"]["impl"]
                # A type of helve's lists its own traits, if a user can reach it at all.
                subject = impl["for"].get("resolved_path")
                is_own = subject and isinstance(
                    self.exports.locate(self.crate, subject["id"]), tuple
                )
                if not (kind == "trait" and is_own):
                    yield from self.impl(impl, path)

    def impl(self, impl: Json, path: str) -> Iterator[str]:
        trait = impl["trait"]
        if impl["blanket_impl"] or impl["is_negative"] or (trait and trait["path"] in UNSTABLE):
            return
        parameters, where = self.parameters(impl["generics"]), self.where(impl["generics"])
        subject = self.type(impl["for"])
        members = list(map(self.get, impl["items"]))
        if trait:
            types = [
                f"type {member['name']} = {self.type(member['inner']['assoc_type']['type'])}"
                for member in members
                if "assoc_type" in member["inner"]
            ]
            target = f" for {subject}" * (subject != path)
            body = listed(" { ", sorted(types), " }")
            yield f"{path}: impl{parameters} {self.path(trait)}{target}{where}{body}"
            return
        note = f" in impl{parameters} {subject}{where}" * (subject != path)
        for member in members:
            yield from self.item(member["id"], f"{path}::{member['name']}", note)


def main() -> int:
    parser = argparse.ArgumentParser(description=(__doc__ or "").splitlines()[0])
    parser.add_argument("--write", action="store_true", help="store today's exports")
    write = parser.parse_args().write
    today = Exports(Workspace()).lines()
    stored = SNAPSHOT.read_text().splitlines() if SNAPSHOT.exists() else []
    breaks, additions = sorted(set(stored) - set(today)), sorted(set(today) - set(stored))
    for word, lines in (("break", breaks), ("addition", additions)):
        for line in lines:
            print(f"{word}: {line}")
    print(f"{len(today)} exports: {len(breaks)} removed or changed, {len(additions)} new")
    if write:
        SNAPSHOT.write_text("".join(f"{line}\n" for line in today))
    elif breaks or additions:
        print("Undo each break, and store the additions with scripts/sdk_exports.py --write.")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
