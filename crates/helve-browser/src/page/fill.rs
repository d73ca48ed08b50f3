//! Giving a field a value as a person would, and reading it back.

use std::time::Duration;

use futures_util::future::try_join;
use helve_core::text::excerpt;
use helve_core::{Code, Error, Result};
use helve_ui::Toggle;
use helve_ui::keys::Chord;
use helve_ui::readback::{self, Fate};
use helve_ui::snapshot::quoted;
use serde::Deserialize;
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::element::{PATIENCE, RETRY};
use super::guards::Guards;
use super::navigate::Mark;
use super::pointer::Stroke;
use super::{Element, Page, Target};

/// How long a page gets to show a value that it is handling itself.
const READBACK_TIME: Duration = Duration::from_millis(600);

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Text,
    /// It takes no typing: a list, a date, a colour or a slider.
    Set,
    Toggle,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Field {
    kind: Option<Kind>,
    is_password: bool,
    is_radio: bool,
    is_gone: bool,
    why: Option<String>,
    /// Whether waiting could not change `why`.
    is_final: bool,
    /// The text that it holds, if that could be selected.
    selected: Option<String>,
    /// The label of the option with this value, if another option has the value as its label.
    other_label: Option<String>,
}

/// A value that has reached its field.
struct Entry {
    /// What the field should now hold.
    wanted: String,
    /// What it held just after, if that was asked.
    reading: Option<Reading>,
}

#[derive(Deserialize)]
struct Reading {
    value: String,
    /// What the browser would say against it when the form is sent.
    complaint: String,
}

fn not_kept(target: &Target, what: &str) -> Error {
    Error::new(Code::ExpectationFailed, format!("{target} did not keep the value: {what}"))
}

impl Element<'_> {
    /// Lifts its document's guard. Gives whether that had stopped input, and what the field holds.
    async fn read(&self) -> Result<(bool, Option<Reading>)> {
        self.call("read", &[]).await
    }
}

impl<'a> Page<'a> {
    pub(crate) async fn fill(&'a self, target: &Target, value: &str) -> Result<()> {
        let (deadline, mut element) = (Instant::now() + PATIENCE, self.last_known(target).await?);
        loop {
            let mark = self.mark(&element.document)?;
            let guards = Guards::of(self, &element.document).await?;
            let field: Field = element.call("prepare", &[value.into()]).await?;
            if field.is_password {
                self.browser().state().redactor.learn(value);
            }
            let entry = match (field.kind, &field.selected) {
                (_, Some(old)) => self.enter(&element, guards, &mark, old, value).await?,
                (Some(Kind::Toggle), _) => return self.toggle(target, value, field.is_radio).await,
                (Some(Kind::Set), _) => self.set(&element, &mark, value).await?,
                (Some(Kind::Text) | None, _) => None,
            };
            if let Some(entry) = entry {
                if let Some(label) = &field.other_label {
                    self.visit.notice(format!(
                        "that is the value of the option {}, which was chosen; `click` chooses any other",
                        quoted(label)
                    ));
                }
                self.read_back(target, element, &mark, entry, field.is_password).await?;
                return self.settle(&mark).await;
            }
            if field.is_final || Instant::now() > deadline {
                let unfocused = "does not take the focus; a dialog may be in the way";
                return Err(target.refusal(field.why.as_deref().unwrap_or(unfocused)));
            }
            if !field.is_gone {
                sleep(RETRY).await;
            }
            element = self.element(target).await?;
        }
    }

    /// Replaces the text that is selected in a field. Gives `None` if nothing reached it.
    async fn enter(
        &'a self,
        element: &Element<'_>,
        mut guards: Guards<'_>,
        mark: &Mark,
        old: &str,
        value: &str,
    ) -> Result<Option<Entry>> {
        let owners = self.owners(&element.document).await?;
        for (owner, _) in &owners {
            guards.block(&owner.document, true).await?;
        }
        if !owners.is_empty() {
            // Keys go to the frame that the browser believes to have the focus, and it hears late.
            self.next_frames().await;
        }
        if !value.is_empty() {
            self.unless_gone(mark, self.input("Input.insertText", json!({ "text": value })))
                .await?;
        } else if !old.is_empty() {
            self.strike_key(mark, &"Backspace".parse::<Chord>().map_err(Error::internal)?.keys)
                .await?;
        }
        let asked = try_join(guards.lift_outer(), element.read());
        let (outside, (inside, reading)) = self.unless_gone(mark, asked).await?.unwrap_or_default();
        Ok((!outside && !inside).then(|| Entry { wanted: value.to_owned(), reading }))
    }

    /// As `enter`, for a field that takes no typing.
    async fn set(&self, element: &Element<'_>, mark: &Mark, value: &str) -> Result<Option<Entry>> {
        if !element.call::<bool>("focus", &[]).await? {
            return Ok(None);
        }
        self.note_input();
        let wanted = self.unless_gone(mark, element.call("set", &[value.into()])).await?;
        Ok(Some(Entry { wanted: wanted.unwrap_or_default(), reading: None }))
    }

    async fn read_back(
        &'a self,
        target: &Target,
        mut element: Element<'a>,
        mark: &Mark,
        Entry { wanted, mut reading }: Entry,
        is_password: bool,
    ) -> Result<()> {
        let deadline = Instant::now() + READBACK_TIME;
        loop {
            if reading.is_none() {
                match self.unless_gone(mark, element.read()).await? {
                    Some((_, now)) => reading = now,
                    // A page that has moved on has taken the value with it.
                    None => return Ok(()),
                }
            }
            let Some(Reading { value, complaint }) = reading.take() else {
                match self.element(target).await {
                    Ok(heir) if Instant::now() < deadline => element = heir,
                    _ => {
                        self.visit.notice(format!(
                            "{target} took the value and was removed, so it could not be read back"
                        ));
                        return Ok(());
                    }
                }
                continue;
            };
            let holds = match is_password {
                true => format!("it holds {} characters", value.chars().count()),
                false => format!("it holds {}", quoted(&excerpt(&value, 200))),
            };
            match readback::judge(&wanted, &value) {
                Fate::Kept => {}
                Fate::Reformatted if !is_password => {
                    self.visit.notice(format!("{target} reformatted the value: {holds}"))
                }
                _ if Instant::now() > deadline => return Err(not_kept(target, &holds)),
                _ => {
                    sleep(RETRY).await;
                    continue;
                }
            }
            if !complaint.is_empty() && !wanted.is_empty() {
                self.visit.notice(format!("{target} is not valid as it stands: {complaint}"));
            }
            return Ok(());
        }
    }

    async fn toggle(&'a self, target: &Target, value: &str, is_radio: bool) -> Result<()> {
        let wanted = readback::switch(value)
            .map(Toggle::from)
            .ok_or_else(|| target.refusal("takes true, false, checked, unchecked, on or off"))?;
        let state =
            || async { self.element(target).await?.call::<Option<Toggle>>("toggle", &[]).await };
        let mut now = state().await?;
        if now == Some(wanted) {
            return self.element(target).await?.call::<bool>("focus", &[]).await.map(drop);
        }
        if is_radio && wanted == Toggle::Off {
            return Err(target.refusal("is a radio button, which is cleared by choosing another"));
        }
        // A box that is partly set may go to either side first.
        for _ in 0..=u8::from(now == Some(Toggle::Mixed)) {
            let before = now;
            self.click(target, Stroke::default()).await?;
            let deadline = Instant::now() + READBACK_TIME;
            loop {
                now = match state().await {
                    // It took the click and went, as a finished task does from a list.
                    Err(error) if error.code == Code::NotFound => return Ok(()),
                    now => now?,
                };
                if now != before || Instant::now() > deadline {
                    break;
                }
                sleep(RETRY).await;
            }
            if now == Some(wanted) {
                return Ok(());
            }
        }
        Err(not_kept(target, "it was clicked, and did not change"))
    }
}
