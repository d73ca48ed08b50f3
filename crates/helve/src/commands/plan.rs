//! `helve do`: say which call would serve an intent. It never runs one.

use clap::Args;
use helve_catalog::Hit;
use helve_core::{Backend, Contract, Object, Result, Surface, safe};
use helve_exec::Filled;
use serde_json::{Value, json};

use super::search::{Query, add_availability, rounded};
use crate::app::App;
use crate::flags;
use crate::render::Outcome;

const DEFAULT_TOP: u16 = 3;

/// How many search results are planned, since one that can use the intent's values may
/// overtake one that cannot.
const CONSIDERED: u16 = 12;

/// What a plan keeps of its score if it has no use for a URL, a path or quoted text.
const IGNORES_A_VALUE: f32 = 0.8;

#[derive(Debug, Args)]
pub(crate) struct Plan {
    #[command(flatten)]
    query: Query,

    /// The most candidates
    #[arg(short = 'n', long, alias = "limit", default_value_t = DEFAULT_TOP, value_parser = clap::value_parser!(u16).range(1..))]
    top: u16,

    /// Leave out the candidates' argument schemas
    #[arg(long)]
    no_schema: bool,
}

fn summary(hit: &Hit, Filled { args, missing, unused, .. }: &Filled) -> Value {
    let contract = &hit.contract;
    let mut summary = json!({
        "site": contract.id.site(),
        "command": contract.id.command(),
        "score": rounded(hit.score),
        "category": contract.category,
        "description": contract.description,
        "invocation": flags::line(contract, args),
        "args": args,
        "missing": missing,
        "unused": unused,
        "effect": contract.effect,
        "weak": hit.is_weak,
    });
    add_availability(&mut summary, hit.obstacle.as_ref());
    summary["ready"] = (missing.is_empty() && unused.is_empty() && hit.obstacle.is_none()).into();
    summary
}

/// A candidate in a few lines: its command, then whatever stands between that and running it.
fn brief(number: usize, hit: &Hit, filled: &Filled) -> String {
    let contract = &hit.contract;
    let missing = filled.missing.iter().filter_map(|name| contract.param(name));
    let missing =
        missing.map(|param| format!("missing: `{}` {}", param.usage(), flags::explain(param)));
    let unused = filled.unused.iter().map(|value| format!("not used: {value}"));
    let note = Some(super::search::note(hit)).filter(|note| !note.is_empty());
    let about = format!("{} (effect: {})", contract.description, contract.effect);
    let details = [about].into_iter().chain(note).chain(missing).chain(unused);
    let details: String =
        details.map(|line| format!("\n   - {}", safe::line(line.trim()))).collect();
    format!("{number}. {}{details}", safe::block(&flags::line(contract, &filled.args)))
}

/// The start of a file for `helve delivery`.
fn delivery_spec(intent: &str, contract: &Contract, args: &Object) -> Value {
    let kind = match contract.surface {
        _ if contract.needs.contains(&Backend::Browser) => "browser",
        Surface::Desktop => "desktop",
        Surface::System => "local",
        Surface::Web | Surface::Mobile => "adapter",
    };
    let (id, slug) = (&contract.id, contract.id.words().replace(' ', "-"));
    // A write may well answer with nothing, but a read that finds nothing has not delivered.
    let rows = contract.effect.is_repeatable().then(|| json!({ "kind": "min_rows", "min": 1 }));
    let gates: Value = [json!({ "kind": "run_completed" })].into_iter().chain(rows).collect();
    json!({
        "objective": { "id": format!("deliver-{slug}"), "goal": intent, "evidence_gates": gates },
        "strategies": [{
            "id": format!("{kind}-{slug}"),
            "kind": kind,
            "label": id.words(),
            "priority": 10,
            "command": id.to_string(),
            "args": args,
        }],
        "attempts": [],
        "runs": [],
    })
}

impl Plan {
    pub(crate) fn of(intent: &str) -> Self {
        Self { query: Query::new(intent.to_owned(), None), top: DEFAULT_TOP, no_schema: true }
    }

    pub(crate) fn run(self, app: &App) -> Result<Outcome> {
        let intent = self.query.text();
        let plan = |mut hit: Hit| {
            let filled = app.host().fill(&hit.contract, &intent);
            let ignored = filled.unused.iter().filter(|value| value.parse::<f64>().is_err());
            hit.score *= if ignored.count() > 0 { IGNORES_A_VALUE } else { 1.0 };
            (hit, filled)
        };
        let hits = self.query.hits(app, self.top.max(CONSIDERED))?;
        let mut plans: Vec<_> = hits.into_iter().map(plan).collect();
        plans.sort_by(|a, b| b.0.score.total_cmp(&a.0.score));
        plans.truncate(self.top.into());
        let candidate = |(hit, filled): &(Hit, Filled)| {
            let mut candidate = summary(hit, filled);
            if !self.no_schema {
                candidate["args_schema"] = hit.contract.input_schema();
                candidate["example_stdin"] = hit.contract.example_arguments().into();
            }
            candidate
        };
        let (best, filled) = &plans[0];
        let data = json!({
            "intent": intent,
            "match": summary(best, filled),
            "candidates": Value::from_iter(plans.iter().map(candidate)),
            "delivery_spec_template": delivery_spec(&intent, &best.contract, &filled.args),
        });
        let lines = (1..).zip(&plans).map(|(number, (hit, filled))| brief(number, hit, filled));
        Ok(Outcome::data(data, &[]).in_brief(lines.collect()))
    }
}
