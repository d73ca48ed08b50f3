//! helve for a model: as MCP tools, as an assistant for ACP, and as tools of its own agent.
//!
//! Each call reads the rules and the sources afresh, so a change to either holds from the
//! next call on. What a caller may do comes from the server's own flags and variables.

mod assistant;
mod browser;
mod runner;
mod tools;

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use helve_core::{Code, Contract, Envelope, Error, Object, Result};
use helve_exec::{Call, Caller, Event, Host, Observer, Operation};
use helve_net::Live;
use helve_serve::{Image, Party};
use serde_json::{Value, json};

pub(crate) use self::assistant::{Model, Prompts};
pub(crate) use self::browser::BrowserFlags;
use self::browser::Browsers;
pub(crate) use self::tools::{Profile, Tools};
use crate::app::App;
use crate::cli::Globals;
use crate::progress::Progress;
use crate::render::remark;
use crate::sources::Audience;

/// The size limit of a client's message, unless a flag says otherwise.
pub(crate) const MESSAGE_BYTES: u32 = 1 << 20;

/// The size limit of a reply, unless `--max-bytes` says otherwise.
const REPLY_BYTES: usize = 50_000;

/// A transport pins the addresses that it has looked up, so it is replaced this often.
const TRANSPORT_LIFETIME: Duration = Duration::from_secs(60);

/// The size limit of an image in a reply, as base64. Model APIs refuse a larger one, and with
/// it the rest of the conversation.
const IMAGE_BYTES: usize = 5_000_000;

/// What a server's calls share.
#[derive(Clone)]
pub(crate) struct Station {
    host: Host,
    globals: Globals,
    browsers: Arc<Browsers>,
    transport: Arc<Mutex<(Instant, Arc<Live>)>>,
    /// Set where every call is made for one caller, whoever the party is.
    caller: Option<Caller>,
}

/// Tells the client, and keeps the `-v` log on stderr as well.
struct Logged(Progress, Option<Arc<dyn Observer>>);

impl Observer for Logged {
    fn notice(&self, event: Event<'_>) {
        self.0.notice(event);
        self.1.iter().for_each(|client| client.notice(event));
    }

    fn is_verbose(&self) -> bool {
        true
    }
}

impl Station {
    /// Refuses what would fail every call, or be ignored by each.
    pub(crate) fn new(app: &App, browser: BrowserFlags, is_replica: bool) -> Result<Self> {
        if let Some(flag) = app.globals.of_one_call().or(app.globals.dry_run.then_some("--dry-run"))
        {
            return Err(Error::invalid_input(format!(
                "{flag} is for one call, not for a server or an agent"
            )));
        }
        let host = app.host().clone();
        host.results()?;
        if app.caller()?.policy.approved {
            remark(
                "warning",
                "--yes or HELVE_APPROVE approves every call, so nobody will be asked",
            );
        }
        let mut globals = app.globals.clone();
        globals.max_bytes.get_or_insert(REPLY_BYTES);
        let transport = Mutex::new((Instant::now(), Arc::new(Live::new(&host.env)))).into();
        Ok(Self {
            browsers: Browsers::new(browser, is_replica).into(),
            host,
            globals,
            transport,
            caller: None,
        })
    }

    fn max_bytes(&self) -> usize {
        self.globals.max_bytes.unwrap_or(REPLY_BYTES)
    }

    fn app(&self) -> Result<App> {
        self.app_in(&self.host.working_dir)
    }

    fn app_in(&self, working_dir: &Path) -> Result<App> {
        let mut transport = self.transport.lock().unwrap_or_else(PoisonError::into_inner);
        if transport.0.elapsed() > TRANSPORT_LIFETIME {
            *transport = (Instant::now(), Arc::new(Live::new(&self.host.env)));
        }
        let live = Arc::clone(&transport.1);
        drop(transport);
        let mut host = self.host.clone();
        working_dir.clone_into(&mut host.working_dir);
        App::on(host, live, self.globals.clone(), Audience::Client)
    }

    /// The server's own policy, with the party in the place of the terminal.
    fn caller(&self, app: &App, party: &Party) -> Result<Caller> {
        if let Some(caller) = &self.caller {
            return Ok(caller.clone());
        }
        let mut caller = app.caller()?;
        caller.surface = party.surface;
        caller.approver.clone_from(&party.approver);
        caller.policy.approval_hint = match party.approver {
            Some(_) => "The user is asked when it runs.".into(),
            None => format!(
                "This client cannot ask its user, and no argument grants approval. They can approve the operation \
                 at a terminal, by running it once with --permission-profile {} --yes --remember-approval.",
                caller.policy.profile
            )
            .into(),
        };
        caller.observer = match self.globals.verbose {
            true => Some(Arc::new(Logged(Progress::new(true), party.observer.clone()))),
            false => party.observer.clone(),
        };
        Ok(caller)
    }

    fn prepare(
        &self,
        app: &App,
        operation: Operation,
        mut args: Object,
        party: &Party,
    ) -> Result<(Call, Caller)> {
        self.browsers.settle(app.host(), operation.contract(), &mut args, party)?;
        let mut call = Call::new(operation, args);
        (call.cancel, call.timeout, call.args_source) =
            (party.cancel.clone(), app.globals.timeout, party.surface);
        Ok((call, self.caller(app, party)?))
    }

    /// Runs an operation. An image that it gives is taken out of its data.
    async fn run(
        &self,
        app: &App,
        operation: Operation,
        args: Object,
        party: &Party,
    ) -> (Envelope, Vec<Image>) {
        let (id, is_builtin) =
            (operation.contract().id.to_string(), is_builtin(operation.contract()));
        let is_desktop = operation.contract().id.site() == helve_desktop::SITE;
        let is_tool = operation.contract().kind == helve_import::mcp::KIND;
        let mut envelope = match self.prepare(app, operation, args, party) {
            Ok((call, caller)) => app.executor.call(call, &caller).await,
            Err(error) => Envelope::new(id, Err(error)),
        };
        if let (true, Ok(data)) = (is_tool, &mut envelope.result) {
            let blocks = data.get_mut("content").and_then(Value::as_array_mut);
            let images = blocks.into_iter().flatten().filter_map(take_image).collect();
            return (envelope, images);
        }
        let data = envelope
            .result
            .as_mut()
            .ok()
            .and_then(|data| data.as_object_mut())
            .filter(|_| is_builtin);
        let image = data.and_then(|data| {
            // A capture holds its screenshot as a part.
            let data = match is_desktop && data.contains_key("screenshot") {
                true => data["screenshot"].get_mut("data")?.as_object_mut()?,
                false => data,
            };
            let key = if is_desktop { "base64" } else { "png" };
            let Value::String(png) = data.shift_remove(key)? else { return None };
            let image = Image { mime: "image/png", data: png };
            data.entry("image").or_insert(json!(image.mime));
            Some(image)
        });
        if image.as_ref().is_some_and(|image| image.data.len() > IMAGE_BYTES) {
            let error = Error::new(
                Code::ResponseTooLarge,
                format!("the image is over the limit of {IMAGE_BYTES} bytes"),
            );
            envelope.result = Err(error.suggest(match is_desktop {
                true => "Take one window, by its `app` or `window_id`.",
                false => "Take the window without `full_page`, or one element by its `ref`.",
            }));
            return (envelope, Vec::new());
        }
        (envelope, image.into_iter().collect())
    }
}

/// The picture in a block of another server's result, if a model can be shown it.
fn take_image(block: &mut Value) -> Option<Image> {
    let mime = ["image/png", "image/jpeg", "image/gif", "image/webp"]
        .into_iter()
        .find(|mime| block["mimeType"] == *mime)?;
    let data = block["data"]
        .as_str()
        .filter(|data| block["type"] == "image" && data.len() <= IMAGE_BYTES)?
        .to_owned();
    block.as_object_mut()?.shift_remove("data");
    Some(Image { mime, data })
}

fn is_builtin(contract: &Contract) -> bool {
    contract.origin.source == crate::builtin::NAME
}

/// Does what may read many files, without holding up other calls.
fn blocking<T>(work: impl FnOnce() -> T) -> T {
    tokio::task::block_in_place(work)
}
