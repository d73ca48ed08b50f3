//! The crates depend on one another in one direction only.

use std::path::Path;

/// What each library crate may use, beside `helve-core`.
const ALLOWED: &[(&str, &[&str])] = &[
    ("core", &[]),
    ("sys", &[]),
    ("extract", &[]),
    ("drift", &["extract"]),
    ("format", &["sys"]),
    ("catalog", &["sys"]),
    ("record", &["sys"]),
    ("exec", &["sys", "catalog", "record"]),
    ("net", &["sys", "exec"]),
    ("model", &["sys", "exec", "net"]),
    ("agent", &["sys", "exec", "net", "model"]),
    ("program", &["catalog", "exec"]),
    ("sdk", &["sys", "exec", "net", "program", "serve", "agent", "sdk"]),
    ("ui", &[]),
    ("browser", &["sys", "record", "exec", "net", "ui"]),
    ("native", &["sys", "ui"]),
    ("desktop", &["sys", "exec", "model", "ui", "native", "browser"]),
    ("pilot", &["sys", "exec", "net", "model", "agent", "browser"]),
    ("tui", &["sys", "exec", "model", "agent"]),
    ("serve", &["sys", "record", "exec", "net"]),
    ("import", &["sys", "catalog", "exec", "extract", "net", "program"]),
    ("learn", &["exec", "extract", "drift", "format", "ui"]),
    ("adapter", &["sys", "catalog", "exec", "extract", "drift", "format", "browser", "desktop"]),
];

#[test]
fn arrows_point_one_way() {
    for entry in std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("..")).unwrap() {
        let dir = entry.unwrap().path();
        let Some(name) = dir.file_name().unwrap().to_str().unwrap().strip_prefix("helve-") else {
            continue;
        };
        let (_, allowed) = ALLOWED
            .iter()
            .find(|(known, _)| *known == name)
            .expect("a new crate needs a row above");
        let manifest = std::fs::read_to_string(dir.join("Cargo.toml")).unwrap();
        for used in manifest
            .lines()
            .filter_map(|line| line.strip_prefix("helve-")?.split(['.', ' ']).next())
        {
            assert!(used == "core" || allowed.contains(&used), "helve-{name} uses helve-{used}");
        }
    }
}
