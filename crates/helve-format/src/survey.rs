//! What a pipeline can do, judged from its steps alone. Names and descriptions
//! play no part, and doubt counts as a write.

use helve_core::{Backend, Dimension, Effect};
use url::Url;

use crate::step::{self, Action, Desktop, Exec, Fetch, Step, Work};
use crate::template::{Part, Template};

/// The time added to the deadline for a step whose length the file does not bound.
const LONG_STEP_MS: u64 = 30 * 60_000;

#[derive(Debug)]
pub(crate) struct Survey {
    /// The most that any step can change.
    pub(crate) effect: Effect,
    /// Whether some step is certain to change something, whatever the file declares.
    surely_writes: bool,
    /// Whether some step could be the one that makes the operation a write.
    pub(crate) has_unsafe_step: bool,
    pub(crate) downloads: bool,
    pub(crate) uses: Vec<Dimension>,
    pub(crate) needs: Vec<Backend>,
    /// Programs and hosts that are written out, without holes.
    pub(crate) programs: Vec<String>,
    pub(crate) hosts: Vec<String>,
    /// Whether some other program or host comes from a template.
    pub(crate) computes_targets: bool,
    /// The variables that steps name in their options.
    pub(crate) variables: Vec<String>,
    /// Time that steps are allowed beyond the usual deadline.
    pub(crate) extra_ms: u64,
}

fn add<T: PartialEq>(set: &mut Vec<T>, value: T) {
    if !set.contains(&value) {
        set.push(value);
    }
}

/// The host of a URL template, if no hole can change it.
fn fixed_host(url: &Template) -> Option<String> {
    let Some(Part::Text(start)) = url.parts.first() else { return None };
    let has_path = start.split_once("://")?.1.contains(['/', '?']);
    (url.parts.len() == 1 || has_path).then_some(())?;
    Url::parse(start).ok()?.host_str().map(str::to_owned)
}

impl Survey {
    pub(crate) fn of(steps: &[Step]) -> Self {
        let mut survey = Self {
            effect: Effect::Read,
            surely_writes: false,
            has_unsafe_step: false,
            downloads: false,
            uses: Vec::new(),
            needs: Vec::new(),
            programs: Vec::new(),
            hosts: Vec::new(),
            computes_targets: false,
            variables: Vec::new(),
            extra_ms: 0,
        };
        step::walk(steps, &mut |_, action| survey.visit(action));
        survey
    }

    /// Whether the steps are certain to do more than `declared` admits.
    pub(crate) fn contradicts(&self, declared: Effect) -> bool {
        (declared == Effect::Read && self.surely_writes)
            || (self.effect == Effect::Destructive && !declared.covers_delete())
    }

    fn visit(&mut self, action: &Action) {
        match action {
            Action::Fetch(fetch) | Action::FetchText(fetch) => self.fetch(fetch),
            Action::Download(download) => {
                self.contact(&download.url);
                self.raise(Effect::DownloadFile);
                (self.surely_writes, self.downloads) = (true, true);
                self.allow(LONG_STEP_MS);
            }
            // Exchanging credentials for a token changes nothing of the user's.
            Action::OAuth2(grant) => {
                add(&mut self.uses, Dimension::Network);
                self.variables
                    .extend(grant.client_id_env.iter().chain(&grant.client_secret_env).cloned());
            }
            Action::WebSocket(socket) => {
                self.contact(&socket.url);
                self.variables
                    .extend(socket.auth.as_ref().and_then(|auth| auth.password_env.clone()));
                self.raise(Effect::UnknownWrite);
                self.allow(socket.timeout_ms);
            }
            Action::Exec(exec) => {
                add(&mut self.uses, Dimension::Process);
                match exec.command.as_literal() {
                    Some(program) => add(&mut self.programs, program.to_owned()),
                    None => self.computes_targets = true,
                }
                self.raise(Effect::UnknownWrite);
                let fixed = |ms: &str| ms.parse().unwrap_or(Exec::DEFAULT_TIMEOUT_MS);
                self.allow(exec.timeout.as_literal().map_or(LONG_STEP_MS, fixed));
            }
            Action::Wait(ms) => self.allow(*ms),
            Action::Browse(step) => {
                add(&mut self.needs, Backend::Browser);
                add(&mut self.uses, Dimension::Browser);
                self.raise(if step.is_read() { Effect::Read } else { Effect::UnknownWrite });
                self.allow(step.waits_ms());
                let host = step.address().and_then(fixed_host);
                host.into_iter().for_each(|host| add(&mut self.hosts, host));
            }
            Action::Desktop(step) => self.desktop(step),
            _ => {}
        }
    }

    fn desktop(&mut self, step: &Desktop) {
        add(&mut self.uses, Dimension::Desktop);
        if step.needs_display() {
            add(&mut self.needs, Backend::Desktop);
        }
        if step.asks_a_model() {
            add(&mut self.uses, Dimension::Network);
        }
        if step.work == Work::AppleScript {
            add(&mut self.uses, Dimension::Process);
            add(&mut self.programs, "osascript".to_owned());
        }
        self.raise(step.effect());
        self.surely_writes |= step.surely_writes();
        self.allow(step.waits_ms().unwrap_or(LONG_STEP_MS));
    }

    fn fetch(&mut self, fetch: &Fetch) {
        fetch.urls.candidates.iter().for_each(|url| self.contact(url));
        let method = fetch.fixed_method();
        // Searches and GraphQL queries are read with POST, so only these three are sure.
        self.surely_writes |= matches!(method.as_deref(), Some("PUT" | "PATCH" | "DELETE"));
        match method.as_deref() {
            Some("GET" | "HEAD") => {}
            Some("DELETE") => self.raise(Effect::Destructive),
            _ => self.raise(Effect::UnknownWrite),
        }
    }

    fn contact(&mut self, url: &Template) {
        add(&mut self.uses, Dimension::Network);
        match fixed_host(url) {
            Some(host) => add(&mut self.hosts, host),
            None => self.computes_targets = true,
        }
    }

    fn raise(&mut self, effect: Effect) {
        self.has_unsafe_step |= !effect.is_repeatable();
        self.effect = self.effect.max(effect);
    }

    fn allow(&mut self, ms: u64) {
        self.extra_ms = self.extra_ms.saturating_add(ms);
    }
}
