//! `helve mcp serve`.

use std::io::Write;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;

use clap::Args;
use helve_core::{Error, Result};
use helve_net::Listener;
use helve_serve::http::{self, Settings, Token};
use helve_serve::{Limits, Server};
use helve_sys::output::Stream;
use helve_sys::signal::Interrupts;

use crate::app::{self, App};
use crate::render::Outcome;
use crate::serving::{BrowserFlags, MESSAGE_BYTES, Profile, Station, Tools};

const DEFAULT_PORT: u16 = 19826;

#[derive(Debug, Args)]
pub(crate) struct Serve {
    /// stdio, or http for streamable HTTP [default: stdio, unless an HTTP flag is given]
    #[arg(long, value_name = "KIND", value_parser = ["stdio", "http", "streamable", "sse"], hide_possible_values = true)]
    transport: Option<String>,

    /// default (five tools), deferred or expanded (one more for each operation), or computer-use
    #[arg(long, value_name = "NAME", default_value = "default", hide_default_value = true, hide_possible_values = true, value_parser = crate::cli::one_of::<Profile>(Profile::WORDS))]
    profile: Profile,

    /// The same as --profile expanded
    #[arg(long, hide = true, conflicts_with = "profile")]
    expanded: bool,

    /// Give only these sites' operations tools of their own
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    site: Vec<String>,

    /// The calls that run at once; 16 times as many may be under way
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = clap::value_parser!(u16).range(1..))]
    max_calls: u16,

    /// The size limit of a client's message
    #[arg(long, value_name = "N", default_value_t = MESSAGE_BYTES, value_parser = clap::value_parser!(u32).range(1024..=256 << 20))]
    max_message_bytes: u32,

    #[command(flatten)]
    http: Http,

    #[command(flatten)]
    browser: BrowserFlags,
}

#[derive(Debug, Default, PartialEq, Args)]
#[command(next_help_heading = "HTTP")]
struct Http {
    /// The address to listen on; any but loopback needs a token [default: 127.0.0.1]
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    host: Option<IpAddr>,

    /// 0 picks a free one [default: 19826]
    #[arg(long)]
    port: Option<u16>,

    /// Need a bearer token: HELVE_MCP_TOKEN, or else the one in the home folder
    #[arg(long)]
    auth: bool,

    /// A name that clients or a proxy may send as the Host
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = host_name)]
    allowed_host: Vec<String>,

    /// Keep no sessions, so that replicas which share a home folder can take turns
    #[arg(long)]
    stateless: bool,
}

fn address(word: &str) -> std::result::Result<IpAddr, String> {
    let word = if word == "localhost" { "127.0.0.1" } else { word.trim_matches(['[', ']']) };
    word.parse().map_err(|_| "give an IP address, such as 127.0.0.1, ::1 or 0.0.0.0".to_owned())
}

fn host_name(word: &str) -> std::result::Result<String, String> {
    url::Host::parse(word)
        .map(|host| host.to_string())
        .map_err(|_| "give a host's name, with no scheme or port".to_owned())
}

fn announce(line: &str) {
    // A server whose log is closed still serves.
    let _ = writeln!(Stream::Err, "{line}");
}

impl Http {
    fn serve(self, app: &App, server: Arc<Server>) -> Result<()> {
        let address = SocketAddr::new(
            self.host.unwrap_or(Ipv4Addr::LOCALHOST.into()),
            self.port.unwrap_or(DEFAULT_PORT),
        );
        let mut token = Token::from_setting(app.host())?;
        if token.is_none() && self.auth {
            let (stored, path) = Token::from_file(app.host())?;
            announce(&format!("the bearer token is in {}", path.display()));
            token = Some(stored);
        }
        if token.is_none() && !address.ip().is_loopback() {
            return Err(Error::invalid_input(format!(
                "others can reach {}, so the server needs a bearer token",
                address.ip()
            ))
            .suggest("Add --auth, or set HELVE_MCP_TOKEN."));
        }
        let settings =
            Settings { token, allowed_hosts: self.allowed_host, is_stateless: self.stateless };
        app::serve(async {
            let (interrupts, listener) = (Interrupts::catch(), Listener::bind(address).await?);
            announce(&format!("listening on http://{}/mcp", listener.address));
            http::serve(server, listener, settings, interrupts).await;
            Ok(())
        })?
    }
}

impl Serve {
    pub(super) fn is_http(&self) -> bool {
        self.transport.as_ref().map_or(self.http != Http::default(), |kind| kind != "stdio")
    }

    pub(super) fn run(self, app: &App) -> Result<Outcome> {
        let is_http = self.is_http();
        if !is_http && self.http != Http::default() {
            return Err(Error::invalid_input(
                "--host, --port, --auth, --allowed-host and --stateless are for --transport http",
            ));
        }
        let profile = if self.expanded { Profile::Expanded } else { self.profile };
        let tools =
            Tools::new(Station::new(app, self.browser, self.http.stateless)?, profile, self.site)?;
        let limits =
            Limits { message_bytes: self.max_message_bytes as usize, calls: self.max_calls.into() };
        let server = Server::new(Arc::new(tools), limits, app.host().serving_dir());
        match is_http {
            true => self.http.serve(app, server)?,
            false => app::serve(helve_serve::serve_stdio(server))?,
        }
        Ok(Outcome::Text(String::new()))
    }
}
