"""Usual workloads, each of which can be run at any size. Each checks that its work was done."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass

import agent
import run
import serving

from . import wire
from .agents import agent as run_agent
from .calls import numbers
from .documents import PROSE, links, pdf
from .files import TODAYS_LOG, ruled
from .pages import Session
from .repairs import har, learn, searches
from .rig import Outcome, Rig, succeeded
from .servers import Stdio
from .sources import add, add_server, describe, fields, parameters, taking


@dataclass(frozen=True)
class Workload:
    name: str
    usual: int
    act: Callable[[Rig, int], Outcome]


def having(outcome: Outcome, holds: Callable[[Outcome], bool]) -> Outcome:
    if not holds(succeeded(outcome)):
        raise RuntimeError(f"the work was not done: {outcome.text[:300]}")
    return outcome


def giving(outcome: Outcome, count: int) -> Outcome:
    return having(outcome, lambda it: len(it.data) == count)


def rows(rig: Rig, count: int, style: str = "json") -> Outcome:
    rig.install(
        {"fetch": {"url": rig.host(run.write_rows(rig.work, count).read_bytes())}},
        {"select": "data.items"},
        {"filter": "item.score >= 0"},
        {"sort": {"by": "title"}},
        {"map": {"title": "${{ item.title.toUpperCase() }}", "by": "${{ item.author.name }}"}},
    )
    return rig.run("t", "op", "-f", style)


def markdown(rig: Rig, count: int) -> Outcome:
    return having(rows(rig, count, "md"), lambda outcome: outcome.text.count("user") == count)


def page_of_rows(request: wire.Request) -> list[bytes]:
    return wire.as_json([{"id": request.number * 20 + n, "title": "A row"} for n in range(20)])


def pages(rig: Rig, count: int) -> Outcome:
    fetch = {"url": rig.serve(page_of_rows), "paginate": {"by": "page", "max_pages": count}}
    return giving(rig.pipeline({"fetch": fetch}, flags=f"--limit {count * 20}"), count * 20)


def loop(rig: Rig, count: int) -> Outcome:
    """Paging by hand, as adapters without `paginate` do it."""
    one = [
        {"set": {"page": "${{ (vars.page ?? 0) + 1 }}"}},
        {"fetch": {"url": rig.serve(page_of_rows) + "/${{ vars.page }}"}},
        {"append": "rows"},
    ]
    total = [{"limit": 1}, {"map": {"rows": "${{ vars.rows.length }}"}}]
    outcome = rig.pipeline({"each": {"max": count, "do": one}}, *total)
    return having(outcome, lambda it: it.data[0]["rows"] == count * 20)


def downloads(rig: Rig, count: int) -> Outcome:
    step = {"download": {"url": rig.host("a") + "/${{ item }}/cover.jpg"}}
    return giving(rig.pipeline(numbers(count), step, operation_effect="download_file"), count)


def article(rig: Rig, count: int) -> Outcome:
    table = "<table><tr><th>A<th>B" + "<tr><td>1<td>2" * 5 + "</table>"
    part = f"<section><h2>Part</h2>{PROSE * 8}{links(3)}{table}<pre>a = 1</pre></section>"
    outcome = rig.call("extract", rig.write("a.html", f"<main>{part * count}</main>"))
    return having(outcome, lambda it: it.data["original_char_count"] > count * 8 * 60)


def document(rig: Rig, count: int) -> Outcome:
    outcome = rig.call("pdf", "read", rig.write("a.pdf", pdf(count)), f"--last-page={count}")
    return having(outcome, lambda it: it.data[0].count("\f") == count)


def adapters(rig: Rig, count: int) -> Outcome:
    run.write_catalog(rig.home / "adapters", "site", count // 6, 6)
    return giving(rig.call("search", f"site{count // 6 - 1}", "--limit", "6"), 6)


def rules(rig: Rig, count: int) -> Outcome:
    return succeeded(ruled(rig, [{"resources": {"domains": [f"h{n}.test"]}} for n in range(count)]))


def runs(rig: Rig, count: int) -> Outcome:
    rig.pipeline(numbers(20), flags="--record")
    (first,) = (rig.home / "runs").iterdir()
    for n in range(1, count):
        shutil.copytree(first, f"{first}-{n}", copy_function=os.link)
    return having(rig.call("runs", "list"), lambda it: len(it.data["runs"]) == 50)


def log(rig: Rig, count: int) -> Outcome:
    rig.pipeline(numbers(1))
    rig.write(rig.home / TODAYS_LOG, (rig.home / TODAYS_LOG).read_text() * count)
    return having(rig.call("usage", "report"), lambda it: it.data["records"] == count)


def approvals(rig: Rig, count: int) -> Outcome:
    rig.env["HELVE_PERMISSION_PROFILE"] = "locked"
    rig.pipeline(numbers(1), operation_effect="local_file", flags="--yes --remember-approval")
    line = (rig.home / "approvals.jsonl").read_text()
    others = "".join(line.replace("t.op", f"t.op{n}") for n in range(1, count))
    rig.write(rig.home / "approvals.jsonl", others + line)
    return giving(rig.call("t", "op"), 1)


def sources(rig: Rig, count: int) -> Outcome:
    for n in range(count):
        run.write_catalog(rig.work / f"s{n}", f"source{n}x", 1, 6)
    listed = [{"name": f"s{n}", "kind": "dir", "path": f"{rig.work}/s{n}"} for n in range(count)]
    rig.write(rig.home / "sources.json", {"version": 1, "sources": listed})
    rig.prepare("search", "source0x0")
    return giving(rig.call("search", "source0x0", "--limit", "6"), 6)


def description(rig: Rig, count: int) -> Outcome:
    body = taking(fields(20, {"type": "string", "description": "What this field holds."}))
    outcome = add(rig, describe({f"op{n}": parameters(5) | body for n in range(count)}))
    return having(outcome, lambda it: it.data["operations"] == count)


def tools(rig: Rig, count: int) -> Outcome:
    return having(add_server(rig, count), lambda it: it.data["operations"] == count)


def replay(rig: Rig, count: int) -> Outcome:
    rig.write("a.har", har((f"item?id={n + 1}", {"id": n}) for n in range(count)))
    fetch = {"fetch": {"url": "http://127.0.0.1:1/item?id=${{ item }}"}}
    return giving(rig.pipeline(numbers(count), fetch, flags="--replay a.har"), count)


def turns(rig: Rig, count: int) -> Outcome:
    url = rig.enter_context(agent.model([[agent.PRINT]] * (count - 1)))
    return having(
        run_agent(rig, url, "--json", "go"), lambda it: it.data["stats"]["turns"] == count
    )


def served(rig: Rig, count: int) -> Outcome:
    rig.install({"fetch": {"url": rig.serve(page_of_rows)}})
    server = Stdio(rig, "mcp", "serve")
    client = serving.on_stdio(server.process)
    results = [client.data("helve_run", site="t", command="op") for _ in range(count)]
    return giving(server.outcome("ok", data=results[-1]), 20)


def elements(*words: str) -> Callable[[Rig, int], Outcome]:
    def act(rig: Rig, count: int) -> Outcome:
        row = "<li><a href=/{0}>Item {0}</a> <span>in stock</span> <button>Buy</button>"
        session = Session(rig).show("<ul>" + "".join(map(row.format, range(count // 4))))
        return having(session.verb(*words), lambda it: "Item 7" in it.text)

    return act


WORKLOADS = [
    Workload("Rows, sorted and mapped", 20_000, lambda rig, n: giving(rows(rig, n), n)),
    Workload("The same as Markdown", 20_000, markdown),
    Workload("Pages of `paginate`", 100, pages),
    Workload("Pages of `each` and `append`", 50, loop),
    Workload("Downloads of one name", 200, downloads),
    Workload("Sections of a page for `extract`", 500, article),
    Workload("Pages of a PDF", 200, document),
    Workload("Adapters, at the first search", 1800, adapters),
    Workload("Rules, at a call", 1000, rules),
    Workload("Runs, at `runs list`", 500, runs),
    Workload("Log lines, at `usage report`", 20_000, log),
    Workload("Approvals, at a call", 1000, approvals),
    Workload("Sources, at a search", 30, sources),
    Workload("Operations of a description", 500, description),
    Workload("Tools of an MCP server", 300, tools),
    Workload("Requests of a replay", 1000, replay),
    Workload("Requests for `learn`", 200, lambda rig, n: succeeded(learn(rig, searches(n)))),
    Workload("Turns of the agent", 30, turns),
    Workload("Calls of the MCP server", 200, served),
    Workload("Elements, at `snapshot`", 2000, elements("snapshot")),
    Workload("Elements, at `find`", 2000, elements("find", "Item 7")),
]
