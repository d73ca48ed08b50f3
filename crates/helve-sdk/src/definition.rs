//! What a capability promises, apart from its code.

use std::time::Duration;

use serde_json::Value;

use crate::Identity;
use crate::schema::Shape;

helve_core::words! {
    /// The most that a capability can change.
    #[non_exhaustive]
    pub enum Risk {
        /// Nothing.
        Read = "read",
        /// It adds or changes.
        Write = "write",
        /// It deletes or resets. No surface offers it until the application exposes it there.
        Destructive = "destructive",
    }
}

/// A route in the place of the usual one.
#[derive(Clone, Debug)]
pub(crate) struct Route {
    pub(crate) path: String,
    pub(crate) is_get: bool,
}

/// What a builder has been told, which the registry then checks.
#[derive(Debug)]
pub(crate) struct Terms {
    pub(crate) description: String,
    pub(crate) risk: Risk,
    /// `None` for a public read.
    pub(crate) scopes: Option<Vec<String>>,
    pub(crate) command: Option<String>,
    pub(crate) aliases: Vec<String>,
    pub(crate) route: Option<Route>,
    /// Each field whose query parameter has another name, and that name.
    pub(crate) parameters: Vec<(String, String)>,
    pub(crate) tool: Option<String>,
    pub(crate) deadline: Option<Duration>,
}

/// A registered capability.
#[derive(Debug)]
pub struct Definition {
    pub(crate) identity: Identity,
    pub(crate) terms: Terms,
    pub(crate) input: Shape,
    pub(crate) output: Shape,
}

impl Definition {
    /// Its name.
    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    /// What it does.
    pub fn description(&self) -> &str {
        &self.terms.description
    }

    /// The most that it can change.
    pub fn risk(&self) -> Risk {
        self.terms.risk
    }

    /// Whether it is a public read. Any other is protected.
    pub fn is_public(&self) -> bool {
        self.terms.scopes.is_none()
    }

    /// The scopes that it asks for: none if it is public, and at least one if not.
    pub fn scopes(&self) -> &[String] {
        self.terms.scopes.as_deref().unwrap_or_default()
    }

    /// The JSON Schema of its input.
    pub fn input_schema(&self) -> &Value {
        &self.input.schema
    }

    /// The JSON Schema of its result.
    pub fn output_schema(&self) -> &Value {
        &self.output.schema
    }

    /// The name of its MCP tool.
    pub fn tool_name(&self) -> String {
        self.terms.tool.clone().unwrap_or_else(|| self.identity.tool_name())
    }

    /// Its command and aliases.
    pub(crate) fn commands(&self) -> impl Iterator<Item = &String> {
        self.terms.command.iter().chain(&self.terms.aliases)
    }

    pub(crate) fn is_get(&self) -> bool {
        self.terms.route.as_ref().is_some_and(|route| route.is_get)
    }

    pub(crate) fn path(&self, base: &str) -> String {
        let usual = || {
            let id = &self.identity;
            format!("{base}/capabilities/{}/{}/v{}/invoke", id.namespace(), id.name(), id.major())
        };
        self.terms.route.as_ref().map_or_else(usual, |route| route.path.clone())
    }

    /// The query parameter of a field.
    pub(crate) fn parameter<'a>(&'a self, field: &'a str) -> &'a str {
        self.terms.parameters.iter().find(|(own, _)| own == field).map_or(field, |(_, name)| name)
    }
}
