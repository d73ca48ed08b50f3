//! The options of steps that work on a page in a browser.

use helve_core::{Code, Result};

use super::{Action, Options};
use crate::fields::Fields;
use crate::node::{Node, Shape};
use crate::template::{Condition, Template, Tree};

const STAGES: &[&str] = &["load", "domcontentloaded", "networkidle", "commit"];
const DIRECTIONS: &[&str] = &["down", "up", "top", "bottom"];
const FRAMEWORKS: &[&str] = &["auto", "pinia", "vuex"];

const WAIT_MS: u64 = 10_000;
const TAP_SECONDS: u64 = 5;

/// The pause after each of several scrolls, for the page to load more.
const SCROLL_DELAY_MS: u64 = 1000;
const AUTO_SCROLLS: u64 = 10;

/// Which replies of a page's scripts are wanted, and what of them.
#[derive(Clone, Debug)]
pub struct Capture {
    /// A part of their URL, or a regular expression for it.
    pub pattern: Template,
    /// Whether it is the latter.
    pub is_regex: bool,
    /// Whether to give a list of all that match, instead of the last.
    pub all: bool,
    /// Whether a body that is not JSON will do.
    pub takes_text: bool,
    /// A dotted path into the result.
    pub select: Option<Template>,
    /// How long to wait for the first.
    pub timeout_ms: u64,
}

/// What makes a page ask for the reply that `intercept` waits for.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each is the trigger of that name")]
pub enum Trigger {
    Navigate(Template),
    Click(Template),
    Evaluate(Template),
    Scroll,
    /// The action of a Pinia or Vuex store.
    Store {
        framework: &'static str,
        store: Template,
        action: Template,
        args: Option<Tree>,
    },
}

/// The element that a step is aimed at.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each is the option of that name")]
pub enum Element {
    Selector(Template),
    Named { role: String, name: Template, near: Option<Template>, nth: Option<u64> },
}

/// A step on the pipeline's page. `docs/adapters.md` describes each.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each is the step or the option of that name")]
pub enum Browse {
    Navigate {
        url: Template,
        settle_ms: u64,
        wait_until: Option<&'static str>,
    },
    Evaluate(Template),
    Wait {
        selector: Template,
        timeout_ms: u64,
    },
    Scroll {
        direction: &'static str,
        times: u64,
        delay_ms: u64,
        stops_at_end: bool,
    },
    Until {
        text: Option<Template>,
        gone: bool,
        url: Option<Template>,
        timeout_ms: u64,
    },
    Reveal(Template),
    Click(Element),
    Hover(Element),
    ClickAt(i32, i32),
    Type {
        text: Template,
        field: Option<Element>,
        submit: bool,
    },
    Press(Vec<Template>),
    Intercept(Trigger, Capture),
    Snapshot {
        interactive: bool,
        max_depth: Option<u64>,
    },
    Assert {
        url: Option<Template>,
        selector: Option<Template>,
        text: Option<Template>,
        condition: Option<Condition>,
        message: Template,
        code: Code,
    },
}

impl From<Browse> for Action {
    fn from(step: Browse) -> Self {
        Self::Browse(step.into())
    }
}

impl Browse {
    /// Whether it only looks at the page.
    pub(crate) fn is_read(&self) -> bool {
        matches!(
            self,
            Self::Navigate { .. }
                | Self::Wait { .. }
                | Self::Until { .. }
                | Self::Hover(_)
                | Self::Scroll { .. }
                | Self::Reveal(_)
                | Self::Snapshot { .. }
                | Self::Assert { .. }
        )
    }

    /// Where it takes the page, if anywhere.
    pub(crate) fn address(&self) -> Option<&Template> {
        match self {
            Self::Navigate { url, .. } | Self::Intercept(Trigger::Navigate(url), _) => Some(url),
            _ => None,
        }
    }

    /// The time that its own options let it wait.
    pub(crate) fn waits_ms(&self) -> u64 {
        match self {
            Self::Navigate { settle_ms: ms, .. }
            | Self::Wait { timeout_ms: ms, .. }
            | Self::Until { timeout_ms: ms, .. } => *ms,
            Self::Scroll { times, delay_ms, .. } => times.saturating_mul(*delay_ms),
            Self::Intercept(_, capture) => capture.timeout_ms,
            _ => 0,
        }
    }
}

impl<'a> Options<'a, '_> {
    /// Reads options that are a map, or else the one word that `short` takes.
    fn word_or_map(
        &self,
        short: impl FnOnce(Template) -> Browse,
        long: impl FnOnce(&Fields<'a>) -> Result<Browse>,
    ) -> Result<Action> {
        let is_map = matches!(self.node.shape, Shape::Map(_));
        if is_map { self.map(long) } else { self.reader.template(self.node).map(short) }
            .map(Action::from)
    }

    fn needed(&self, fields: &Fields<'a>, key: &'a str) -> Result<Template> {
        fields.required(key, |node| self.reader.template(node))
    }

    pub(super) fn given(&self, fields: &Fields<'a>, key: &'a str) -> Result<Option<Template>> {
        fields.optional(key, |node| self.reader.template(node))
    }

    fn element(&self, fields: &Fields<'a>) -> Result<Option<Element>> {
        let Some(role) = fields.optional("role", Node::text)? else {
            return Ok(self.given(fields, "selector")?.map(Element::Selector));
        };
        Ok(Some(Element::Named {
            role,
            name: self.given(fields, "name")?.unwrap_or_default(),
            near: self.given(fields, "near")?,
            nth: fields.optional("nth", Node::count)?,
        }))
    }

    fn needed_element(&self, fields: &Fields<'a>) -> Result<Element> {
        self.element(fields)?
            .map_or_else(|| self.needed(fields, "selector").map(Element::Selector), Ok)
    }

    fn capture(&self, fields: &Fields<'a>, timeout_ms: u64) -> Result<Capture> {
        Ok(Capture {
            pattern: self.needed(fields, "capture")?,
            is_regex: fields.or_default("regex", Node::flag)?,
            all: fields.or_default("all", Node::flag)?,
            takes_text: fields.or_default("captureText", Node::flag)?,
            select: self.given(fields, "select")?,
            timeout_ms,
        })
    }
}

pub(super) fn navigate(o: &Options<'_, '_>) -> Result<Action> {
    o.word_or_map(
        |url| Browse::Navigate { url, settle_ms: 0, wait_until: None },
        |fields| {
            Ok(Browse::Navigate {
                url: o.needed(fields, "url")?,
                settle_ms: fields.or_default("settleMs", Node::count)?,
                wait_until: o.choice(fields, "waitUntil", STAGES)?,
            })
        },
    )
}

pub(super) fn evaluate(o: &Options<'_, '_>) -> Result<Action> {
    o.word_or_map(Browse::Evaluate, |fields| o.needed(fields, "expression").map(Browse::Evaluate))
}

pub(super) fn wait(o: &Options<'_, '_>) -> Result<Action> {
    o.map(|fields| {
        let timeout_ms = fields.optional("timeout", Node::count)?.unwrap_or(WAIT_MS);
        if fields.get("selector").is_none() {
            let (text, url) = (o.given(fields, "text")?, o.given(fields, "url")?);
            if text.is_some() || url.is_some() {
                let gone = fields.or_default("gone", Node::flag)?;
                return Ok(Browse::Until { text, gone, url, timeout_ms }.into());
            }
        }
        Ok(Browse::Wait { selector: o.needed(fields, "selector")?, timeout_ms }.into())
    })
}

pub(super) fn scroll(o: &Options<'_, '_>) -> Result<Action> {
    if !matches!(o.node.shape, Shape::Map(_)) {
        let word = o.node.text()?;
        let direction = DIRECTIONS.iter().find(|known| **known == word);
        let direction = direction
            .ok_or_else(|| o.node.error(helve_core::spelling::not_one_of(&word, DIRECTIONS)))?;
        return Ok(Browse::Scroll { direction, times: 1, delay_ms: 0, stops_at_end: false }.into());
    }
    o.map(|fields| {
        let (is_auto, to) =
            (fields.or_default("auto", Node::flag)?, o.choice(fields, "to", DIRECTIONS)?);
        let times = fields.optional("times", Node::count)?.or(fields.optional("max", Node::count)?);
        let repeats = is_auto || times.is_some();
        let delay_ms = fields.optional("delay", Node::count)?.unwrap_or(if repeats {
            SCROLL_DELAY_MS
        } else {
            0
        });
        let scroll = Browse::Scroll {
            direction: to.unwrap_or(if is_auto { "bottom" } else { "down" }),
            times: times.unwrap_or(if is_auto { AUTO_SCROLLS } else { 1 }),
            delay_ms,
            stops_at_end: is_auto,
        };
        Ok(o.given(fields, "selector")?.map_or(scroll, Browse::Reveal).into())
    })
}

pub(super) fn click(o: &Options<'_, '_>) -> Result<Action> {
    let pixel = |node: &Node| {
        i32::try_from(node.count()?).map_err(|_| node.error("that is outside any window"))
    };
    o.word_or_map(
        |css| Browse::Click(Element::Selector(css)),
        |fields| match fields.optional("x", pixel)?.zip(fields.optional("y", pixel)?) {
            Some((x, y)) => Ok(Browse::ClickAt(x, y)),
            None => o.needed_element(fields).map(Browse::Click),
        },
    )
}

pub(super) fn hover(o: &Options<'_, '_>) -> Result<Action> {
    o.word_or_map(
        |css| Browse::Hover(Element::Selector(css)),
        |fields| o.needed_element(fields).map(Browse::Hover),
    )
}

pub(super) fn type_text(o: &Options<'_, '_>) -> Result<Action> {
    o.word_or_map(
        |text| Browse::Type { text, field: None, submit: false },
        |fields| {
            let submit = fields.or_default("submit", Node::flag)?;
            Ok(Browse::Type { text: o.needed(fields, "text")?, field: o.element(fields)?, submit })
        },
    )
}

pub(super) fn press(o: &Options<'_, '_>) -> Result<Action> {
    o.word_or_map(
        |key| Browse::Press(vec![key]),
        |fields| {
            let mut keys = fields.or_default("modifiers", |node| o.reader.templates(node))?;
            keys.push(o.needed(fields, "key")?);
            Ok(Browse::Press(keys))
        },
    )
}

pub(super) fn snapshot(o: &Options<'_, '_>) -> Result<Action> {
    if !matches!(o.node.shape, Shape::Map(_)) {
        return Ok(Browse::Snapshot { interactive: false, max_depth: None }.into());
    }
    o.map(|fields| {
        // The outline is always compact, and has one form.
        fields.allow(&["compact", "raw"]);
        let interactive = fields.or_default("interactive", Node::flag)?;
        Ok(Browse::Snapshot { interactive, max_depth: fields.optional("max_depth", Node::count)? }
            .into())
    })
}

pub(super) fn tap(o: &Options<'_, '_>) -> Result<Action> {
    o.map(|fields| {
        let trigger = Trigger::Store {
            framework: o.choice(fields, "framework", FRAMEWORKS)?.unwrap_or(FRAMEWORKS[0]),
            store: o.needed(fields, "store")?,
            action: o.needed(fields, "action")?,
            args: fields.optional("args", |node| node.list().and_then(|_| o.reader.tree(node)))?,
        };
        let seconds = fields.optional("timeout", Node::count)?.unwrap_or(TAP_SECONDS);
        Ok(Browse::Intercept(trigger, o.capture(fields, seconds.saturating_mul(1000))?).into())
    })
}

pub(super) fn intercept(o: &Options<'_, '_>) -> Result<Action> {
    // The kind is read from the file, so that no argument can choose it.
    let trigger = |node: &Node| {
        let template = o.reader.template(node)?;
        let after = |prefix| template.strip_prefix(prefix);
        (after("navigate:").map(Trigger::Navigate))
            .or_else(|| after("click:").map(Trigger::Click))
            .or_else(|| after("evaluate:").map(Trigger::Evaluate))
            .or_else(|| (template.as_literal() == Some("scroll")).then_some(Trigger::Scroll))
            .ok_or_else(|| {
                node.error("a trigger is navigate:URL, click:CSS, evaluate:JS or scroll")
            })
    };
    o.map(|fields| {
        let timeout_ms = fields.optional("timeout", Node::count)?.unwrap_or(WAIT_MS);
        Ok(Browse::Intercept(fields.required("trigger", trigger)?, o.capture(fields, timeout_ms)?)
            .into())
    })
}
