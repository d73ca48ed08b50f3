//! `doctor`: whether a browser can be had, found out by starting one.

use async_trait::async_trait;
use helve_core::{Error, Result, json};
use helve_exec::Cx;
use helve_sys::fs;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::text::Markup;
use super::{Spec, Uses, Verb, session, string, switch};
use crate::link::{self, Link, Purpose};
use crate::options::Options;
use crate::provider::Kind;
use crate::session::Slot;

/// Where an administrator's policies for Chromium are on Linux.
const POLICY_DIRS: [&str; 2] =
    ["/etc/chromium/policies/managed", "/etc/opt/chrome/policies/managed"];

#[derive(Deserialize)]
pub(super) struct Doctor {
    #[serde(default)]
    repair: bool,
}

/// `None` is a part that is not in use.
fn check(id: &str, finding: Option<Result<String>>) -> Value {
    match finding {
        Some(Ok(evidence)) => json!({ "id": id, "status": "ready", "evidence": evidence }),
        Some(Err(error)) => {
            json!({ "id": id, "status": "needs-action", "evidence": error.message, "next_step": error.suggestion })
        }
        None => json!({ "id": id, "status": "info", "evidence": "not in use" }),
    }
}

/// Gets a browser as a verb would, and reads its page.
async fn try_out(cx: &Cx, options: &Options) -> Result<()> {
    let mut link = options.start(cx, Purpose::Verbs).await?;
    let answer = link.ask(cx, &Markup { as_text: true }).await;
    link.leave(cx).await;
    answer.map(drop)
}

async fn try_local(cx: &Cx) -> Result<String> {
    try_out(cx, &Options::local()).await?;
    Ok(format!("{} started, and its page answered", cx.host().browser(None)?.display()))
}

async fn try_remote(cx: &Cx, options: &Options, kind: Kind) -> Option<Result<String>> {
    Some(match kind {
        Kind::Local | Kind::Chrome => return None,
        Kind::Cdp => try_out(cx, options).await.map(|()| "its page answered".to_owned()),
        // Borrowing a browser can cost money, so only the settings are checked.
        Kind::WebDriver | Kind::Kernel => (options.launch(cx, Purpose::Verbs))
            .map(|_| format!("{kind} is set up; it was not contacted")),
    })
}

/// The policy files that forbid remote debugging.
fn blocking_policies() -> Vec<String> {
    let in_dir = |dir: &'static str| {
        fs::names(dir.as_ref())
            .unwrap_or_default()
            .into_iter()
            .map(move |name| format!("{dir}/{name}"))
    };
    let blocks = |file: &String| {
        let policy: Value = fs::read_text(file.as_ref(), 1 << 20)
            .ok()
            .and_then(|text| text.parse().ok())
            .unwrap_or_default();
        policy["RemoteDebuggingAllowed"] == false || policy["DeveloperToolsAvailability"] == 2
    };
    POLICY_DIRS.into_iter().flat_map(in_dir).filter(blocks).collect()
}

impl Doctor {
    async fn check_sessions(&self, cx: &Cx) -> Result<Result<String>> {
        let mut ended = Vec::new();
        for slot in Slot::all(cx.host()) {
            let _lock = slot.lock().await?;
            let Some(record) = slot.read()?.filter(|record| !record.is_cuas()) else { continue };
            match Link::join(&record, Purpose::Verbs).await {
                Ok(Some(_)) => {}
                Ok(None) if self.repair => drop(link::stop(cx, &slot, &record).await?),
                Ok(None) => ended.push(record.name),
                Err(error) => return Ok(Err(error)),
            }
        }
        Ok(Ok(match ended.is_empty() {
            true => "every session answers".to_owned(),
            false => format!(
                "these sessions have ended, and --repair forgets them: {}",
                ended.join(", ")
            ),
        }))
    }
}

#[async_trait]
impl Verb for Doctor {
    fn spec() -> Spec {
        let params = vec![switch("repair", "Clear away the sessions that have ended")];
        Spec {
            uses: Uses::Nothing,
            ..Spec::read(
                "Check that a browser can be started, and say what to do if not",
                &["why does Chromium not launch"],
                params,
            )
        }
    }

    async fn run(self, cx: &Cx, options: Options) -> Result<Value> {
        cx.drive(&json!({ "browser": "doctor", "repair": self.repair }), None).await?;
        let (kind, sessions) = (options.kind(cx.host())?, self.check_sessions(cx).await?);
        let (survey, local, blocks) =
            (session::survey(cx, &options).await?, try_local(cx).await, blocking_policies());
        let is_connected = survey["extension_connected"] == true;
        let unconnected = Error::config("no browser has the extension connected")
            .suggest("Run: helve browser native-host install");
        let extension = if is_connected {
            Ok("the extension is connected".to_owned())
        } else {
            Err(unconnected)
        };
        let remote = try_remote(cx, &options, kind).await;
        let profiles = cx.host().browser_profiles_dir();
        let privacy = match fs::is_shared(&profiles) {
            true => Err(Error::config("other users can read the profiles")
                .suggest(format!("Run: chmod 700 {}", profiles.display()))),
            false => Ok("only their owner can read the profiles".to_owned()),
        };
        let policy = match blocks.first() {
            Some(file) => Err(Error::config(format!("{file} forbids remote debugging"))
                .suggest("Ask its administrator, or use --cdp URL.")),
            None => Ok("no policy file forbids remote debugging".to_owned()),
        };
        let is_remote_set = remote.as_ref().is_some_and(Result::is_ok);
        let providers = json!({ "managed": { "available": local.is_ok(), "path": survey["browser"] }, "chrome": { "available": is_connected }, "remote": { "available": is_remote_set } });
        let is_available = providers[match kind {
            Kind::Local => "managed",
            Kind::Chrome => "chrome",
            _ => "remote",
        }]["available"]
            .clone();
        let checks = json!([
            check("broker_control_plane", Some(sessions)),
            check(
                "managed_hidden",
                Some(local).filter(|local| kind == Kind::Local || local.is_ok())
            ),
            check(
                "chrome_background",
                Some(extension).filter(|_| kind == Kind::Chrome || is_connected)
            ),
            check("remote_hidden", remote),
            check("profile_ownership", Some(privacy)),
            check("chrome_policy", Some(policy)),
        ]);
        let failed: Vec<_> =
            json::rows(&checks).iter().filter(|check| check["status"] == "needs-action").collect();
        Ok(json!({
            "status": if failed.is_empty() { "ready" } else { "needs-action" },
            "checked_at": helve_record::stamp(Timestamp::now()),
            "default_path": { "provider": kind, "visibility": "hidden", "available": is_available, "profile_source": "ephemeral" },
            "broker": { "running": survey["running"] },
            "providers": providers,
            "sessions": survey["sessions"],
            "profiles": survey["profiles"],
            "chrome_remote_debugging": { "allowed": blocks.is_empty() },
            "default_profile_debug_blocks": blocks,
            "checks": checks,
            "next_actions": failed.iter().filter_map(|check| check["next_step"].as_str()).collect::<Vec<_>>(),
        }))
    }

    fn status(data: &Value) -> u8 {
        u8::from(string(data, "status") != "ready")
    }
}
