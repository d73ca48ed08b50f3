#!/usr/bin/env python3
"""Writes the linker script that puts the code of common commands together in the binary.

usage: bench/layout.py

It builds the release binary with a link map, runs those commands under callgrind, and rewrites
crates/helve/layout.ld for the next build. It needs x86-64 Linux, valgrind, openssl and Chromium.
"""

import os
import re
import shlex
import subprocess
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import browser
import serving
from measure import Bench, program
from run import ROOT, Origins, install, prepared, write_rules

SCRIPT = ROOT / "crates/helve/layout.ld"
HEAD = """\
/* Written by bench/layout.py. Each line names a crate, and the starts of its functions' names.
   One that matches nothing does no harm. */
"""

# A shorter name is used if it brings in no more unused code than this, in bytes.
SLACK = 4096

# In lld's map: a section's address, size, object file and name.
SECTION = re.compile(r"^ *(\w+) +\w+ +(\w+) +\d+ +(.+):\(\.text\.(\S+)\)$", re.MULTILINE)
CRATE = re.compile(r"\.(\w+)\.\w+-cgu")

# The parts of a name that differ between builds: a hash at its end, or a crate's within it.
SUFFIX, CRATE_HASH = re.compile(r"(?<=17h)[0-9a-f]{16}E.*|\.llvm\..*"), re.compile(r"Cs\w+?_")

Workload = Callable[[Bench, Bench, Origins], None]


@dataclass(frozen=True, eq=False)
class Function:
    stem: str
    address: int
    size: int

    def has_any(self, ordered: list[int]) -> bool:
        return bisect_left(ordered, self.address) < bisect_left(ordered, self.address + self.size)


def run_warm(plain: Bench, traced: Bench, *lines: str) -> None:
    """Each line runs untraced first, so that what it does only once is left out."""
    for line in lines:
        for bench in (plain, traced):
            bench.output([bench.helve, *shlex.split(line)])


def verbs(plain: Bench, traced: Bench, _: Origins) -> None:
    tool = browser.Tool(plain, [plain.helve, "browser", "-s", "b"], "", [], [])
    with browser.site(plain.folder / "site") as origin:
        try:
            tool.run("open", f"{origin}/form.html")
            button, field = tool.ref('button "Add'), tool.ref('textbox "Name')
            lines = ["url", "snapshot", f"click {button}", f"fill {field} Ines", "press Tab"]
            run_warm(plain, traced, *(f"browser -s b {line}" for line in lines))
        finally:
            tool.run("session", "stop")


def calls(plain: Bench, traced: Bench, at: Origins) -> None:
    install(plain, "strict", f"{at.http}/30.json")
    install(plain, "legacy", f"{at.http}/30.json", "")
    run_warm(plain, traced, "bench strict -f json", "bench legacy")


def rules(plain: Bench, traced: Bench, _: Origins) -> None:
    for file in write_rules(plain.folder):
        env = plain.env | {"HELVE_PERMISSION_RULES_PATH": str(file)}
        run_warm(replace(plain, env=env), replace(traced, env=env), "bench strict")


def lookups(plain: Bench, traced: Bench, _: Origins) -> None:
    run_warm(plain, traced, "search hacker news frontpage", "describe bench strict", "describe git")


def tls(plain: Bench, traced: Bench, at: Origins) -> None:
    install(plain, "secure", f"{at.https}/30.json")
    run_warm(plain, traced, "bench secure")


def server(plain: Bench, traced: Bench, _: Origins) -> None:
    for bench in (plain, traced):
        with serving.server(bench) as process:
            client = serving.on_stdio(process)
            client.list_tools()
            client.data("helve_search", query="hacker news frontpage")
            client.data("helve_run", site="bench", command="strict")
            process.communicate()


# Each adds what those before it did not run.
WORKLOADS: list[Workload] = [verbs, calls, rules, lookups, tls, server]


def build(link_map: Path) -> Path:
    command = ["cargo", "rustc", "--locked", "--release", "--package", "helve", "--bin", "helve"]
    subprocess.run([*command, "--", f"-Clink-arg=-Wl,-Map={link_map}"], cwd=ROOT, check=True)
    return ROOT / "target/release/helve"


def trace(binary: Path) -> Iterator[tuple[str, list[int]]]:
    """Each workload's name, and the addresses of the instructions that it runs, in order."""
    with prepared(binary) as (plain, at):
        plain = replace(plain, env=plain.env | {"HELVE_BROWSER_PATH": program("chromium")})
        wrapper, dumps = plain.folder / "traced", plain.folder / "dumps"
        # With more cores helve asks the vDSO which one it is on, and valgrind has unmapped that.
        words = ["taskset", "-c", str(min(os.sched_getaffinity(0))), program("valgrind"), "-q"]
        words += ["--tool=callgrind", "--dump-instr=yes", "--compress-pos=no"]
        words += [f"--callgrind-out-file={dumps}/%p", str(binary)]
        wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        wrapper.chmod(0o755)
        dumps.mkdir()
        for workload in WORKLOADS:
            workload(plain, replace(plain, helve=str(wrapper)), at)
            run: set[str] = set()
            for dump in dumps.iterdir():
                run.update(re.findall(r"^0x\w+", dump.read_text(), re.MULTILINE))
                dump.unlink()
            yield workload.__name__, sorted(int(address, 16) for address in run)


def functions(link_map: Path) -> dict[str, list[Function]]:
    """By a pattern for their object files. Those written in C are still in their archives."""
    found = defaultdict(list)
    for address, size, file, name in SECTION.findall(link_map.read_text()):
        crate, stem = CRATE.search(Path(file).name), CRATE_HASH.sub("Cs*_", SUFFIX.sub("", name))
        files = f"*.{crate[1]}.*" if crate else "*.rlib:*"
        found[files].append(Function(stem, int(address, 16), int(size, 16)))
    return found


def starts(group: list[Function], used: set[Function], length: int = 0) -> Iterator[str]:
    """The shortest starts of names that take in the `used` ones of `group`, and little else.

    All names in `group` agree in their first `length` characters.
    """
    if used.isdisjoint(group):
        return
    if sum(it.size for it in group if it not in used) <= SLACK:
        yield group[0].stem[:length]
    elif len({it.stem for it in group}) == 1:
        yield group[0].stem
    else:
        branches = defaultdict(list)
        for function in group:
            branches[function.stem[: length + 1]].append(function)
        for _, branch in sorted(branches.items()):
            yield from starts(branch, used, length + 1)


def script(crates: dict[str, list[Function]], traces: Iterable[tuple[str, list[int]]]) -> str:
    lines = []
    for name, addresses in traces:
        lines.append(f"  /* {name} */")
        for files, group in sorted(crates.items()):
            if found := tuple(starts(group, {it for it in group if it.has_any(addresses)})):
                lines.append(f"  {files}({' '.join(f'.text.{start}*' for start in found)})")
                crates[files] = [it for it in group if not it.stem.startswith(found)]
    body = "\n".join(lines)
    return f"{HEAD}SECTIONS {{ .text.common : {{\n{body}\n}} }} INSERT BEFORE .text;\n"


def main() -> None:
    link_map = ROOT / "target/helve.map"
    binary = build(link_map)
    SCRIPT.write_text(script(functions(link_map), trace(binary)))


if __name__ == "__main__":
    main()
