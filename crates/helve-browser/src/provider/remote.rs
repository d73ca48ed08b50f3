//! Browsers that something else runs: at a CDP address, or lent by a WebDriver endpoint.

use std::time::Duration;

use helve_core::{Code, Error, Result};
use helve_exec::web::{self, Method, Url};
use helve_sys::{Environment, background};
use serde_json::json;

use super::api::{self, Api};
use super::{Kind, Provided, Site, local};
use crate::cdp::Line;
use crate::janitor::Chore;

/// A Grid ends a session that has had no WebDriver command for 300 seconds.
const KEEP_ALIVE: Duration = Duration::from_secs(60);

/// A URL from a URL, `host:port`, or the port of this machine.
pub(crate) fn address_url(address: &str) -> Result<Url> {
    web::parse_url(&match address.parse::<u16>() {
        Ok(port) => format!("http://127.0.0.1:{port}"),
        Err(_) if address.contains("://") => address.to_owned(),
        Err(_) => format!("http://{address}"),
    })
}

fn is_here(url: &Url) -> bool {
    url.host().is_some_and(|host| helve_net::is_loopback(&host))
}

async fn connect(env: &Environment, url: Url) -> Result<Line> {
    if url.scheme().starts_with("ws") {
        return api::dial(env, url).await;
    }
    let api = Api { base: url.to_string(), token: None };
    let version = api.call(env, Method::GET, &["json", "version"], None).await?;
    let socket = version["webSocketDebuggerUrl"].as_str().ok_or_else(|| {
        Error::new(
            Code::UpstreamError,
            format!("{} is not a browser's CDP address", web::display_url(&url)),
        )
    })?;
    api::dial(env, web::parse_url(socket)?).await
}

pub(super) async fn attach(address: &str, site: Site<'_>) -> Result<Provided> {
    let url = address_url(address)?;
    let line = connect(site.env, url.clone()).await.map_err(|error| {
        error.suggest("Check that the browser runs with --remote-debugging-port, and its address.")
    })?;
    Ok(Provided::attached(line, Kind::Cdp, is_here(&url)))
}

/// Asks a WebDriver endpoint for a browser, and then speaks CDP to that.
pub(super) async fn borrow(endpoint: &str, is_headed: bool, site: Site<'_>) -> Result<Provided> {
    let url = address_url(endpoint)?;
    let api = Api { base: url.to_string(), token: None };
    let args =
        local::common_arguments(site.env, is_headed, is_here(&url) && background::is_root())?;
    // The driver watches the browser too, and must leave its dialogs to helve.
    let wanted = json!({ "browserName": "chrome", "unhandledPromptBehavior": "ignore", "goog:chromeOptions": { "args": args } });
    let body = json!({ "capabilities": { "alwaysMatch": wanted } });
    let made =
        api.call(site.env, Method::POST, &["session"], Some(body)).await.map_err(|error| {
            error.suggest(
                "Check that chromedriver or a Selenium Grid listens there, and can start Chrome.",
            )
        })?;
    let lacking =
        |what| Error::new(Code::UpstreamError, format!("the WebDriver endpoint gave no {what}"));
    let id = made["value"]["sessionId"].as_str().ok_or_else(|| lacking("session id"))?;
    let path = vec!["session".to_owned(), id.to_owned()];
    site.janitor.note(Chore::Release { api: api.clone(), path: path.clone() }).await?;

    let granted = &made["value"]["capabilities"];
    let address =
        granted["se:cdp"].as_str().or(granted["goog:chromeOptions"]["debuggerAddress"].as_str());
    let address = address_url(address.ok_or_else(|| lacking("CDP address"))?)?;
    let line = connect(site.env, address).await?;
    let (env, handles) =
        (site.env.clone(), [path, vec!["window".into(), "handles".into()]].concat());
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(KEEP_ALIVE).await;
            // If the session is gone, so is the line, which is where that is noticed.
            let _ = api.call(&env, Method::GET, &handles, None).await;
        }
    });
    let mut provided =
        Provided::attached(line, Kind::WebDriver, is_here(&url) && granted["se:cdp"].is_null());
    provided.facts.headed = is_headed;
    Ok(provided)
}
