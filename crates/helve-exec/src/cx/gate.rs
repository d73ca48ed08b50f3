//! The gate that every outward act passes: the rules on its real targets, then
//! approval. A dry run is stopped here too, which is how it learns its first act.

use std::net::IpAddr;
use std::path::Path;

use helve_core::{Access, Code, Effect, Error, Result};
use helve_record::runs::Denial;
use serde_json::{Value, json};

use super::Cx;
use crate::policy::{Bucket, Decision, Ruling, Subject, Target, access_of};
use crate::secrets::{MASK, Secrecy};
use crate::web::{self, Method, Request, Url};
use crate::{AddressGuard, Answer, Program, Question, address};

/// Something that a call is about to do to the world.
#[derive(Clone, Copy)]
pub(super) enum Act<'a> {
    Request(&'a Request),
    Download(&'a Request, &'a Path),
    /// A WebSocket, and the message that it is opened to send.
    Converse(&'a Url, Option<&'a str>),
    /// A program, and its file.
    Run(&'a Program, &'a Path),
    Read(&'a Path),
    Write(&'a Path),
    /// Something asked of a back end, and where it leads.
    Drive {
        what: &'a Value,
        url: Option<&'a Url>,
        changes: bool,
    },
    /// Something asked of a desktop, and the names of the application that it is for, if any.
    Operate {
        what: &'a Value,
        app: &'a [String],
        changes: bool,
    },
    /// Something asked of a server that is a program, or is at a URL.
    Consult {
        what: &'a Value,
        file: Option<&'a Path>,
        url: Option<&'a Url>,
    },
}

/// How far a person has been asked about a call that needs approval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Asked {
    #[default]
    NotYet,
    /// They approved one act, and are asked again before each further change.
    Once,
    ForAll,
    Refused,
}

/// The first act of a dry run, and what the rules make of its targets.
#[derive(Debug)]
pub(crate) struct Preview {
    pub(crate) act: Value,
    pub(crate) ruling: Ruling,
}

impl Act<'_> {
    fn changes(self) -> bool {
        match self {
            Self::Request(request) => request.may_write,
            Self::Read(_) => false,
            Self::Drive { changes, .. } | Self::Operate { changes, .. } => changes,
            _ => true,
        }
    }

    /// `access` is how far the call's effect lets a request or a program reach.
    fn targets(self, access: Access) -> Vec<Target> {
        match self {
            Self::Request(request) => vec![Target::host(
                &request.url,
                if request.may_write { access } else { Access::Read },
            )],
            Self::Download(request, path) => {
                vec![Target::host(&request.url, Access::Read), Target::file(path, Access::Write)]
            }
            Self::Converse(url, _) => vec![Target::host(url, access)],
            Self::Run(_, file) => vec![Target::program(file, access)],
            Self::Read(path) => vec![Target::file(path, Access::Read)],
            Self::Write(path) => vec![Target::file(path, Access::Write)],
            Self::Drive { url, .. } => {
                Vec::from_iter(url.map(|url| Target::host(url, Access::Read)))
            }
            Self::Operate { app: [], .. } => Vec::new(),
            Self::Operate { app, .. } => vec![Target::new(Bucket::Apps, app.to_vec(), access)],
            Self::Consult { file, url, .. } => {
                let program = file.map(|file| Target::program(file, access));
                program.into_iter().chain(url.map(|url| Target::host(url, access))).collect()
            }
        }
    }

    /// The act in full, before masking.
    fn show(self) -> Value {
        let request = |request: &Request| {
            let header =
                |(name, value): (&web::HeaderName, &web::HeaderValue)| match web::is_credential(
                    name.as_str(),
                ) {
                    true => (name.to_string(), MASK.to_owned()),
                    false => {
                        (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
                    }
                };
            let headers: Value = request.headers.iter().map(header).collect();
            let mut shown = json!({ "method": request.method.as_str(), "url": web::without_user(&request.url).as_str(), "headers": headers });
            if let Some(body) = &request.body {
                shown["body"] = String::from_utf8_lossy(body).into();
            }
            shown
        };
        match self {
            Self::Request(sent) => request(sent),
            Self::Download(sent, path) => {
                let mut shown = request(sent);
                shown["save_to"] = path.display().to_string().into();
                shown
            }
            Self::Converse(url, message) => {
                json!({ "websocket": web::without_user(url).as_str(), "send": message })
            }
            Self::Run(program, file) => json!({
                "program": file.display().to_string(),
                "args": program.args,
                "env": program.env.iter().cloned().collect::<Value>(),
                "stdin": String::from_utf8_lossy(&program.stdin),
            }),
            Self::Read(path) => json!({ "read": path.display().to_string() }),
            Self::Write(path) => json!({ "write": path.display().to_string() }),
            Self::Drive { what, .. } | Self::Operate { what, .. } | Self::Consult { what, .. } => {
                what.clone()
            }
        }
    }
}

impl Cx {
    /// Lets `act` happen, or says why not.
    pub(super) async fn gate(&self, act: Act<'_>) -> Result<()> {
        let effect = self.effect_of(act);
        if self.grant.is_dry_run {
            let rulings = act
                .targets(access_of(effect))
                .into_iter()
                .map(|target| self.rule_on(Some(&target), effect));
            let ruling = rulings
                .min_by_key(|ruling| ruling.decision == Decision::Allow)
                .unwrap_or_else(|| self.rule_on(None, effect));
            let is_prelude = !act.changes() && !self.contract().effect.is_repeatable();
            let mut act = self.shown(act);
            if is_prelude {
                act["note"] = "this only reads; the write that follows depends on its answer, and is not shown".into();
            }
            self.state().preview.get_or_insert(Preview { act, ruling });
            return Err(Error::new(Code::PermissionDenied, "a dry run does nothing"));
        }
        self.check_rules(act)?;
        let policy = &self.grant.caller.policy;
        let needs_approval = match effect == self.contract().effect {
            true => self.grant.awaits_approval,
            false => policy.profile.guards(effect) && !policy.approved,
        };
        if needs_approval { self.ask(act, effect).await } else { Ok(()) }
    }

    /// An act that a template chose may amount to more than the contract's effect.
    fn effect_of(&self, act: Act<'_>) -> Effect {
        let declared = self.contract().effect;
        match act {
            Act::Request(Request { method: Method::DELETE, .. }) if !declared.covers_delete() => {
                Effect::Destructive
            }
            Act::Request(Request { method: Method::PUT | Method::PATCH, .. })
                if declared.is_repeatable() =>
            {
                Effect::UnknownWrite
            }
            Act::Download(..) | Act::Write(_) if declared == Effect::Read => Effect::LocalFile,
            Act::Operate { changes: true, .. } if declared == Effect::Read => Effect::LocalApp,
            _ => declared,
        }
    }

    /// The rules alone, as for a redirect of a request that has passed the gate.
    pub(super) fn check_rules(&self, act: Act<'_>) -> Result<()> {
        if self.grant.caller.policy.rules.is_empty() {
            return Ok(());
        }
        let effect = self.effect_of(act);
        act.targets(access_of(effect)).iter().try_for_each(|target| self.enforce(target, effect))
    }

    pub(super) fn check_target(&self, target: &Target) -> Result<()> {
        self.enforce(target, self.contract().effect)
    }

    pub(super) fn rule_on(&self, target: Option<&Target>, effect: Effect) -> Ruling {
        let (contract, args) = (self.contract(), Some(&self.grant.args));
        let subject =
            Subject { id: &contract.id, effect, scope: &contract.scope_as(effect), args, target };
        self.grant.caller.policy.rules.decide(&subject)
    }

    fn enforce(&self, target: &Target, effect: Effect) -> Result<()> {
        let ruling = self.rule_on(Some(target), effect);
        ruling.enforce(&target.names[0]).inspect_err(|_| {
            let mut state = self.state();
            state.denial = Some(Denial {
                rule_id: ruling.id.clone().unwrap_or_default(),
                action: state.step_name.clone(),
                step: state.step.map(|(index, _)| index),
                resource_buckets: [target.bucket.as_str()],
            });
        })
    }

    fn shown(&self, act: Act<'_>) -> Value {
        let mut shown = act.show();
        self.masker(Secrecy::Suspected).value(&mut shown);
        shown
    }

    /// Asks a person before the call's first act, and again before each change.
    async fn ask(&self, act: Act<'_>, effect: Effect) -> Result<()> {
        let (contract, caller) = (self.contract(), &self.grant.caller);
        let Some(approver) = &caller.approver else {
            return Err(caller.policy.needs_approval(contract, effect));
        };
        // Held throughout, so that a fan-out asks one question at a time.
        let mut asked = self.asked.lock().await;
        let is_first = *asked == Asked::NotYet;
        if is_first || (*asked == Asked::Once && act.changes()) {
            let _clock_stopped = self.stop_clock();
            *asked = match approver.ask(Question { contract, effect, act: &self.shown(act) }).await
            {
                // Nobody approves all of a call's changes without having seen one.
                Answer::YesToAll if act.changes() => Asked::ForAll,
                Answer::Yes | Answer::YesToAll => Asked::Once,
                Answer::No => Asked::Refused,
            };
        }
        match *asked {
            Asked::Refused => Err(Error::new(
                Code::PermissionDenied,
                "the person did not approve, or could not be reached",
            )),
            _ if is_first && self.grant.awaits_approval => caller.policy.keep_approval(contract),
            _ => Ok(()),
        }
    }
}

/// Judges the addresses of one hop.
pub(super) struct HopGuard<'a>(pub(super) &'a Cx, pub(super) &'a Url);

impl AddressGuard for HopGuard<'_> {
    fn check(&self, host: &str, address: IpAddr) -> Result<()> {
        let Self(cx, url) = self;
        let policy = &cx.grant.caller.policy;
        if !policy.rules.is_empty() {
            cx.check_target(
                &Target::new(Bucket::Domains, vec![address.to_string()], Access::Read).incidental(),
            )?;
        }
        let may_be_local = policy.allow_local || cx.grant.named_origins.contains(&url.origin());
        if may_be_local { Ok(()) } else { address::require_global(host, address) }
    }
}
