//! Compiles `adapters/` into the binary with its search index, so that a bundled
//! adapter that does not load fails the build and a search parses no YAML. It also
//! has the binary linked for a quick start.

#![expect(
    clippy::disallowed_methods,
    clippy::disallowed_types,
    reason = "a build script runs under no policy"
)]

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use helve_catalog::Entry;
use helve_format::Collection;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let package = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let out = PathBuf::from(env::var("OUT_DIR")?);
    if env::var("TARGET")?.ends_with("-linux-gnu") {
        link(&package.join("layout.ld"), &out)?;
    }
    bundle(package.join("../../adapters"), &out)
}

fn link(layout: &Path, out: &Path) -> Result<()> {
    // At a fixed address the program starts a third sooner: the loader need not rewrite 1.3 MB
    // of pointers in its tables. `docs/security.md` says what that gives up.
    if env::var_os("HELVE_PIE").is_none() {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-env-changed=HELVE_PIE");

    // Linux maps code 64 kB at a time, so a call is quicker and smaller if its code lies together.
    let argument = format!("-T{}", layout.display());
    if env::var("PROFILE")? == "release" && is_accepted(&argument, out)? {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    println!("cargo::rerun-if-changed={}", layout.display());
    Ok(())
}

/// Whether this build's linker can link an empty program with `argument`. Not every one reads
/// scripts as lld and GNU ld do.
fn is_accepted(argument: &str, out: &Path) -> Result<bool> {
    let source = out.join("empty.rs");
    fs::write(&source, "fn main() {}")?;
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.arg(source).arg("--out-dir").arg(out).args(["--target", &env::var("TARGET")?]);
    rustc.args(env::var("CARGO_ENCODED_RUSTFLAGS")?.split_terminator('\x1f'));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    Ok(rustc.arg(format!("-Clink-arg={argument}")).output()?.status.success())
}

fn bundle(root: PathBuf, out: &Path) -> Result<()> {
    println!("cargo::rerun-if-changed={}", root.display());
    let collection = Collection::on_disk("bundled", root);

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
    fs::write(out.join("bundled.rs"), files + "]")?;
    fs::write(out.join("bundled.index"), helve_catalog::compile(entries))?;
    Ok(())
}
