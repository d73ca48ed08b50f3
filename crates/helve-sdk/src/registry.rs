//! An application's capabilities, checked once so that no surface can find two of one name.

mod checks;

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use tokio::sync::Semaphore;

pub(crate) use self::checks::{PATH_RULE, is_path};
use crate::capability::Binding;
use crate::schema::Shape;
use crate::{Capability, Definition, Failure, Reason, Target};

/// The calls of one capability that run at once. Others wait, within their deadline. It is for
/// each, so that one whose handlers are stuck holds up no other.
const MAX_RUNNING: usize = 256;

/// A mistake in how an application is put together. The text names the capability.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum BuildError {
    /// An identity, description, scope, name, route or schema breaks a rule.
    InvalidDefinition(String),
    /// Two capabilities have one identity.
    DuplicateDefinition(String),
    /// A binding's id is malformed or taken, or it has no target.
    InvalidBinding(String),
    /// Two things have one command, route or tool name.
    SurfaceCollision(String),
    /// An option is out of range, or names no capability that it can apply to.
    InvalidOption(String),
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InvalidDefinition(why) => write!(f, "invalid-definition: {why}"),
            Self::DuplicateDefinition(why) => write!(f, "duplicate-definition: {why}"),
            Self::InvalidBinding(why) => write!(f, "invalid-binding: {why}"),
            Self::SurfaceCollision(why) => write!(f, "surface-collision: {why}"),
            Self::InvalidOption(why) => write!(f, "invalid-option: {why}"),
        }
    }
}

/// As `Display`, since this is what a `main` that returns one prints.
impl fmt::Debug for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for BuildError {}

/// A definition and its code.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) definition: Arc<Definition>,
    bindings: Arc<[Binding]>,
    pub(crate) room: Arc<Semaphore>,
}

impl Entry {
    /// The one binding for `target`, among those called `id` if that is given.
    pub(crate) fn binding(&self, target: Target, id: Option<&str>) -> Result<&Binding, Failure> {
        let name = |binding: &Binding| binding.name(&self.definition.identity);
        let all = Vec::from_iter(self.bindings.iter().filter(|it| it.targets.contains(&target)));
        let fitting = all.iter().filter(|binding| id.is_none_or(|id| name(binding) == id));
        let names = Vec::from_iter(all.iter().map(|binding| name(binding))).join(", ");
        match Vec::from_iter(fitting)[..] {
            [only] => Ok(only),
            _ if all.is_empty() => Err(Failure::told(
                Reason::BindingUnavailable,
                format!("it has no {target} binding"),
            )),
            ref fitting => Err(Failure::told(
                if fitting.is_empty() {
                    Reason::BindingUnavailable
                } else {
                    Reason::BindingAmbiguous
                },
                format!("its {target} bindings are {names}"),
            )),
        }
    }

    /// Whether it has a route.
    pub(crate) fn is_routed(&self) -> bool {
        self.definition.is_public() && self.binding(Target::Server, None).is_ok()
    }
}

/// Every capability of an application, in the order that they were added. It never changes.
///
/// ```
/// use helve_sdk::{BuildError, Capability, Registry};
///
/// let ping = || Capability::public_read("demo:ping@1", "Answer").handler(async |(), _| Ok("pong"));
/// let twice = Registry::builder().with(ping()).with(ping()).build();
/// assert!(matches!(twice, Err(BuildError::DuplicateDefinition(_))));
/// ```
#[derive(Clone, Debug)]
pub struct Registry {
    pub(crate) entries: Arc<[Entry]>,
}

/// Collects capabilities for a [`Registry`].
#[derive(Debug, Default)]
#[must_use]
pub struct RegistryBuilder {
    entries: Vec<Result<Entry, BuildError>>,
}

impl Registry {
    /// Begins one.
    pub fn builder() -> RegistryBuilder {
        RegistryBuilder::default()
    }

    /// Its capabilities.
    pub fn definitions(&self) -> impl Iterator<Item = &Definition> {
        self.entries.iter().map(|entry| &*entry.definition)
    }

    /// The capability that has this identity, command or alias.
    pub(crate) fn find(&self, name: &str) -> Option<&Entry> {
        let identity = name.parse().ok();
        self.entries.iter().find(|Entry { definition, .. }| {
            identity.as_ref() == Some(&definition.identity)
                || definition.commands().any(|it| it == name)
        })
    }
}

fn entry<I: JsonSchema, O: JsonSchema>(capability: Capability<I, O>) -> Result<Entry, BuildError> {
    let identity = capability.identity.parse()?;
    let unusable = |which: &str, why: String| {
        BuildError::InvalidDefinition(format!("{identity}: its {which} schema is unusable: {why}"))
    };
    let input = Shape::input::<I>().map_err(|why| unusable("input", why))?;
    let output = Shape::output::<O>().map_err(|why| unusable("output", why))?;
    let definition = Definition { identity, terms: capability.terms, input, output };
    checks::definition(&definition)?;
    checks::bindings(&definition, &capability.bindings)?;
    Ok(Entry {
        definition: definition.into(),
        bindings: capability.bindings.into(),
        room: Semaphore::new(MAX_RUNNING).into(),
    })
}

impl RegistryBuilder {
    /// Adds a capability.
    pub fn with<I: JsonSchema, O: JsonSchema>(mut self, capability: Capability<I, O>) -> Self {
        self.entries.push(entry(capability));
        self
    }

    /// The registry, or the first mistake in it.
    pub fn build(self) -> Result<Registry, BuildError> {
        let entries: Arc<[Entry]> = self.entries.into_iter().collect::<Result<_, _>>()?;
        let mut owners = HashMap::new();
        for Entry { definition, bindings, .. } in &*entries {
            let id = &definition.identity;
            if owners.insert(format!("the identity {id}"), id).is_some() {
                return Err(BuildError::DuplicateDefinition(format!("{id} is added twice")));
            }
            let mut claim = |name: String, error: fn(String) -> BuildError| {
                let owner = owners.insert(name.clone(), id);
                owner
                    .map_or(Ok(()), |owner| Err(error(format!("{id}: {name} is taken by {owner}"))))
            };
            for binding in bindings.iter() {
                let name = binding.name(id);
                claim(format!("the binding id `{name}`"), BuildError::InvalidBinding)?;
            }
            let commands = definition.commands().map(|command| format!("the command `{command}`"));
            let route =
                definition.terms.route.iter().map(|route| format!("the path {}", route.path));
            for name in
                commands.chain(route).chain([format!("the tool name `{}`", definition.tool_name())])
            {
                claim(name, BuildError::SurfaceCollision)?;
            }
        }
        Ok(Registry { entries })
    }
}
