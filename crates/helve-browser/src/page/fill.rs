//! Giving a field a value as a person would, and reading it back.

use std::time::Duration;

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
use super::navigate::Mark;
use super::pointer::{Guards, Stroke};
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
}

#[derive(Deserialize)]
struct Reading {
    value: String,
    /// What the browser would say against it when the form is sent.
    complaint: String,
}

fn switch(value: &str) -> Option<Toggle> {
    match value.trim().to_lowercase().as_str() {
        "true" | "checked" | "on" | "1" => Some(Toggle::On),
        "false" | "unchecked" | "off" | "0" => Some(Toggle::Off),
        _ => None,
    }
}

fn not_kept(target: &Target, what: &str) -> Error {
    Error::new(Code::ExpectationFailed, format!("{target} did not keep the value: {what}"))
}

impl<'a> Page<'a> {
    pub(crate) async fn fill(&'a self, target: &Target, value: &str) -> Result<()> {
        let (deadline, mut element) = (Instant::now() + PATIENCE, self.element(target).await?);
        loop {
            let field: Field = element.call("inspect", &[value.into()]).await?;
            if field.is_password {
                self.browser().state().redactor.learn(value);
            }
            let mark = self.mark(&element.document)?;
            let entered = match field.kind {
                Some(Kind::Toggle) => return self.toggle(target, value, field.is_radio).await,
                Some(Kind::Text) => self.enter(&element, &mark, value).await?,
                Some(Kind::Set) => self.set(&element, &mark, value).await?,
                None => None,
            };
            if let Some(wanted) = entered {
                self.read_back(target, element, &mark, &wanted, field.is_password).await?;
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

    /// Replaces a field's text. Gives what it should now hold, or `None` if nothing reached it.
    async fn enter(
        &'a self,
        element: &Element<'_>,
        mark: &Mark,
        value: &str,
    ) -> Result<Option<String>> {
        let owners = self.owners(&element.document).await?;
        let outer = owners.iter().map(|(owner, _)| &owner.document).collect();
        let guards = Guards::around(self, &element.document, outer, true).await?;
        let Some(old) = element.call::<Option<String>>("select", &[]).await? else {
            return Ok(None);
        };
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
        let was_stopped = self.unless_gone(mark, guards.lift()).await? == Some(true);
        Ok((!was_stopped).then(|| value.to_owned()))
    }

    /// As `enter`, for a field that takes no typing.
    async fn set(&self, element: &Element<'_>, mark: &Mark, value: &str) -> Result<Option<String>> {
        if !element.call::<bool>("focus", &[]).await? {
            return Ok(None);
        }
        self.note_input();
        Ok(Some(
            self.unless_gone(mark, element.call("set", &[value.into()])).await?.unwrap_or_default(),
        ))
    }

    async fn read_back(
        &'a self,
        target: &Target,
        mut element: Element<'a>,
        mark: &Mark,
        wanted: &str,
        is_password: bool,
    ) -> Result<()> {
        let deadline = Instant::now() + READBACK_TIME;
        loop {
            // A page that has moved on has taken the value with it.
            let Some(reading) =
                self.unless_gone(mark, element.call::<Option<Reading>>("read", &[])).await?
            else {
                return Ok(());
            };
            let Some(Reading { value, complaint }) = reading else {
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
            match readback::judge(wanted, &value) {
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
        let wanted = switch(value)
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
