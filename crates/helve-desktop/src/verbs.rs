//! The verbs. Each is a type that is its own arguments.

mod act;
mod apps;
mod attach;
mod capture;
mod clipboard;
mod find;
mod input;
mod params;
mod pictures;
mod wait;
mod work;

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use helve_core::{Contract, Dimension, Effect, Error, Object, OpId, Param, Result, Surface};
use helve_exec::{Cx, Handler, Operation, arguments, shorthand};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::desk::Desk;

/// The first word of every verb.
pub const SITE: &str = OpId::DESKTOP;

const ENTRIES: &[Entry] = &[
    Entry::of::<apps::Apps>("apps"),
    Entry::of::<apps::Windows>("windows"),
    Entry::of::<apps::Launch>("launch"),
    Entry::of::<find::Snapshot>("snapshot"),
    Entry::of::<find::Find>("find"),
    Entry::of::<find::Observe>("observe"),
    Entry::of::<work::Click>("click"),
    Entry::of::<work::Type>("type"),
    Entry::of::<work::Fill>("fill"),
    Entry::of::<work::Scroll>("scroll"),
    Entry::of::<work::Focus>("focus"),
    Entry::of::<work::Menu>("menu"),
    Entry::of::<input::Press>("press"),
    Entry::of::<input::Raw>("input"),
    Entry::of::<wait::Wait>("wait"),
    Entry::of::<wait::Assert>("assert"),
    Entry::of::<act::Act>("act"),
    Entry::of::<pictures::Screenshot>("screenshot"),
    Entry::of::<pictures::Ask>("ask"),
    Entry::of::<capture::Capture>("capture"),
    Entry::of::<attach::Attach>("attach"),
    Entry::of::<attach::Detach>("detach"),
    Entry::of::<attach::Eval>("eval"),
    Entry::of::<clipboard::Read>("clipboard-read"),
    Entry::of::<clipboard::Write>("clipboard-write"),
];

#[async_trait]
trait Verb: DeserializeOwned + Send + 'static {
    fn spec() -> Spec;

    /// One that reads has passed the gate. One that writes passes it when it knows its application.
    async fn run(self, desk: &Desk<'_>) -> Result<Value>;
}

/// What a verb's contract is made from.
struct Spec {
    about: &'static str,
    example: &'static str,
    effect: Effect,
    params: Vec<Param>,
}

impl Spec {
    fn read(
        about: &'static str,
        example: &'static str,
        params: impl IntoIterator<Item = Param>,
    ) -> Self {
        Self { about, example, effect: Effect::Read, params: params.into_iter().collect() }
    }

    fn write(
        about: &'static str,
        example: &'static str,
        params: impl IntoIterator<Item = Param>,
    ) -> Self {
        Self { effect: Effect::LocalApp, ..Self::read(about, example, params) }
    }

    fn with(mut self, more: impl IntoIterator<Item = Param>) -> Self {
        self.params.extend(more);
        self
    }
}

#[derive(Clone, Copy)]
struct Entry {
    name: &'static str,
    spec: fn() -> Spec,
    run: for<'a> fn(&'a Cx, &'static str, Object) -> BoxFuture<'a, Result<Value>>,
}

async fn run<V: Verb>(cx: &Cx, name: &str, args: Object) -> Result<Value> {
    let shown = json!({ SITE: name, "app": args.get("app") });
    let verb: V = arguments::typed(args)?;
    if V::spec().effect == Effect::Read {
        cx.operate(&shown, &[], false).await?;
    }
    verb.run(&Desk::open(cx).await?).await
}

impl Entry {
    const fn of<V: Verb>(name: &'static str) -> Self {
        Self { name, spec: V::spec, run: |cx, name, args| Box::pin(run::<V>(cx, name, args)) }
    }

    fn named(name: &str) -> Option<Self> {
        ENTRIES.iter().copied().find(|entry| entry.name == name)
    }

    fn contract(self) -> Contract {
        let Spec { about, example, effect, params } = (self.spec)();
        let mut contract = shorthand::verb(SITE, self.name, about, effect, Dimension::Desktop);
        (contract.examples, contract.params) = (vec![example.to_owned()], params);
        (contract.category, contract.surface) = ("desktop".to_owned(), Surface::Desktop);
        // `find` gives rows, or with `--first` one of them.
        contract.returns_any = self.name == "find";
        contract.returns_object = !contract.returns_any;
        contract.timeout_ms += contract.param("timeout").map_or(0, |_| u64::from(wait::MAX_MS));
        contract
    }
}

#[async_trait]
impl Handler for Entry {
    async fn run(&self, cx: &Cx, args: Object) -> Result<Value> {
        (self.run)(cx, self.name, args).await
    }
}

/// Every verb.
pub fn operations() -> impl Iterator<Item = Operation> {
    ENTRIES.iter().map(|entry| Operation::new(entry.contract(), *entry))
}

/// The verb called `name`.
pub fn operation(name: &str) -> Option<Operation> {
    Entry::named(name).map(|entry| Operation::new(entry.contract(), entry))
}

/// Does a verb as a part of another operation, under that operation's rules.
pub async fn call(cx: &Cx, verb: &str, args: Object) -> Result<Value> {
    let entry = Entry::named(verb)
        .ok_or_else(|| Error::internal(format!("`{verb}` is no verb of the desktop's")))?;
    (entry.run)(cx, entry.name, cx.host().check_arguments(&entry.contract(), args)?).await
}

/// The fields of two objects.
fn joined(mut first: Value, second: Value) -> Value {
    if let (Value::Object(first), Value::Object(second)) = (&mut first, second) {
        first.extend(second);
    }
    first
}
