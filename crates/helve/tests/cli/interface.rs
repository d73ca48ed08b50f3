//! What programs are written against: every command and flag, every bundled operation's
//! arguments, and every MCP tool. `interface.txt` has one fact to a line. A line may be added,
//! with `UPDATE_INTERFACE=1`; one that goes or changes has broken somebody.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::serving::Way;
use crate::user::User;

const SNAPSHOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/frozen/interface.txt");

fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn word(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn commands(user: &User, facts: &mut BTreeSet<String>) {
    for entry in each(&user.run("skills reference -f json").data()) {
        let command = word(&entry["command"]);
        facts.insert(command.clone());
        facts.extend(
            each(&entry["aliases"]).map(|alias| format!("{command} is also {}", word(alias))),
        );
        let mut places = 1..;
        for argument in each(&entry["arguments"]) {
            let mut names = Vec::from_iter(each(&argument["flags"]).map(word));
            if names.is_empty() {
                names.push(format!("#{}", places.next().unwrap()));
            }
            let value = if argument["value"].is_null() { "" } else { " VALUE" };
            let need = if argument["required"] == true { " required" } else { "" };
            facts.extend(names.iter().map(|name| format!("{command} {name}{value}{need}")));
            facts.extend(
                each(&argument["choices"])
                    .map(|choice| format!("{command} {} takes {}", names[0], word(choice))),
            );
            facts.extend(
                argument["default"]
                    .as_str()
                    .map(|default| format!("{command} {} defaults to {default}", names[0])),
            );
        }
    }
}

fn tools(user: &User, profile: &str, facts: &mut BTreeSet<String>) {
    for tool in user.mcp(Way::Stdio, &format!("--profile {profile}")).tools() {
        let (name, schema) = (format!("tool {}", word(&tool["name"])), &tool["inputSchema"]);
        facts.insert(format!(
            "{name} requires [{}]",
            Vec::from_iter(each(&schema["required"]).map(word)).join(" ")
        ));
        for (field, schema) in schema["properties"].as_object().into_iter().flatten() {
            facts.insert(format!("{name} {field}: {}", word(&schema["type"])));
            facts.extend(
                each(&schema["enum"])
                    .map(|choice| format!("{name} {field} takes {}", word(choice))),
            );
        }
    }
}

#[test]
fn nothing_that_was_released_has_gone_or_changed() {
    let (user, mut facts) = (User::new(), BTreeSet::new());
    let unicli = User::new().env("HELVE_MCP_DIALECT", "unicli");
    commands(&user, &mut facts);
    for (user, profile) in [
        (&user, "expanded"),
        (&user, "computer-use"),
        (&unicli, "default"),
        (&unicli, "computer-use"),
    ] {
        tools(user, profile, &mut facts);
    }
    let names = unicli.mcp(Way::Stdio, "--profile deferred").tools();
    facts.extend(names.iter().map(|tool| format!("tool {}", word(&tool["name"]))));

    let released = std::fs::read_to_string(SNAPSHOT).unwrap();
    let released = BTreeSet::from_iter(released.lines().map(str::to_owned));
    let gone = Vec::from_iter(released.difference(&facts));
    assert!(gone.is_empty(), "these were released, and must keep working: {gone:#?}");
    if std::env::var_os("UPDATE_INTERFACE").is_some() {
        return std::fs::write(
            SNAPSHOT,
            String::from_iter(facts.iter().map(|fact| format!("{fact}\n"))),
        )
        .unwrap();
    }
    let new = Vec::from_iter(facts.difference(&released));
    assert!(
        new.is_empty(),
        "if these are to be kept for good, run this with UPDATE_INTERFACE=1: {new:#?}"
    );
}

#[test]
fn the_reference_is_what_the_binary_writes() {
    let written = User::new().run("skills reference");
    assert!(
        written.text() == include_str!("../../../../docs/reference.md"),
        "run: helve skills reference >docs/reference.md"
    );
}
