//! The steps of a pipeline. Each kind's options are read beside its type.

mod browser;
mod desktop;
mod http;
mod program;
mod shape;
mod text;

use helve_core::{Code, Error, Position, Result, spelling};

pub use self::browser::{Browse, Capture, Element, Trigger};
pub use self::desktop::{Desktop, Work};
pub use self::http::{
    Download, Fetch, OAuth2, PageBy, Paginate, Rotation, WebSocket, WebSocketAuth,
};
pub use self::program::{Arguments, Exec, Parse, WriteTemp};
pub use self::shape::{Assert, Each, If, Merge, Parallel, RateLimit, Sort, ToEntries};
pub use self::text::{Extract, Field, FieldType, SelectXml, SplitText};
use crate::fields::{Fields, Reader};
use crate::node::{Node, Shape};
use crate::template::{Condition, Template, Tree};

/// How deep `if`, `each` and `parallel` may nest.
const MAX_NESTING: usize = 10;
const MAX_RETRIES: u64 = 10;

/// Keys that sit beside a step's action.
const MODIFIERS: &[&str] = &["then", "else", "merge", "retry", "backoff", "fallback"];

/// One step.
#[derive(Clone, Debug)]
pub struct Step {
    /// The action as written.
    pub name: String,
    /// Where.
    pub at: Position,
    /// Its number among the steps that bring data in, if it is one. Editing the steps that
    /// only shape data changes no number.
    pub inlet: Option<usize>,
    /// The action, then its fallbacks. Never empty.
    pub actions: Vec<Action>,
    /// How many further attempts a read may make.
    pub retries: u64,
    /// The wait before the first of them, doubled each time.
    pub backoff_ms: u64,
}

/// What a step does. `docs/adapters.md` describes each.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each variant is the step of that name")]
pub enum Action {
    Fetch(Box<Fetch>),
    FetchText(Box<Fetch>),
    Download(Box<Download>),
    OAuth2(OAuth2),
    WebSocket(WebSocket),
    Exec(Exec),
    WriteTemp(WriteTemp),
    Select(Template),
    Map(Vec<(String, Tree)>),
    Filter(Condition),
    Sort(Sort),
    Limit(Template),
    ToEntries(ToEntries),
    Set(Vec<(String, Tree)>),
    Append(String),
    Assert(Assert),
    If(If),
    Each(Each),
    Parallel(Parallel),
    RateLimit(RateLimit),
    Wait(u64),
    ParseRss(Vec<(String, String)>),
    SelectXml(SelectXml),
    Extract(Extract),
    HtmlToMd,
    SplitText(SplitText),
    Browse(Box<Browse>),
    Desktop(Box<Desktop>),
}

impl Action {
    /// Whether it reaches outside the pipeline, or reads a page that has come from there.
    fn is_inlet(&self) -> bool {
        matches!(
            self,
            Self::Fetch(_)
                | Self::FetchText(_)
                | Self::Download(_)
                | Self::OAuth2(_)
                | Self::WebSocket(_)
                | Self::Exec(_)
                | Self::WriteTemp(_)
                | Self::Extract(_)
                | Self::Browse(_)
                | Self::Desktop(_)
        )
    }
}

/// One action's options, as its reader sees them.
struct Options<'a, 'b> {
    reader: &'b Reader,
    node: &'a Node,
    /// The keys beside the action.
    beside: &'b Fields<'a>,
    depth: usize,
}

type Read = fn(&Options<'_, '_>) -> Result<Action>;

/// Every action but those on the desktop.
const ACTIONS: &[(&str, Read)] = &[
    ("fetch", |o| Fetch::read(o, true).map(|step| Action::Fetch(step.into()))),
    ("fetch_text", |o| Fetch::read(o, false).map(|step| Action::FetchText(step.into()))),
    ("download", |o| Download::read(o).map(|step| Action::Download(step.into()))),
    ("oauth2-token", |o| OAuth2::read(o).map(Action::OAuth2)),
    ("websocket", |o| WebSocket::read(o).map(Action::WebSocket)),
    ("exec", |o| Exec::read(o).map(Action::Exec)),
    ("write_temp", |o| WriteTemp::read(o).map(Action::WriteTemp)),
    ("select", |o| o.reader.template(o.node).map(Action::Select)),
    ("map", |o| o.reader.trees(o.node).map(Action::Map)),
    ("filter", |o| shape::filter(o).map(Action::Filter)),
    ("sort", |o| Sort::read(o).map(Action::Sort)),
    ("limit", |o| o.reader.template(o.node).map(Action::Limit)),
    ("to_entries", |o| ToEntries::read(o).map(Action::ToEntries)),
    ("set", |o| o.reader.trees(o.node).map(Action::Set)),
    ("append", |o| o.node.text().map(Action::Append)),
    ("assert", Assert::read),
    ("if", |o| If::read(o).map(Action::If)),
    ("each", |o| Each::read(o).map(Action::Each)),
    ("parallel", |o| Parallel::read(o).map(Action::Parallel)),
    ("rate_limit", |o| RateLimit::read(o).map(Action::RateLimit)),
    ("wait", shape::wait),
    ("parse_rss", |o| text::feed_fields(o).map(Action::ParseRss)),
    ("select-xml", |o| SelectXml::read(o).map(Action::SelectXml)),
    ("extract", |o| Extract::read(o).map(Action::Extract)),
    ("html_to_md", |o| o.map(|_| Ok(Action::HtmlToMd))),
    ("split_text", |o| SplitText::read(o).map(Action::SplitText)),
    ("navigate", browser::navigate),
    ("evaluate", browser::evaluate),
    ("scroll", browser::scroll),
    ("click", browser::click),
    ("hover", browser::hover),
    ("type", browser::type_text),
    ("press", browser::press),
    ("snapshot", browser::snapshot),
    ("tap", browser::tap),
    ("intercept", browser::intercept),
];

fn unknown(name: &str) -> Error {
    let desktop = desktop::names();
    let known = ACTIONS.iter().map(|(known, _)| *known).chain(desktop.iter().map(String::as_str));
    Error::new(Code::UnknownAction, format!("unknown step `{name}`{}", spelling::hint(name, known)))
}

impl<'a> Options<'a, '_> {
    /// Reads options that are a map, in which the retry keys may also sit.
    fn map<T>(&self, read: impl FnOnce(&Fields<'a>) -> Result<T>) -> Result<T> {
        self.reader.map(self.node, |fields| {
            fields.allow(&["retry", "backoff", "fallback"]);
            read(fields)
        })
    }

    /// Which of `words` an option is. Another word is objected to, and then ignored.
    fn choice(
        &self,
        fields: &Fields<'a>,
        key: &'a str,
        words: &[&'static str],
    ) -> Result<Option<&'static str>> {
        let Some(node) = fields.get(key) else { return Ok(None) };
        let word = node.text()?;
        let known = words.iter().copied().find(|known| *known == word);
        if known.is_none() {
            self.reader.object(node.at, spelling::not_one_of(&word, words))?;
        }
        Ok(known)
    }

    fn steps(&self, node: &Node) -> Result<Vec<Step>> {
        read_steps(node, self.reader, self.depth + 1)
    }
}

pub(crate) fn read_steps(node: &Node, reader: &Reader, depth: usize) -> Result<Vec<Step>> {
    if depth > MAX_NESTING {
        return Err(node.error(format!("steps nest past the limit of {MAX_NESTING} levels")));
    }
    node.list()?.iter().map(|step| Step::read(step, reader, depth)).collect()
}

impl Step {
    fn read(node: &Node, reader: &Reader, depth: usize) -> Result<Self> {
        let action = node.pairs()?.iter().find(|pair| !MODIFIERS.contains(&pair.key.as_str()));
        let action = action.ok_or_else(|| node.error("this step has no action"))?;
        let name = action.key.as_str();
        let known = ACTIONS.iter().find(|(known, _)| *known == name).map(|(_, read)| read);

        reader.map(node, |beside| {
            beside.allow(&[name]);
            let read = |node| {
                let options = Options { reader, node, beside, depth };
                (known.map(|read| read(&options)))
                    .or_else(|| desktop::read(name, &options))
                    .unwrap_or_else(|| Err(unknown(name).at(action.at)))
            };
            // The keys of `map` and `set` are the author's own, even one called `retry`.
            let inside = Fields::of(&action.value).ok().filter(|_| !matches!(name, "map" | "set"));
            let modifier = |key| beside.get(key).or_else(|| inside.as_ref()?.get(key));

            let fallbacks = match modifier("fallback") {
                Some(Node { shape: Shape::List(items), .. }) => items.iter().collect(),
                single => Vec::from_iter(single),
            };
            let retries = modifier("retry").map_or(Ok(0), Node::count)?;
            if retries > MAX_RETRIES {
                reader.object(action.at, format!("`retry` is over the limit of {MAX_RETRIES}"))?;
            }
            let actions: Vec<_> =
                [&action.value].into_iter().chain(fallbacks).map(read).collect::<Result<_>>()?;
            let may_retry = actions.iter().all(|action| {
                matches!(action, Action::Fetch(fetch) | Action::FetchText(fetch) if fetch.is_safe())
            });
            if retries > 0 && !may_retry {
                reader.object(
                    action.at,
                    "only GET, HEAD and OPTIONS fetches are retried".to_owned(),
                )?;
            }
            Ok(Self {
                name: name.to_owned(),
                at: action.at,
                inlet: actions[0]
                    .is_inlet()
                    .then(|| reader.inlets.replace(reader.inlets.get() + 1)),
                actions,
                retries: if may_retry { retries.min(MAX_RETRIES) } else { 0 },
                backoff_ms: modifier("backoff").map_or(Ok(1000), Node::count)?,
            })
        })
    }
}

/// Calls `visit` on every action in `steps`, nested ones and fallbacks included.
pub fn walk<'a>(steps: &'a [Step], visit: &mut impl FnMut(&'a Step, &'a Action)) {
    for step in steps {
        for action in &step.actions {
            visit(step, action);
            match action {
                Action::If(branch) => {
                    walk(&branch.then, visit);
                    walk(&branch.otherwise, visit);
                }
                Action::Each(each) => walk(&each.steps, visit),
                Action::Parallel(parallel) => walk(&parallel.steps, visit),
                _ => {}
            }
        }
    }
}
