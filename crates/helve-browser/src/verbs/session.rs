//! `session start`, `list`, `show` and `stop`, and Uni-CLI's `start` and `status`.

use std::cmp::Reverse;

use async_trait::async_trait;
use helve_core::{Effect, Error, Result};
use helve_exec::Cx;
use helve_sys::{fs, ipc};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Spec, Uses, Verb, choice, flag, lines, optional, string, switch};
use crate::link::{self, Found, Link, Purpose};
use crate::native_host;
use crate::options::Options;
use crate::provider::Kind;
use crate::session::{Name, Record, Slot};
use crate::wire::Launch;

fn spec(about: &'static str, examples: &'static [&'static str], uses: Uses) -> Spec {
    Spec { uses, ..Spec::read(about, examples, vec![optional(flag("name", "The session's name"))]) }
}

/// The session that the argument names, or else `-s`.
fn named(cx: &Cx, name: Option<Name>, options: &Options) -> Result<Option<Name>> {
    Ok(name.or(options.named(cx.host())?))
}

async fn pass_gate(cx: &Cx, name: Option<&Name>) -> Result<()> {
    cx.drive(&json!({ "browser": cx.contract().id.command(), "session": name }), None).await
}

async fn described(record: &Record) -> Value {
    let mut data = json!(record);
    data["alive"] = ipc::connect(&record.socket).await.is_some().into();
    data
}

/// Every named session, the newest first.
async fn all(cx: &Cx) -> Result<Vec<Value>> {
    let records = Slot::all(cx.host()).into_iter().filter_map(|slot| slot.read().transpose());
    let mut records = records.collect::<Result<Vec<_>>>()?;
    records.sort_by_key(|record| Reverse(record.created_at));
    Ok(futures_util::future::join_all(records.iter().map(described)).await)
}

/// Starts a session, in the place of one that has ended if need be. `None` if it is running.
async fn start(cx: &Cx, slot: &Slot, options: &Options) -> Result<Option<Record>> {
    let _lock = slot.lock().await?;
    let launch = Launch { har: cx.har_path(), ..options.launch_named(cx, slot, Purpose::Verbs)? };
    if let Some(old) = slot.read()? {
        if old.is_cuas() || !matches!(link::knock(&old).await, Found::Nothing) {
            return Ok(None);
        }
        link::stop(cx, slot, &old).await?;
    }
    Link::start(&launch, Purpose::Verbs).await.map(|link| Some(link.record))
}

#[derive(Deserialize)]
pub(super) struct Start {
    name: Option<Name>,
}

#[async_trait]
impl Verb for Start {
    const TEXT: Option<fn(&Value) -> String> = Some(|data| {
        let line = |key: &str| Some(format!("{key}={}\n", data[key].as_str()?));
        let facts: String = ["name", "kernel_session_id", "live_url", "metadata"]
            .into_iter()
            .filter_map(line)
            .collect();
        format!(
            "{facts}Use it with -s {0}, and end it with `session stop {0}`.",
            string(data, "name")
        )
    });

    fn spec() -> Spec {
        spec(
            "Start a named browser session, which keeps its pages between calls",
            &["launch a headless browser"],
            Uses::Browser,
        )
    }

    async fn run(self, cx: &Cx, options: Options) -> Result<Value> {
        let name = named(cx, self.name, &options)?.unwrap_or_else(Name::made_up);
        pass_gate(cx, Some(&name)).await?;
        let slot = Slot::named(cx.host(), &name);
        let record = start(cx, &slot, &options).await?.ok_or_else(|| {
            Error::invalid_input(format!("named session \"{name}\" already exists"))
                .suggest("Use it with -s, or stop it first.")
        })?;
        let mut data = json!(record);
        data["metadata"] = slot.path.display().to_string().into();
        Ok(data)
    }
}

#[derive(Deserialize)]
pub(super) struct List {}

fn age(created_at: &Value) -> String {
    let seconds =
        (Timestamp::now().as_millisecond() - created_at.as_i64().unwrap_or_default()).max(0) / 1000;
    let units = [(86_400, 'd'), (3600, 'h'), (60, 'm')];
    let (length, unit) =
        units.into_iter().find(|(length, _)| seconds >= *length).unwrap_or((1, 's'));
    format!("{}{unit}", seconds / length)
}

#[async_trait]
impl Verb for List {
    const TEXT: Option<fn(&Value) -> String> = Some(|data| {
        let row = |row: &Value| {
            let id = row["kernel_session_id"]
                .as_str()
                .map(|id| format!("{}…", String::from_iter(id.chars().take(8))));
            let is_over = row["alive"] == false && row["version"] != 0;
            let url = if is_over { "(ended)" } else { row["live_url"].as_str().unwrap_or("-") };
            format!(
                "{}\t{}\t{}\t{url}",
                string(row, "name"),
                id.as_deref().unwrap_or("-"),
                age(&row["created_at"])
            )
        };
        match lines(data, row) {
            rows if rows.is_empty() => "(no named sessions)".to_owned(),
            rows => format!("NAME\tKERNEL_ID\tAGE\tLIVE_URL\n{rows}"),
        }
    });

    fn spec() -> Spec {
        let spec = Spec::read(
            "List the named browser sessions",
            &["which browsers are running"],
            Vec::new(),
        );
        Spec { uses: Uses::Session, columns: &["name", "provider", "alive", "created_at"], ..spec }
    }

    async fn run(self, cx: &Cx, _: Options) -> Result<Value> {
        all(cx).await.map(Value::from)
    }
}

#[derive(Deserialize)]
pub(super) struct Show {
    name: Option<Name>,
}

#[async_trait]
impl Verb for Show {
    const TEXT: Option<fn(&Value) -> String> = Some(|data| format!("{data:#}"));

    fn spec() -> Spec {
        spec(
            "Show what is known of a named browser session",
            &["get the live view of a cloud browser"],
            Uses::Session,
        )
    }

    async fn run(self, cx: &Cx, options: Options) -> Result<Value> {
        let name = named(cx, self.name, &options)?.unwrap_or_else(Name::usual);
        Ok(described(&Slot::named(cx.host(), &name).require()?).await)
    }
}

#[derive(Deserialize)]
pub(super) struct Stop {
    name: Option<Name>,
}

#[async_trait]
impl Verb for Stop {
    const TEXT: Option<fn(&Value) -> String> =
        Some(|data| format!("stopped {} ({})", string(data, "name"), string(data, "fate")));

    fn spec() -> Spec {
        Spec {
            effect: Effect::UnknownWrite,
            ..spec(
                "End a named browser session, and close its browser",
                &["close the browser"],
                Uses::Session,
            )
        }
    }

    async fn run(self, cx: &Cx, options: Options) -> Result<Value> {
        let name = named(cx, self.name, &options)?.unwrap_or_else(Name::usual);
        let slot = Slot::named(cx.host(), &name);
        slot.require()?;
        pass_gate(cx, Some(&name)).await?;
        let _lock = slot.lock().await?;
        let record = slot.require()?;
        let fate = match (record.facts.provider, link::stop(cx, &slot, &record).await?) {
            (Kind::Kernel, true) => "kernel browser deleted",
            (Kind::Kernel, false) => "kernel browser was already gone",
            (kind, _) if kind.is_attached() => "detached from the browser",
            (_, true) => "browser closed",
            (_, false) => "browser was already gone",
        };
        Ok(json!({ "name": name, "fate": fate }))
    }
}

#[derive(Deserialize)]
pub(super) struct StartUsual {
    visibility: Option<String>,
    #[serde(default)]
    ephemeral: bool,
}

#[async_trait]
impl Verb for StartUsual {
    fn spec() -> Spec {
        let params = vec![
            choice(
                "visibility",
                "Whether it has a window",
                &["hidden", "background", "foreground"],
            ),
            switch("ephemeral", "Keep no profile, as is usual"),
        ];
        Spec {
            uses: Uses::Browser,
            ..Spec::read(
                "Start the browser that verbs use when they name no session",
                &["keep a default Chromium running"],
                params,
            )
        }
    }

    async fn run(self, cx: &Cx, mut options: Options) -> Result<Value> {
        if self.ephemeral && options.profile.is_some() {
            return Err(Error::invalid_input("--ephemeral and --profile exclude each other"));
        }
        options.headed |= self.visibility.is_some_and(|visibility| visibility != "hidden");
        let name = options.named(cx.host())?.unwrap_or_else(Name::usual);
        pass_gate(cx, Some(&name)).await?;
        let record = match start(cx, &Slot::named(cx.host(), &name), &options).await? {
            Some(record) => record,
            None => options.join_named(cx, &name, Purpose::Verbs).await?.record,
        };
        let (facts, target) = (&record.facts, json!({ "session": name, "pid": record.pid }));
        let visibility = if facts.headed { "foreground" } else { "hidden" };
        Ok(
            json!({ "ok": true, "provider": facts.provider, "visibility": visibility, "profile_partition_id": facts.profile, "target": target }),
        )
    }
}

#[derive(Deserialize)]
pub(super) struct Status {}

/// What there is, found without starting anything.
pub(super) async fn survey(cx: &Cx, options: &Options) -> Result<Value> {
    let (host, sessions) = (cx.host(), all(cx).await?);
    let dir = host.browser_profiles_dir();
    let mut profiles = fs::names(&dir).unwrap_or_default();
    profiles.retain(|name| dir.join(name).is_dir());
    Ok(json!({
        "running": sessions.iter().any(|session| session["alive"] == true),
        "provider": options.kind(host)?,
        "browser": host.browser(None).ok().map(|path| path.display().to_string()),
        "extension_connected": native_host::is_connected(host).await,
        "sessions": sessions,
        "profiles": profiles,
    }))
}

#[async_trait]
impl Verb for Status {
    fn spec() -> Spec {
        Spec {
            uses: Uses::Session,
            ..Spec::read(
                "Show which browser is used, and its sessions and profiles",
                &["is Chromium running"],
                Vec::new(),
            )
        }
    }

    async fn run(self, cx: &Cx, options: Options) -> Result<Value> {
        survey(cx, &options).await
    }
}
