//! Turns the lexicon, which is grouped for people to edit, into sorted lines that a
//! search looks up where they are. A malformed entry fails the build.

#![expect(clippy::disallowed_methods, reason = "a build script runs under no policy")]

#[path = "src/text.rs"]
mod text;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

type Pairs = Vec<(String, String)>;

fn lines(name: &str) -> Result<Vec<String>, Box<dyn Error>> {
    let path = format!("lexicon/{name}.txt");
    println!("cargo::rerun-if-changed={path}");
    let is_entry = |line: &&str| !line.starts_with('#') && !line.trim().is_empty();
    Ok(fs::read_to_string(path)?.lines().filter(is_entry).map(str::to_owned).collect())
}

/// The entries of a file of `meaning: key, key` lines.
fn glossary(name: &str, spell: impl Fn(Vec<String>) -> String) -> Result<Pairs, Box<dyn Error>> {
    let mut pairs = Pairs::new();
    for line in lines(name)? {
        let (meaning, keys) = line.split_once(':').ok_or(format!("{name}: no `:` in `{line}`"))?;
        for key in keys.split(',') {
            let units = text::units(&text::fold(key)).map(str::to_owned).collect();
            pairs.push((spell(units), meaning.trim().to_owned()));
        }
    }
    Ok(pairs)
}

fn words(name: &str) -> Result<Vec<String>, Box<dyn Error>> {
    Ok(lines(name)?.join(" ").split_whitespace().map(str::to_owned).collect())
}

/// Writes a `key<TAB>meaning` line for each key. Keys that are spelled alike pool their words.
fn write(name: &str, pairs: Pairs) -> Result<(), Box<dyn Error>> {
    let mut meanings = BTreeMap::<_, Vec<String>>::new();
    for (key, meaning) in pairs {
        if key.is_empty() {
            return Err(format!("{name}: a key of `{meaning}` has no letters").into());
        }
        let known = meanings.entry(key).or_default();
        let new =
            meaning.split(' ').filter(|word| *word != "-" && !known.iter().any(|k| k == word));
        known.extend(new.map(str::to_owned).collect::<Vec<_>>());
    }
    let sorted: String =
        meanings.iter().map(|(key, words)| format!("{key}\t{}\n", words.join(" "))).collect();
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join(name), sorted)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let stems = |units: Vec<String>| {
        units.iter().map(|unit| text::stem(unit)).collect::<Vec<_>>().join(" ")
    };
    let halves = |pair: String| (pair.chars().take(1).collect(), pair.chars().skip(1).collect());
    write("synonyms", glossary("synonyms", stems)?)?;
    write("nicknames", glossary("nicknames", |units| units.concat())?)?;
    write("chinese", glossary("chinese", |units| units.concat())?)?;
    write("traditional", words("traditional")?.into_iter().map(halves).collect())?;
    ["stop", "padding"].into_iter().try_for_each(|name| {
        write(name, words(name)?.into_iter().map(|word| (word, "-".to_owned())).collect())
    })
}
