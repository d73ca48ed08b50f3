//! The verbs. One that works on a page has two halves, side by side in its file: a
//! [`Verb`], which runs in the caller's process, and a [`Task`], which runs in the session's.

mod act;
pub(crate) mod click;
mod cookies;
mod dialog;
mod doctor;
pub(crate) mod eval;
mod evidence;
mod files;
pub(crate) mod fill;
mod find;
pub(crate) mod gesture;
pub(crate) mod logs;
mod native_host;
pub(crate) mod open;
mod params;
pub(crate) mod press;
mod screenshot;
pub(crate) mod scroll;
mod session;
pub(crate) mod snapshot;
mod steps;
pub(crate) mod tabs;
pub(crate) mod text;
pub(crate) mod wait;

use std::marker::PhantomData;

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use helve_core::{Backend, Code, Contract, Dimension, Effect, Error, Object, Param, Result};
use helve_exec::web::Url;
use helve_exec::{Cx, Handler, Operation, arguments, shorthand};
use helve_ui::trail::Deed;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::params::{choice, count, flag, needed, optional, shared_params, switch, target, words};
pub use self::params::{flag_takes_value, is_launch_param, session_params};
use crate::link::Link;
use crate::options::Options;
use crate::page::Visit;

/// The first word of every verb.
pub const SITE: &str = "browser";

const ENTRIES: &[Entry] = &[
    Entry::both::<open::Open>(),
    Entry::both::<open::Address>(),
    Entry::both::<snapshot::Snapshot>(),
    Entry::both::<find::Find>(),
    Entry::both::<text::Text>(),
    Entry::both::<click::Click>(),
    Entry::both::<click::Hover>(),
    Entry::both::<fill::Fill>(),
    Entry::both::<press::Press>(),
    Entry::both::<scroll::Scroll>(),
    Entry::both::<wait::Wait>(),
    Entry::both::<act::Act>(),
    Entry::both::<eval::Eval>(),
    Entry::both::<screenshot::Screenshot>(),
    Entry::both::<tabs::List>(),
    Entry::both::<tabs::Switch>(),
    Entry::both::<tabs::New>(),
    Entry::both::<tabs::Close>(),
    Entry::both::<dialog::Dialog>(),
    Entry::both::<files::Upload>(),
    Entry::both::<files::Download>(),
    Entry::both::<logs::Console>(),
    Entry::both::<logs::Network>(),
    Entry::both::<steps::Steps>(),
    Entry::both::<evidence::Evidence>(),
    Entry::verb::<session::Start>("session-start"),
    Entry::verb::<session::List>("session-list"),
    Entry::verb::<session::Show>("session-show"),
    Entry::verb::<session::Stop>("session-stop"),
    Entry::verb::<session::StartUsual>("start"),
    Entry::verb::<session::Status>("status"),
    Entry::verb::<doctor::Doctor>("doctor"),
    Entry::verb::<cookies::Save>("cookies"),
    Entry::verb::<native_host::Install>("native-host-install"),
    Entry::verb::<native_host::Status>("native-host-status"),
    Entry::verb::<native_host::Uninstall>("native-host-uninstall"),
    Entry::verb::<native_host::ExtensionPath>("native-host-extension-path"),
    Entry::task::<crate::cookies::Get>(),
    Entry::task::<crate::cookies::Set>(),
    Entry::task::<crate::cookies::AwaitLogin>(),
    Entry::task::<crate::renderer::Outline>(),
    Entry::task::<crate::renderer::Owner>(),
    Entry::task::<gesture::Gesture>(),
    Entry::task::<gesture::Glance>(),
    Entry::task::<logs::Replies>(),
    Entry::task::<logs::Body>(),
    Entry::task::<press::Type>(),
    Entry::task::<tabs::Borrow>(),
    Entry::task::<text::Markup>(),
];

/// What a session's process can be asked to do.
#[async_trait]
pub(crate) trait Task: Serialize + DeserializeOwned + Send + Sync + 'static {
    const NAME: &'static str;

    /// Whether a broken connection leaves it in doubt.
    const SENDS_INPUT: bool = false;

    /// Whether it may change the page in a way that no step of an adapter repeats.
    const LEAVES_GAP: bool = false;

    async fn perform(self, visit: &Visit) -> Result<Value>;
}

/// An operation. The type is its own arguments.
#[async_trait]
trait Verb: DeserializeOwned + Send + 'static {
    /// Its data as cua prints it. A verb that has none is printed as any operation is.
    const TEXT: Option<fn(&Value) -> String> = None;

    fn spec() -> Spec;

    async fn run(self, cx: &Cx, options: Options) -> Result<Value>;

    /// The exit status of a success.
    fn status(_data: &Value) -> u8 {
        0
    }
}

/// Which of the shared flags a verb has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Uses {
    Nothing,
    Session,
    Browser,
    Tab,
    /// A tab, to which it sends input.
    Input,
}

/// What a verb's contract is made from.
struct Spec {
    about: &'static str,
    examples: &'static [&'static str],
    effect: Effect,
    uses: Uses,
    params: Vec<Param>,
    /// Set if it gives rows.
    columns: &'static [&'static str],
}

impl Spec {
    /// A verb that looks at a tab.
    fn read(about: &'static str, examples: &'static [&'static str], params: Vec<Param>) -> Self {
        Self { about, examples, effect: Effect::Read, uses: Uses::Tab, params, columns: &[] }
    }

    /// A verb that sends input, which a page may take to mean anything.
    fn input(about: &'static str, examples: &'static [&'static str], params: Vec<Param>) -> Self {
        Self {
            effect: Effect::UnknownWrite,
            uses: Uses::Input,
            ..Self::read(about, examples, params)
        }
    }

    fn into_contract(self, name: &str) -> Contract {
        let mut contract = shorthand::verb(SITE, name, self.about, self.effect, Dimension::Browser);
        contract.category = SITE.to_owned();
        contract.examples = self.examples.iter().map(|&example| example.to_owned()).collect();
        contract.columns = self.columns.iter().map(|&column| column.to_owned()).collect();
        contract.returns_object = self.columns.is_empty();
        contract.params = self.params;
        contract.params.extend(shared_params(self.uses));
        if self.uses >= Uses::Browser {
            contract.needs = vec![Backend::Browser];
        }
        contract
    }
}

fn string<'a>(data: &'a Value, key: &str) -> &'a str {
    data[key].as_str().unwrap_or_default()
}

/// One line for each row.
fn lines(data: &Value, line: impl Fn(&Value) -> String) -> String {
    helve_core::json::rows(data).iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Passes the gate with `shown`, which holds no secret, and reaches the call's browser.
async fn enter(cx: &Cx, options: &Options, shown: Value, url: Option<&Url>) -> Result<Link> {
    let what = json!({ "browser": cx.contract().id.command(), "session": options.named(cx.host())?, "with": shown });
    cx.drive(&what, url).await?;
    let link = options.connect(cx).await?;
    let is_attached = link.record.facts.provider.is_attached();
    let gives_refs = matches!(cx.contract().id.command(), "snapshot" | "find");
    match (is_attached, link.holds) {
        _ if !link.is_new || url.is_some() => {}
        (true, true) if gives_refs => {
            cx.warn("these refs end with this call; -s NAME keeps them".to_owned())
        }
        (true, _) => {}
        (false, true) => cx.warn(
            "this call had a new, blank browser of its own; -s NAME keeps one between calls"
                .to_owned(),
        ),
        (false, false) => cx.warn(format!(
            "session \"{}\" was not running, so this call started it, blank",
            link.record.name
        )),
    }
    Ok(link)
}

/// Has the call's browser do a task that a person may be shown as `shown`.
async fn send_as(
    cx: &Cx,
    options: &Options,
    task: &impl Task,
    shown: Value,
    url: Option<&Url>,
) -> Result<Value> {
    let mut link = enter(cx, options, shown, url).await?;
    let result = link.ask(cx, task).await;
    link.leave(cx).await;
    result
}

/// Has the call's browser do a task.
async fn send(cx: &Cx, options: &Options, task: &impl Task) -> Result<Value> {
    send_as(cx, options, task, json!(task), None).await
}

struct Running<V>(PhantomData<fn() -> V>);

#[async_trait]
impl<V: Verb> Handler for Running<V> {
    async fn run(&self, cx: &Cx, args: Object) -> Result<Value> {
        let own = V::spec().params;
        let (own, shared): (Object, Object) =
            args.into_iter().partition(|(name, _)| own.iter().any(|param| param.name == *name));
        let options = arguments::typed(shared)?;
        arguments::typed::<V>(own)?.run(cx, options).await
    }
}

/// How a verb's result is shown on a command line.
#[derive(Clone, Copy)]
pub struct Manner {
    /// Its data as cua prints it, for the verbs that follow cua's conventions.
    pub text: Option<fn(&Value) -> String>,
    /// The exit status of a success.
    pub status: fn(&Value) -> u8,
}

type Perform = for<'a> fn(&'a Visit, Value) -> BoxFuture<'a, Result<Value>>;

/// How to make a verb's operation from its name, and how to show its result.
type Public = (fn(&str) -> Operation, Manner);

struct Entry {
    name: &'static str,
    verb: Option<Public>,
    task: Option<Perform>,
}

impl Entry {
    const fn verb<V: Verb>(name: &'static str) -> Self {
        let make: fn(&str) -> Operation =
            |name| Operation::new(V::spec().into_contract(name), Running::<V>(PhantomData));
        Self { name, verb: Some((make, Manner { text: V::TEXT, status: V::status })), task: None }
    }

    const fn task<T: Task>() -> Self {
        let perform: Perform = |visit, args| {
            Box::pin(async {
                let task =
                    serde_json::from_value::<T>(args).map_err(|error| other_version(&error))?;
                let data = task.perform(visit).await?;
                if T::LEAVES_GAP
                    && let Ok(page) = visit.tab(None)
                {
                    page.note(Deed::Other { what: T::NAME.to_owned() });
                }
                Ok(data)
            })
        };
        Self { name: T::NAME, verb: None, task: Some(perform) }
    }

    const fn both<V: Verb + Task>() -> Self {
        Self { task: Self::task::<V>().task, ..Self::verb::<V>(V::NAME) }
    }

    fn named(name: &str) -> Option<&'static Self> {
        ENTRIES.iter().find(|entry| entry.name == name)
    }

    fn operation(&self) -> Option<Operation> {
        self.verb.map(|(make, _)| make(self.name))
    }
}

/// Every verb.
pub fn operations() -> impl Iterator<Item = Operation> {
    ENTRIES.iter().filter_map(Entry::operation)
}

/// The verb called `name`.
pub fn operation(name: &str) -> Option<Operation> {
    Entry::named(name)?.operation()
}

/// How the verb called `name` is shown.
pub fn manner(name: &str) -> Option<Manner> {
    Entry::named(name)?.verb.map(|(_, manner)| manner)
}

/// Whether a word names an element as a verb takes one: by a ref, a selector or an address.
pub fn is_target(word: &str) -> bool {
    crate::page::Target::try_from(word.to_owned()).is_ok()
}

/// The contract of `open`.
pub(crate) fn opening() -> Contract {
    open::Open::spec().into_contract(open::Open::NAME)
}

/// The error of a request that this build cannot read.
pub(crate) fn other_version(why: &dyn std::fmt::Display) -> Error {
    Error::new(
        Code::SessionUnavailable,
        format!(
            "the session was started by another version of helve, which cannot do this ({why})"
        ),
    )
    .suggest("Stop the session, and start it again.")
}

pub(crate) async fn perform(visit: &Visit, name: &str, args: Value) -> Result<Value> {
    let task = Entry::named(name).and_then(|entry| entry.task);
    task.ok_or_else(|| other_version(&format!("it has no `{name}`")))?(visit, args).await
}
