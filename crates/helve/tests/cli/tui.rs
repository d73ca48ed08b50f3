//! The conversation, on a real pseudo-terminal whose screen a terminal emulator keeps.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustix::process::Signal;
use rustix::termios::{LocalModes, tcgetattr};
use serde_json::json;

use crate::agent::Bench;
use crate::agent::model::{Answer, KEY, Model, bash, call, text};
use crate::processes::{Beside, signal};
use crate::server::Reply;
use crate::terminal;
use crate::user::{User, eventually};

const UP: &str = "\x1b[A";
const DOWN: &str = "\x1b[B";
/// As a terminal sends it that tells keys apart, so that the next key is not taken for Alt.
const ESC: &str = "\x1b[27u";
const IDLE: &str = "Say what you want";

fn size(cells: u16) -> std::num::NonZeroU16 {
    cells.try_into().unwrap()
}

struct Tui {
    child: Child,
    master: File,
    screen: Arc<Mutex<vt100::Parser>>,
}

impl Tui {
    fn of(command: Command, rows: u16, columns: u16) -> Self {
        let (master, slave) = terminal::open(rows, columns);
        // In a session of its own, or else it would take the size of the tests' terminal.
        let mut apart = Command::new("setsid");
        apart
            .arg("--ctty")
            .arg(command.get_program())
            .args(command.get_args())
            .current_dir(command.get_current_dir().unwrap());
        apart.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let child = terminal::attached(apart, &slave).spawn().unwrap();
        let screen = Arc::new(Mutex::new(vt100::Parser::new(size(rows), size(columns), 0)));
        let (mut output, shared, mut chunk) =
            (master.try_clone().unwrap(), Arc::clone(&screen), [0; 4096]);
        std::thread::spawn(move || {
            while let Ok(length @ 1..) = output.read(&mut chunk) {
                shared.lock().unwrap().process(&chunk[..length]);
            }
        });
        Self { child, master, screen }
    }

    fn start(user: &User, line: &str) -> Self {
        let tui = Self::of(user.command(line), 40, 100);
        tui.sees(IDLE);
        tui
    }

    fn text(&self) -> String {
        let rows = self.screen.lock().unwrap().screen().rows(0, u16::MAX).collect::<Vec<_>>();
        Vec::from_iter(rows.iter().map(|row| row.trim_end())).join("\n")
    }

    #[track_caller]
    fn until(&self, what: &str, holds: impl Fn(&str) -> bool) -> String {
        let mut looks = (0..3000).map(|_| {
            Some(self.text())
                .filter(|it| holds(it))
                .ok_or_else(|| std::thread::sleep(Duration::from_millis(10)))
        });
        looks.find_map(Result::ok).unwrap_or_else(|| panic!("waiting for {what}:\n{}", self.text()))
    }

    #[track_caller]
    fn sees(&self, words: &str) -> String {
        self.until(words, |screen| screen.contains(words))
    }

    /// Presses keys, and waits for the screen to show `words`.
    #[track_caller]
    fn keys(&self, keys: &str, words: &str) -> String {
        (&self.master).write_all(keys.as_bytes()).unwrap();
        self.sees(words)
    }

    /// The same, and for the run to end.
    #[track_caller]
    fn asks(&self, keys: &str, words: &str) -> String {
        self.keys(keys, words);
        self.until("the run's end", |screen| !screen.contains("esc interrupts"))
    }

    fn resize(&self, rows: u16, columns: u16) {
        self.screen.lock().unwrap().set_size(size(rows), size(columns));
        terminal::resize(&self.master, rows, columns);
    }

    /// Waits for the exit, which must leave the terminal as it was.
    #[track_caller]
    fn ends(&mut self, status: i32) {
        assert_eq!(eventually(|| self.child.try_wait().unwrap()).code(), Some(status));
        eventually(|| {
            let parser = self.screen.lock().unwrap();
            let screen = parser.screen();
            let has_mouse = screen.mouse_protocol_mode() != vt100::MouseProtocolMode::None;
            (!screen.alternate_screen()
                && !screen.hide_cursor()
                && !screen.bracketed_paste()
                && !has_mouse)
                .then_some(())
        });
        assert!(
            tcgetattr(&self.master)
                .unwrap()
                .local_modes
                .contains(LocalModes::ICANON | LocalModes::ECHO)
        );
    }
}

impl Drop for Tui {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

/// A user whose models are all this one server of the Responses API.
fn browsing(model: &Model) -> User {
    User::new()
        .env("OPENAI_BASE_URL", &format!("{}/v1", model.server.url))
        .env("OPENAI_API_KEY", KEY)
}

#[test]
fn a_browser_is_worked_in_view_and_with_approval() {
    let model = Model::start("openai", |number, heard| match number {
        0 => vec![
            text("I will **look**."),
            call(
                "browser_navigate",
                json!({ "url": "data:text/html,<button onclick=remove()>Pay</button>" }),
            ),
            call("browser_snapshot", json!({})),
        ]
        .into(),
        1 | 2 => vec![call("browser_click", json!({ "ref": "e1" }))].into(),
        _ => vec![text(&format!("Turn {number}, {} texts", heard.texts.len()))].into(),
    });
    let user = browsing(&model);
    let mut tui = Tui::start(&user, "browser --permission-profile locked");
    let screen = tui.keys("pay it\r", "Go ahead?");
    for words in [
        "› pay it",
        "• I will look.",
        "✓ browser_snapshot",
        "  button \"Pay\" [e1]",
        "`browser click` has the effect",
        "› No",
    ] {
        assert!(screen.contains(words), "{words}:\n{screen}");
    }
    // Letters that were meant for the prompt approve nothing.
    tui.keys("okay", "Waiting for the keys");
    tui.sees("Go ahead?");
    tui.keys("\r", "✗ browser_click e1");
    tui.until("the second question", |screen| {
        screen.matches("needs your approval").count() == 2 && screen.contains("Go ahead?")
    });
    let screen = tui.asks("y", "Turn 3");
    assert!(
        ["└ ok clicked e1", "› okay", "400 in, 40 out", "100% context left"]
            .iter()
            .all(|it| screen.contains(it)),
        "{screen}"
    );

    tui.asks("\x03/compact\r", "was compacted");
    tui.asks("and now\r", "Turn 5");
    assert!(model.last().results.is_empty() && model.last().texts[1].contains("<summary>\nTurn 4"));
    tui.keys("\x04", "");
    tui.ends(0);
    tui.sees("› and now");
    assert_eq!(user.shell("find .helve/browser -type f | wc -l").text().trim(), "1");

    let tui = Tui::start(&user, "browser -c 'once more'");
    assert!(
        tui.asks("", "Turn 6").contains("✓ browser_snapshot")
            && model.last().texts[1].contains("<summary>")
    );
    tui.keys(&format!("{UP}{UP}"), "─\n› and now");
}

#[test]
fn the_model_picker_searches_wraps_and_checks() {
    let model = Model::saying("openai", Vec::new());
    let user = browsing(&model);
    let tui = Tui::start(&user, "browser --no-session");
    let screen = tui.keys("/", "/compact");
    assert!(screen.contains("› /model") && screen.contains("/thinking"), "{screen}");
    tui.keys("\r", "› ✓ openai:gpt-5.6-sol");
    tui.keys(UP, "›   openai-codex:gpt-6-sol");
    tui.keys(DOWN, "› ✓ openai:gpt-5.6-sol");
    tui.keys("zzz", "Nothing matches");
    tui.keys("\r\x03", IDLE);
    tui.keys("/model\rKIMI", "›   moonshotai:kimi-k3");
    assert!(tui.keys("\r", "set MOONSHOT_API_KEY").contains("openai:gpt-5.6-sol low"));
    assert!(
        tui.keys("/model gpt54mini\r", "›   openai:gpt-5.4-mini")
            .contains("unknown model `gpt54mini`")
    );
    tui.keys("\r", "openai:gpt-5.4-mini low");
    tui.keys(&format!("/model\r{DOWN}{ESC}/model openai:gpt-5.5\r"), "openai:gpt-5.5 low");
    tui.keys("/thi\tx\r", "openai:gpt-5.5 xhigh");
    tui.keys("/thinking hard\r", "the level");
    tui.keys("\x15/modle \r", "did you mean `/model`");
    tui.asks("\x15go on\r", "Done");
    assert_eq!(
        (&model.last().body["model"], &model.last().body["reasoning"]["effort"]),
        (&json!("gpt-5.5"), &json!("xhigh"))
    );
    assert!(user.read(".helve/history.jsonl").is_none());
}

#[test]
fn the_tool_picker_stages_its_edits() {
    let model = Model::start("openai", |number, _| vec![text(&format!("Answer {number}"))].into());
    let user = browsing(&model).env("YUTORI_API_KEY", KEY);
    let tui = Tui::start(&user, "browser");
    tui.keys("/tools\r", "Tools: 23 of 23 on");
    tui.keys(&format!(" {DOWN}\r"), "21 of 23 on, not applied yet");
    tui.keys(&format!("{ESC}/tools\r"), "Tools: 23 of 23 on");
    tui.keys("\x18", "Tools: 0 of 23");
    tui.keys("scroll \x01", "Tools: 2 of 23");
    tui.keys("\x03", "Type to search");
    tui.keys("\x13", "21 tools off");
    tui.asks("go on\r", "Answer 0");
    assert_eq!(model.last().tools, ["browser_scroll_to", "browser_scroll"]);

    tui.keys("/tools\r\x12", "Tools: 23 of 23 on, not applied");
    tui.keys("\x03", "21 tools off");
    tui.keys("/tools\r\x18\x13", "23 tools off");
    tui.asks("go on\r", "Answer 1");
    assert!(model.last().body.get("tools").is_none());

    assert!(!tui.keys("/model n1-latest\r", "yutori:n1-latest low").contains("tools off"));
    tui.keys("/tools\r", "Tools: 19 of 19 on");
    tui.keys(" ", "Tools: 6 of 19 on");
    tui.keys("goto\x01", "Tools: 19 of 19 on");
}

#[test]
fn the_end_of_input_interrupts_a_run_and_then_leaves() {
    let bench =
        Bench::of(Model::start("openai", |_, _| vec![bash("touch began; sleep 60")].into()));
    let mut tui = Tui::start(&bench.user, "agent -i -C work");
    tui.keys("go\r", "◦ Bash touch began");
    eventually(|| bench.user.read("work/began"));
    tui.asks("\x04", "✗ Bash touch began");
    tui.keys("\x04", "");
    tui.ends(0);
}

#[test]
fn a_burst_of_keys_is_taken_to_its_end() {
    let bench = Bench::of(Model::start("openai", |_, _| vec![text("Heard")].into()));
    let (tui, prompt) = (Tui::start(&bench.user, "agent -i -C work"), "斧".repeat(400));
    tui.asks(&format!("{prompt}\r"), "Heard");
    assert_eq!(bench.model.last().texts[1], prompt);
}

#[test]
fn the_agent_streams_is_interrupted_and_keeps_its_session() {
    let start = "HTTP/1.1 200 OK\r\n\r\ndata: {\"type\":\"response.output_text.delta\",\"delta\":\"So far \\u001b[2J\"}\n\n";
    let bench = Bench::of(Model::start("openai", move |number, _| match number {
        0 => Answer::Raw(Reply::stall(start)),
        1 => vec![bash("touch began; sleep 60")].into(),
        2 => vec![bash("sleep 1; cat a.txt")].into(),
        _ => vec![text(&format!("Answer {number}"))].into(),
    }));
    bench.user.write(
        "work/.harness/skills/tidy/SKILL.md",
        "---\nname: tidy\ndescription: Tidy up\n---\nSweep.",
    );
    let mut tui = Tui::start(&bench.user, "agent -i -C work --disallow Write");
    tui.keys("first\r", "So far \\u001b[2J");
    tui.keys("/model\r/tools\r", "/tools must wait");
    tui.keys("queued\r", "↳ queued");
    assert!(tui.asks(ESC, "Interrupted.").contains("─\n› queued"));
    tui.keys("\r", "◦ Bash touch began");
    eventually(|| bench.user.read("work/began"));
    tui.asks("\x03", "✗ Bash touch began");

    tui.keys("one\ntwo\x1b\rthree\x1b[13;2u\x1b[200~/model\r\n斧 pasted\x1b[201~", "  斧 pasted");
    tui.keys("\r/ski", "/skill:tidy  Tidy up");
    assert!(tui.asks("\tnow\r", "Answer 4").contains("└ hello"));
    let heard = bench.model.last();
    assert_eq!(heard.texts[1..4], ["first", "queued", "one\ntwo\nthree\n/model\n斧 pasted"]);
    assert!(
        heard.texts[4].ends_with("Sweep.\n</skill>\n\nnow")
            && !heard.tools.contains(&"Write".to_owned())
    );
    tui.keys("\x03", "");
    tui.ends(0);
    bench.user.run("agent -i").stderr.find("needs a terminal").unwrap();
}

#[test]
fn it_fits_any_window_and_scrolls() {
    let long: String = (1..=60)
        .map(|number| {
            format!("- 第{number}行 斧柄斧柄斧柄斧柄斧柄斧柄斧柄斧柄斧柄斧柄 end{number}\n")
        })
        .collect();
    let bench = Bench::saying(vec![vec![text(&long)]]);
    let tui = Tui::of(bench.user.command("agent -i -C work go"), 20, 40);
    assert!(
        tui.asks("", "end60")
            .contains("  - 第60行 斧柄斧柄斧柄斧柄斧柄斧柄斧柄\n    斧柄斧柄斧柄 end60")
    );
    tui.keys("斧é", "› 斧é");
    assert_eq!(tui.screen.lock().unwrap().screen().cursor_position().1, 5);
    assert!(!tui.keys("\x1b[5~\x1b[5~", "more below").contains("end60"));
    tui.keys("\x1b[6~\x1b[6~\x1b[6~\x15/model\r", "Choose a model");
    for (rows, columns) in [(3, 4), (2, 90), (50, 2), (30, 120)] {
        tui.resize(rows, columns);
        std::thread::sleep(Duration::from_millis(50));
    }
    assert!(
        tui.sees("斧柄 end60")
            .contains("  - 第59行 斧柄斧柄斧柄斧柄斧柄斧柄斧柄斧柄斧柄斧柄 end59")
    );
}

#[test]
fn a_signal_restores_the_terminal_and_ends_the_tools() {
    for sent in [Signal::TERM, Signal::QUIT] {
        let bench = Bench::saying(vec![vec![bash("echo $$ >pid; exec sleep 60")]]);
        let mut tui = Tui::start(&bench.user, "agent -i -C work go");
        let pid = eventually(|| bench.user.read("work/pid").filter(|it| it.ends_with('\n')));
        signal(&tui.child.id().into(), sent);
        tui.ends(130);
        assert!(!std::path::Path::new("/proc").join(pid.trim()).exists());
    }
}

#[test]
fn it_ends_with_its_terminal_though_no_signal_comes() {
    let bench = Bench::of(Model::start("openai", |_, _| vec![text("Done")].into()));
    let (mut master, slave) = terminal::open(40, 100);
    // This is not its controlling terminal.
    let line = bench.user.command("agent -i -C work");
    let (mut helve, mut shown) = (Beside::start(&mut terminal::attached(line, &slave)), Vec::new());
    drop(slave);
    while !String::from_utf8_lossy(&shown).contains("commands") {
        let mut byte = [0];
        master.read_exact(&mut byte).unwrap();
        shown.extend(byte);
    }
    drop(master);
    assert_eq!(helve.status(), Some(1));
}

/// This test starts itself again on a terminal, where it is the program that panics.
#[test]
fn a_panic_restores_the_terminal() {
    struct Broken;
    #[async_trait::async_trait]
    impl helve_tui::Partner for Broken {
        fn tools(&self, _: &helve_model::Model) -> Vec<helve_agent::ToolChoice> {
            panic!("on purpose")
        }
        fn check(&self, _: &helve_agent::Mind) -> helve_core::Result<()> {
            unreachable!()
        }
        async fn start(
            &self,
            _: &helve_agent::Mind,
            _: helve_agent::Errand,
            _: helve_agent::Ears,
        ) -> helve_core::Result<helve_agent::Run> {
            unreachable!()
        }
    }
    if std::env::var("IS_ON_A_TERMINAL").is_ok() {
        let model = helve_model::Model::new(helve_model::Provider::named("chat").unwrap(), "m");
        let mind =
            helve_agent::Mind { model, effort: Default::default(), disabled_tools: Vec::new() };
        let opening = helve_tui::Opening::new("broken", mind);
        tokio::runtime::Runtime::new()
            .unwrap()
            .block_on(helve_tui::converse(&Broken, opening))
            .unwrap();
    }
    let user = User::new().env("IS_ON_A_TERMINAL", "1");
    let mut command = user.program(std::env::current_exe().unwrap());
    command.args(["--exact", "tui::a_panic_restores_the_terminal", "--nocapture"]);
    let mut tui = Tui::of(command, 40, 100);
    tui.sees(IDLE);
    tui.keys("/tools\r", "on purpose");
    tui.ends(101);
    tui.sees("on purpose");
}
