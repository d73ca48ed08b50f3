//! The rules that one capability must keep by itself.

use std::collections::HashSet;

use crate::capability::Binding;
use crate::identity::{MAX_NAME_CHARS, is_slug};
use crate::{BuildError, Definition};

pub(crate) const PATH_RULE: &str = "a path starts with `/`, has segments of letters, digits and `._~-` other than `.` and `..`, and does not end with `/`";

pub(crate) fn is_path(path: &str) -> bool {
    let is_segment = |segment: &str| {
        !matches!(segment, "" | "." | "..")
            && segment.chars().all(|c| c.is_ascii_alphanumeric() || "._~-".contains(c))
    };
    path.strip_prefix('/').is_some_and(|path| path.split('/').all(is_segment))
}

fn is_scope(scope: &str) -> bool {
    scope.starts_with(|c: char| c.is_ascii_lowercase())
        && scope.len() <= MAX_NAME_CHARS
        && scope.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || ":._-".contains(c))
}

fn is_tool_name(name: &str) -> bool {
    (1..=MAX_NAME_CHARS).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
}

fn require(holds: bool, complaint: impl Into<String>) -> Result<(), String> {
    if holds { Ok(()) } else { Err(complaint.into()) }
}

pub(super) fn definition(definition: &Definition) -> Result<(), BuildError> {
    let checked = names(definition).and_then(|()| route(definition));
    checked.map_err(|why| BuildError::InvalidDefinition(format!("{}: {why}", definition.identity)))
}

fn names(definition: &Definition) -> Result<(), String> {
    let terms = &definition.terms;
    require(!terms.description.is_empty(), "its description is empty")?;
    require(
        definition.is_public() || !definition.scopes().is_empty(),
        "it is protected, and has no scope",
    )?;
    for scope in definition.scopes() {
        require(
            is_scope(scope),
            format!(
                "the scope `{scope}` must be a lower-case letter and up to 63 more, digits or `:._-`"
            ),
        )?;
    }
    require(
        terms.command.is_some() || terms.aliases.is_empty(),
        "it has an alias, and no command",
    )?;
    for command in definition.commands() {
        require(
            is_slug(command, &['-']),
            format!(
                "the command `{command}` must be up to {MAX_NAME_CHARS} lower-case letters and digits, with single `-` between"
            ),
        )?;
    }
    let tool = definition.tool_name();
    require(
        is_tool_name(&tool),
        format!(
            "the tool name `{tool}` must be 1 to {MAX_NAME_CHARS} letters, digits, `_` and `-`"
        ),
    )
}

fn route(definition: &Definition) -> Result<(), String> {
    let Definition { terms, input, .. } = definition;
    if let Some(route) = &terms.route {
        require(is_path(&route.path), format!("`{}` will not do: {PATH_RULE}", route.path))?;
        require(
            definition.is_public(),
            "it has a route, but only public reads are served over HTTP",
        )?;
    }
    if !definition.is_get() {
        return require(
            terms.parameters.is_empty(),
            "it names a query parameter, and has no GET route",
        );
    }
    require(input.is_all_fields(), "the input of a GET route must be a struct with fixed fields")?;
    for (field, _) in &terms.parameters {
        require(input.fields().any(|it| it.name == field), format!("it has no field `{field}`"))?;
    }
    let mut taken = HashSet::new();
    input.fields().try_for_each(|field| {
        let (name, parameter) = (field.name, definition.parameter(field.name));
        require(
            field.in_query().is_some(),
            format!("`{name}` cannot be in a query, which holds only scalars and lists of them"),
        )?;
        require(
            !parameter.is_empty() && taken.insert(parameter),
            format!("the query parameter of `{name}` is empty or taken"),
        )
    })
}

pub(super) fn bindings(definition: &Definition, bindings: &[Binding]) -> Result<(), BuildError> {
    let check = || {
        require(!bindings.is_empty(), "it has no handler and no binding")?;
        bindings.iter().try_for_each(|Binding { id, targets, .. }| {
            let Some(id) = id else { return Ok(()) };
            require(
                is_slug(id, &['.', '-']),
                format!("the binding id `{id}` is not a lower-case slug"),
            )?;
            require(!targets.is_empty(), format!("the binding `{id}` has no target"))
        })
    };
    check().map_err(|why| BuildError::InvalidBinding(format!("{}: {why}", definition.identity)))
}
