//! Learning a real web application, from Playwright's HAR files and from a session.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};

use serde_json::json;

use crate::user::{Ran, User};

/// 300 tools, of which every third is of elm.
const TOOLS: &str = "create table tools (id integer primary key, name text, wood text, grams integer);
    with recursive n(i) as (select 1 union all select i + 1 from n where i < 300)
    insert into tools select i, 'Axe ' || i, case i % 3 when 0 then 'elm' when 1 then 'ash' else 'oak' end, 500 + i from n;
    create virtual table tools_fts using fts5(name, wood, content=\"tools\", content_rowid=\"id\");
    insert into tools_fts(tools_fts) values ('rebuild');";

struct Datasette {
    child: Child,
    url: String,
}

impl Datasette {
    fn start(user: &User) -> Self {
        Ran::from(user.program("sqlite3").args(["shed.db", TOOLS]).output().unwrap()).text();
        let program =
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/datasette/bin/datasette");
        let mut command = user.program(program);
        command
            .args(["shed.db", "--port", "0", "--setting", "default_page_size", "8"])
            .stdout(Stdio::null());
        let mut child = command.spawn().unwrap();
        let lines = BufReader::new(child.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
        let mut urls = lines.filter_map(|line| {
            line.split(' ').find(|it| it.starts_with("http://")).map(str::to_owned)
        });
        let url = urls.next().unwrap();
        drop(urls);
        Self { child, url }
    }
}

impl Drop for Datasette {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

#[test]
fn an_adapter_from_playwrights_har_answers_a_query_that_it_never_saw() {
    let user = User::new();
    let app = Datasette::start(&user);
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    for (site, content, shape) in
        [("a", "embed", ""), ("b", "attach", "&_shape=objects"), ("c", "embed", "&_shape=array")]
    {
        let urls =
            ["ash", "oak"].map(|wood| format!("{}/shed/tools.json?_search={wood}{shape}", app.url));
        let mut node = user.program("node");
        node.env("TOOLS", here.join("../../target/js-tools"))
            .arg(here.join("tests/cli/learn/playwright.mjs"));
        Ran::from(node.args(["shed.har", content]).args(urls).output().unwrap()).text();
        assert_eq!(
            user.call(&format!("learn {site} --har shed.har")).column("command"),
            json!([format!("{site} tools")])
        );
        assert_eq!(user.call(&format!("test {site}")).data()["passed"], 1);
        let rows = user.call(&format!("{site} tools elm --limit 20")).data();
        assert_eq!(
            rows[19],
            json!({ "id": 60, "name": "Axe 60", "wood": "elm", "grams": 560 }),
            "{site}"
        );
        assert_eq!(user.call(&format!("{site} tools birch")).data(), json!([]));
    }
}

#[test]
fn its_pages_are_learned_from_a_session_and_under_the_old_names() {
    let user = User::new();
    let app = Datasette::start(&user);
    user.call("learn shed -s t").fails("not_found", 66, "no named session");
    for wood in ["ash", "oak"] {
        user.run(&format!("browser -s t open {}/shed/tools?_search={wood}", app.url)).text();
    }
    let learned = user.call("learn shed -s t");
    user.run("browser session stop t").text();
    assert_eq!(learned.column("command"), json!(["shed tools"]));
    assert_eq!(
        user.call("shed tools elm --limit 1").data(),
        json!([{ "id": "3", "name": "Axe 3", "wood": "elm", "grams": "503" }])
    );
    assert_eq!(user.call("test shed").data()["passed"], 1);

    let url = format!("{}/shed/tools?wood=ash", app.url);
    user.call(&format!("explore {url} --site old")).data();
    user.call("old tools").fails("invalid_input", 2, "unknown site");
    user.call(&format!("generate {url} --site old")).data();
    assert_eq!(user.call("old tools --limit 1").column("wood"), json!(["ash"]));
    assert_eq!(user.call("browser session list").data(), json!([]));
}
