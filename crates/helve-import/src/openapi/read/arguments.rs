//! An operation's arguments: its parameters, the fields of its body, and the body as a whole.

use std::collections::HashSet;

use helve_core::{Param, ParamType, json};
use helve_extract::media;
use serde_json::{Value, json};

use super::{Declared, Description};
use crate::names::Names;
use crate::openapi::body::{Body, Encoding, Kind};
use crate::openapi::endpoint::{Parameter, Place};
use crate::openapi::security::Scheme;
use crate::openapi::style::{Escape, Manner, Style};
use crate::schema::{self, Fault, Schemas, brief, items, members};

/// The fields of a body that become flags. The rest can be given within it.
const MAX_FIELDS: usize = 200;

const MAX_PARAMETERS: usize = 1000;

#[derive(Default)]
pub(super) struct Arguments {
    pub(super) params: Vec<Param>,
    pub(super) parameters: Vec<Parameter>,
    pub(super) body: Option<Body>,
    names: Names,
}

/// A declared parameter, with its name and its `in`.
type Named<'a> = (&'a str, &'a str, &'a Value);

/// A body as it is declared, in either version.
struct Content<'a> {
    /// The Request Body Object, or Swagger's body parameter.
    about: &'a Value,
    media_type: &'a str,
    schema: &'a Value,
    encodings: &'a Value,
    /// Swagger's `formData` parameters.
    form: Vec<Named<'a>>,
}

/// The path's parameters and the operation's, which replace those of the same name and place.
fn declared_parameters<'a>(
    declared: &Declared<'a>,
    schemas: &Schemas<'a>,
) -> Result<Vec<Named<'a>>, Fault> {
    let mut all: Vec<Named<'a>> = Vec::new();
    for list in [&declared.item["parameters"], &declared.operation["parameters"]] {
        if !(list.is_null() || list.is_array()) || items(list).len() > MAX_PARAMETERS {
            return Err(format!("`parameters` is not a list of up to {MAX_PARAMETERS}"));
        }
        for parameter in items(list) {
            let parameter = schemas.resolve(parameter)?;
            let (name, place) = parameter["name"]
                .as_str()
                .zip(parameter["in"].as_str())
                .ok_or("a parameter lacks `name` or `in`")?;
            all.retain(|known| (known.0, known.1) != (name, place));
            all.push((name, place, parameter));
        }
    }
    Ok(all)
}

fn is_binary(shape: &Value) -> bool {
    let is_raw = shape.get("contentMediaType").is_some() && shape.get("contentEncoding").is_none();
    shape["format"] == "binary" || is_raw || shape.get("items").is_some_and(is_binary)
}

impl<'a> Content<'a> {
    fn of_openapi(operation: &'a Value, schemas: &Schemas<'a>) -> Result<Option<Self>, Fault> {
        let about = schemas.resolve(&operation["requestBody"])?;
        let has_file = |media: &'a Value| {
            let fields = schemas.fields(&media["schema"]).unwrap_or_default();
            fields.iter().any(|field| schemas.shape_of(field).is_ok_and(|shape| is_binary(&shape)))
        };
        let rank = |(name, media): &(&String, &'a Value)| {
            let kind = Kind::of(name);
            (!(kind == Kind::Multipart && has_file(media)), kind, *name != "application/json")
        };
        Ok(members(&about["content"]).min_by_key(rank).map(|(media_type, media)| Self {
            about,
            media_type,
            schema: &media["schema"],
            encodings: &media["encoding"],
            form: Vec::new(),
        }))
    }

    fn of_swagger(consumes: &'a Value, parameters: &[Named<'a>]) -> Option<Self> {
        let offered = || items(consumes).iter().filter_map(Value::as_str);
        let form: Vec<_> =
            parameters.iter().filter(|(_, place, _)| *place == "formData").copied().collect();
        let whole = parameters
            .iter()
            .find(|(_, place, _)| *place == "body")
            .map(|(.., parameter)| *parameter);
        let is_multipart = form.iter().any(|(.., field)| field["type"] == "file")
            || offered()
                .map(Kind::of)
                .filter(|kind| matches!(kind, Kind::Form | Kind::Multipart))
                .max()
                == Some(Kind::Multipart);
        let media_type = match whole {
            Some(_) => offered().min_by_key(|name| Kind::of(name)).unwrap_or("application/json"),
            None if form.is_empty() => return None,
            None if is_multipart => "multipart/form-data",
            None => "application/x-www-form-urlencoded",
        };
        let about = whole.unwrap_or(&Value::Null);
        Some(Self { about, media_type, schema: &about["schema"], encodings: &Value::Null, form })
    }
}

impl Arguments {
    pub(super) fn read<'a>(
        description: &Description<'a>,
        declared: &Declared<'a>,
        path: &str,
        security: &[Vec<Scheme>],
        schemas: &Schemas<'a>,
    ) -> Result<Self, Fault> {
        let (is_swagger, mut arguments) = (description.is_swagger, Self::default());
        let parameters = declared_parameters(declared, schemas)?;
        let content = match is_swagger {
            true => Content::of_swagger(
                declared.operation.get("consumes").unwrap_or(&description.root["consumes"]),
                &parameters,
            ),
            false => Content::of_openapi(declared.operation, schemas)?,
        };
        for reserved in [Param::BODY, Param::BODY_FILE].into_iter().filter(|_| content.is_some()) {
            arguments.names.command(reserved);
        }
        // The path says which path parameters there are, whether or not they are declared.
        let holes = path.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
        let mut seen = HashSet::new();
        for name in holes.filter(|name| seen.insert(*name)) {
            let found = parameters.iter().find(|known| (known.0, known.1) == (name, "path"));
            arguments
                .parameter(
                    name,
                    Place::Path,
                    found.map_or(&Value::Null, |known| known.2),
                    is_swagger,
                    schemas,
                )?
                .required = true;
        }
        for &(name, place, parameter) in
            parameters.iter().filter(|known| !["path", "body", "formData"].contains(&known.1))
        {
            let is_header = |header: &str| place == "header" && name.eq_ignore_ascii_case(header);
            if is_header("accept")
                || is_header("content-type")
                || (is_header("authorization") && !is_swagger)
            {
                continue;
            }
            let is_supplied =
                security.iter().flatten().any(|scheme| scheme.is_parameter(place, name))
                    || (place == "header" && description.api.headers.has(name));
            let place = place.parse().map_err(|why| format!("a parameter's `in`: {why}"))?;
            let param = arguments.parameter(name, place, parameter, is_swagger, schemas)?;
            if is_supplied {
                (param.required, param.default) = (false, None);
            }
        }
        content.map_or(Ok(()), |content| arguments.body(&content, schemas))?;
        Ok(arguments)
    }

    fn parameter<'a>(
        &mut self,
        name: &str,
        place: Place,
        parameter: &'a Value,
        is_swagger: bool,
        schemas: &Schemas<'a>,
    ) -> Result<&mut Param, Fault> {
        let (usual, escape) = match place {
            Place::Path => (Style::Simple, Escape::All),
            Place::Header => (Style::Simple, Escape::Nothing),
            Place::Query | Place::Cookie => (Style::Form, Escape::All),
        };
        let (schema, manner) = match members(&parameter["content"]).next() {
            _ if is_swagger => (parameter, Manner::of_swagger(parameter, usual, escape)),
            Some((media_type, media)) => (
                &media["schema"],
                Manner {
                    style: usual,
                    explode: false,
                    escape,
                    is_json: media::is_json(media_type),
                },
            ),
            None => (
                &parameter["schema"],
                Manner::of(parameter, usual, escape)
                    .map_err(|why| format!("the style of `{name}`: {why}"))?,
            ),
        };
        let mut shape = schemas.shape(schema)?;
        if shape.get("type").is_none() && !manner.is_json && manner.style == usual {
            shape["type"] = "string".into();
        }
        if let Some(own) = Some(brief(&parameter["description"])).filter(|own| !own.is_empty()) {
            shape["description"] = own.into();
        }
        let argument = self.names.argument(name, place.as_str());
        self.parameters.push(Parameter {
            argument: argument.clone(),
            name: name.to_owned(),
            place,
            manner,
        });
        // A URL or a header has no way to say null.
        let param = schema::param(argument, name, shape, parameter["required"] == true);
        Ok(self.params.push_mut(Param { nullable: false, ..param }))
    }

    fn body<'a>(&mut self, content: &Content<'a>, schemas: &Schemas<'a>) -> Result<(), Fault> {
        let surface = schemas.surface(content.schema)?;
        let is_structured =
            json::types(&surface).iter().any(|name| matches!(*name, "object" | "array"));
        let media_type = if content.media_type == "*/*" && is_structured {
            "application/json"
        } else {
            content.media_type
        };
        let media_type = if media::is_json(media_type) && media_type.contains('*') {
            "application/json"
        } else {
            media_type
        };
        let kind = if surface["format"] == "binary" { Kind::Raw } else { Kind::of(media_type) };
        let is_required = content.about["required"] == true
            || content.form.iter().any(|(.., field)| field["required"] == true);
        let is_object =
            kind != Kind::Raw && (surface["type"] == "object" || !content.form.is_empty());
        let mut body = Body {
            kind,
            media_type: media_type.to_owned(),
            is_required,
            is_object,
            required: Vec::new(),
            encodings: Vec::new(),
        };

        let escape = if kind == Kind::Multipart { Escape::Nothing } else { Escape::All };
        for (name, _, field) in &content.form {
            let encoding = Encoding {
                manner: Some(Manner::of_swagger(field, Style::Form, escape)),
                ..Encoding::default()
            };
            self.field(&mut body, name, schemas.shape(field)?, field["required"] == true, encoding);
        }
        let fields = if kind == Kind::Raw { Vec::new() } else { schemas.fields(content.schema)? };
        for field in fields.iter().take(MAX_FIELDS) {
            let declared = &content.encodings[field.name];
            let has_style =
                ["style", "explode", "allowReserved"].iter().any(|key| declared.get(key).is_some());
            let manner =
                has_style.then(|| Manner::of(declared, Style::Form, escape)).transpose()?;
            let encoding = Encoding {
                manner,
                media_type: declared["contentType"].as_str().map(str::to_owned),
                is_file: false,
            };
            self.field(
                &mut body,
                field.name,
                schemas.shape_of(field)?,
                field.is_required,
                encoding,
            );
        }

        let whole = match kind {
            Kind::Raw => {
                let file = Param::new(
                    Param::BODY_FILE,
                    ParamType::Str,
                    &format!("A file to send as the body ({media_type})"),
                );
                self.params.push(file);
                Param::new(Param::BODY, ParamType::Str, &format!("The body ({media_type})"))
            }
            _ => {
                // Its fields show their own shapes.
                let mut shape =
                    if fields.is_empty() { schemas.shape(content.schema)? } else { json!({}) };
                let types = match json::types(&surface).as_slice() {
                    [] if kind == Kind::Json => json!(["object", "array", "number", "boolean"]),
                    _ if kind == Kind::Json => surface["type"].clone(),
                    _ => json!("object"),
                };
                shape["type"] = types;
                let own =
                    self.params.iter().find(|param| param.field.as_deref() == Some(Param::BODY));
                let rival = own
                    .map(|param| format!("; its field `body` is `{}`", param.name))
                    .unwrap_or_default();
                Param {
                    shape: Some(shape),
                    ..Param::new(Param::BODY, ParamType::Json, &format!("The whole body{rival}"))
                }
            }
        };
        let required = is_required && !is_object && fields.is_empty() && kind != Kind::Raw;
        self.params.push(Param { verbatim: true, reads_file: true, required, ..whole });
        self.body = Some(body);
        Ok(())
    }

    fn field(
        &mut self,
        body: &mut Body,
        name: &str,
        mut shape: Value,
        is_required: bool,
        mut encoding: Encoding,
    ) {
        let is_untyped_file = shape.get("type").is_none()
            && encoding.media_type.as_ref().is_some_and(|name| !media::is_json(name));
        encoding.is_file = body.kind == Kind::Multipart && (is_binary(&shape) || is_untyped_file);
        if encoding.is_file && shape.get("type").is_none() {
            shape["type"] = "string".into();
        }
        let mut param = schema::param(self.names.argument(name, Param::BODY), name, shape, false);
        param.required = is_required && body.is_required;
        let notes = [
            (is_required && !param.required, "(required in a body)"),
            (encoding.is_file, "(the path of a file)"),
        ];
        let notes = notes.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note);
        param.description =
            Vec::from_iter(notes.chain([param.description.trim()])).join(" ").trim().to_owned();
        param.field = Some(name.to_owned());
        self.params.push(param);
        body.required.extend(is_required.then(|| name.to_owned()));
        if body.kind != Kind::Json {
            body.encodings.push((name.to_owned(), encoding));
        }
    }
}
