#!/usr/bin/env python3
"""Times whole helve processes beside curl, jq and agent-browser, on loopback, in one run.

usage: bench/run.py [BINARY] [--only GROUP] [--write]

Without BINARY it installs the last commit as a user would, with `cargo install --git` and nothing
built before, and times that too. It needs curl, jq, openssl and GNU time; for `pages` Chromium,
the `rust-docs` component and agent-browser's native binary on PATH; and for `desktops` pyatspi.
The commands of a comparison take turns, and each figure is a median. Their answers
are checked before they are timed. The exit status is 1 if a target is missed.
"""

import argparse
import itertools
import json
import os
import platform
import random
import re
import ssl
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import agent
import browser
import desktop
import imports
import report
import serving
from measure import Bench, Command, Figure, program

ROOT = Path(__file__).resolve().parent.parent
SITES, COMMANDS_PER_SITE = 300, 6
ADDED_SOURCES, SITES_PER_SOURCE, COMMANDS_PER_ADDED_SITE = 4, 1250, 20

# Some thousands of words of the kind that operations are described in.
LEXICON = ROOT / "crates/helve-catalog/lexicon/synonyms.txt"
WORDS = list(dict.fromkeys(re.findall("[a-z]{3,}", LEXICON.read_text(encoding="utf-8"))))
# As in real text, a few of them are very common.
ZIPF = list(itertools.accumulate(1 / (rank + 10) for rank in range(len(WORDS))))

ADAPTER = """\
{header}description: {description}
args:
  limit: {{ type: int, default: 20 }}
pipeline:
  - fetch:
      url: {url}
  - select: data.items
  - filter: item.score > 10
  - map:
      id: ${{{{ item.id }}}}
      title: ${{{{ item.title.toUpperCase() }}}}
      author: ${{{{ item.author.name }}}}
"""
STRICT = "helve: 1\noperation_effect: read\n"
JQ = "[.data.items[] | select(.score > 10) | {id, title: (.title | ascii_upcase), author: .author.name}]"


@dataclass(frozen=True)
class Origins:
    http: str
    https: str


def install(bench: Bench, command: str, url: str, header: str = STRICT) -> Command:
    write_adapter(bench.folder / "home/adapters", "bench", command, header, "Rows to time", url)
    return [bench.helve, "bench", command, "-f", "json"]


def check(bench: Bench, command: Command, file: Path) -> None:
    """Stops unless helve gives the rows that jq gives."""
    rows = json.loads(bench.output(command))["data"]
    expected = json.loads(bench.output([program("jq"), JQ, str(file)]))
    if not rows or [{**row, "id": int(row["id"])} for row in rows] != expected:
        sys.exit(f"wrong rows from: {' '.join(command)}")


def write_adapter(
    folder: Path, site: str, command: str, header: str, description: str, url: str
) -> None:
    path = folder / site / f"{command}.yaml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(ADAPTER.format(header=header, description=description, url=url))


def write_catalog(folder: Path, prefix: str, sites: int, commands: int) -> None:
    dice = random.Random(prefix)
    for site in range(sites):
        for command in dice.sample(WORDS[:300], commands):
            description = "The " + " ".join(dice.choices(WORDS, cum_weights=ZIPF, k=10))
            write_adapter(folder, f"{prefix}{site}", command, "", description, "https://a.example/")


def write_rows(folder: Path, count: int) -> Path:
    dice = random.Random(count)
    items = [
        {
            "id": number,
            "title": " ".join(dice.sample(WORDS[:30], 4)),
            "score": dice.randrange(100),
            "author": {"name": f"user_{dice.randrange(1000)}"},
        }
        for number in range(count)
    ]
    path = folder / f"{count}.json"
    path.write_text(json.dumps({"data": {"items": items}}, separators=(",", ":")))
    return path


def write_rules(folder: Path) -> list[Path]:
    """The same 100 rules in JSON and in YAML."""
    conditions: list[Callable[[int], object]] = [
        lambda n: {"site": f"site{n}", "command": "post"},
        lambda n: {"resources": {"domains": [f"host{n}.example"]}},
        lambda n: {"effect": "destructive", "resources": {"paths": [f"/srv/data{n}"]}},
        lambda n: {"site": "bench", "arguments": {"query": {"pattern": f"^secret-{n}\\d+$"}}},
    ]
    rules = [{"id": f"r{n}", "decision": "deny", "match": conditions[n % 4](n)} for n in range(100)]
    as_json = json.dumps({"schema_version": "2", "default": "allow", "rules": rules}, indent=2)
    as_yaml = 'schema_version: "2"\ndefault: allow\nrules:\n' + "".join(
        f"  - id: {rule['id']}\n    decision: deny\n    match: {json.dumps(rule['match'])}\n"
        for rule in rules
    )
    files = [folder / "rules.json", folder / "rules.yaml"]
    for file, text in zip(files, [as_json, as_yaml], strict=True):
        file.write_text(text)
    return files


def write_certificates(folder: Path) -> Path:
    """Makes the server's certificate, and a bundle of its issuer and the system's roots."""
    new = [program("openssl"), "req", "-x509", "-nodes", "-newkey", "ec", "-days", "1"]
    new += ["-pkeyopt", "ec_paramgen_curve:P-256"]
    issuer = ["-subj", "/CN=bench", "-keyout", "ca.key", "-out", "ca.pem"]
    leaf = ["-subj", "/CN=leaf", "-keyout", "leaf.key", "-out", "leaf.pem"]
    leaf += ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "subjectAltName=IP:127.0.0.1"]
    leaf += ["-addext", "basicConstraints=CA:FALSE"]
    for options in (issuer, leaf):
        subprocess.run(new + options, cwd=folder, check=True, capture_output=True)
    roots = ssl.create_default_context().get_ca_certs(binary_form=True)
    bundle = folder / "bundle.pem"
    bundle.write_text("".join(map(ssl.DER_cert_to_PEM_cert, roots)))
    with bundle.open("a") as file:
        file.write((folder / "ca.pem").read_text())
    return bundle


@contextmanager
def origins(folder: Path) -> Iterator[Origins]:
    script = Path(__file__).with_name("server.py")
    command = [sys.executable, script, folder, folder / "leaf.pem", folder / "leaf.key"]
    pipe = subprocess.PIPE
    with subprocess.Popen(list(map(str, command)), stdin=pipe, stdout=pipe, text=True) as server:
        assert server.stdout
        http, https = server.stdout.readline().split()
        yield Origins(f"http://127.0.0.1:{http}", f"https://127.0.0.1:{https}")


@contextmanager
def prepared(helve: Path) -> Iterator[tuple[Bench, Origins]]:
    """A scratch home with adapters in it, and servers that have `30.json`."""
    with tempfile.TemporaryDirectory(prefix="helve-bench-") as name:
        folder = Path(name)
        write_catalog(folder / "home/adapters", "site", SITES, COMMANDS_PER_SITE)
        write_rows(folder, 30)
        bundle = str(write_certificates(folder))
        env = {"PATH": os.environ["PATH"], "HOME": name, "HELVE_HOME": str(folder / "home")}
        env |= {"HELVE_ALLOW_LOCAL": "1", "SSL_CERT_FILE": bundle, "CURL_CA_BUNDLE": bundle}
        with origins(folder) as at:
            yield Bench(str(helve), folder, env), at


def calls(bench: Bench, at: Origins) -> Iterator[Figure]:
    file = bench.folder / "30.json"
    for name, command, origin, header, target in [
        ("A call, `helve: 1` adapter", "strict", at.http, STRICT, 1.0),
        ("A call, Uni-CLI adapter", "legacy", at.http, "", 1.0),
        ("A call over HTTPS", "secure", at.https, STRICT, 1.5),
    ]:
        ours = install(bench, command, f"{origin}/{file.name}", header)
        curl = [program("curl"), "--silent", "--fail", f"{origin}/{file.name}"]
        check(bench, ours, file)
        yield bench.ratio(name, 200, ours, curl, target)
        own, other = bench.peak_mb(ours), bench.peak_mb(curl)
        yield Figure("its peak memory", f"{own:.1f} MB", f"curl {other:.1f} MB", own, 25, " MB")


def governance(bench: Bench, at: Origins) -> Iterator[Figure]:
    """The same call with 100 rules, none of which stops it, and the log; and with neither."""
    call = install(bench, "governed", f"{at.http}/30.json")
    for file, target in zip(write_rules(bench.folder), [1.1, None], strict=True):
        governed, bare = [f"HELVE_PERMISSION_RULES_PATH={file}", *call], ["HELVE_NO_LOG=1", *call]
        own, other = bench.medians(1000, governed, bare)
        name = f"A call with 100 rules in {file.suffix[1:].upper()} and the log"
        yield Figure(name, f"{own:.2f} ms", f"neither {other:.2f} ms", own / other, target)


def rows(bench: Bench, at: Origins) -> Iterator[Figure]:
    files = [write_rows(bench.folder, count) for count in (10_000, 100_000, 1_000_000)]
    small, medium, large = (install(bench, f"n{f.stem}", f"{at.http}/{f.name}") for f in files)
    legacy = install(bench, "old-rows", f"{at.http}/{files[1].name}", "")
    jq = [program("jq"), JQ, str(files[1])]
    for name, ours in [("`helve: 1`", medium), ("Uni-CLI", legacy)]:
        check(bench, ours, files[1])
        yield bench.ratio(f"100,000 rows, {name} adapter", 7, ours, jq, 1.0)
    yield bench.ratio("100,000 rows against 10,000", 15, medium, small, 12)
    yield bench.ratio("1,000,000 rows against 100,000", 5, large, medium, 12)


def lookups(bench: Bench, at: Origins) -> Iterator[Figure]:
    curl = [program("curl"), "--silent", "--fail", f"{at.http}/30.json"]
    install(bench, "described", curl[-1])
    wordy = "could you please look up the lattest commments on that popular clip and sum them up"
    searches = {
        "`search`": ["search", "find the Hacker News frontpage"],
        "`search`, 16 words with typos": ["search", wordy],
    }
    described = {"`describe` of an operation": ["describe", "bench", "described"]}
    described["`describe` of a site"] = ["describe", "site7"]
    for name, words in (searches | described | {"`describe` of all sites": ["describe"]}).items():
        yield bench.ratio(name, 200, [bench.helve, *words], curl, 1.0)

    for source in range(ADDED_SOURCES):
        folder = bench.folder / f"added{source}"
        write_catalog(folder, f"pack{source}-", SITES_PER_SOURCE, COMMANDS_PER_ADDED_SITE)
        bench.output([bench.helve, "add", "dir", str(folder)])
    update = [bench.helve, "sources", "update", "--pluck", "operations"]
    if int(bench.output(update)) < 100_000:
        sys.exit("the added sources were not indexed")
    for name, words in (searches | described).items():
        ours = [bench.helve, *words]
        yield bench.ratio(f"{name}, with 100,000 added", 100, ours, curl, 3.0)
        if name in searches:
            yield Figure("its peak memory", "", "", bench.peak_mb(ours), 100, " MB")


def servers(bench: Bench, at: Origins) -> Iterator[Figure]:
    file = bench.folder / "30.json"
    operation = install(bench, "served", f"{at.http}/{file.name}")
    check(bench, operation, file)
    curl = [program("curl"), "--silent", "--fail", f"{at.http}/{file.name}"]
    return serving.figures(bench, operation, curl)


def sources(bench: Bench, at: Origins) -> Iterator[Figure]:
    return imports.figures(bench, at.http, bench.folder / "30.json")


def pages(bench: Bench, _: Origins) -> Iterator[Figure]:
    return browser.figures(bench)


def agents(bench: Bench, _: Origins) -> Iterator[Figure]:
    return agent.figures(bench)


def desktops(bench: Bench, _: Origins) -> Iterator[Figure]:
    return desktop.figures(bench)


def build() -> tuple[Path, list[str]]:
    """Installs helve from nothing but downloaded crates, and says what that took."""
    place = ROOT / "target/installed"
    subprocess.run(["cargo", "fetch", "--locked"], cwd=ROOT, check=True)
    install = ["cargo", "install", "--force", "--locked", "--git", ROOT.as_uri(), "helve"]
    began, before = time.monotonic(), os.times()
    with tempfile.TemporaryDirectory() as elsewhere:
        install += ["--root", str(place), "--target-dir", elsewhere]
        subprocess.run(install, cwd=elsewhere, check=True)
    wall, cpu = time.monotonic() - began, sum(os.times()[2:4]) - sum(before[2:4])
    binary = place / "bin/helve"
    size, packed = binary.stat().st_size, len(zlib.compress(binary.read_bytes()))
    tree = ["cargo", "tree", "--locked", "--package", "helve", "--edges", "no-dev", "--prefix=none"]
    lines = subprocess.check_output(tree, cwd=ROOT, text=True).splitlines()
    crates = {tuple(line.split()[:2]) for line in lines if not line.startswith("helve")}
    return binary, [
        "| What | Figure |\n| --- | --- |",
        f"| The binary | {size / 1e6:.1f} MB, and {packed / 1e6:.1f} MB compressed |",
        f"| A cold build | {wall / 60:.1f} min, and {cpu / 60:.1f} min of processor time |",
        f"| Other people's crates in that build | {len(crates)} |",
    ]


def machine() -> str:
    model = re.findall("model name.*: (.*)", Path("/proc/cpuinfo").read_text())
    curl = subprocess.check_output([program("curl"), "--version"], text=True).split()[1]
    jq = subprocess.check_output([program("jq"), "--version"], text=True).strip().replace("-", " ")
    return (
        f"These are from {os.cpu_count()} cores of {model[0] if model else platform.machine()},"
        f" with {platform.freedesktop_os_release()['PRETTY_NAME']}, curl {curl} and {jq},"
        f" and {SITES * COMMANDS_PER_SITE:,} adapters installed."
    )


def main() -> int:
    in_order = (calls, governance, rows, servers, sources, lookups, pages, agents, desktops)
    groups = {group.__name__: group for group in in_order}
    parser = argparse.ArgumentParser()
    parser.add_argument("binary", nargs="?", type=Path)
    parser.add_argument("--only", choices=groups)
    parser.add_argument("--write", action="store_true", help="put it in docs/performance.md")
    options = parser.parse_args()

    def show(part: str, lines: Iterable[str]) -> None:
        shown = []
        for line in lines:
            print(line, flush=True)
            shown.append(line)
        print()
        if options.write:
            report.replace(part, shown)
            report.draw()

    show("machine", [machine()])
    helve = options.binary and options.binary.resolve()
    if not helve:
        helve, cost = build()
        show("build", cost)
    # Linux maps more of a file that it has just written, which would count as helve's memory.
    with helve.open("rb") as file:
        os.sync()
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    missed: list[Figure] = []

    def table(figures: Iterator[Figure]) -> Iterator[str]:
        yield report.HEAD
        for figure in figures:
            missed.extend([] if figure.is_met else [figure])
            yield figure.row()

    with prepared(helve) as (bench, at):
        for part in [options.only] if options.only else groups:
            show(part, table(groups[part](bench, at)))
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
