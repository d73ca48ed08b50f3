//! The search index is a cache: it follows its sources, and survives what happens to it.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;

use crate::user::{Ran, User, saying};

/// Each index file, with its inode.
fn indexes(user: &User) -> BTreeMap<PathBuf, u64> {
    let entries = std::fs::read_dir(user.path(".helve/cache")).unwrap().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_name() != "index.lock");
    files.map(|entry| (entry.path(), entry.metadata().unwrap().ino())).collect()
}

/// Lets the files grow old enough for their timestamps to be trusted, and indexes them so.
fn settle(user: &User) {
    std::thread::sleep(Duration::from_millis(50));
    user.call("sources update").data();
}

#[test]
fn it_follows_every_edit_at_once() {
    let user = User::alone();
    let found = |word: &str| user.call(&format!("search {word}"));
    user.adapter("yard/axe", saying("aaaa"));
    user.adapter("shed/awl", saying("pierce"));
    for word in ["bbbb", "cccc", "dddd"] {
        user.adapter("yard/axe", saying(word));
        assert_eq!(found(word).column("command"), json!(["yard axe"]));
        settle(&user);
    }
    found("aaaa").fails("empty_result", 66, "no operation matches");
    user.write(".helve/adapters/shed/_site.json", r#"{"category": "tools"}"#);
    assert_eq!(found("pierce").column("category"), json!(["tools"]));
    std::fs::remove_file(user.path(".helve/adapters/yard/axe.yaml")).unwrap();
    found("dddd").fails("empty_result", 66, "");
}

#[test]
fn an_edit_rewrites_only_its_own_source_s_index() {
    let user = User::alone();
    user.adapter("shed/awl", saying("pierce"));
    user.write("pack/yard/axe.yaml", saying("chop"));
    user.call("add dir pack").data();
    settle(&user);
    let before = indexes(&user);
    user.call("search chop").data();
    assert_eq!((indexes(&user), before.len()), (before.clone(), 2));

    user.write("pack/yard/axe.yaml", saying("hew"));
    assert_eq!(user.call("search hew").column("description")[0], "hew");
    assert_eq!(indexes(&user).iter().filter(|(path, inode)| before[*path] == **inode).count(), 1);
    user.call("sources remove pack").data();
    assert_eq!(indexes(&user).len(), 1);
}

#[test]
fn a_damaged_or_older_index_is_rebuilt_without_a_word() {
    let user = User::alone();
    user.adapter("shed/awl", saying("pierce"));
    user.adapter("yard/axe", saying("chop"));
    settle(&user);
    let path = indexes(&user).into_keys().next().unwrap();
    let (whole, expected) = (std::fs::read(&path).unwrap(), user.call("search pierce chop").data());

    let flipped = (0..whole.len()).step_by(13).map(|at| {
        let mut damaged = whole.clone();
        damaged[at] ^= 0x11;
        damaged
    });
    let older = [b"helve-idx-1\n", &whole[12..]].concat();
    let others = [Vec::new(), whole[..whole.len() / 2].to_vec(), vec![0; whole.len()], older];
    for damaged in flipped.chain(others) {
        std::fs::write(&path, damaged).unwrap();
        assert_eq!(user.call("search pierce chop").data(), expected);
    }
    assert_eq!(std::fs::read(&path).unwrap(), whole);
}

#[test]
fn first_calls_at_once_agree_and_leave_one_file() {
    let user = User::alone();
    for n in 0..200 {
        user.adapter(
            &format!("s{}/op{n}", n % 20),
            saying(if n == 77 { "pierce" } else { "chop" }),
        );
    }
    user.write(".helve/cache/.helve-abc123", "what a killed writer left");
    let calls: Vec<_> =
        (0..12).map(|_| user.command("search pierce -n 1 --json").spawn().unwrap()).collect();
    for call in calls {
        assert_eq!(
            Ran::from(call.wait_with_output().unwrap()).column("command"),
            json!(["s17 op77"])
        );
    }
    assert_eq!(indexes(&user).len(), 1);
}

#[test]
fn search_works_where_no_index_can_be_stored() {
    let user = User::alone();
    user.adapter("shed/awl", saying("pierce"));
    user.write(".helve/cache", "not a folder");
    assert_eq!(user.call("search pierce").column("command"), json!(["shed awl"]));
}

#[test]
fn a_source_too_large_to_check_whole_still_shows_its_changes() {
    let user = User::alone();
    for n in 0..9000 {
        user.write(&format!("pack/s{:03}/op{n}.yaml", n % 100), saying("chop"));
    }
    user.write("pack/s050/awl.yaml", saying("pierce"));
    assert_eq!(user.call("add dir pack").data()["operations"], 9001);
    let top = |word: &str| user.call(&format!("search {word} -n 1")).data()[0].take();

    settle(&user);
    user.write("pack/s050/awl.yaml", saying("pierce leather"));
    assert_eq!(top("pierce")["description"], "pierce leather");
    settle(&user);
    user.write("pack/s099/new.yaml", saying("whittle"));
    user.write("pack/a/new.yaml", saying("sharpen"));
    assert_eq!(
        [top("whittle"), top("sharpen")].map(|row| row["command"].clone()),
        ["s099 new", "a new"]
    );
    settle(&user);
    user.write("pack/s007/op7.yaml", saying("varnish"));
    std::fs::remove_dir_all(user.path("pack/s070")).unwrap();
    assert_eq!(user.call("sources update").data()["operations"], 9003 - 90);
    assert_eq!(top("varnish")["command"], "s007 op7");
}
