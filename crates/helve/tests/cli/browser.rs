//! Real Chromium, on the pages in `tests/pages`. Each page reports what it saw to its server.

mod adapters;
mod extension;
mod flows;
mod input;
mod logins;
mod plans;
mod providers;
mod rules;
mod served;
mod sessions;
mod verbs;
mod wheel;

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use crate::processes::{Beside, processes_with, signal};
use crate::server::{Reply, Request, Server};
use crate::user::{Ran, User, eventually};

fn page(request: &Request) -> Reply {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let redirect = || Reply::new(302, "").header("Location", &request.query("to").unwrap());
    let file = match request.path()[1..].split_once('/') {
        Some((package, file)) => {
            here.join(format!("../../target/js-tools/node_modules/{package}/umd/{file}"))
        }
        None => here.join(format!("tests/pages{}", request.path())),
    };
    match request.path() {
        "/report" | "/empty" | "/favicon.ico" => Reply::new(204, ""),
        "/rows.csv" => Reply::new(200, "a,b\n").header("Content-Disposition", "attachment"),
        "/redirect" => redirect(),
        "/slow" => {
            std::thread::sleep(Duration::from_millis(800));
            redirect()
        }
        "/html" => {
            Reply::new(200, request.query("is").unwrap()).header("Content-Type", "text/html")
        }
        "/api" => Reply::json(&json!({ "items": [{ "name": request.query("q") }] })),
        "/login" => Reply::new(200, "Welcome")
            .header("Set-Cookie", "visit=for-now; HttpOnly")
            .header("Set-Cookie", "sid=secret-for-long; Max-Age=9999"),
        "/me" => match request.header("cookie") {
            Some(cookie) => Reply::json(&json!([{ "cookies": cookie.split("; ").count() }])),
            None => Reply::new(401, "Who are you?"),
        },
        _ => std::fs::read(&file).map_or_else(
            |_| Reply::new(404, "No such page"),
            |body| match file.extension().is_some_and(|kind| kind == "js") {
                true => Reply::new(200, body).header("Content-Type", "text/javascript"),
                false => Reply::new(200, body).header("Content-Type", "text/html"),
            },
        ),
    }
}

/// A user, the server of the pages, and the session `t`, which is stopped at the end.
struct Desk {
    user: User,
    server: Server,
}

impl Desk {
    fn of(user: User) -> Self {
        Self { user, server: Server::start(page) }
    }

    fn at(page: &str) -> Self {
        let desk = Self::of(User::new());
        desk.open(page);
        desk
    }

    #[track_caller]
    fn open(&self, page: &str) {
        assert_eq!(self.ok(&format!("open {}/{page}.html", self.server.url)), "ok");
    }

    /// Runs a verb in the session. `URL` stands for the server's address.
    fn verb(&self, line: &str) -> Ran {
        self.user.run(&format!("browser -s t {}", line.replace("URL", &self.server.url)))
    }

    /// What a verb prints when it succeeds with nothing else to say.
    #[track_caller]
    fn ok(&self, line: &str) -> String {
        self.verb(line).text().trim_end().to_owned()
    }

    /// As `ok`, for one that says `words` beside its result.
    #[track_caller]
    fn ok_but(&self, line: &str, words: &str) -> String {
        let ran = self.verb(line);
        assert!(ran.status == Some(0) && ran.stderr.contains(words), "{line}: {ran:?}");
        ran.stdout.trim_end().to_owned()
    }

    #[track_caller]
    fn fails(&self, line: &str, status: i32, words: &str) -> Ran {
        let ran = self.verb(line);
        let says_so = ran.stdout.contains(words) || ran.stderr.contains(words);
        assert!(ran.status == Some(status) && says_so, "{line}: {ran:?}");
        assert!(!ran.stdout.starts_with("ok"), "{line}: {ran:?}");
        ran
    }

    /// The refs of the lines of a snapshot that start with `label`.
    #[track_caller]
    fn refs(&self, label: &str) -> Vec<String> {
        let reference = |line: &str| {
            let rest = line.trim_start().strip_prefix(label)?.strip_prefix(" [e")?;
            Some(format!("e{}", rest.split_once(']')?.0))
        };
        let snapshot = self.ok("snapshot");
        let refs: Vec<_> = snapshot.lines().filter_map(reference).collect();
        assert!(!refs.is_empty(), "no {label} in\n{snapshot}");
        refs
    }

    #[track_caller]
    fn button(&self, name: &str) -> String {
        self.refs(&format!("button \"{name}\"")).remove(0)
    }

    #[track_caller]
    fn link(&self, name: &str) -> String {
        self.refs(&format!("link \"{name}\"")).remove(0)
    }

    #[track_caller]
    fn click(&self, button: &str) {
        let target = self.button(button);
        assert_eq!(self.ok(&format!("click {target}")), format!("ok clicked {target}"));
    }

    /// Checks that the pages have reported these things, in any order, and nothing else.
    #[track_caller]
    fn heard(&self, expected: &[&str]) {
        let reports = || -> Vec<String> {
            self.server.requests().iter().filter_map(|request| request.query("text")).collect()
        };
        let mut looks = 0..500;
        while reports().len() < expected.len() && looks.next().is_some() {
            std::thread::sleep(Duration::from_millis(10));
        }
        // Long enough for one that should not come.
        std::thread::sleep(Duration::from_millis(200));
        let (mut reports, mut expected) = (reports(), expected.to_vec());
        reports.sort();
        expected.sort();
        assert_eq!(reports, expected);
    }

    fn record(&self) -> Value {
        self.user.run("browser session show t").json()
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        // There may be no such session, and a test's own rules may forbid this.
        let _ = std::fs::remove_file(self.user.path(".helve/permission-rules.json"));
        self.user.run("browser session stop t");
    }
}

/// A Chromium that helve did not start.
pub(crate) struct Chromium {
    process: Beside,
    pub(crate) port: String,
    /// The address of its WebSocket.
    socket: String,
}

impl Chromium {
    /// These keep it from calling home.
    const QUIET: &str = "--no-sandbox --no-first-run --disable-background-networking \
        --disable-component-update --component-updater=url-source=http://localhost:1 \
        --gaia-url=https://localhost:1 --password-store=basic --remote-debugging-port=0";

    fn start(user: &User, args: &[&str]) -> Self {
        Self::with_window(user, &[&["--headless"], args].concat())
    }

    /// On the user's own profile.
    pub(crate) fn with_window(user: &User, args: &[&str]) -> Self {
        let mut command = user.program("chromium");
        command.env("TMPDIR", user.path("")).args(Self::QUIET.split(' '));
        command.arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost");
        command.arg(format!("--user-data-dir={}", user.path(".config/chromium").display()));
        let process = Beside::start(command.args(args));
        let (port, path) = eventually(|| {
            let text = user.read(".config/chromium/DevToolsActivePort")?;
            text.split_once('\n').map(|(port, path)| (port.to_owned(), path.to_owned()))
        });
        Self { process, socket: format!("ws://127.0.0.1:{port}{path}"), port }
    }

    /// Sends one command to the target at `socket`, and gives its result.
    fn ask(socket: &str, method: &str, params: Value) -> Value {
        use tokio_tungstenite::tungstenite;
        let stream = std::net::TcpStream::connect(socket.split('/').nth(2).unwrap()).unwrap();
        let (mut socket, _) = tungstenite::client(socket, stream).unwrap();
        let command = json!({ "id": 1, "method": method, "params": params });
        socket.send(command.to_string().into()).unwrap();
        let mut messages = std::iter::from_fn(|| socket.read().ok()?.to_text().ok()?.parse().ok());
        messages.find(|message: &Value| message["id"] == 1).unwrap_or_default()["result"].take()
    }

    fn targets(&self) -> Vec<Value> {
        let mut found = Self::ask(&self.socket, "Target.getTargets", json!({}));
        serde_json::from_value(found["targetInfos"].take()).unwrap()
    }

    /// Has it save its profile and exit.
    fn close(mut self) {
        Self::ask(&self.socket, "Browser.close", json!({}));
        self.process.0.wait().unwrap();
    }
}
