//! What a front end chooses anew for each run of a conversation, and how it follows that run.

use std::sync::Arc;

use helve_core::{Error, Result};
use helve_exec::Approver;
use helve_model::{Effort, Model};
use helve_sys::Environment;

use crate::{Event, Harness, Listener, Request};

/// A model, how hard it thinks, and what it must do without.
#[derive(Clone)]
pub struct Mind {
    /// The model.
    pub model: Model,
    /// Its effort.
    pub effort: Effort,
    /// The tools that it does not get.
    pub disabled_tools: Vec<String>,
}

impl Mind {
    /// Fails if the model has no key or no address.
    pub fn check(&self, env: &Environment) -> Result<()> {
        self.model.credentials(env).and(self.model.address(env)).map(drop)
    }

    /// Fails if it does without some of the tools that are tied together, and not the others.
    pub fn check_tools(&self, tools: &[ToolChoice]) -> Result<()> {
        let is_off = |tool: &ToolChoice| self.disabled_tools.contains(&tool.name);
        let mut tied = tools.iter().filter(|tool| tool.is_tied);
        match tied.clone().any(is_off) && !tied.all(is_off) {
            true => Err(Error::invalid_input(format!(
                "{} has all of its built-in tools or none",
                self.model
            ))),
            false => Ok(()),
        }
    }

    /// Has `request` ask this model, and gives the harness that holds its key.
    pub fn apply(
        &self,
        env: &Environment,
        request: &mut Request,
        harness: Harness,
    ) -> Result<Harness> {
        let Self { model, effort, disabled_tools } = self.clone();
        let keys = model.credentials(env)?;
        (request.base_url, request.effort, request.disallowed_tools) =
            (model.address(env)?, effort, disabled_tools);
        (request.provider, request.model) = (model.provider.name.to_owned(), Some(model.id));
        (request.context_window, request.max_output_tokens) =
            (model.context_window, model.max_output_tokens);
        Ok(keys.iter().fold(harness, |harness, (name, key)| harness.with_variable(name, key)))
    }
}

/// A tool that a user can switch off.
#[derive(Clone, Debug)]
pub struct ToolChoice {
    /// Its name.
    pub name: String,
    /// Where it comes from, in a word or two.
    pub origin: &'static str,
    /// Whether all of that origin are on or off together.
    pub is_tied: bool,
}

/// What a run is for.
#[derive(Clone, Debug)]
pub enum Errand {
    /// To answer the user.
    Prompt(String),
    /// To replace the conversation by its summary.
    Compact,
}

impl Errand {
    /// What the run's record says that it was asked.
    pub fn prompt(&self) -> &str {
        match self {
            Self::Prompt(text) => text,
            Self::Compact => "/compact",
        }
    }
}

/// Who follows a run.
pub struct Ears {
    /// Gets its events.
    pub sink: Box<dyn FnMut(&Event) + Send>,
    /// Gets each new part of the conversation.
    pub listener: Listener,
    /// Is asked for approval, in the place of whoever else would be.
    pub approver: Option<Arc<dyn Approver>>,
}
