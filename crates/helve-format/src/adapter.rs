//! One adapter file, read whole.

use std::cell::RefCell;

use helve_core::{
    Auth, Code, Contract, Dimension, Effect, Error, Evidence, OpId, Position, Reach, Result,
    Surface,
};

use crate::fields::{Fields, Note, Reader};
use crate::node::Node;
use crate::step::{self, Step};
use crate::survey::Survey;
use crate::template::{Condition, Script, Template};
use crate::{args, login, prerequisites, revision};

/// Keys that describe a file to people or to other tools, and change no call.
const LABELS: &[&str] = &[
    "site",
    "name",
    "schema_version",
    "transport",
    "trust",
    "confidentiality",
    "binary",
    "detect",
    "autoInstall",
    "retrieval",
    "lint_listing_detail",
    "operation_family",
    "auth_requirement",
    "execution_operator",
    "idempotency",
];

/// Which rules a file is read and run by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Uni-CLI's: values are JavaScript's, `map` gives strings, mistakes give blanks.
    Legacy,
    /// `helve: 1`: types are kept and mistakes are errors.
    Strict,
}

/// A loaded adapter.
#[derive(Clone, Debug)]
pub struct Adapter {
    /// What it promises.
    pub contract: Contract,
    /// Its rules.
    pub dialect: Dialect,
    /// Its steps.
    pub pipeline: Vec<Step>,
    /// Checks on its result.
    pub expect: Option<Expect>,
    /// The value of `base`.
    pub base: Option<String>,
    /// The value of `execArgs`.
    pub exec_args: Vec<Template>,
    /// Whether it is declared a write although it only ever sends GET.
    pub writes_by_get: bool,
    /// The hosts that its steps name.
    pub hosts: Vec<String>,
    /// The programs that its steps name.
    pub programs: Vec<String>,
    /// Whether a step's host or program is known only when it runs.
    pub computes_targets: bool,
    /// Whether `helve health` may run it with its fixture's arguments.
    pub is_probed: bool,
    /// What is doubtful in it.
    pub notes: Vec<Note>,
    /// All of its JavaScript, for checking without running it.
    pub scripts: Vec<(Position, Script)>,
    /// Whether it, or a program that it starts, could read a variable that it does not declare.
    pub may_read_variables: bool,
    /// The file.
    pub text: String,
    /// The keys that it took from its site's other files.
    inherited: Vec<(String, String)>,
}

/// `expect`: what a result must be to count as a success.
#[derive(Clone, Debug)]
pub struct Expect {
    /// Where it is written.
    pub at: Position,
    /// The fewest rows.
    pub min_rows: u64,
    /// Fields that no row may lack or leave blank.
    pub required: Vec<String>,
    /// Must hold for each row, as `item`.
    pub each: Option<Condition>,
    /// Must hold for all rows, as `data`.
    pub check: Option<Condition>,
    /// What to say when `each` or `check` fails.
    pub message: Template,
    /// The error that it then is.
    pub code: Code,
}

impl Expect {
    fn read(node: &Node, reader: &Reader) -> Result<Self> {
        reader.map(node, |fields| {
            Ok(Self {
                at: node.at,
                min_rows: fields.or_default("min_rows", Node::count)?,
                required: fields.or_default("required", Node::texts)?,
                each: fields.optional("each", |node| reader.condition(node))?,
                check: fields.optional("check", |node| reader.condition(node))?,
                message: fields.or_default("message", |node| reader.template(node))?,
                code: reader.failure_code(fields, Code::ExpectationFailed)?,
            })
        })
    }
}

impl Reader {
    /// The `code` of a check: what a service's answer means, never what helve itself decides.
    pub(crate) fn failure_code(&self, fields: &Fields<'_>, default: Code) -> Result<Code> {
        const CODES: &[&str] = &[
            "api_error",
            "auth_required",
            "challenge_required",
            "invalid_input",
            "not_found",
            "quota_exhausted",
            "rate_limited",
            "selector_miss",
            "upstream_error",
        ];
        let Some(node) = fields.get("code").filter(|node| self.is_native(node, "code")) else {
            return Ok(default);
        };
        match node.text()? {
            word if CODES.contains(&word.as_str()) => node.word(),
            word => Err(node.error(helve_core::spelling::not_one_of(&word, CODES))),
        }
    }

    /// Whether a key that only `helve: 1` has can be used here. If not, says so in a note.
    pub(crate) fn is_native(&self, node: &Node, key: &str) -> bool {
        if !self.is_strict() {
            self.note(node.at, format!("`{key}` is ignored without `helve: 1`"));
        }
        self.is_strict()
    }
}

fn dialect(node: &Node) -> Result<Dialect> {
    match node.text()?.as_str() {
        "1" => Ok(Dialect::Strict),
        other => Err(node
            .error(format!("`helve: {other}` is not a format that this version reads"))
            .suggest("Write `helve: 1`, or upgrade helve.")),
    }
}

impl Adapter {
    /// Reads a file that has no others beside it.
    pub fn alone(id: OpId, text: &str) -> Result<Self> {
        Self::parse(id, text, |_, _| Ok(None))
    }

    /// The adapter that `text` would be, in the place of this one's file.
    pub fn revised(&self, text: &str) -> Result<Self> {
        let inherit = |key: &str, _| {
            Ok(self
                .inherited
                .iter()
                .find(|(known, _)| known == key)
                .map(|(_, value)| value.clone()))
        };
        let mut adapter = Self::parse(self.contract.id.clone(), text, inherit)?;
        adapter.contract.origin = self.contract.origin.clone();
        Ok(adapter)
    }

    /// Its text, with all that it needs to mean the same in another folder.
    pub fn portable_text(&self) -> Result<String> {
        let text = revision::with_keys(&self.text, &self.inherited);
        self.revised(&text).map(|_| text)
    }

    /// Reads a file. `inherit` gives the site's value for a key that the file lacks.
    pub(crate) fn parse(
        id: OpId,
        text: &str,
        inherit: impl Fn(&str, Dialect) -> Result<Option<String>>,
    ) -> Result<Self> {
        let inherited = RefCell::new(Vec::new());
        let inherit = |key: &str, dialect| {
            let value = inherit(key, dialect)?;
            inherited.borrow_mut().extend(value.clone().map(|value| (key.to_owned(), value)));
            Ok::<_, Error>(value)
        };
        let root = Node::parse(text)?;
        let fields = Fields::of(&root)?;
        fields.allow(LABELS);
        let dialect = fields.optional("helve", dialect)?.unwrap_or(Dialect::Legacy);
        let mut reader = Reader::new(dialect);
        let params = fields.or_default("args", |node| args::read(node, &reader))?;
        reader.arguments = params.iter().map(|param| param.name.clone()).collect();

        let own_or_site = |key| match fields.optional(key, Node::text)? {
            Some(own) => Ok(Some(own)),
            None => inherit(key, dialect),
        };
        let native = |key| fields.get(key).filter(|node| reader.is_native(node, key));
        let pipeline = fields.required("pipeline", |node| match node.list()? {
            [] => Err(node.error("`pipeline` has no steps")),
            _ => step::read_steps(node, &reader, 0),
        })?;
        let survey = Survey::of(&pipeline);
        let (domain, base) = (own_or_site("domain")?, own_or_site("base")?);

        let description = fields.or_default("description", Node::text)?;
        let declared = declared_effect(&fields, &reader, &survey)?;
        let mut contract = Contract::new(id, description.trim(), declared.unwrap_or(survey.effect));
        contract.effect_declared = declared.is_some();
        contract.params = params;
        contract.columns = fields.or_default("columns", Node::texts)?;
        contract.examples = native("examples").map(Node::texts).transpose()?.unwrap_or_default();
        contract.evidence = native("evidence").map_or(Ok(Evidence::None), Node::word)?;
        if let Some(category) = own_or_site("category")? {
            contract.category = category;
        }
        let is_local = reader.is_strict() && survey.uses == [Dimension::Process];
        if let Some(kind) = own_or_site("type")?.or_else(|| is_local.then(|| "bridge".to_owned())) {
            contract.kind = kind;
        }
        contract.surface = fields.optional("target_surface", Node::word)?.unwrap_or(match contract
            .kind
            .as_str()
        {
            "desktop" => Surface::Desktop,
            "bridge" | "service" => Surface::System,
            _ => Surface::Web,
        });
        contract.auth = match fields.optional("strategy", Node::word)? {
            Some(own) => own,
            None => inherit("strategy", dialect)?.map_or(Ok(Auth::Public), |word| {
                word.parse()
                    .map_err(|complaint| root.error(format!("the site's strategy {complaint}")))
            })?,
        };
        let reason = fields.optional("quarantineReason", Node::text)?;
        contract.quarantine = fields
            .or_default("quarantine", Node::flag)?
            .then(|| reason.unwrap_or_else(|| "no reason is given".to_owned()));
        contract.timeout_ms = match fields.get("timeout").filter(|_| reader.is_strict()) {
            Some(node) => node.count()?,
            None => Contract::DEFAULT_TIMEOUT_MS.saturating_add(survey.extra_ms),
        };
        contract.steps = pipeline.len();
        contract.needs.clone_from(&survey.needs);
        let host = domain.as_deref().or(base.as_deref()).map(host_of);
        contract.reach = reach(&fields, &contract, dialect, &survey, host.clone())?;

        let host = host.or_else(|| survey.hosts.first().cloned());
        let host = host.unwrap_or_else(|| format!("{}.com", contract.id.site()));
        contract.prerequisites = prerequisites::read(&fields, &reader, &contract, &pipeline)?;
        let required = &contract.prerequisites.variables;
        contract.login = login::read(&fields, &reader, &host, &survey, required)?;
        match (&contract.login.token, contract.auth) {
            (Some(_), Auth::Public) => contract.auth = Auth::Token,
            (None, Auth::Token) => {
                return Err(root.error("`strategy: token` needs an `auth` block"));
            }
            _ => {}
        }
        let expect = native("expect").map(|node| Expect::read(node, &reader)).transpose()?;
        let exec_args = fields.or_default("execArgs", |node| reader.templates(node))?;
        // In Uni-CLI's files this key holds other things too.
        let is_probed = fields.get("health").is_none_or(|node| node.flag().unwrap_or(true));
        reader.finish(&fields)?;
        Ok(Self {
            // A download may be handed to `yt-dlp`.
            may_read_variables: reader.may_read_env.get()
                || survey.uses.contains(&Dimension::Process)
                || survey.downloads,
            writes_by_get: !contract.effect.is_repeatable() && !survey.has_unsafe_step,
            contract,
            dialect,
            pipeline,
            expect,
            base,
            exec_args,
            hosts: survey.hosts,
            programs: survey.programs,
            computes_targets: survey.computes_targets,
            is_probed,
            notes: reader.notes.into_inner(),
            scripts: reader.scripts.into_inner(),
            text: text.to_owned(),
            inherited: inherited.into_inner(),
        })
    }
}

/// The effect that the file states, unless its steps contradict it.
fn declared_effect(
    fields: &Fields<'_>,
    reader: &Reader,
    survey: &Survey,
) -> Result<Option<Effect>> {
    let Some(node) = fields.get("operation_effect") else {
        if !reader.is_strict() {
            return Ok(None);
        }
        let advice = format!("Judging by its steps, add `operation_effect: {}`.", survey.effect);
        return fields.required("operation_effect", |_| Ok(None)).map_err(|e| e.suggest(advice));
    };
    let complaint = match node.text()?.parse() {
        Ok(effect) if survey.contradicts(effect) => {
            format!("`{effect}` is declared, but the steps amount to `{}`", survey.effect)
        }
        Ok(effect) => return Ok(Some(effect)),
        Err(complaint) => complaint,
    };
    reader.object(node.at, complaint)?;
    Ok(None)
}

/// `host` or `host:port`, from that or from a URL.
fn host_of(domain: &str) -> String {
    let rest = domain.split_once("://").map_or(domain, |(_, rest)| rest);
    rest.split('/').next().unwrap_or(rest).trim().to_lowercase()
}

/// What the steps use. An older file also uses what its labels claim, as in
/// Uni-CLI, so that rules and approvals written for that tool match it.
fn reach(
    fields: &Fields<'_>,
    contract: &Contract,
    dialect: Dialect,
    survey: &Survey,
    domain: Option<String>,
) -> Result<Reach> {
    let mut claims = fields.or_default("capabilities", Node::texts)?;
    claims.extend(fields.optional("minimum_capability", Node::text)?);
    let wants_browser = fields.or_default("browser", Node::flag)?;
    let mut reach = Reach {
        uses: survey.uses.clone(),
        domain,
        executables: fields.or_default("executables", Node::texts)?,
    };
    if dialect == Dialect::Strict {
        reach.executables.extend(survey.programs.iter().cloned());
        reach.domain = reach.domain.or_else(|| survey.hosts.first().cloned());
        return Ok(reach);
    }
    let claimed = |prefix| claims.iter().any(|claim| claim.starts_with(prefix));
    let kind = contract.kind.as_str();
    let is_local = matches!(contract.surface, Surface::Desktop | Surface::System);
    let labelled = [
        (
            Dimension::Network,
            !is_local || kind == "service" || claimed("http.") || claimed("mcp-browser."),
        ),
        (
            Dimension::Browser,
            wants_browser
                || kind == "browser"
                || matches!(contract.auth, Auth::Intercept | Auth::Ui),
        ),
        (Dimension::Desktop, contract.surface == Surface::Desktop),
        (Dimension::Process, claimed("subprocess.") || (is_local && kind != "service")),
    ];
    reach.uses.extend(labelled.into_iter().filter(|(_, is)| *is).map(|(dimension, _)| dimension));
    Ok(reach)
}
