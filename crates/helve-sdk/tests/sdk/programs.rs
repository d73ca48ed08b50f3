//! Real programs, through adapters.

use std::time::Duration;

use helve_sdk::programs::{CliAdapter, CliRegistry, CliResult, ShellCliAdapter, async_trait};
use helve_sdk::{App, Caller, Capability, Code, Reason, Registry, Risk, access};
use serde_json::json;

fn sh() -> ShellCliAdapter {
    ShellCliAdapter::new("sh", "A shell").args(["-c"])
}

async fn script(adapter: ShellCliAdapter, script: &str) -> helve_sdk::Result<CliResult> {
    adapter.execute(&[script.to_owned()]).await
}

#[tokio::test]
async fn a_program_gets_its_arguments_variables_and_folder_as_they_are() {
    let args = ["%s|", "a b", "$(id); *", "", "--é"].map(String::from);
    let printed = ShellCliAdapter::new("printf", "Print").execute(&args).await.unwrap();
    assert_eq!(printed, CliResult::new("a b|$(id); *||--é|", "", 0));

    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("here"), "").unwrap();
    let set_up = sh().cwd(dir.path()).env("PLAIN", "${HOME}").env("API_TOKEN", "s3cr3t-value");
    assert!(!format!("{set_up:?}").contains("s3cr3t"));
    let ran =
        script(set_up, "cat; ls; echo \"$PLAIN $CARGO_PKG_NAME\"; echo $API_TOKEN >&2; exit 3")
            .await;
    assert_eq!(ran.unwrap(), CliResult::new("here\n${HOME} helve-sdk\n", "[redacted]\n", 3));
    assert_eq!(script(sh(), r"printf '\377'").await.unwrap().stdout_base64.unwrap(), "/w==");
}

#[tokio::test]
async fn no_bad_end_looks_like_success() {
    assert_eq!(script(sh(), "kill -KILL $$").await.unwrap().exit_code, 137);
    assert_eq!(script(sh(), "yes").await.unwrap_err().code, Code::ResponseTooLarge);
    let missing =
        ShellCliAdapter::new("no-such-program", "Nothing").execute(&[]).await.unwrap_err();
    assert_eq!(missing.message, "the program `no-such-program` is not installed");

    let dir = tempfile::tempdir().unwrap();
    let slow = sh().cwd(dir.path()).timeout(Duration::from_secs(1));
    let late = script(slow, "sleep 60 & echo $! >pid; wait").await.unwrap_err();
    assert!(late.message.contains("time limit of 1s") && late.outcome_ambiguous, "{late:?}");
    for _ in 0..100 {
        let state = script(sh().cwd(dir.path()), "ps -o stat= -p $(cat pid)").await.unwrap().stdout;
        if state.is_empty() || state.starts_with('Z') {
            return;
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    panic!("what the program started is still running");
}

struct Broken;

#[async_trait]
impl CliAdapter for Broken {
    fn name(&self) -> &str {
        "broken"
    }

    fn description(&self) -> &str {
        "Its check panics"
    }

    async fn is_available(&self) -> bool {
        panic!("in the check")
    }

    async fn execute(&self, _: &[String]) -> helve_sdk::Result<CliResult> {
        Ok(CliResult::new("", "", 0))
    }
}

#[tokio::test]
async fn a_registry_keeps_its_order_and_checks_anew() {
    let dir = tempfile::tempdir().unwrap();
    let mut programs = CliRegistry::new();
    programs.register(ShellCliAdapter::new("old", "Replaced").named("ffmpeg"));
    programs.register(Broken);
    programs.register(
        ShellCliAdapter::new("later", "Not there yet").env("PATH", dir.path().to_str().unwrap()),
    );
    // It has no --version.
    programs.register(ShellCliAdapter::new("ffmpeg", "Video"));
    assert_eq!(
        json!(programs.describe().await),
        json!([
            { "name": "ffmpeg", "description": "Video", "available": true },
            { "name": "broken", "description": "Its check panics", "available": false },
            { "name": "later", "description": "Not there yet", "available": false },
        ])
    );
    std::os::unix::fs::symlink("/bin/sh", dir.path().join("later")).unwrap();
    assert_eq!(
        Vec::from_iter(programs.list_available().await.iter().map(|it| it.name())),
        ["ffmpeg", "later"]
    );
    let version = programs.get("ffmpeg").unwrap().execute(&["-version".to_owned()]).await.unwrap();
    assert!(version.stdout.starts_with("ffmpeg version"));
    assert!(programs.unregister("broken").is_some() && programs.get("broken").is_none());
    assert_eq!(programs.list().len(), 2);
}

#[tokio::test]
async fn one_line_makes_a_capability_of_a_program() {
    let registry = Registry::builder()
        .with(Capability::program(
            "dev:sh@1",
            sh().timeout(Duration::from_secs(3)),
            Risk::Write,
            ["dev"],
        ))
        .with(Capability::program(
            "dev:none@1",
            ShellCliAdapter::new("no-such-program", "None"),
            Risk::Read,
            ["dev"],
        ));
    let app = App::new("dev", "1", registry.build().unwrap(), access::by_scopes)
        .deadline(Duration::from_millis(500));
    let caller = Caller::authenticated("me", ["dev"]);
    let call =
        async |name, script: &str| app.call(name, json!({ "args": [script] }), &caller).await;
    let ran = call("dev:sh@1", "sleep 0.55; echo hi; exit 2").await.unwrap();
    assert_eq!(ran, json!({ "stdout": "hi\n", "stderr": "", "exit_code": 2 }));
    let late = call("dev:sh@1", "sleep 60").await.unwrap_err();
    assert_eq!((late.reason, late.may_have_happened), (Reason::DeadlineExceeded, true));
    assert_eq!(call("dev:sh@1", "\0").await.unwrap_err().reason, Reason::InvalidInput);
    assert_eq!(call("dev:none@1", "").await.unwrap_err().reason, Reason::BindingUnavailable);
    let denied = app.call("dev:sh@1", json!({}), &Caller::anonymous()).await;
    assert_eq!(denied.unwrap_err().reason, Reason::Unauthorized);
}
