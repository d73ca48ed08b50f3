//! The command lines of Uni-CLI's, cua's and uagent's manuals, typed under those names.

use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};

use crate::agent::Bench;
use crate::agent::model::{KEY, Model, bash, call, text};
use crate::documents::pdf;
use crate::processes::Beside;
use crate::server::{Reply, Server};
use crate::terminal;
use crate::user::{Ran, User, eventually};

/// `user`, with the old names on their `PATH` and the bundled adapters in `$ADAPTERS`.
fn aliased(user: User) -> User {
    let bin = user.path("bin");
    std::fs::create_dir(&bin).unwrap();
    for name in ["unicli", "unicli-mcp", "cua", "uagent"] {
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_helve"), bin.join(name)).unwrap();
    }
    let adapters = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../adapters");
    user.env("PATH", &format!("{}:{}", bin.display(), std::env::var("PATH").unwrap()))
        .env("ADAPTERS", adapters.to_str().unwrap())
}

/// Runs a line that must exit with `status` and print `words`, on either stream.
#[track_caller]
fn says(user: &User, line: &str, status: i32, words: &str) -> Ran {
    let ran = user.shell(line);
    let has_them = ran.stdout.contains(words) || ran.stderr.contains(words);
    assert!(ran.status == Some(status) && has_them, "{line}: {ran:?}");
    ran
}

/// A form that leads to `/done`.
fn site() -> Server {
    Server::start(|request| {
        let page = match request.path() {
            "/done" => "<title>Done</title><h1>Welcome</h1>",
            _ => {
                "<title>Login</title><form action=/done><label>Email <input name=email></label>\
                 <label><input type=checkbox name=keep> Remember</label><button>Submit</button></form>"
            }
        };
        Reply::new(200, page).header("Content-Type", "text/html")
    })
}

/// Runs a line when the test ends, however it does.
struct Finally<'a>(&'a User, &'a str);

impl Drop for Finally<'_> {
    fn drop(&mut self) {
        self.0.shell(self.1);
    }
}

#[test]
fn unicli_finds_and_lists() {
    let user = aliased(User::new());
    for (line, words) in [
        ("do 'find the Hacker News frontpage'", "1. helve hackernews top"),
        ("search 'connect slack messages' --limit 5", "slack search"),
        ("list", "hackernews"),
        ("list --site macos", "automation-smoke"),
        ("ext list", "aws"),
        ("ext list --tag agent", "claude"),
        ("agents recommend codex", "json_stream"),
        ("agents matrix", "claude-code"),
        ("architecture audit", "repair-or-reroute"),
        ("auth setup twitter", "X_BEARER_TOKEN"),
        ("browser native-host install --browser chrome", "**ready**: true"),
        ("browser native-host extension-path", "browser/extension"),
    ] {
        says(&user, &format!("unicli {line}"), 0, words);
    }
    says(&user, "unicli repair slack search", 2, "--target-args");
}

#[test]
fn unicli_runs_the_bundled_operations_by_their_old_names() {
    let user = aliased(User::new());
    for (line, args) in [
        ("slack search 'deploy incident' -f json", json!({ "query": "deploy incident" })),
        ("anilist characters Sparkle --limit 5 -f json", json!({ "query": "Sparkle", "limit": 5 })),
        ("danbooru tags sparkle --limit 5 -f json", json!({ "query": "sparkle", "limit": 5 })),
        ("arxiv download 1706.03762 --output ./papers", json!({ "output": "./papers" })),
        ("reddit hot --limit 10", json!({ "limit": 10 })),
        ("macos app-actions --app WhatsApp -f json", json!({ "app": "WhatsApp" })),
        ("macos automation-smoke -f json", json!({ "wait": 30 })),
        ("word set-font Inter", json!({ "name": "Inter" })),
    ] {
        let plan = user.shell(&format!("unicli {line} --dry-run")).json();
        for (name, value) in args.as_object().unwrap() {
            assert_eq!(&plan["args"][name], value, "{line}");
        }
    }

    let top = "unicli hackernews top --limit 5 --replay $ADAPTERS/hackernews/top.har";
    says(&user, top, 0, "## Data");
    says(&user, &format!("{top} -f yaml"), 0, "ok: true\nschema_version: \"2\"\n");
    assert_eq!(user.shell(&format!("UNICLI_OUTPUT=json {top}")).data()[0]["rank"], 1);
    let posts = user.shell(
        "unicli --record --permission-profile confirm twitter search python -f json \
         --replay $ADAPTERS/twitter/search.har",
    );
    assert!(posts.json()["meta"]["run_id"].is_string());
    assert_eq!(posts.column("author"), json!(["user_one", "user_one"]));

    user.write("a.pdf", pdf(&["One", "Two", "Three", "Four"]));
    let pages = user.shell("unicli pdf read ./a.pdf --first_page 1 --last_page 3 -f json");
    assert_eq!(pages.data(), json!(["One\n\u{c}Two\n\u{c}Three\n\u{c}"]));
    let site = site();
    says(&user, &format!("unicli extract {}/done --max-chars 1200", site.url), 0, "# Welcome");
}

#[test]
fn unicli_records_replays_and_delivers_an_adapter_of_the_old_folder() {
    let server = Server::json(json!({ "data": { "results": [{ "title": "A", "url": "u" }] } }));
    let user = aliased(User::alone());
    let adapter = format!(
        "site: example\nname: search\ntransport: http\nstrategy: public\n\
         capabilities: [fetch, select, limit]\nminimum_capability: http.fetch\n\
         trust: public\nconfidentiality: public\nquarantine: false\n\
         pipeline: [{{ fetch: {{ url: '{}/?q=${{{{ args.query }}}}' }} }}, {{ select: data.results }}]\n\
         args: [{{ name: query, type: string, required: true, positional: true }}]\n",
        server.url
    );
    user.write(".unicli/adapters/example/search.yaml", adapter);
    let data = |line: &str| user.shell(&format!("unicli {line} -f json")).data();

    let call = "unicli --permission-profile confirm example search ash -f json";
    let envelope = user.shell(&format!("UNICLI_RECORD_RUN=1 {call}")).json();
    let id = envelope["meta"]["run_id"].as_str().unwrap();
    assert_eq!(data("runs list")["runs"][0]["run_id"], id);
    assert_eq!(data(&format!("runs show {id}"))["summary"]["status"], "completed");
    assert_eq!(data(&format!("runs probe {id}"))["replay"]["replayable"], true);
    let gates = "--min-score 1 --min-context-score 1 --min-overall-score 1";
    let replay = data(&format!("runs replay {id} --permission-profile confirm --yes {gates}"));
    let compare = format!("runs compare {id} {}", replay["replay_run_id"].as_str().unwrap());
    assert_eq!(data(&compare)["status"], "match");
    assert_eq!(data(&format!("{compare} {gates}"))["gate"]["passed"], true);
    assert_eq!(server.targets(), ["/?q=ash"; 2]);

    let logged = data("usage report")["records"].as_u64().unwrap();
    user.shell(&format!("UNICLI_NO_LOG=1 {call}")).data();
    assert_eq!(data("usage report")["records"], logged);
    let old = user.write(".helve/logs/events/2001-01-01.jsonl", "");
    user.shell(&format!("UNICLI_LOG_RETENTION_DAYS=36500 {call}")).data();
    assert!(old.exists() && data("usage report")["records"] == logged + 1);
    assert_eq!(data("repair example search --target-args '[\"ash\"]'")["verified"], true);

    let strategy = json!({ "id": "s", "kind": "adapter", "label": "S", "priority": 1, "command": "example.search", "args": { "query": "ash" } });
    let spec = json!({ "objective": { "id": "o", "goal": "Rows" }, "strategies": [strategy] });
    user.write("spec.json", spec.to_string());
    assert_eq!(data("delivery assess spec.json")["assessment"]["status"], "ready");
    assert_eq!(data("delivery run spec.json")["trajectory"]["verification_status"], "verified");
    assert_eq!(data("delivery trajectory spec.json")["objective_id"], "o");
    assert_eq!(data("delivery repair-candidate spec.json").get("candidate"), Some(&Value::Null));
}

#[test]
fn unicli_keeps_to_its_old_approvals_and_rules() {
    let user = aliased(User::alone());
    let adapter = "args: { name: { positional: true } }\n\
        pipeline: [{ exec: { command: echo, args: ['${{ args.name }}'] } }]";
    user.write(".unicli/adapters/word/set-font.yaml", adapter);
    let locked = "unicli --permission-profile locked word set-font Inter";
    says(&user, locked, 77, "needs approval");
    says(&user, &format!("UNICLI_APPROVE=1 {locked}"), 0, "Inter");

    let remember = format!("{locked} --yes --remember-approval");
    says(&user, &format!("{remember} && mv .helve/approvals.jsonl .unicli"), 0, "Inter");
    says(&user, locked, 0, "Inter");
    let listed = user.shell("unicli approvals list -f json").data();
    let revoke = format!("unicli approvals revoke {} -f json", listed["approvals"][0]["key"]);
    assert_eq!(user.shell(&revoke).data()["revoked"], true);
    says(&user, locked, 77, "needs approval");
    says(&user, &format!("{remember} && unicli approvals clear"), 0, "**cleared**: 1");

    user.write("rules.yaml", "schema_version: '2'\ndefault: deny\nrules: []\n");
    says(&user, &format!("UNICLI_PERMISSION_RULES_PATH=rules.yaml {remember}"), 77, "denied");
    says(&user, &format!("UNICLI_PERMISSION_RULES_PATH=gone.json {remember}"), 2, "gone.json");
}

#[test]
fn what_unicli_had_under_another_name_is_pointed_to() {
    let user = aliased(User::new());
    for (line, instead) in [
        ("browser state", "Use `snapshot`"),
        ("operate state", "under `helve browser`"),
        ("schema git log", "helve describe"),
        ("status", "helve doctor"),
    ] {
        let ran = user.shell(&format!("unicli {line}"));
        assert_eq!(ran.status, Some(2));
        assert!(ran.stderr.contains(instead) && !ran.stderr.contains("did you mean"), "{ran:?}");
    }
}

#[test]
fn a_deny_in_uniclis_words_binds_the_verbs_that_do_the_same() {
    let user = aliased(User::alone());
    let secret = json!({ "pattern": "secret" });
    for (conditions, denied, other) in [
        (json!({ "site": "operate" }), "browser click e1", "extract a.txt"),
        (json!({ "site": "browser", "command": "keys" }), "browser press Return", "browser url"),
        (json!({ "command": "operate.type" }), "browser fill e1 a", "browser click e1"),
        (json!({ "arguments": { "js": secret } }), "browser eval secret", "browser eval 1"),
        (json!({ "arguments": { "text": secret } }), "browser fill e1 secret", "browser fill e1 a"),
    ] {
        for (default, decision) in [("allow", "deny"), ("deny", "allow")] {
            let rules = json!([{ "id": "old", "decision": decision, "match": conditions }]);
            let file = json!({ "schema_version": "2", "default": default, "rules": rules });
            user.write(".unicli/permission-rules.json", file.to_string());
            let rule = if decision == "deny" { "old" } else { "policy-default-deny" };
            says(&user, &format!("unicli {denied}"), 77, &format!("the rule `{rule}`"));
            let checked = user.shell(&format!("unicli policy check {other}"));
            assert!(!format!("{checked:?}").contains("`old`"), "{checked:?}");
        }
    }
}

#[test]
fn unicli_serves_its_old_tools_under_both_names() {
    let user = aliased(User::alone());
    let hello = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "t", "version": "1" } });
    for (line, tool) in [
        ("unicli-mcp", "unicli_run"),
        ("unicli mcp serve --profile computer-use", "computer-use.snapshot"),
    ] {
        let mut command = user.program("sh");
        let mut server =
            Beside::start(command.args(["-c", line]).stdin(std::process::Stdio::piped()));
        for (id, method, params) in [(1, "initialize", &hello), (2, "tools/list", &json!({}))] {
            let request = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
            writeln!(server.0.stdin.as_mut().unwrap(), "{request}").unwrap();
        }
        let tools = server.line_with("inputSchema");
        assert!(tools.contains(&format!("\"name\":\"{tool}\"")), "{line}: {tools}");
    }

    let line = "exec unicli mcp serve --transport streamable --port 0 2>&1";
    let mut server = Beside::start(user.program("sh").args(["-c", line]));
    let announced = server.line_with("http://");
    let address = &announced[announced.find("http://").unwrap()..announced.find("/mcp").unwrap()];
    says(&user, &format!("unicli extract {address}/health"), 0, "streamable-http");
}

#[test]
fn unicli_works_a_page_only_where_it_is_expected() {
    let (user, site) = (aliased(User::new()), site());
    let _stop = Finally(&user, "unicli browser stop");
    says(&user, "unicli browser start --ephemeral", 0, "browser.start");
    says(&user, &format!("unicli browser open {}/login", site.url), 0, "ok");

    let evidence = "unicli browser evidence --render-aware -f json --expect-domain";
    assert_eq!(user.shell(&format!("{evidence} 127.0.0.1")).data()["page"]["title"], "Login");
    user.shell(&format!("{evidence} example.com")).fails("expectation_failed", 1, "example.com");
    user.shell(evidence).fails("invalid_input", 2, "needs a value");
    says(&user, "unicli browser status --expect-domain example.com", 2, "works on no page");

    let click = |prefix| format!("unicli browser --expect-path-prefix {prefix} click css=button");
    says(&user, &click("/cart"), 2, "/cart was expected");
    assert!(!site.targets().iter().any(|target| target.starts_with("/done")));
    says(&user, &click("/login"), 0, "ok clicked");
    eventually(|| site.targets().into_iter().find(|target| target.starts_with("/done")));
}

#[cfg(target_os = "linux")]
#[test]
fn unicli_works_a_calculator() {
    let bed = crate::compute::bed::Bed::of(aliased(User::new()));
    let data = |line: &str| bed.user.shell(&format!("unicli compute {line} -f json")).data();
    let pid = bed.launch("galculator");
    assert_eq!(data("apps")["apps"][0]["pid"], pid);
    says(&bed.user, "unicli compute snapshot --app galculator --format compact", 0, "button \"5\"");
    let five = data("find --role button --name 5 --first");
    data(&format!("click {}", five["ref"]));
    data("press 8");
    bed.shows("galculator", "value=\"58\"");
    assert_eq!(data("find --role input --text 8 --first")["value"], "58");
    says(&bed.user, "unicli doctor compute --json", 0, "\"issueCount\": 0");
}

/// A user whose default model in the browser is `model`.
fn steered(model: &Model) -> User {
    let url = format!("{}/v1", model.server.url);
    aliased(User::new().env("OPENAI_BASE_URL", &url).env("OPENAI_API_KEY", KEY))
}

/// The ref after the last `label` in a snapshot.
fn reference(snapshot: &str, label: &str) -> Option<String> {
    Some(snapshot.rsplit_once(&format!("{label} ["))?.1.split_once(']')?.0.to_owned())
}

#[test]
fn cua_signs_in_with_and_without_a_model() {
    let model = Model::start("openai", |_, heard| {
        let seen = [heard.texts.join("\n"), heard.results.join("\n")].join("\n");
        let label = if seen.contains("where mail goes") { "\"Email\"" } else { "\"Submit\"" };
        let may_only_point = ["where mail goes", "the way in"].iter().any(|it| seen.contains(it))
            && !heard.tools.iter().any(|tool| tool == "Bash")
            && !seen.contains("What is this?");
        match reference(&seen, label) {
            _ if !may_only_point => vec![text("A form")],
            Some(target) => vec![call("browser_click", json!({ "ref": target }))],
            None => vec![call("browser_snapshot", json!({}))],
        }
        .into()
    });
    let (user, site) = (steered(&model), site());
    let cua =
        |line: &str, status, words| says(&user, &format!("cua -s login {line}"), status, words);
    let _stop = Finally(&user, "cua session stop login");
    says(&user, "cua --profile github session start login", 0, "name=login\n");
    cua(&format!("open {}/login", site.url), 0, "ok\n");

    let snapshot = cua("snapshot --filter interactive", 0, "textbox").stdout;
    let [email, submit] = ["\"Email\"", "\"Submit\""].map(|it| reference(&snapshot, it).unwrap());
    for (line, status, words) in [
        ("find 'submit button'", 0, "button \"Submit\" [e"),
        ("find zebra", 1, "not_found"),
        ("fill 'email field' a", 0, "ok filled textbox \"Email\"\n"),
        (&format!("fill {email} b"), 0, "ok filled e"),
        ("fill Remember 1", 0, "ok filled checkbox"),
        ("press ctrl l", 0, "ok pressed\n"),
        ("click 900 900", 0, "ok clicked (900, 900)\n"),
        ("text", 0, "Remember"),
        ("tabs", 0, ": \"Login\" (http://"),
        ("screenshot --out - | od -c", 0, "P   N   G"),
        ("act '{}'", 2, "invalid"),
        ("type 'where mail goes' ines", 0, "ok typed\n"),
        ("observe 'What is this?'", 0, "A form\n"),
        ("do 'look around' --max-steps 2", 0, "A form\n"),
    ] {
        cua(line, status, words);
    }

    let gone = json!({ "type": "role_name", "role": "button", "name": "Submit", "exists": false });
    let expect = json!({ "any": [{ "type": "url", "changed": true }, gone] });
    let step = json!({ "type": "click", "ref": submit, "expect": expect, "timeout_ms": 30000 });
    let plan = json!({ "steps": [step], "expect": expect, "timeout_ms": 30000, "poll_ms": 100, "successor": { "filter": "all", "depth": 12 } });
    cua(&format!("act '{plan}'"), 0, "browser_act: worked\n");
    cua("url", 0, "/done?email=ines&keep=on\n");
    cua(&format!("click {submit}"), 1, "stale");
    cua("open back", 0, "ok\n");
    cua("open forward", 0, "ok\n");
    cua(&format!("open {}/login", site.url), 0, "ok\n");
    cua("click 'the way in'", 0, "ok clicked (");

    user.write(".local/share/cua/named-sessions/login.refs.json", "{}");
    let listed = says(&user, "cua session list", 0, "NAME\tKERNEL_ID\tAGE\tLIVE_URL\nlogin\t");
    assert_eq!(listed.stdout.lines().count(), 2);
    let transcript = user.shell("cua session show login").json()["transcript_path"].take();
    let transcript = Path::new(transcript.as_str().unwrap());
    assert!(transcript.is_file() && transcript.starts_with(user.path(".local/share/cua/sessions")));
    says(&user, "cua session stop login", 0, "stopped login");
    for verb in ["show", "stop"] {
        says(&user, &format!("cua session {verb} login"), 1, "no named session \"login\"");
    }
}

#[test]
fn cua_lists_its_models_prints_and_converses() {
    let model = Model::saying("openai", Vec::new());
    let user = steered(&model);
    for (provider, reference) in [
        ("openai", "openai:gpt-5.6-sol"),
        ("anthropic", "anthropic:claude-opus-5"),
        ("gemini", "google:gemini-3.6-flash"),
        ("meta", "meta:muse-spark-1.1"),
        ("xai", "xai:grok-4.5"),
        ("moonshot", "moonshotai:kimi-k3"),
        ("tzafon", "tzafon:tzafon.northstar-cua-fast"),
        ("yutori", "yutori:n1.5-latest"),
    ] {
        says(&user, &format!("cua models -p {provider}"), 0, reference);
    }

    let line = "XDG_DATA_HOME=$HOME/data cua -v --print -o jsonl 'tell me the top story'";
    let printed = says(&user, line, 0, "\"type\":\"assistant_text_done\"");
    let logged = format!("[cua] session={}", user.path("data/cua/sessions").display());
    assert!(printed.stderr.contains(&logged), "{printed:?}");

    let (mut master, slave) = terminal::open(40, 100);
    let mut command = user.program("setsid");
    command.args(["--ctty", "cua", "-m", "gpt-5.6-sol", "say hello"]);
    let mut cua = Beside(terminal::attached(command, &slave).spawn().unwrap());
    let mut screen = master.try_clone().unwrap();
    std::thread::spawn(move || std::io::copy(&mut screen, &mut std::io::sink()));
    eventually(|| model.last().texts.into_iter().find(|it| it.contains("say hello")));
    // Ctrl+D, which unlike Ctrl+C is no signal once the terminal has been given back.
    let status = eventually(|| {
        master.write_all(b"\x04").unwrap();
        std::thread::sleep(std::time::Duration::from_millis(200));
        cua.0.try_wait().unwrap()
    });
    assert_eq!(status.code(), Some(0));
}

fn bench(model: Model) -> Bench {
    let Bench { user, model } = Bench::of(model);
    Bench { user: aliased(user), model }
}

#[test]
fn uagent_answers_in_each_mode_and_keeps_its_records() {
    let Bench { user, model } = bench(Model::saying("openai", Vec::new()));
    let answers = |line: &str, prompt: &str| {
        assert_eq!(says(&user, line, 0, "status   ok").stdout, "Done\n");
        assert_eq!(model.last().texts.last().unwrap(), prompt);
    };
    answers("uagent -e xhigh -t 20m -C ~/work 'Fix the test'", "Fix the test");
    assert_eq!(model.last().body["reasoning"]["effort"], "xhigh");
    answers("cd work; echo 'Explain the build' | uagent -q", "Explain the build");
    answers("echo Again | uagent - -C work --verbose --log-level error --max-attempts 1", "Again");
    answers("uagent -C work -t 0 --max-disk 0 --system-prompt 'Be brief' --session s Go", "Go");
    assert!(model.last().texts[0].contains("Be brief"));
    says(&user, "uagent -C work --stream go", 0, "\"type\":\"run_finished\"");
    says(&user, "uagent -C work --json --stream go", 2, "cannot be used with");

    let summary: Value = says(&user, "uagent -C work --json go", 0, "Done").stdout.parse().unwrap();
    let run = format!("~/.local/state/uagent/runs/{}", summary["run_id"].as_str().unwrap());
    let files = "events.jsonl\nrequest.json\nstderr.log\nsummary.json\n";
    assert_eq!(user.shell(&format!("ls {run}")).text(), files);
    says(&user, &format!("uagent stats {run}"), 0, "100 in");
    let again = user.shell(&format!("uagent stats --json {run}/events.jsonl")).json();
    assert_eq!(again["stats"]["tokens"], summary["stats"]["tokens"]);

    for (line, folder) in [
        ("uagent --state-dir a", "a"),
        ("UAGENT_STATE_DIR=b uagent", "b"),
        ("XDG_STATE_HOME=~/c uagent", "c/uagent"),
    ] {
        answers(&format!("{line} -C work go"), "go");
        assert!(user.path(folder).join("runs").is_dir(), "{line}");
    }
}

#[test]
fn uagent_gives_each_provider_its_own_key() {
    let model = Model::saying("openai", Vec::new());
    let user = aliased(User::new());
    user.write("work/a.txt", "");
    let login =
        json!({ "auth_mode": "chatgpt", "tokens": { "access_token": "login", "account_id": "a" } });
    user.write(".codex/auth.json", login.to_string());
    let uagent = format!("uagent -C work --base-url {}/v1 go", model.server.url);
    for (variables, flags, id, key) in [
        ("", "", "gpt-6-sol", Some("login")),
        ("OPENAI_CODEX_ACCESS_TOKEN=t", "--provider openai-codex", "gpt-6-sol", Some("t")),
        ("OPENAI_API_KEY=a", "--provider openai --effort medium", "gpt-6-astra", Some("a")),
        ("OPENROUTER_API_KEY=b", "--provider openrouter --model v/m", "v/m", Some("b")),
        ("FIREWORKS_API_KEY=c", "--provider fireworks --model a/f/m", "a/f/m", Some("c")),
        ("", "--provider ollama --model m:7b --effort low", "m:7b", None),
        ("UAH_LLM_PROVIDER=openrouter UAH_LLM_MODEL=v/n UAH_LLM_API_KEY=d", "", "v/n", Some("d")),
    ] {
        says(&user, &format!("{variables} {uagent} {flags}"), 0, "Done");
        let request = model.server.requests().pop().unwrap();
        let sent = request.header("authorization").and_then(|it| it.strip_prefix("Bearer "));
        assert_eq!((&model.last().body["model"], sent), (&json!(id), key), "{variables} {flags}");
    }
    says(&user, &format!("{uagent} --provider openai"), 2, "OPENAI_API_KEY");
    says(&user, &format!("{uagent} --provider ollama"), 2, "--model");
    says(&user, &format!("CODEX_HOME=gone {uagent}"), 2, "gone/auth.json");
}

#[test]
fn uagent_is_guarded_and_has_its_exit_statuses() {
    let Bench { user, .. } = bench(Model::start("openai", |_, heard| {
        match heard.texts.last().unwrap().strip_prefix("run ") {
            Some(command) => vec![bash(command)].into(),
            None => vec![text("Done")].into(),
        }
    }));
    says(&user, "uagent -C work -t 300ms run sleep 300", 124, "timeout");
    says(&user, "uagent -C work --max-disk 1M run yes", 3, "disk_limit");
    says(&user, "uagent -C work -m x go", 1, "no such model");
    says(&user, "uagent go", 2, "inside the workspace");
    says(&user, "uagent go --allow-state-in-workspace", 0, "warning");

    let mut command = user.program("uagent");
    command.args(["-C", "work", "--session", "s", "run touch begun; sleep 300"]);
    let mut first = Beside::start(&mut command);
    eventually(|| user.read("work/begun"));
    says(&user, "uagent -C work --session s go", 2, "another run holds");
    first.signal(rustix::process::Signal::INT);
    assert_eq!(first.status(), Some(130));

    user.write("work/.env", "UAH_LLM_MODEL=other\n");
    says(&user, "uagent -C work go", 2, "--allow-dotenv");
    says(&user, "uagent -C work go --allow-dotenv", 0, "warning");
}

#[test]
fn uagent_without_bash_has_no_other_way_to_the_files() {
    let write = call("Write", json!({ "path": "b.txt", "content": "x" }));
    let Bench { user, model } = bench(Model::saying("openai", vec![vec![write]]));
    let tools = |line: &str| {
        says(&user, &format!("{line} -C work go"), 0, "Done");
        model.last().tools
    };
    assert_eq!(tools("uagent --disallow Bash"), ["ViewImage"]);
    assert_eq!(user.read("work/b.txt"), None);
    assert!(tools("uagent --disallow Bash --disallow ViewImage --disallow SkillUse").is_empty());
    for line in ["uagent --disallow ViewImage", "$HELVE agent --disallow Bash"] {
        assert!(tools(line).contains(&"Write".to_owned()), "{line}");
    }

    // Another runner is told only of the tools that it has.
    user.script("runner", "cat >request");
    user.shell("UAGENT_RUNNER=./runner uagent -C work --disallow Bash go");
    let request: Value = user.read("work/request").unwrap().parse().unwrap();
    assert_eq!(request["disallowed_tools"], json!(["Bash"]));
}
