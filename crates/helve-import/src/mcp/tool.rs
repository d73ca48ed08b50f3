//! One tool: its contract, and from its result to data.

use std::sync::Arc;

use async_trait::async_trait;
use helve_core::json::word;
use helve_core::text::excerpt;
use helve_core::{Code, Contract, Effect, Error, Object, OpId, Result};
use helve_exec::{Cx, Handler};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::session::Request;
use super::{Choice, Server, Via, warm};
use crate::names::Names;
use crate::schema::{self, Fault, Schemas, items};
use crate::store::Derived;

/// The `kind` of a tool's contract.
pub const KIND: &str = "mcp";

/// Tools are described for models, and at length.
const MAX_DESCRIPTION_CHARS: usize = 1000;

/// What a call needs to know of a tool.
#[derive(Serialize, Deserialize)]
pub(crate) struct Tool {
    name: String,
    /// The arguments that the tool knows by another name, and that name.
    renamed: Vec<(String, String)>,
}

fn is_match(pattern: &str, names: [&str; 2]) -> bool {
    names.iter().any(|name| {
        pattern.strip_suffix('*').map_or(*name == pattern, |start| name.starts_with(start))
    })
}

pub(super) fn derive(server: &Server, site: &str, tools: &Object) -> Derived {
    let (mut derived, mut names) = (Derived::default(), Names::default());
    let Choice { only, except, reads } = &server.tools;
    let mut unused: Vec<_> = only.iter().flatten().chain(except).chain(reads).collect();
    let mut tools: Vec<_> = tools.iter().collect();
    // The order that a server lists them in must not decide which of two gets a number.
    tools.sort_by_key(|(name, _)| *name);
    for (name, listed) in tools {
        let id = OpId::new(site, &names.command(name)).expect("both names have been made valid");
        let is_this = |pattern: &String| is_match(pattern, [name, id.command()]);
        unused.retain(|pattern| !is_this(pattern));
        let is_in = |patterns: &Vec<String>| patterns.iter().any(is_this);
        if is_in(except) || !only.as_ref().is_none_or(is_in) {
            continue;
        }
        let schemas = Schemas::new(&listed["inputSchema"], None);
        match read(server, id.clone(), name, listed, &schemas, is_in(reads)) {
            Ok((contract, tool)) => {
                derived.rows.push(Derived::row(contract, &tool));
                derived.warnings.extend(schemas.warning(id.command()));
            }
            Err(fault) => {
                derived.skipped.push(format!("skipped the tool `{}`: {fault}", excerpt(name, 80)))
            }
        }
    }
    derived.warnings.extend(unused.iter().map(|pattern| format!("`{pattern}` names no tool")));
    derived
}

fn read<'a>(
    server: &Server,
    id: OpId,
    name: &str,
    listed: &'a Value,
    schemas: &Schemas<'a>,
    is_read: bool,
) -> Result<(Contract, Tool), Fault> {
    // A server's word can make helve more careful, and never less.
    let hints = &listed["annotations"];
    let is_destructive = hints["destructiveHint"] == true && hints["readOnlyHint"] != true;
    let effect = match (is_read, is_destructive) {
        (true, _) => Effect::Read,
        (_, true) => Effect::Destructive,
        _ => Effect::UnknownWrite,
    };
    let said = [&listed["description"], &listed["title"]]
        .map(|text| excerpt(&word(text), MAX_DESCRIPTION_CHARS));
    let mut contract = Contract::new(
        id,
        said.into_iter().find(|text| !text.is_empty()).unwrap_or_else(|| name.to_owned()),
        effect,
    );
    (contract.kind, contract.effect_declared, contract.returns_any) =
        (KIND.to_owned(), is_read, true);
    contract.examples.extend(listed["title"].as_str().map(|title| excerpt(title, 200)));
    contract.timeout_ms = server.timeout_ms.unwrap_or(contract.timeout_ms);
    contract.origin.source = contract.id.site().to_owned();
    server.describe(&mut contract);

    let (mut names, mut renamed) = (Names::default(), Vec::new());
    for field in schemas.fields(&listed["inputSchema"])? {
        let argument = names.argument(field.name, "arg");
        renamed.extend((argument != field.name).then(|| (argument.clone(), field.name.to_owned())));
        contract.params.push(schema::param(
            argument,
            field.name,
            schemas.shape_of(&field)?,
            field.is_required,
        ));
    }
    Ok((contract, Tool { name: name.to_owned(), renamed }))
}

pub(super) struct Caller {
    pub(super) server: Server,
    pub(super) tool: Tool,
    pub(super) granted: Arc<[String]>,
}

#[async_trait]
impl Handler for Caller {
    async fn run(&self, cx: &Cx, args: Object) -> Result<Value> {
        let own_name = |(argument, value): (String, Value)| {
            let renamed = self.tool.renamed.iter().find(|(ours, _)| *ours == argument);
            (renamed.map_or(argument, |(_, theirs)| theirs.clone()), value)
        };
        let request = Request {
            tool: self.tool.name.clone(),
            arguments: args.into_iter().map(own_name).collect(),
        };
        let what = |server: &str| json!({ "server": server, "tool": request.tool, "arguments": request.arguments });
        let handshake = self.server.handshake;
        let result = match &self.server.via {
            Via::Stdio(local) => {
                let program = local.program(cx, &self.granted)?;
                let (file, withheld) = cx.consult_program(&what(&local.command), &program).await?;
                let line =
                    warm::reach(cx, program, file, &withheld, local.idle_ms, handshake).await?;
                counted(cx, warm::ask(line, &request)).await
            }
            Via::Http(remote) => {
                cx.consult_service(&what(&remote.shown()), &remote.url).await?;
                remote
                    .converse(cx, handshake, |session| async move {
                        counted(cx, session.call(request)).await
                    })
                    .await
            }
        };
        data(&self.tool.name, result?)
    }
}

/// Keeps the call's count of writes. One that is not answered stays in doubt.
async fn counted(cx: &Cx, call: impl Future<Output = Result<Value>>) -> Result<Value> {
    let (write, result) = (cx.begin_opaque_act(), call.await);
    if !result.as_ref().is_err_and(|error| error.outcome_ambiguous) {
        write.settle(result.is_ok());
    }
    result
}

/// A result's structured content, or else its `text`. Pictures and resources are in `content`.
fn data(tool: &str, mut result: Value) -> Result<Value> {
    let (texts, others): (Vec<_>, Vec<_>) =
        items(&result["content"]).iter().partition(|block| block["type"] == "text");
    let text = Vec::from_iter(texts.iter().map(|block| word(&block["text"]))).join("\n");
    let others: Vec<_> = others.into_iter().cloned().collect();
    if result["isError"] == true {
        let said = if text.is_empty() { word(&result["structuredContent"]) } else { text.into() };
        return Err(Error::new(
            Code::ApiError,
            format!("the tool `{tool}` failed: {}", excerpt(&said, 1000)),
        ));
    }
    let mut data = match result["structuredContent"].take() {
        Value::Null => json!({ "text": text }),
        structured => structured,
    };
    if let Some(members) = data.as_object_mut().filter(|_| !others.is_empty()) {
        members.entry("content").or_insert(others.into());
    }
    Ok(data)
}
