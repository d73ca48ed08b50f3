//! However a run ends, nothing that it started is left.

use rustix::process::Signal;
use serde_json::json;

use super::Bench;
use super::model::{Model, bash, call};
use crate::processes::Beside;
use crate::user::{User, eventually};

/// Starts two sleepers that try to get away, and notes their ids.
pub(super) const FUGITIVES: &str = "(trap '' TERM INT HUP; setsid sh -c 'sleep 300 & echo $! >>pids' & wait); sleep 300 & echo $! >>pids";

pub(super) fn survivors(user: &User) -> String {
    assert_eq!(user.read("work/pids").unwrap().lines().count(), 2);
    user.shell("ps -o pid=,stat=,args= -p $(paste -sd, work/pids)").stdout
}

pub(super) fn await_fugitives(user: &User) {
    eventually(|| user.read("work/pids").filter(|pids| pids.lines().count() == 2));
}

#[test]
fn a_command_that_leaves_children_returns_without_them() {
    for sandbox in ["workspace", "off"] {
        let bench = Bench::saying(vec![
            vec![bash(&format!("{FUGITIVES}; echo hi"))],
            vec![bash("ps -o pid= -p $(paste -sd, pids); kill -9 $$")],
        ]);
        assert_eq!(
            bench.heard(&format!("go --sandbox {sandbox}")).results,
            ["hi\n", "Exit code: 137"]
        );
        assert_eq!(survivors(&bench.user), "");
    }
}

#[test]
fn a_signal_or_the_time_limit_ends_every_descendant() {
    for (signal, status, word) in [
        (Some(Signal::INT), 130, "interrupted"),
        (Some(Signal::TERM), 130, "interrupted"),
        (None, 124, "timeout"),
    ] {
        let bench = Bench::running(&format!("{FUGITIVES}; wait"));
        let mut run = Beside::start(&mut bench.user.command(&format!(
            "agent -C work go --stream -t {}",
            if signal.is_some() { "0" } else { "4s" }
        )));
        await_fugitives(&bench.user);
        signal.into_iter().for_each(|signal| run.signal(signal));
        assert!(run.line_with("run_finished").contains(&format!("\"status\":\"{word}\"")));
        assert_eq!((survivors(&bench.user), run.status()), (String::new(), Some(status)));
    }
}

#[test]
fn a_parent_that_ignores_its_children_does_no_harm() {
    let bench = Bench::running("echo hi");
    bench.user.shell("env --ignore-signal=CHLD $HELVE agent -C work go");
    assert_eq!(bench.model.last().results, ["hi\n"]);
}

#[test]
fn a_warden_does_not_answer_to_helves_name() {
    assert_eq!(Bench::running("ps -o args= $PPID").heard("go").results, ["warden\n"]);
}

#[test]
fn an_interrupted_command_gets_to_tidy_up() {
    let bench = Bench::running(
        "echo begun; timeout 300 sh -c 'trap \"sleep 0.1; rm lock; exit\" TERM; touch lock; sleep 300 & wait'; true",
    );
    let mut run = Beside::start(&mut bench.user.command("agent -C work go --session s"));
    eventually(|| bench.user.read("work/lock"));
    run.signal(Signal::INT);
    assert_eq!((run.status(), bench.user.read("work/lock")), (Some(130), None));
    assert_eq!(
        bench.heard("go --session s").results,
        ["begun\n\nExit code: 143\nError: the run was stopped, and this command with it"]
    );
}

#[test]
fn endless_output_is_stopped_at_the_disk_limit() {
    let bench = Bench::running(&format!("{FUGITIVES}; yes >&2 & yes"));
    let summary = bench.summary("go --max-disk 1M", 3);
    assert_eq!(
        (&summary["status"], &summary["runner_exit_code"]),
        (&json!("disk_limit"), &json!(-1))
    );
    assert_eq!(summary["stats"]["turns"], 1);
    Bench::saying(vec![vec![call("Read", json!({ "path": "a.txt" }))]])
        .summary("go --max-disk 5", 3);
    let written: u64 = bench
        .user
        .shell("cat .helve/agent/sessions/operations/*/*/* | wc -c")
        .text()
        .trim()
        .parse()
        .unwrap();
    assert!((900 << 10..=1 << 20).contains(&written), "{written}");
    assert_eq!(survivors(&bench.user), "");
}

#[test]
fn a_budget_ends_a_model_that_would_go_on() {
    for (flag, turns) in [("--max-turns 3", 3), ("--max-tokens 200", 2)] {
        let bench = Bench::of(Model::start("openai", |_, _| vec![bash("true")].into()));
        let summary = bench.summary(&format!("go {flag}"), 1);
        assert!(
            summary["stats"]["errors"][0]
                .as_str()
                .unwrap()
                .contains(flag.split(' ').next().unwrap())
        );
        assert_eq!((bench.model.all().len(), &summary["stats"]["turns"]), (turns, &json!(turns)));
    }
    Bench::running("true").summary("go --max-turns 2", 0);
}

#[test]
fn a_stream_that_nobody_reads_stops_the_run() {
    let bench = Bench::of(Model::start("openai", |_, _| vec![bash("true")].into()));
    let ran = bench.user.shell("$HELVE agent -C work go --stream --max-turns 500 | head -1 >/dev/null; cat .helve/agent/runs/*/summary.json");
    assert_eq!(ran.json()["status"], "interrupted");
}
