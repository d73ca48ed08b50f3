//! What a command that is killed outright leaves behind.

use rustix::process::Signal;

use crate::processes::{Beside, assert_ended};
use crate::user::{READ, User, eventually};

fn names(user: &User, dir: &str) -> Vec<String> {
    let all = std::fs::read_dir(user.path(dir)).unwrap();
    all.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn its_program_ends_and_its_temporary_folder_goes() {
    let steps = "  - write_temp: { filename: a.txt, content: x }\n  - exec: { command: sh, args: [-c, 'sleep 60 & sleep 0.2; echo $! >pid; wait'] }";
    let user = User::with(&format!("{READ}pipeline:\n{steps}"));
    std::fs::create_dir(user.path("tmp")).unwrap();
    let call = Beside::start(user.command("t op").env("TMPDIR", user.path("tmp")));
    eventually(|| user.read("pid").filter(|pid| pid.ends_with('\n')));
    assert_eq!(names(&user, "tmp").len(), 1);
    call.signal(Signal::KILL);
    assert_ended(&user);
    eventually(|| names(&user, "tmp").is_empty().then_some(()));
}

#[test]
fn the_next_change_of_sources_clears_up_after_one_that_was_cut_short() {
    let user = User::alone();
    user.call("add cli kept --command echo").data();
    let kept = user.read(".helve/sources.json").unwrap();
    user.call("add cli lost --command echo").data();
    // It was killed with its copy written, and the new list still a draft.
    let both = user.read(".helve/sources.json").unwrap();
    user.write(".helve/sources.pending.json", &both);
    user.write(".helve/.helve-draft", &both);
    user.write(".helve/sources.json", kept);

    user.call("add cli next --command echo").data();
    assert_eq!(
        Vec::from_iter(names(&user, ".helve/sources").iter().filter(|it| it.starts_with("lost"))),
        [""; 0]
    );
    assert!(
        !user.path(".helve/.helve-draft").exists()
            && !user.path(".helve/sources.pending.json").exists()
    );
    assert_eq!(user.run("ext kept here").text(), "here\n");
}
