//! `helve agent`, against scripted models.

mod endings;
mod external;
mod guards;
pub(crate) mod model;
mod protocols;
mod sessions;
mod tools;
pub(crate) mod wire;

use serde_json::{Value, json};

use self::model::{Heard, Model, Say, bash, text};
use crate::user::{Ran, User};

/// A user with a workspace, `work`, and a model.
pub(crate) struct Bench {
    pub(crate) user: User,
    pub(crate) model: Model,
}

impl Bench {
    pub(crate) fn of(model: Model) -> Self {
        let user = model
            .variables()
            .into_iter()
            .fold(User::new(), |user, (name, value)| user.env(name, &value));
        user.write("work/a.txt", "hello\n");
        Self { user, model }
    }

    /// The model says these, one list a turn, and then "Done".
    pub(crate) fn saying(turns: Vec<Vec<Say>>) -> Self {
        Self::of(Model::saying("openai", turns))
    }

    fn running(command: &str) -> Self {
        Self::saying(vec![vec![bash(command)]])
    }

    fn run(&self, line: &str) -> Ran {
        self.user.run(&format!("agent -C work {line}"))
    }

    /// The summary of a run that ends with this exit status.
    #[track_caller]
    fn summary(&self, line: &str, status: i32) -> Value {
        let ran = self.run(&format!("--json {line}"));
        assert_eq!(ran.status, Some(status), "{}", ran.stderr);
        ran.stdout.parse().unwrap()
    }

    /// What the model has heard by the end of a run that succeeds.
    #[track_caller]
    fn heard(&self, line: &str) -> Heard {
        self.summary(line, 0);
        self.model.last()
    }
}

fn events(ran: &Ran) -> Vec<Value> {
    ran.stdout.lines().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn each_output_mode_prints_its_own_and_the_run_is_recorded() {
    let bench = Bench::of(Model::start("openai", |_, heard| match heard.results.is_empty() {
        true => vec![text("Looking"), bash("cat a.txt")].into(),
        false => vec![text("It says hello")].into(),
    }));
    let plain = bench.run("read the -e low file");
    assert_eq!((plain.status, &*plain.stdout), (Some(0), "It says hello\n"));
    assert!(
        ["Looking\n", "> Bash cat a.txt", "exit 0", "status   ok"]
            .iter()
            .all(|it| plain.stderr.contains(it)),
        "{}",
        plain.stderr
    );
    assert_eq!(bench.model.last().texts[1], "read the file");
    assert!(
        !plain.stderr.contains("thinking: ")
            && bench.run("--verbose go").stderr.contains("thinking: Hmm")
    );
    let quiet =
        bench.user.shell("printf '\\357\\273\\277from a pipe\\r\\n' | $HELVE agent -C work -q");
    assert!(quiet.stdout == plain.stdout && quiet.stderr.starts_with("\nstatus   ok"), "{quiet:?}");
    assert_eq!(bench.model.last().texts[1], "from a pipe");

    let streamed = bench.run("--stream go");
    let all = events(&streamed);
    let mut kinds: Vec<_> = all.iter().map(|event| event["type"].as_str().unwrap()).collect();
    kinds.dedup();
    assert_eq!(
        (kinds.join(" "), &*streamed.stderr),
        (
            "run_started control_input user_message control_input turn_started text_delta model_responded reasoning assistant_message \
             tool_called tool_started tool_finished turn_started text_delta model_responded assistant_message run_finished".to_owned(),
            ""
        )
    );
    let summary = &all.last().unwrap()["summary"];
    assert_eq!(
        summary["stats"]["tokens"],
        json!({ "input": 200, "cached_input": 80, "cache_write_input": 0, "output": 20, "reasoning": 6 })
    );
    let dir = format!(".helve/agent/runs/{}", summary["run_id"].as_str().unwrap());
    assert_eq!(
        &bench.user.read(&format!("{dir}/summary.json")).unwrap().parse::<Value>().unwrap(),
        summary
    );
    for named in [&*dir, &format!("{dir}/events.jsonl"), summary["run_id"].as_str().unwrap()] {
        assert_eq!(&bench.user.run(&format!("agent stats --json {named}")).json(), summary);
    }
    let request = json!({ "prompt": "go", "model": "m", "thinking_level": "high", "session_id": summary["session_id"] });
    assert_eq!(
        bench.user.read(&format!("{dir}/request.json")).unwrap().parse::<Value>().unwrap(),
        request
    );
    assert_eq!(
        bench.user.shell("find .helve/agent -type f ! -perm 600 -o -type d ! -perm 700").text(),
        ""
    );
}

#[test]
fn an_open_silent_pipe_is_not_waited_for() {
    let bench = Bench::running("cat; echo read");
    let mut child =
        bench.user.command("agent -C work go").stdin(std::process::Stdio::piped()).spawn().unwrap();
    let _open = child.stdin.take();
    assert_eq!(Ran::from(child.wait_with_output().unwrap()).stdout, "Done\n");
    assert_eq!(bench.model.last().results, ["read\n"]);
}

#[test]
fn bad_usage_exits_2_and_leaves_nothing() {
    let bench = Bench::saying(Vec::new());
    for (line, words) in [
        ("' '", "prompt is empty"),
        ("", "prompt is empty"),
        ("go --stream", "cannot be used with"),
        ("go -e hard", "low"),
        ("go -t 5", "its unit"),
        ("go --max-disk lots", "500M"),
        ("go --max-attempts 0", "--max-attempts"),
        ("go --provider opnai", "openai"),
        ("go --base-url ftp://x", "not a usable URL"),
        ("go --disallow bash", "Bash"),
        ("go --session ../up", "ASCII letters"),
        ("stats", "no run is named"),
    ] {
        bench.run(&format!("--json {line}")).fails("invalid_input", 2, words);
    }
    assert!(!bench.user.path(".helve/agent").exists() && bench.model.server.requests().is_empty());
}

#[test]
fn under_its_old_name_it_has_uagents_folder_and_no_sandbox() {
    let bench = Bench::running("true");
    bench.user.write(".local/state/unreal-agent/runs/old/events.jsonl", "");
    let ran = bench
        .user
        .shell("ln -s $HELVE uagent; ./uagent -v; ./uagent --json go -C work 2>/dev/null");
    let (version, summary) = ran.text().split_once('\n').unwrap();
    assert_eq!(version, env!("CARGO_PKG_VERSION"));
    assert_eq!(
        summary.parse::<Value>().unwrap()["sandbox"],
        json!({ "mode": "off", "enforced": false })
    );
    assert_eq!(
        bench.user.shell("ls .local/state; ls .local/state/uagent/runs | grep -c .").text(),
        "uagent\n2\n"
    );
}

#[test]
fn a_users_operation_keeps_a_name_that_a_command_has_too() {
    let user = User::new();
    for site in ["agent", "repair", "learn"] {
        user.adapter(&format!("{site}/own"), crate::user::saying("mine"));
        assert_eq!(user.call(&format!("{site} own")).column("line"), json!(["mine"]));
    }
    user.call("learn other").fails("invalid_input", 2, "give one source");
}
