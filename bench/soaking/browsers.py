"""Actors that work a page in named sessions of Chromium."""

from serving import Json

from soaking.processes import descendants, hold
from soaking.rig import Actor, Blow, Check, Rig

HUNDRED_REQUESTS = """(async () => {
  for (let left = 100; left; left--) await (await fetch("/page")).text();
})()"""


class Browsing(Actor):
    kind = "Browser verbs"

    def save_note(self, blow: Blow | None) -> None:
        """Has the page make a write. The blow falls on one of the verbs, which is the last."""
        tag, url = self.tag(), f"{self.rig.mocks.origin}/page"
        verbs: list[tuple[list[str], Json]] = [
            (["open", url], {"url": url, "status": 200}),
            (["fill", "Tag", tag], {}),
            (["click", "css=button"], {}),
            (["wait", "100000", "--text", f"noted {tag}"], {}),
            (["eval", "said.textContent"], {"value": f"noted {tag}"}),
        ]
        last = self.random.randrange(len(verbs)) if blow else len(verbs) - 1
        for at, (words, expected) in enumerate(verbs[: last + 1]):
            label, line = f"browser {words[0]}", ["-f", "json", "--record", "browser", "-s"]
            outcome = self.execute(label, [*line, self.name, *words], blow if at == last else None)
            if not self.claim(label, outcome, expected, True):
                return
            if words[0] == "wait":
                self.rig.arrivals[tag] = 1

    def finish(self) -> None:
        self.command("browser session stop", self.name, excused="not_found")


class Reader(Browsing):
    """Keeps one session for the whole soak. Only its commands are struck."""

    pause, least = 3.0, 40

    def __init__(self, rig: Rig, name: str, seed: int) -> None:
        super().__init__(rig, name, seed)
        self.record = self.command("browser session start", name).reply["data"]
        # A session keeps its last 1,000 requests, so it is at that limit from the start.
        self.command("browser open", "-s", name, f"{rig.mocks.origin}/page")
        for _ in range(10):
            self.command("browser eval", "-s", name, HUNDRED_REQUESTS)

    def round(self) -> None:
        self.save_note(self.blow(0.2))
        self.rig.sample("A session's process", self.record["pid"])
        group = [it.pid for it in descendants() if it.group == self.record["browser_pid"]]
        self.rig.sample("Its browser", *group)


class Wrecker(Browsing):
    """Starts a session in each round, and kills its start, its process or its browser."""

    pause = 6.0

    def round(self) -> None:
        started = self.command("browser session start", self.name, blow=self.blow(0.2))
        if not started.is_ok:
            return self.finish()
        record = started.reply["data"]
        self.save_note(None)
        target, key = self.random.choice(
            [("A session's process", "pid"), ("A browser", "browser_pid")]
        )
        with hold(record["pid"]) as session, hold(record[key]) as victim:
            blow = self.blow(0.8, target, victim)
            self.save_note(blow)
            if not blow:
                self.command("browser session stop", self.name, blow=self.blow(0.5))
                return self.finish()
            if not session.ends():
                self.rig.fault(Check.PROCESSES, "a session outlives a blow", blow)
        after = self.command("browser url", "-s", self.name, excused="session_unavailable")
        if after.is_ok:
            self.rig.fault(Check.CALLS, "a session that has ended is started again in silence")
        # Otherwise the next one starts in the place of this.
        return self.finish() if self.random.random() < 0.5 else None
