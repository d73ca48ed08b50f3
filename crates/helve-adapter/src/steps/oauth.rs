//! `oauth2-token`: the client credentials grant.

use helve_core::Result;
use helve_format::step::OAuth2;
use serde_json::Value;

use super::set_path;
use crate::run::{Run, State};
use crate::scope::Scope;

pub(super) async fn run(
    run: &Run<'_>,
    step: &OAuth2,
    inlet: usize,
    state: &mut State,
) -> Result<()> {
    let site = step.site.as_deref().unwrap_or(run.adapter.contract.id.site());
    let variables = step.client_id_env.as_deref().zip(step.client_secret_env.as_deref());
    let url = Scope::new(run, state).text(&step.token_url)?;
    let grant = async {
        let client = run.cx.client_credentials(site, variables)?;
        run.cx.client_token(&url, &client, step.scope.as_deref()).await.map(Value::String)
    };
    // A recording has no token, and takes any.
    let token =
        if run.feed.is_recorded() { "-".into() } else { run.feed.act(inlet, grant).await? };
    set_path(&mut state.vars, &step.destination, token);
    Ok(())
}
