//! The built-in runner's tools.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::Bench;
use super::model::{Model, bash, call, text};
use crate::server::Server;
use crate::user::READ;

#[test]
fn a_slow_call_runs_on_while_the_model_works() {
    let slow = "until [ -e go ]; do sleep 0.05; done; echo late";
    let bench = Bench::of(Model::start("anthropic", move |number, heard| match number {
        0 => vec![bash(slow), bash("echo soon")].into(),
        _ if heard.texts.last().unwrap().contains("These calls are still running")
            && heard.results.len() == 2 =>
        {
            vec![bash("touch go")].into()
        }
        _ if heard.texts.concat().contains("has finished") => vec![text("Both")].into(),
        _ => vec![text("Waiting")].into(),
    }));
    let summary = bench.summary("go --heartbeat 2s", 0);
    let (all, last) = (bench.model.all(), bench.model.last());
    assert!(all[1].results[0].starts_with("It is still running") && all[1].results[1] == "soon\n");
    assert!(
        last.results[0] == all[1].results[0]
            && last.texts.last().unwrap().contains("<tool_result>\nlate\n"),
        "{last:?}"
    );
    assert_eq!(
        (&summary["answer"], &summary["stats"]["max_parallel_tools"]),
        (&json!("Both"), &json!(2))
    );
}

#[test]
fn the_calls_of_a_turn_run_at_once() {
    let meet =
        |n| bash(&format!("touch at{n}; until [ $(ls at* | wc -l) = 8 ]; do sleep 0.02; done"));
    let summary = Bench::saying(vec![(0..8).map(meet).collect()]).summary("go", 0);
    assert_eq!(
        (&summary["stats"]["max_parallel_tools"], &summary["stats"]["failed_tool_calls"]),
        (&json!(8), &json!(0))
    );
}

#[test]
fn long_output_keeps_its_ends_and_bad_arguments_go_back() {
    let turns = [
        call(
            "Bash",
            json!({ "command": "printf 'ab\\377'; seq 99999; printf yz", "max_output_length": 7 }),
        ),
        call("Bash", json!({ "command": "true", "max_output_length": 0 })),
        call("Bash", json!({ "cmd": "true" })),
        bash("a\0b"),
        bash("true"),
    ];
    let bench = Bench::saying(turns.map(|it| vec![it]).into());
    let results = bench.heard("go").results;
    let path = results[0]
        .strip_prefix("ab\u{fffd}...588886 bytes truncated; complete output in ")
        .unwrap()
        .strip_suffix("...9\nyz")
        .unwrap();
    assert_eq!(std::fs::metadata(path).unwrap().len(), 588_893);
    for (result, words) in
        results[1..].iter().zip(["at least 1", "unknown argument `cmd`", "no NUL", "(no output)"])
    {
        assert!(result.contains(words) && !result.contains("helve agent"), "{result}");
    }
}

#[test]
fn an_edited_file_stays_as_it_was_saved() {
    let wide = |text: &str| {
        [0xfeff]
            .into_iter()
            .chain(text.encode_utf16())
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>()
    };
    let files = [
        ("bom", b"\xef\xbb\xbfone\r\ntwo\r\n".to_vec(), b"\xef\xbb\xbf1\r\n\xc3\xa9\r\n".to_vec()),
        ("wide", wide("one\r\ntwo\r\n"), wide("1\r\né\r\n")),
        (
            "latin",
            b"un caf\xe9 tr\xe8s fort\none\ntwo".to_vec(),
            b"un caf\xe9 tr\xe8s fort\n1\n\xe9".to_vec(),
        ),
    ];
    let edit = |path: &str, old: &str, new: &str| {
        call("Edit", json!({ "path": path, "old_text": old, "new_text": new }))
    };
    let mut calls: Vec<_> = files.iter().map(|(name, ..)| edit(name, "one\ntwo", "1\né")).collect();
    calls.extend([
        edit("link", "hello", "hi"),
        edit("link", "hi", "ho ho"),
        edit("a.txt", "ho", "ha"),
        edit("latin", "1", "斧"),
        edit("stray", "é", "e"),
        call("Write", json!({ "path": "new/b.txt", "content": "x\ny\nz\n" })),
        call("Read", json!({ "path": "new/b.txt", "offset": 2, "limit": 1 })),
        call("Read", json!({ "path": "wide" })),
        bash("tr -d '\\n' <new/b.txt"),
        call("Read", json!({ "path": "/bin/sh" })),
    ]);
    let bench = Bench::saying(vec![calls, vec![text("Waiting")]]);
    files
        .iter()
        .for_each(|(name, before, _)| drop(bench.user.write(&format!("work/{name}"), before)));
    bench
        .user
        .shell("cd work; ln -s a.txt link; ln a.txt twin; printf 'é \\377' >stray; chmod 751 a.txt")
        .text();
    let heard = bench.heard("go");
    let said = heard.results.concat() + &heard.texts.concat();
    for words in [
        "2 times",
        "cannot hold",
        "which an edit would lose",
        "2\ty\n(The file has 3 lines. Read on with offset 3.)",
        "1\t1\n2\té\n",
        "not a text file",
        "xyz",
    ] {
        assert!(said.contains(words), "{words} in {said}");
    }
    files.iter().for_each(|(name, _, after)| {
        assert_eq!(&std::fs::read(bench.user.path(&format!("work/{name}"))).unwrap(), after)
    });
    assert_eq!(
        bench.user.shell("cd work; cat twin; stat -c %a a.txt; readlink link").text(),
        "ho ho\n751\na.txt\n"
    );
}

#[test]
fn a_picture_is_brought_within_what_models_take() {
    let view = |path| vec![call("ViewImage", json!({ "path": path }))];
    let bench = Bench::saying(vec![view("wide.bmp"), view("a.txt")]);
    image::GrayImage::new(4000, 10).save(bench.user.path("work/wide.bmp")).unwrap();
    let heard = bench.heard("go --session s");
    assert_eq!(heard.results[0], "image/bmp, 4000x10, shown at 2000x5 (scale 0.500)");
    assert!(heard.results[1].contains("cannot be shown"));
    let shown = image::load_from_memory_with_format(
        &BASE64_STANDARD.decode(&heard.images[0]).unwrap(),
        image::ImageFormat::Png,
    );
    assert_eq!(shown.unwrap().width(), 2000);
    assert_eq!(bench.heard("again --session s").images, heard.images);
}

#[test]
fn skills_are_offered_and_tools_can_be_withheld() {
    let bench = Bench::saying(vec![
        vec![text("None")],
        vec![call("SkillUse", json!({ "name": "hang" })), bash("touch made")],
    ]);
    assert!(!bench.heard("go").tools.contains(&"SkillUse".to_owned()));
    bench.user.write(
        "work/.harness/skills/a/SKILL.md",
        "\u{feff}---\r\nname: hang\r\ndescription: Use when: <axe> & helve\r\n---\r\nWedge it.\r\n",
    );
    bench.user.write("work/.harness/skills/b/SKILL.md", "---\nname: bare\n---\n");
    let (ran, heard) = (
        bench.run("go --disallow Bash --disallow helve_run --system-prompt 'Be terse.'"),
        bench.model.last(),
    );
    assert!(ran.stderr.contains("b/SKILL.md is left out"), "{}", ran.stderr);
    assert!(
        heard.texts[0].contains("<name>hang</name><description>Use when: &lt;axe&gt; &amp; helve<")
            && heard.texts[0].ends_with("Be terse.")
    );
    assert_eq!(
        heard.tools.join(" "),
        "Read Edit Write ViewImage SkillUse helve_search helve_describe helve_list helve_result"
    );
    assert!(
        heard.results[0].ends_with("Wedge it.\r\n")
            && heard.results[1].contains("no such tool")
            && !bench.user.path("work/made").exists()
    );
}

#[test]
fn the_model_finds_and_runs_operations() {
    let server = Server::json(json!([{ "wood": "ash" }]));
    let calls = [
        ("helve_search", json!({ "query": "timber stock" })),
        ("helve_describe", json!({ "site": "t", "command": "op" })),
        ("helve_run", json!({ "site": "t", "command": "op" })),
        ("helve_run", json!({ "site": "core", "command": "extract", "args": { "url": "a.txt" } })),
        ("helve_run", json!({ "site": "t", "command": "nothing" })),
        ("Bash", json!({ "command": "$HELVE search timber && $HELVE t op" })),
    ];
    let bench = Bench::saying(calls.map(|(name, args)| vec![call(name, args)]).into());
    bench.user.adapter(
        "t/op",
        format!(
            "{READ}description: List the timber in stock\npipeline: [{{ fetch: {{ url: '{}' }} }}]",
            server.url
        ),
    );
    assert_eq!(bench.summary("go", 0)["stats"]["failed_tool_calls"], 1);
    for (result, words) in bench.model.last().results.iter().zip([
        "timber in stock",
        "args_schema",
        "ash",
        "hello",
        "helve_search",
        "ash",
    ]) {
        assert!(result.contains(words), "{result}");
    }
}
