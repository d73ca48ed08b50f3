//! A workspace's `.env`, of which only the names are ever read.

use std::path::Path;

use helve_core::Result;
use helve_sys::fs;

const MAX_BYTES: u64 = 1 << 20;

/// The variables that it sets. A folder of that name, as a virtual environment is, sets none.
pub(crate) fn names(workspace: &Path) -> Result<Vec<String>> {
    let path = workspace.join(".env");
    let text =
        if fs::size(&path).is_some() { fs::read_text(&path, MAX_BYTES)? } else { String::new() };
    let lines = text.split(['\n', '\r']).filter(|line| !line.trim_start().starts_with('#'));
    let names = lines.filter_map(|line| line.split_once('=')?.0.split_whitespace().next_back());
    Ok(names.filter(|name| !name.contains('\0')).map(str::to_owned).collect())
}

/// Whether a variable could send the model's traffic, or its credentials, elsewhere.
pub(crate) fn is_risky(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    name.starts_with("UAH_LLM_")
        || name.starts_with("OPENAI_CODEX_")
        || name == "CODEX_HOME"
        || name.ends_with("_PROXY")
}
