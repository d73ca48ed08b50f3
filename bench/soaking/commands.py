"""Actors on the command line: calls, approvals, sources, warm servers and the agent."""

import json
from pathlib import Path

from soaking.processes import hold
from soaking.rig import Actor, Call, Check, Rig


def write_adapter(folder: Path, site: str, command: str, adapter: object) -> None:
    (folder / site).mkdir(parents=True, exist_ok=True)
    (folder / site / f"{command}.yaml").write_text(json.dumps(adapter))


def install(actor: Actor) -> None:
    """The operations that all actors call."""
    mocks = actor.rig.mocks
    for command, adapter in mocks.adapters().items():
        write_adapter(actor.rig.home / "adapters", "mock", command, adapter)
    slow = ["--timeout", "10m"]
    actor.command("add cli", "note", *slow, "--command", "sh", "--", "-c", mocks.script, "sh")
    for name in ("steady", "spare"):
        actor.command("add mcp", name, *slow, "--", *mocks.mcp_server(name))


class Caller(Actor):
    kind, pause = "Reads, writes and programs", 0.4

    def round(self) -> None:
        flags = ["--record"] if self.random.random() < 0.7 else []
        self.call(self.any_call(), *flags, blow=self.blow(0.2))


class Approver(Actor):
    """Remembers, uses and revokes approvals of operations of its own."""

    kind, pause = "Approvals", 3.0
    FLAGS = ("--record", "--permission-profile", "confirm")

    def __init__(self, rig: Rig, name: str, seed: int) -> None:
        super().__init__(rig, name, seed)
        # None after a change that was struck, which may have been made or not.
        self.approved: dict[str, bool | None] = {f"send{number}": False for number in range(4)}
        for command in self.approved:
            write_adapter(rig.home / "adapters", name, command, rig.mocks.adapters()["write"])

    def keys(self) -> dict[str, str]:
        rows = self.command("approvals list").reply["data"]["approvals"]
        own = [row for row in rows if row["command"]["site"] == self.name]
        keys = {row["command"]["command"]: row["key"] for row in own}
        for command, is_approved in self.approved.items():
            if is_approved not in (None, command in keys):
                self.rig.fault(Check.RECORDS, "an approval or its revocation is lost", command)
            self.approved[command] = command in keys
        return keys

    def round(self) -> None:
        keys, command, tag = self.keys(), self.random.choice([*self.approved]), self.tag()
        call = Call(self.name, command, tag, [{"noted": tag}])
        if command not in keys:
            refusal = self.execute("a refused call", ["-f", "json", *self.FLAGS, *call.words])
            self.judge("a refused call", refusal, "permission_denied")
            self.rig.arrivals[tag], tag = 0, self.tag()
            call = Call(self.name, command, tag, [{"noted": tag}])
            made = self.call(call, *self.FLAGS, "--yes", "--remember-approval", blow=self.blow(0.3))
            self.approved[command] = True if made.is_ok else None
        elif self.random.random() < 0.5:
            self.call(call, *self.FLAGS, blow=self.blow(0.2))
        else:
            made = self.command("approvals revoke", keys[command], blow=self.blow(0.3))
            self.approved[command] = False if made.is_ok else None

    def finish(self) -> None:
        self.keys()


class Curator(Actor):
    """Adds, replaces, calls and removes sources of its own."""

    kind, pause = "Sources", 3.0

    def __init__(self, rig: Rig, name: str, seed: int) -> None:
        super().__init__(rig, name, seed)
        mocks, folder, api = rig.mocks, rig.bench.folder / name, rig.bench.folder / f"{name}.json"
        write_adapter(folder, f"{name}-dir", "write", mocks.adapters()["write"])
        api.write_text(json.dumps(mocks.description()))
        self.ways = {
            "dir": [str(folder), "--name", f"{name}-dir"],
            "cli": [f"{name}-cli", "--command", "sh", "--", "-c", mocks.script, "sh"],
            "openapi": [f"{name}-openapi", str(api), "--base-url", mocks.origin],
            "mcp": [f"{name}-mcp", "--idle", "5s", "--", *mocks.mcp_server(name)],
        }
        # None after a change that was struck, which may have been made or not.
        self.added: dict[str, bool | None] = dict.fromkeys(self.ways, False)

    def compare(self) -> None:
        whole = {row["name"]: row["exists"] for row in self.command("sources list").reply["data"]}
        for kind, is_added in self.added.items():
            name = f"{self.name}-{kind}"
            if is_added not in (None, name in whole) or whole.get(name) is False:
                self.rig.fault(Check.RECORDS, "a source or its removal is lost", name)
            self.added[kind] = name in whole

    def use(self, kind: str) -> None:
        name, tag = f"{self.name}-{kind}", self.tag()
        call = {
            "dir": Call(name, "write", tag, [{"noted": tag}]),
            "cli": Call("ext", name, tag, {"stdout": f"noted {tag}\n"}),
            "openapi": Call(name, "write", tag, {"noted": tag}),
            "mcp": Call(name, "note", tag, {"noted": tag}),
        }[kind]
        self.call(call, "--record")
        listed = self.command("list", "--site", call.site, blow=self.blow(0.2))
        if listed.is_ok and call.command not in (row["command"] for row in listed.reply["data"]):
            self.rig.fault(Check.CALLS, "`list` lacks a source's operation", name)

    def round(self) -> None:
        self.compare()
        kind = self.random.choice([*self.ways])
        if self.added[kind]:
            self.use(kind)
        if self.added[kind] and self.random.random() < 0.7:
            made = self.command("sources remove", f"{self.name}-{kind}", blow=self.blow(0.3))
            self.added[kind] = False if made.is_ok else None
        else:
            made = self.command(f"add {kind}", *self.ways[kind], blow=self.blow(0.3))
            self.added[kind] = True if made.is_ok or self.added[kind] else None

    def finish(self) -> None:
        for kind, words in self.ways.items():
            self.command(f"add {kind}", *words)
            self.command("sources remove", f"{self.name}-{kind}")
            self.added[kind] = False
        self.compare()


class Warmer(Actor):
    """Watches the keeper that all actors share, and kills the one that it alone uses."""

    kind, pause, least = "Warm MCP servers", 2.0, 40

    def __init__(self, rig: Rig, name: str, seed: int) -> None:
        super().__init__(rig, name, seed)
        self.keeper = self.pids("steady")["keeper"]

    def note(self, site: str) -> Call:
        tag = self.tag()
        return Call(site, "note", tag, {"noted": tag})

    def pids(self, site: str) -> dict[str, int]:
        return dict(self.call(self.note(site), "--record").reply["data"])

    def round(self) -> None:
        if (keeper := self.pids("steady")["keeper"]) != self.keeper:
            self.rig.fault(Check.CALLS, "a warm server that was left alone has ended")
        self.keeper = keeper
        self.rig.sample("An MCP server's keeper", keeper)
        self.call(self.note("spare"), "--record", blow=self.blow(0.3))
        pids, target = self.pids("spare"), self.random.choice(["keeper", "server"])
        with hold(pids["keeper"]) as spare, hold(pids[target]) as victim:
            if blow := self.blow(0.25, "A warm MCP server or its keeper", victim):
                self.call(self.note("spare"), "--record", blow=blow)
                victim.ends()
                # The call may have started another, but this one has nothing left to keep.
                if not spare.ends():
                    self.rig.fault(Check.PROCESSES, "a keeper outlives a blow", blow)


class Agent(Actor):
    """Resumes a session until it has had some runs, and the last of them has succeeded."""

    kind, pause = "Runs of the agent", 3.0
    RUNS_A_SESSION = 12

    def __init__(self, rig: Rig, name: str, seed: int) -> None:
        super().__init__(rig, name, seed)
        self.session = self.tag()
        self.finished: list[str] = []

    def round(self) -> None:
        rig, tag = self.rig, self.tag()
        words = ["agent", "--json", "-C", str(rig.mocks.ledger.parent), "--session", self.session]
        words += ["--provider", "ollama", "-m", "m", "--base-url", rig.mocks.origin]
        outcome = self.execute("agent", [*words, f"task:{tag}"], self.blow(0.35, "An agent"))
        if not self.judge("agent", outcome):
            return
        rig.agent_runs[tag] = outcome.reply
        rig.arrivals[tag] = rig.arrivals[f"{tag}-shell"] = 1
        with rig.lock:
            rig.successes["mock.write"] += 1
        self.finished.append(tag)
        answer = json.loads(outcome.reply["answer"])
        if f"noted {tag}-shell" not in answer["Bash"] or tag not in answer["helve_run"]:
            rig.fault(Check.CALLS, "the model is given a wrong result", answer)
        if [prompt for prompt in answer["prompts"] if prompt in self.finished] != self.finished:
            rig.fault(Check.RECORDS, "a resumed session lacks a prompt", self.session)
        if len(self.finished) == self.RUNS_A_SESSION:
            self.session, self.finished = self.tag(), []


class Inspector(Actor):
    """Reads every store while the others write to them."""

    pause = 60.0

    def round(self) -> None:
        for label in ("doctor", "runs list", "usage report", "browser session list"):
            outcome = self.execute(label, ["-f", "json", *label.split()])
            if not self.judge(label, outcome):
                self.rig.fault(Check.RECORDS, f"`{label}` cannot read a store", outcome.account)
