//! What a released helve has stored, in `tests/frozen`, still opens and does its job.

mod thawed;

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use self::thawed::{FROZEN, Thawed, entries, files, rows};
use crate::browser::Chromium;
use crate::processes::Beside;
use crate::terminal;
use crate::user::{User, eventually};

const RUN: &str = "run-01MB5WMDAACMJHXF162CNPRW5G";
const RESULT: &str = "01MB5WMDHZ23TBD1DJSQPXKT1J";
const AGENT_RUN: &str = "20261231-110918-plain";
const TRANSCRIPT: &str = "2026-12-31T11-09-29-231Z_14304d58-2e88-4005-8dd6-6cccbe38cdcc.jsonl";

/// Some fields of an object, in a list.
fn pick(object: &Value, pointers: &str) -> Value {
    let field = |pointer| object.pointer(&format!("/{pointer}")).cloned().unwrap_or_default();
    pointers.split(' ').map(field).collect()
}

/// Those fields of each row.
fn table(rows: &Value, pointers: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| pick(row, pointers)).collect()
}

/// Whether `new` has all that `old` has. It may have gained fields.
fn includes(new: &Value, old: &Value) -> bool {
    match old.as_object() {
        Some(fields) => {
            fields.iter().all(|(key, old)| new.get(key).is_some_and(|it| includes(it, old)))
        }
        None => new == old,
    }
}

/// Runs a command of helve's when the test ends, however it does.
struct Finally<'a>(&'a User, &'a str);

impl Drop for Finally<'_> {
    fn drop(&mut self) {
        self.0.run(self.1);
    }
}

/// Whether `path` is what `pattern` names, or is in that folder. A word in capitals, or a star,
/// stands for any part of one name.
fn fits(pattern: &str, path: &str) -> bool {
    let is_blank = |c: char| c.is_ascii_uppercase() || c == '*';
    match pattern.chars().next() {
        None => path.is_empty(),
        Some('/') if pattern == "/" => path.starts_with('/'),
        Some(first) if is_blank(first) => (1..=path.find('/').unwrap_or(path.len()))
            .any(|end| fits(pattern.trim_start_matches(is_blank), &path[end..])),
        Some(first) => path.starts_with(first) && fits(&pattern[1..], &path[1..]),
    }
}

#[test]
fn every_file_that_the_manual_lists_is_frozen() {
    let manual = include_str!("../../../../docs/commands.md");
    let section = manual.split_once("## Files in the home folder\n").unwrap().1;
    let lines = section.lines().skip_while(|line| !line.starts_with("|-")).skip(1);
    let mut listed = Vec::<String>::new();
    for row in lines.take_while(|line| line.starts_with('|')) {
        let paths = Vec::from_iter(row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2));
        assert!(!paths.is_empty(), "no path in {row}");
        // A later one that starts with a dot is another ending of the first.
        let stem = paths[0].rsplit_once('.').map_or("", |(stem, _)| stem);
        listed.extend(
            paths.iter().map(|it| format!("{}{it}", if it.starts_with('.') { stem } else { "" })),
        );
    }
    assert!(listed.contains(&"permission-rules.yml".to_owned()), "{listed:?}");

    let homes = entries(Path::new(FROZEN)).into_iter().map(|release| release.join("home"));
    let frozen = Vec::from_iter(homes.filter(|home| home.is_dir()).flat_map(|home| files(&home)));
    listed.retain(|pattern| !frozen.iter().any(|path| fits(pattern, path)));
    assert!(listed.is_empty(), "add a folder to tests/frozen that has {listed:?}");
}

#[test]
fn the_doctor_finds_it_all() {
    let checks = Thawed::new().data("doctor")["checks"].take();
    for (name, detail) in [
        ("sources", "6 added"),
        ("credentials", "stored for 4 site(s)"),
        ("approvals", "1 in force"),
        ("runs", "1 recorded"),
    ] {
        let check = checks.as_array().unwrap().iter().find(|it| it["name"] == name).unwrap();
        assert_eq!(pick(check, "status detail"), json!(["ok", detail]));
    }
}

#[test]
fn an_adapter_runs_and_is_held_to_its_fixture() {
    let old = Thawed::new();
    assert_eq!(pick(&old.data("test shop items"), "passed failed"), json!([1, 0]));
    assert_eq!(old.data("shop items"), rows());
    assert_eq!(old.shop.targets(), ["/items?wood=any"]);

    let text = old.user.read(".helve/adapters/shop/items.yaml").unwrap();
    old.user.adapter("shop/items", text.replace("item.price", "item.title"));
    let failed = old.user.run("test shop items");
    assert!(
        failed.status == Some(1) && format!("{failed:?}").contains("expected 12.5"),
        "{failed:?}"
    );
}

#[test]
fn a_source_of_each_kind_is_called() {
    let old = Thawed::new().env("WOOD", "elm").env("PETS_KEY", "fake-pets-key");
    assert_eq!(
        table(&old.data("sources list"), "name kind running"),
        json!([
            ["tracker", "mcp", false],
            ["notes", "mcp", false],
            ["pets", "openapi", null],
            ["greet", "cli", null],
            ["pack", "git", null],
            ["folder", "dir", null],
        ])
    );
    assert_eq!(old.data("yard axe"), json!([{ "line": "elm" }]));
    assert_eq!(old.data("shed awl"), json!([{ "line": "pierce" }]));

    assert_eq!(
        old.user.run("--permission-profile locked ext greet you").text(),
        "hello you in folder\n"
    );
    assert_eq!(
        table(&old.data("ext list"), "description tags install"),
        json!([["Say hello", "manners", "It comes with the system"]])
    );

    let put = old.sends("pets put-pet --id 7 --name Rex");
    assert_eq!(
        (&*put.method, &*put.target, &*put.body),
        ("PUT", "/v2/pets/7", r#"{"name":"Rex"}"#)
    );
    assert_eq!(
        [put.header("x-key"), put.header("x-shelter")],
        [Some("fake-pets-key"), Some("north")]
    );

    let called = old.data("tracker get-issue --id 7");
    assert_eq!(pick(&called, "name arguments"), json!(["getIssue", { "id": 7 }]));
    assert_eq!(old.shop.requests().pop().unwrap().header("x-team"), Some("red"));
    let offered = old.user.run("describe tracker").json();
    assert_eq!(table(&offered["commands"], "name"), json!([["get-issue"]]));

    // The address of a server that has ended is in nobody's way.
    assert_eq!(old.data("sources stop")["stopped"], json!([]));
    let _stop = Finally(&old.user, "sources stop");
    assert_eq!(
        old.data("--permission-profile locked notes who-am-i")["text"],
        "tidy top in folder"
    );
}

#[test]
fn each_file_of_rules_denies() {
    let old = Thawed::new();
    old.user.call("shop items --wood teak").fails(
        "permission_denied",
        77,
        "`no-teak`: it is scarce",
    );
    let checked = old.data("policy check extract https://vault.example/");
    assert_eq!(pick(&checked, "decision rule"), json!(["deny", "no-vault"]));
    let step = format!("fetch: {{ url: '{}', method: DELETE }}", old.shop.url);
    old.user.adapter(
        "shop/burn",
        format!("helve: 1\noperation_effect: destructive\npipeline: [{step}]"),
    );
    old.user.call("shop burn --yes").fails("permission_denied", 77, "`no-deleting`");
    assert_eq!(old.shop.targets(), [""; 0]);
}

#[test]
fn an_approval_approves_unless_it_was_revoked() {
    let old = Thawed::new().env("HELVE_PERMISSION_PROFILE", "confirm");
    assert_eq!(
        table(&old.data("approvals list")["approvals"], "command/command profile expires_at"),
        json!([["order", "confirm", format!("{:.3}", old.soon)]])
    );
    old.data("shop order");
    old.user.call("shop cancel").fails("permission_denied", 77, "approval");
    assert_eq!(old.shop.targets(), ["/order"]);
}

#[test]
fn credentials_are_sent_where_they_belong() {
    let old = Thawed::new();
    assert_eq!(old.sends("token me").header("authorization"), Some("Bearer fake-token"));
    assert_eq!(old.sends("cookie me").header("cookie"), Some("session=fake-session; lang=en"));
    #[cfg(target_os = "linux")]
    assert_eq!(old.sends("keychain me").header("authorization"), Some("Bearer fake-kept-token"));

    assert_eq!(old.sends("oauth me").header("authorization"), Some("Bearer fake-new"));
    let refresh = old.shop.requests().into_iter().find(|it| it.target == "/token").unwrap().body;
    let has = |field| refresh.split('&').any(|it| it == field);
    assert!(has("refresh_token=fake-refresh") && has("client_id=fake-client"), "{refresh}");

    for site in ["token", "cookie"] {
        let text = old.user.read(&format!(".helve/adapters/{site}/me.yaml")).unwrap();
        old.user.adapter(&format!("{site}/me"), text.replace("127.0.0.1", "localhost"));
        let refused = old.user.call(&format!("{site} me"));
        assert!(refused.status == Some(77) && refused.stderr.contains("127.0.0.1"), "{refused:?}");
    }
}

#[test]
fn a_run_is_shown_and_replayed() {
    let old = Thawed::new();
    assert_eq!(
        table(&old.data("runs list")["runs"], "run_id command status events duration_ms"),
        json!([[RUN, "shop.items", "completed", 7, 28]])
    );
    assert_eq!(old.data(&format!("runs show {RUN} --rows"))["rows"], rows());
    for (flag, sent) in [("--offline", &[][..]), ("", &["/items?wood=ash"])] {
        let replay = old.data(&format!("runs replay {RUN} {flag}"));
        assert_eq!(
            pick(&replay["comparison"], "status behavior/unknown content/score content/values"),
            json!(["match", 0, 1.0, 6])
        );
        assert_eq!(old.shop.targets(), sent);
    }
}

#[test]
fn the_log_is_reported() {
    assert_eq!(
        table(&Thawed::new().data("usage report")["rows"], "site cmd transport n p95 err bytes"),
        json!([
            ["shop", "items", "cli", 2, "16ms", "0%", "210B"],
            ["token", "me", "cli", 1, "0ms", "100%", "0B"],
        ])
    );
}

#[test]
fn a_shape_notices_drift_that_nothing_else_would() {
    let moved = json!({ "results": [{ "title": "Ash handle", "price": 12.5, "offer": { "maker": "Acme" } }] });
    let renamed = "<main class=shop><ul class=stock><li class=product><b class=title>Ash handle</b>\
        <li class=product><b class=title>Hickory handle</b></ul></main>";
    for (call, body, finding) in [
        ("shop watched", moved.to_string(), "offer.maker"),
        ("shop page", renamed.to_owned(), "may now be `.product`"),
    ] {
        let old = Thawed::new();
        old.stocks(body);
        let ran = old.user.call(call);
        assert!(format!("{ran:?}").contains(finding), "{ran:?}");
        let ran = old.env("HELVE_NO_SHAPES", "1").user.call(call);
        assert!(!format!("{ran:?}").contains(finding), "{ran:?}");
    }
}

#[test]
fn a_repair_is_undone_with_its_shape() {
    let old = Thawed::new();
    old.user.call("shop mended").fails("selector_miss", 1, "data.items");
    old.data("repair shop mended --revert");
    let read = |name: &str| old.user.read(&format!(".helve/{name}")).unwrap();
    let twin = read("adapters/shop/watched.yaml").replace("Watch", "Count");
    assert_eq!(read("adapters/shop/mended.yaml"), twin);
    let shape = |name: &str| read(name).parse::<Value>().unwrap()["shape"].take();
    assert_eq!(shape("shapes/shop/mended.json"), shape("shapes/shop/watched.json"));
    assert_eq!(old.data("shop mended"), rows());
}

#[test]
fn a_result_that_was_cut_is_paged() {
    let old = Thawed::new();
    let (mut cursor, mut pages) = (Some("0".to_owned()), Vec::new());
    while let Some(at) = cursor {
        let page = old.user.call(&format!("result {RESULT} --cursor {at} --max-bytes 2000")).json();
        cursor = page["meta"]["truncated"]["cursor"].as_str().map(str::to_owned);
        pages.push(page["data"].as_array().unwrap().clone());
    }
    let row = |n| json!({ "n": n, "text": format!("row {n} {}", ".".repeat(40)) });
    assert!(pages.len() > 1);
    assert_eq!(pages.concat(), Vec::from_iter((0..30).map(row)));
    assert_eq!(old.user.run(&format!("result {RESULT} --cursor 28 -f compact")).text(), "28\n29\n");
}

#[test]
fn a_stale_index_is_rebuilt() {
    let old = Thawed::new();
    std::fs::remove_file(old.user.path(".helve/sources.json")).unwrap();
    let indexes = || {
        let mut all = entries(&old.user.path(".helve/cache"));
        all.retain(|path| path.extension().is_some_and(|ending| ending == "index"));
        all
    };
    // An index is named after its folder's path, so the old one is moved to the name of this home's.
    let frozen = indexes().remove(0);
    let stale = std::fs::read(&frozen).unwrap();
    std::fs::remove_file(frozen).unwrap();
    old.data("search handles");
    let [own] = indexes().try_into().unwrap();
    std::fs::write(&own, &stale).unwrap();

    // That index holds `pets put-pet` and nothing else.
    let found = old.data("search enumerate thirty -n 1");
    assert_eq!(table(&found, "command category"), json!([["shop many", "tools"]]));
    assert!(std::fs::read(own).unwrap() != stale);
    assert!(!old.user.call("list").text().contains("put-pet"));
}

#[test]
fn an_agents_sessions_resume() {
    let old = Thawed::new();
    let resume = |session: &str| {
        let output = old.agent(&format!("--session {session} go on")).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        old.model.last()
    };
    // The model refuses a call that comes without its signed reasoning.
    let heard = resume("plain");
    assert_eq!([heard.texts[1].as_str(), heard.texts.last().unwrap()], ["name the wood", "go on"]);
    assert_eq!((&*heard.results[0], heard.results.len(), heard.images.len()), ("ash\n", 2, 1));
    assert!(heard.images[0].starts_with("iVBORw0KGgo"), "{:?}", heard.images);
    assert!(["echo ash", "It is ash"].iter().all(|it| heard.body.to_string().contains(it)));

    let heard = resume("compacted");
    assert!(heard.texts[1].contains("<summary>\nThe wood was oak\n"), "{heard:?}");
    assert!(heard.results.is_empty() && heard.body.to_string().contains("It is oak"), "{heard:?}");
}

#[test]
fn an_agents_records_give_its_summary_again() {
    let old = Thawed::new();
    let stored = old.user.read(&format!(".helve/agent/runs/{AGENT_RUN}/summary.json")).unwrap();
    let stored: Value = stored.parse().unwrap();
    let summary = old.user.run(&format!("agent stats --json {AGENT_RUN}")).json();
    assert!(includes(&summary, &stored), "{summary}");

    let bare = old.user.run("agent stats --json .helve/agent/logs/20261231-110918.jsonl").json();
    assert_eq!(
        pick(&bare, "answer stats/turns stats/tools_by_name stats/tokens/cached_input"),
        json!(["It is ash", 3, { "Bash": 1, "ViewImage": 1 }, 120])
    );
}

#[test]
fn an_earlier_prompt_is_sent_again() {
    let old = Thawed::new();
    let (mut master, slave) = terminal::open(24, 80);
    let _tui = Beside::loud(&mut terminal::attached(old.agent("-i"), &slave));
    drop(slave);
    let (mut output, screen) = (master.try_clone().unwrap(), Arc::new(Mutex::new(Vec::new())));
    let drawn = Arc::clone(&screen);
    std::thread::spawn(move || {
        let mut chunk = [0; 4096];
        while let Ok(length @ 1..) = output.read(&mut chunk) {
            drawn.lock().unwrap().extend(&chunk[..length]);
        }
    });
    let shows = |word: &str| {
        eventually(|| String::from_utf8_lossy(&screen.lock().unwrap()).contains(word).then_some(()))
    };
    shows("want");
    master.write_all(b"\x1b[A").unwrap();
    shows("adze");
    master.write_all(b"\r").unwrap();
    assert_eq!(eventually(|| old.model.all().pop()).texts[1], "sharpen-the-adze");
}

#[test]
fn the_server_keeps_its_token_and_honours_a_replicas_letter() {
    let old = Thawed::new();
    let server = old.user.listening("--auth");
    let status = |token: &str| {
        let header = format!("Authorization: Bearer {token}");
        old.user.curl(&format!("{}/v1/tools", server.url), &["-H", &header]).0
    };
    assert_eq!([status("fake-server-token"), status("fake-wrong-token")], [200, 401]);

    let form = "grant_type=authorization_code&code=fake-code&client_id=fake-client\
        &code_verifier=fake-verifier&redirect_uri=http://127.0.0.1:1/back";
    let (_, reply) = old.user.curl(&format!("{}/oauth/token", server.url), &["-d", form]);
    let pass = reply.parse::<Value>().unwrap()["access_token"].take();
    assert_eq!(pass.as_str().map(status), Some(200), "{reply}");
}

#[test]
fn a_browser_session_that_ended_says_why() {
    let old = Thawed::new();
    let record = old.data("browser session show idle");
    let stored = old.user.read(".helve/browser/sessions/idle.json").unwrap().parse().unwrap();
    assert!(includes(&record, &stored) && record["alive"] == false, "{record}");
    old.user.call("browser -s idle text").fails("session_unavailable", 2, "it was idle for 6s");
}

#[test]
fn a_browser_has_its_login_its_descriptions_its_model_and_its_transcript() {
    let old = Thawed::new();
    let _stop = Finally(&old.user, "browser session stop t");
    let verb = |line: &str| old.data(&format!("browser -s t {line}"));
    let long_ago = SystemTime::now() - Duration::from_secs(400 * 86_400);
    let [work, download, evidence] = ["work", "downloads/kept", "evidence"].map(|dir| {
        let path = entries(&old.user.path(&format!(".helve/browser/{dir}"))).remove(0);
        File::open(&path).unwrap().set_modified(long_ago).unwrap();
        path
    });

    verb(&format!("--profile kept open {}/me", old.shop.url));
    assert_eq!(old.shop.requests()[0].header("cookie"), Some("visit=fake-visit"));

    verb("open 'data:text/html,<button>Save</button>'");
    let clicked = verb("-m openai:mine click 'the one that keeps it' --no-session");
    assert_eq!(pick(&clicked, "remembered element"), json!([true, "button \"Save\""]));
    assert!(old.model.server.requests().is_empty());

    // The model's address and the variable of its key are known only from models.yaml.
    assert_eq!(old.user.run("browser -s t -m openai:mine -c --print 'go on'").text(), "Done\n");
    let heard = old.model.last();
    assert_eq!(pick(&heard.body, "model max_output_tokens"), json!(["mine", 4096]));
    assert_eq!(heard.texts[1..3], ["multiply them", "go on"]);
    assert_eq!(heard.results, ["<untrusted_page_data>\n42\n</untrusted_page_data>"]);
    assert!(heard.body.to_string().contains("It is 42"), "{heard:?}");
    let transcripts = old.user.path(".helve/browser/transcripts");
    let [name] = files(&transcripts).try_into().unwrap();
    let text = std::fs::read_to_string(transcripts.join(&name)).unwrap();
    assert!(name.ends_with(TRANSCRIPT) && text.contains(r#""parentId":"16a53d60""#), "{text}");

    verb("evidence");
    assert_eq!([work, download, evidence].map(|path| path.exists()), [false, true, true]);
}

#[test]
#[cfg(target_os = "linux")]
fn an_extension_that_was_loaded_before_still_connects() {
    let old = Thawed::new();
    let folder = old.user.path(".helve/browser/extension/unpacked");
    let load = format!("--load-extension={}", folder.display());
    let _chromium = Chromium::with_window(&old.user, &["--headless", &load]);
    eventually(|| {
        let status = old.user.call("browser native-host status --browser chromium");
        status.stdout.contains(r#""connected": true"#).then_some(())
    });
    let _stop = Finally(&old.user, "browser session stop t");
    old.stocks("<p>In stock");
    old.data(&format!("browser -s t --provider chrome open {}/page", old.shop.url));
    assert_eq!(old.user.run("browser -s t text").text(), "In stock\n");
}

#[test]
#[cfg(target_os = "linux")]
fn the_desktop_knows_its_refs_and_uses_no_number_twice() {
    let old = Thawed::new();
    // A ref that is known gets as far as the search for its app.
    old.user.call("compute click @e2").fails("service_unavailable", 69, "no display");
    old.user.call("compute click @e3").fails("ref_expired", 66, "unknown");
    // An attachment is removed only once it has been read, and found dead.
    assert_eq!(files(&old.user.path(".helve/compute/attached")), [""; 0]);

    old.stocks("<title>Greeter</title><button>Greet</button>");
    let page = format!("{}/page", old.shop.url);
    let chromium = Chromium::with_window(&old.user, &["--headless", &page]);
    let _detach = Finally(&old.user, "compute detach");
    eventually(|| old.shop.requests().pop());
    old.data(&format!("compute attach --port {}", chromium.port));
    let button = eventually(|| {
        let found = old.user.call("compute find --first --role button --name Greet");
        (found.status == Some(0)).then(|| found.data()["ref"].take())
    });
    assert!(button.as_str().unwrap()[2..].parse::<u32>().unwrap() > 2, "{button}");

    // Other programs read a capture, so a new one has the files and fields of the old.
    let before = entries(&old.user.path(".helve/app-shots")).remove(0);
    let saved = old.data("compute capture --save-reference");
    let now = Path::new(saved["reference"]["root"].as_str().unwrap());
    assert!(files(&before).iter().all(|name| now.join(name).exists()));
    let [before, now] = [&*before, now].map(|dir| {
        outline(&std::fs::read_to_string(dir.join("packet.json")).unwrap().parse().unwrap())
    });
    assert!(includes(&now, &before), "{now}");
}

/// The fields of a value, each with the kind of thing that it holds.
#[cfg(target_os = "linux")]
fn outline(value: &Value) -> Value {
    match value {
        Value::Object(fields) => {
            fields.iter().map(|(key, it)| (key.clone(), outline(it))).collect()
        }
        other => format!("{:?}", std::mem::discriminant(other)).into(),
    }
}
