//! The OpenAPI 3.1 document. Schemas stand where they are used, but for those of recursive types,
//! which need a place to refer to.

use helve_core::{Object, json};
use serde_json::{Value, json};

use super::Server;
use super::refusal::Refusal;
use crate::Definition;
use crate::registry::Entry;
use crate::schema::Shape;
use crate::schema::fields::Field;

fn content(schema: Value) -> Value {
    json!({ "application/json": { "schema": schema } })
}

fn error(refusal: Refusal) -> (String, Value) {
    let (status, code, _) = refusal.parts();
    let fields =
        json!({ "code": { "type": "string", "const": code }, "message": { "type": "string" } });
    let error = json!({ "type": "object", "properties": fields, "required": ["code", "message"] });
    let body = json!({ "type": "object", "properties": { "error": error }, "required": ["error"] });
    (status.to_string(), json!({ "description": refusal.message(None), "content": content(body) }))
}

/// A query cannot spell null: a parameter is left out instead.
fn without_null(schema: &Value) -> Value {
    let mut schema = schema.clone();
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        match (keyword.as_str(), &mut *value) {
            ("type", Value::Array(types)) => {
                types.retain(|ty| ty != "null");
                *value = if let [only] = &types[..] { only.clone() } else { value.take() };
            }
            ("enum", Value::Array(members)) => members.retain(|member| !member.is_null()),
            ("anyOf" | "oneOf", Value::Array(all)) => all.retain(|one| one["type"] != "null"),
            ("items", items) => *items = without_null(items),
            _ => {}
        }
    }
    schema
        .as_object_mut()
        .into_iter()
        .for_each(|all| all.retain(|k, v| k != "default" || !v.is_null()));
    schema
}

fn parameter(definition: &Definition, field: Field<'_>) -> Value {
    let may_be_empty = field.is_list() && field.schema["minItems"].as_u64().unwrap_or(0) == 0;
    let mut parameter = json!({
        "name": definition.parameter(field.name),
        "in": "query",
        "required": field.is_required && !may_be_empty,
        "schema": without_null(field.schema),
    });
    if let Some(description) = field.schema.get("description") {
        parameter["description"] = json::word(description).into();
    }
    if field.is_list() {
        (parameter["style"], parameter["explode"]) = ("form".into(), true.into());
    }
    parameter
}

fn operation(server: &Server, definition: &Definition, components: &mut Object) -> Value {
    let encoded = definition.identity.encoded();
    let mut schema = |shape: &Shape, role: &str| {
        let name = format!("{role}_{encoded}");
        let pointer = format!("/components/schemas/{name}");
        match shape.placed_at(&pointer) {
            schema if schema == shape.schema => schema,
            recursive => {
                components.insert(name, recursive);
                json!({ "$ref": format!("#{pointer}") })
            }
        }
    };
    let mut operation = json!({
        "operationId": format!("invoke_{encoded}"),
        "summary": definition.description(),
        "x-agent-native-capability-id": definition.identity.to_string(),
    });
    if definition.is_get() {
        operation["parameters"] =
            definition.input.fields().map(|it| parameter(definition, it)).collect();
    } else {
        let body = content(schema(&definition.input, "input"));
        operation["requestBody"] = json!({ "required": true, "content": body });
    }
    let can_happen = |refusal: &Refusal| match refusal {
        Refusal::InvalidJson | Refusal::TooSlow | Refusal::UnsupportedMediaType => {
            !definition.is_get()
        }
        Refusal::InvalidToken => server.verify.is_some(),
        _ => true,
    };
    let success = json!({ "description": "The result.", "content": content(schema(&definition.output, "output")) });
    let failures = Refusal::ALL.into_iter().filter(can_happen).map(error);
    operation["responses"] = [("200".to_owned(), success)].into_iter().chain(failures).collect();
    operation
}

/// The document of `entries`, for a router that is nested at `prefix` if that is given.
pub(super) fn document(server: &Server, entries: &[&Entry], prefix: Option<&str>) -> Value {
    let (app, mut components) = (&server.app, Object::new());
    let item = |Entry { definition, .. }: &&Entry| {
        let method = if definition.is_get() { "get" } else { "post" };
        (
            definition.path(&app.base_path),
            json!({ method: operation(server, definition, &mut components) }),
        )
    };
    let mut document = json!({
        "openapi": "3.1.0",
        "info": { "title": &*app.name, "version": &*app.version },
        "paths": Object::from_iter(entries.iter().map(item)),
    });
    if let Some(prefix) = prefix {
        document["servers"] = json!([{ "url": prefix }]);
    }
    if !components.is_empty() {
        document["components"] = json!({ "schemas": components });
    }
    document
}
