//! Compiles `adapters/` into the binary with its search index, so that a bundled
//! adapter that does not load fails the build and a search parses no YAML.

#![expect(clippy::disallowed_methods, reason = "a build script runs under no policy")]

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

use helve_catalog::Entry;
use helve_format::Collection;

fn main() -> Result<(), Box<dyn Error>> {
    // At a fixed address the program starts a third sooner: the loader need not rewrite 1.3 MB
    // of pointers in its tables. `docs/security.md` says what that gives up.
    if env::var("TARGET")?.ends_with("-linux-gnu") && env::var_os("HELVE_PIE").is_none() {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-env-changed=HELVE_PIE");

    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("../../adapters");
    println!("cargo::rerun-if-changed={}", root.display());
    let collection = Collection::on_disk("bundled", root.clone());

    let mut files = String::from("&[\n");
    let mut entries = Vec::new();
    for site in collection.sites() {
        let folder = collection.site(&site);
        for name in folder.names().iter().filter(|name| !name.starts_with('.')) {
            writeln!(files, "({site:?}, {name:?}, include_str!({:?})),", folder.path(name))?;
        }
        for (id, adapter) in folder.adapters() {
            let mut contract = adapter.map_err(|error| error.to_string())?.contract;
            contract.origin.path = Some(format!("adapters/{site}/{}.yaml", id.command()));
            entries.push(Entry { id, contract: Ok(contract) });
        }
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("bundled.rs"), files + "]")?;
    fs::write(out.join("bundled.index"), helve_catalog::compile(entries))?;
    Ok(())
}
