//! `helve agent -i`: each prompt is a run in one session.

use std::sync::Arc;

use async_trait::async_trait;
use helve_agent::{Builtin, Ears, Errand, Mind, Request, Run, Skills, ToolChoice};
use helve_core::{Error, Result};
use helve_exec::{Caller, Host};
use helve_model::{Model, Provider, Roster};
use helve_tui::Partner;

use super::Agent;
use super::flags::Setup;
use crate::app::{self, App};
use crate::conversation;

const INSTRUCTIONS: &str = "You are an agent that works with the user in their terminal. Look before you change anything, and \
    check your work. Ask if you cannot tell what they want. End with a short account of the result, in Markdown.";

struct Desk<'a> {
    setup: &'a Setup,
    host: &'a Host,
    request: Request,
    builtin: Builtin,
    caller: Caller,
    skills: Skills,
}

#[async_trait]
impl Partner for Desk<'_> {
    fn tools(&self, _: &Model) -> Vec<ToolChoice> {
        let catalog = self.builtin.toolset.iter().flat_map(|toolset| toolset.tools());
        let catalog =
            catalog.map(|tool| ToolChoice { name: tool.name, origin: "catalog", is_tied: false });
        let mut all: Vec<_> = self.skills.own_tools().chain(catalog).collect();
        all.retain(|tool| !self.request.disallowed_tools.contains(&tool.name));
        all
    }

    fn check(&self, mind: &Mind) -> Result<()> {
        mind.check(&self.host.env)
    }

    async fn start(&self, mind: &Mind, errand: Errand, ears: Ears) -> Result<Run> {
        let (mut request, mut caller) = (self.request.clone(), self.caller.clone());
        let only_compacts = matches!(errand, Errand::Compact);
        if only_compacts && self.setup.runner(self.host).is_some() {
            return Err(Error::invalid_input("only the built-in runner can be asked to compact"));
        }
        (request.prompt, caller.approver) = (errand.prompt().to_owned(), ears.approver);
        let builtin = Builtin {
            caller: Some(Arc::new(move |_| caller.clone())),
            skills: Some(self.skills.clone()),
            listener: Some(ears.listener),
            only_compacts,
            ..self.builtin.clone()
        };
        let harness =
            mind.apply(&self.host.env, &mut request, self.setup.harness(self.host, builtin)?)?;
        // What the command line withholds is a guard, which no choice made later lifts.
        request.disallowed_tools.extend_from_slice(&self.request.disallowed_tools);
        harness.start(request, ears.sink)
    }
}

/// The model that the flags name, reached as they say.
fn first_model(request: &Request, roster: &Roster, host: &Host) -> Result<Model> {
    let provider = Provider::named(&request.provider)?;
    let id = request.model.as_deref().filter(|it| !it.is_empty()).or(provider.default_model);
    let unlisted = Model::new(provider, id.unwrap_or_default());
    let listed = roster.models().iter().find(|it| **it == unlisted).cloned().unwrap_or(unlisted);
    let key = provider
        .variables()
        .into_iter()
        .find(|name| name.ends_with("_KEY") && host.env.get(name).is_some());
    Ok(Model {
        base_url: request.base_url.clone().or(listed.base_url),
        key_variable: listed.key_variable.or(key.map(str::to_owned)),
        context_window: request.context_window.or(listed.context_window),
        max_output_tokens: request.max_output_tokens.or(listed.max_output_tokens),
        ..listed
    })
}

pub(super) fn run(agent: &Agent, app: &App) -> Result<u8> {
    let (host, setup) = (app.host(), &agent.setup);
    conversation::require_terminal(
        host,
        "Leave out -i to have the answer printed, as `helve browser --print` does.",
    )?;
    let (mut request, station, caller) = agent.prepare(app, "(none yet)".to_owned())?;
    request.system_prompt.get_or_insert(INSTRUCTIONS.to_owned());
    let session = request.session_id.get_or_insert_with(helve_agent::new_id).clone();
    let mut roster = conversation::roster(host)?;
    let model = first_model(&request, &roster, host)?;
    roster.put(model.clone());
    let mind = Mind { model, effort: request.effort, disabled_tools: Vec::new() };
    let builtin = station.runner(
        None,
        Arc::new({
            let caller = caller.clone();
            move |_| caller.clone()
        }),
    )?;

    let (mut trial, harness) = (request.clone(), setup.harness(host, builtin.clone())?);
    let harness = mind
        .apply(&host.env, &mut trial, harness)
        .map_err(|it| it.recode(helve_core::Code::InvalidInput))?;
    trial.disallowed_tools.clone_from(&request.disallowed_tools);
    if let Some(finding) = harness.preflight(&trial)?.into_iter().find(|it| it.blocks) {
        return Err(Error::invalid_input(finding.message));
    }

    let workspace = host.working_dir.join(&request.workspace);
    let skills = Skills::of_workspace(&workspace);
    conversation::conceal_keys(&roster);
    let mut opening = conversation::opening(host, "helve agent", mind, &agent.prompt);
    (opening.roster, opening.skills) = (roster, skills.clone());
    opening.facts = vec![
        ("folder", conversation::short(host, &workspace)),
        ("sandbox", request.sandbox.to_string()),
        ("session", session),
    ];
    let desk = Desk { setup, host, request, builtin, caller, skills };
    app::serve(helve_tui::converse(&desk, opening))?
}
