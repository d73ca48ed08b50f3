//! The shape of a reply: helve's envelope, or what Uni-CLI's clients read.

use helve_catalog::Hit;
use helve_core::{Contract, Envelope, Error, Meter, Object, Result, json};
use helve_exec::Host;
use helve_exec::arguments::{self, LIMIT};
use helve_serve::Reply;
use serde_json::{Value, json};

use crate::commands::search;

/// What a protocol puts around a reply's two forms.
const FRAME_BYTES: usize = 150;

helve_core::words! {
    /// Whose names and shapes are used. Its word begins the name of each tool.
    pub(super) enum Dialect {
        Helve = "helve",
        Unicli = "unicli",
    }
}

/// What Uni-CLI makes of a tool's data.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    /// `count` and `results`.
    Rows,
    /// It is given as it is.
    Object,
    /// The same, even if it is a list.
    Bare,
}

impl Dialect {
    pub(super) fn of(host: &Host) -> Result<Self> {
        let word = host.env.setting("MCP_DIALECT").map_or(Ok(Self::Helve), str::parse);
        word.map_err(|why| Error::config(format!("HELVE_MCP_DIALECT: {why}")))
    }

    /// Uni-CLI takes a `limit` that is written as text.
    pub(super) fn loosen(self, contract: &Contract, args: &mut Object) {
        let param = contract.param(LIMIT).cloned().unwrap_or_else(arguments::implicit_limit);
        if let Some(limit) = args.get_mut(LIMIT).filter(|_| self == Self::Unicli)
            && let Some(Ok(number)) = limit.as_str().map(|word| arguments::from_word(&param, word))
        {
            *limit = number;
        }
    }

    /// What to say of a tool that there is not.
    pub(super) fn missing(self, name: &str) -> &'static str {
        match name {
            "unicli_explore" | "unicli_discover" => {
                "helve does not write adapters from a page. Start one with `helve init`."
            }
            _ => "See the list of tools.",
        }
    }

    /// The schema of a reply, whose data has the schema `data` if that is known.
    pub(super) fn output_schema(self, data: Option<Value>) -> Value {
        match (self, data) {
            (Self::Helve, None) => {
                json!({ "type": "object", "properties": { "ok": { "type": "boolean" } }, "required": ["ok", "data", "error", "meta"] })
            }
            (Self::Helve, Some(data)) => {
                let mut schema = self.output_schema(None);
                schema["properties"]["data"] =
                    Value::from_iter([("anyOf", vec![data, json!({ "type": "null" })])]);
                schema
            }
            (Self::Unicli, _) => json!({
                "type": "object",
                "properties": { "count": { "type": "integer" }, "results": { "type": "array" } },
                "required": ["type", "data"],
            }),
        }
    }

    pub(super) fn reply(self, envelope: &Envelope, shape: Shape) -> Reply {
        let (text, structured) = match self {
            Self::Helve => {
                let whole = json!(envelope);
                (whole.to_string(), whole)
            }
            // Its schema has the members at the top, and its clients look under `data`.
            Self::Unicli => {
                let mut members = unicli_data(envelope, shape);
                let data = match (&envelope.result, shape) {
                    // A list that was cut needs the members that say how to read on.
                    (Ok(list @ Value::Array(_)), Shape::Bare)
                        if !members.contains_key("truncated") =>
                    {
                        list.clone()
                    }
                    _ => Value::Object(members.clone()),
                };
                let text = format!("{data:#}");
                members.extend([("type".to_owned(), "json".into()), ("data".to_owned(), data)]);
                (text, members.into())
            }
        };
        Reply { text, structured, images: Vec::new(), is_error: envelope.result.is_err() }
    }

    /// Whether the reply would take at most `max_bytes` on the wire.
    pub(super) fn fits(self, envelope: &Envelope, shape: Shape, max_bytes: usize) -> bool {
        let is_small = |data| Meter::json_within(max_bytes, data).is_some();
        max_bytes == usize::MAX
            || envelope.result.iter().all(is_small) && {
                let Reply { text, structured, .. } = self.reply(envelope, shape);
                Meter::json_within(max_bytes - FRAME_BYTES, &(text, structured)).is_some()
            }
    }
}

fn unicli_data(Envelope { meta, result, .. }: &Envelope, shape: Shape) -> Object {
    let mut data = match (result, shape) {
        (Ok(data), Shape::Object | Shape::Bare) if data.is_object() => data.clone(),
        (Ok(data), _) => json!({ "count": json::rows(data).len(), "results": json::rows(data) }),
        (Err(error), _) => json!(error),
    };
    let mut data = data.as_object_mut().map(std::mem::take).unwrap_or_default();
    if result.is_err() {
        let message = data.shift_remove("message").unwrap_or_default();
        data.shift_insert(0, "error".to_owned(), message);
        data.insert(
            "trace_id".to_owned(),
            meta.trace_id.clone().unwrap_or_else(helve_record::new_id).into(),
        );
    }
    let extras = [
        ("warnings", json!(meta.warnings)),
        ("pagination", json!(meta.pagination)),
        ("truncated", json!(meta.truncated)),
    ];
    let extras = extras.into_iter().filter(|(_, value)| !value.is_null() && *value != json!([]));
    data.extend(extras.map(|(name, value)| (name.to_owned(), value)));
    data
}

fn source_kind(kind: &str) -> &'static str {
    if kind == crate::builtin::NAME { "core" } else { "adapter" }
}

/// The data of `unicli_search`.
pub(super) fn found(query: &str, hits: &[Hit]) -> Value {
    let row = |Hit { contract, score, .. }: &Hit| {
        json!({
            "command": format!("unicli {}", contract.id.words()),
            "site": contract.id.site(),
            "name": contract.id.command(),
            "description": contract.description,
            "score": search::rounded(*score),
            "category": contract.category,
            "usage": contract.usage().replacen("helve", "unicli", 1),
            "source_kind": source_kind(&contract.kind),
            "mcp_run_supported": true,
        })
    };
    json!({ "query": query, "count": hits.len(), "results": Value::from_iter(hits.iter().map(row)) })
}

/// The data of `unicli_list`, from the rows of `helve list`.
pub(super) fn listed(rows: &[Value]) -> Value {
    let word = |row: &Value, name: &str| row[name].as_str().unwrap_or_default().to_owned();
    let command = |row: &Value| {
        json!({
            "name": row["command"],
            "description": row["description"],
            "source_kind": source_kind(&word(row, "type")),
            "mcp_run_supported": true,
            "invocation": format!("unicli {} {}", word(row, "site"), word(row, "command")).replacen(" core ", " ", 1),
        })
    };
    let site = |rows: &[Value]| {
        let commands = Value::from_iter(rows.iter().map(command));
        json!({ "site": rows[0]["site"], "category": rows[0]["category"], "type": rows[0]["type"], "commands": commands })
    };
    let sites: Vec<_> = rows.chunk_by(|a, b| a["site"] == b["site"]).map(site).collect();
    json!({ "total_sites": sites.len(), "total_commands": rows.len(), "adapters": sites })
}
