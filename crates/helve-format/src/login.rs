//! The keys that say which credentials an adapter uses: `auth`, `env` and `auth_cookies`.

use helve_core::{DeviceFlow, Login, Placement, Result, Token};
use url::Url;

use crate::fields::{Fields, Reader};
use crate::node::Node;
use crate::survey::Survey;

/// `host` may have a port. `required` are variables that the file cannot do without.
pub(crate) fn read(
    fields: &Fields<'_>,
    reader: &Reader,
    host: &str,
    survey: &Survey,
    required: &[String],
) -> Result<Login> {
    let auth = fields.get("auth").filter(|node| reader.is_native(node, "auth"));
    let token = auth.map(|node| reader.map(node, |fields| token(fields, reader))).transpose()?;
    let mut variables = fields.or_default("env", Node::texts)?;
    let unlisted: Vec<_> =
        required.iter().filter(|name| !variables.contains(name)).cloned().collect();
    variables.extend(unlisted);
    variables.extend(
        survey.variables.iter().cloned().chain(token.as_ref().and_then(|t| t.variable.clone())),
    );
    let url = Url::parse(&format!("http://{host}")).ok();
    Ok(Login {
        host: url.as_ref().and_then(Url::host_str).unwrap_or(host).to_owned(),
        cookies: fields.or_default("auth_cookies", Node::texts)?,
        variables,
        token,
    })
}

fn token(fields: &Fields<'_>, reader: &Reader) -> Result<Token> {
    let placement = match fields.optional("query", Node::text)? {
        Some(name) => Placement::Query(name),
        None => {
            let name = fields
                .optional("header", Node::text)?
                .unwrap_or_else(|| "Authorization".to_owned());
            let usual = if name.eq_ignore_ascii_case("authorization") { "Bearer " } else { "" };
            Placement::Header {
                name,
                prefix: fields.optional("prefix", Node::text)?.unwrap_or_else(|| usual.to_owned()),
            }
        }
    };
    let device_flow = |fields: &Fields<'_>| {
        Ok(DeviceFlow {
            device_url: fields.required("device_url", Node::text)?,
            token_url: fields.required("token_url", Node::text)?,
            client_id: fields.required("client_id", Node::text)?,
            scope: fields.optional("scope", Node::text)?,
        })
    };
    Ok(Token {
        variable: fields.optional("env", Node::text)?,
        placement,
        optional: fields.or_default("optional", Node::flag)?,
        device_flow: fields.optional("oauth", |node| reader.map(node, device_flow))?,
    })
}
