//! The frozen files as a user's home, with the servers that they name.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jiff::Timestamp;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::agent::model::{KEY, Model};
use crate::server::{Reply, Request, Server};
use crate::user::User;

pub(super) const FROZEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/frozen");

pub(super) fn entries(dir: &Path) -> Vec<PathBuf> {
    std::fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// The path within `dir` of every file below it.
pub(super) fn files(dir: &Path) -> Vec<String> {
    let below = |path: PathBuf| {
        let name = path.file_name().unwrap().to_str().unwrap().to_owned();
        match path.is_dir() {
            true => files(&path).iter().map(|rest| format!("{name}/{rest}")).collect(),
            false => vec![name],
        }
    };
    entries(dir).into_iter().flat_map(below).collect()
}

pub(super) fn rows() -> Value {
    json!([
        { "title": "Ash handle", "price": 12.5, "maker": "Acme" },
        { "title": "Hickory handle", "price": 18, "maker": "Bolt" },
    ])
}

/// An MCP service whose every tool gives back its call.
fn tracker(request: &Request) -> Reply {
    let Ok(message) = request.body.parse::<Value>() else { return Reply::new(405, "") };
    let result = match message["method"].as_str().unwrap() {
        "initialize" => json!({
            "protocolVersion": "2025-06-18",
            "capabilities": { "tools": {} },
            "serverInfo": { "name": "tracker", "version": "1" },
        }),
        "tools/call" => json!({ "content": [], "structuredContent": message["params"] }),
        _ => return Reply::new(202, ""),
    };
    Reply::json(&json!({ "jsonrpc": "2.0", "id": message["id"], "result": result }))
}

/// A user who has the files of 0.1, and the servers that those name.
pub(super) struct Thawed {
    pub(super) user: User,
    pub(super) shop: Server,
    /// The body of the shop's `/items` and `/page`.
    stock: Arc<Mutex<String>>,
    pub(super) model: Model,
    /// When what has not yet expired will.
    pub(super) soon: Timestamp,
}

impl Thawed {
    pub(super) fn new() -> Self {
        let stock = Arc::new(Mutex::new(json!({ "results": rows() }).to_string()));
        let shown = Arc::clone(&stock);
        let shop = Server::start(move |request| {
            let typed =
                |kind| Reply::new(200, &**shown.lock().unwrap()).header("Content-Type", kind);
            match request.path() {
                "/items" => typed("application/json"),
                "/page" => typed("text/html"),
                "/mcp" => tracker(request),
                "/token" => {
                    Reply::json(&json!({ "access_token": "fake-new", "token_type": "Bearer" }))
                }
                _ => Reply::json(&json!([{ "done": true }])),
            }
        });
        let model = Model::saying("openai", Vec::new());
        let port = |server: &Server| server.url.rsplit(':').next().unwrap().to_owned();

        let user = User::alone();
        let home = user.path("").to_str().unwrap().trim_end_matches('/').to_owned();
        let (now, day) = (Timestamp::now(), Duration::from_secs(86_400));
        let blanks = [
            ("@HOME@", home.clone()),
            ("@HOME_DASHED@", home[1..].replace('/', "-")),
            ("@HOME_ENCODED@", utf8_percent_encode(&home, NON_ALPHANUMERIC).to_string()),
            ("@HELVE@", env!("CARGO_BIN_EXE_helve").to_owned()),
            ("@PORT@", port(&shop)),
            ("@MODEL_PORT@", port(&model.server)),
            ("@TODAY@", now.strftime("%F").to_string()),
            ("@SOON@", format!("{:.3}", now + day)),
            ("@SOON_SECONDS@", (now + day).as_second().to_string()),
            ("@PAST_SECONDS@", (now - day).as_second().to_string()),
        ];
        let fill = |text: &str| {
            blanks.iter().fold(text.to_owned(), |text, (blank, value)| text.replace(blank, value))
        };
        for (part, place) in [("0.1/home", ".helve/"), ("0.1/beside", "")] {
            let dir = Path::new(FROZEN).join(part);
            for name in files(&dir) {
                let bytes = String::from_utf8(std::fs::read(dir.join(&name)).unwrap())
                    .map_or_else(|binary| binary.into_bytes(), |text| fill(&text).into_bytes());
                let path = user.write(&format!("{place}{}", fill(&name)), &bytes);
                if bytes.starts_with(b"#!") {
                    std::fs::set_permissions(path, PermissionsExt::from_mode(0o700)).unwrap();
                }
            }
        }
        std::fs::create_dir(user.path("work")).unwrap();
        let user = user
            .env("PATH", &format!("{home}/bin:{}", std::env::var("PATH").unwrap()))
            // An adapter whose checksum is stored cannot have a blank.
            .env("SHOP_PORT", &port(&shop))
            .env("MY_KEY", KEY);
        Self { user, shop, stock, model, soon: now + day }
    }

    pub(super) fn env(self, name: &str, value: &str) -> Self {
        Self { user: self.user.env(name, value), ..self }
    }

    #[track_caller]
    pub(super) fn data(&self, line: &str) -> Value {
        self.user.call(line).data()
    }

    pub(super) fn stocks(&self, body: impl ToString) {
        *self.stock.lock().unwrap() = body.to_string();
    }

    /// The last request that a call makes of the shop.
    #[track_caller]
    pub(super) fn sends(&self, line: &str) -> Request {
        let before = self.shop.requests().len();
        self.data(line);
        self.shop.requests().split_off(before).pop().unwrap()
    }

    pub(super) fn agent(&self, line: &str) -> std::process::Command {
        let mut command = self.user.command(&format!("agent -C work {line}"));
        command.envs(self.model.variables());
        command
    }
}
