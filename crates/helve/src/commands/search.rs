//! `helve search`: find operations by what they do.

mod brief;

use clap::Args;
use helve_catalog::Hit;
use helve_core::{Effect, Obstacle, Result};
use serde_json::{Value, json};

use crate::app::App;
use crate::cli;
use crate::render::Outcome;

const DEFAULT_LIMIT: u16 = 8;

#[derive(Debug, Args)]
pub(crate) struct Search {
    #[command(flatten)]
    query: Query,

    /// The most results [default: 8, or as many as fit 1,500 bytes on a pipe]
    #[arg(short = 'n', long, value_parser = clap::value_parser!(u16).range(1..))]
    limit: Option<u16>,
}

// What `search` and `do` look for. A doc comment here would replace their help text.
#[derive(Debug, Args)]
pub(crate) struct Query {
    /// What you want to do, in plain words
    #[arg(required = true)]
    words: Vec<String>,

    /// Only operations of this category
    #[arg(long)]
    category: Option<String>,

    /// Only these effects, such as read or send_message; `write` is all but read
    #[arg(long, value_name = "A,B", value_delimiter = ',', hide_possible_values = true, value_parser = cli::Choice::new(Effect::WORDS.iter().chain(&["write"]), effects))]
    effect: Vec<Vec<Effect>>,

    /// Only operations that can run here
    #[arg(long)]
    available: bool,
}

fn effects(word: &str) -> std::result::Result<Vec<Effect>, String> {
    let all = Effect::WORDS.iter().filter_map(|word| word.parse().ok());
    match word.trim() {
        "write" => Ok(all.filter(|effect| *effect != Effect::Read).collect()),
        word => word.replace('-', "_").parse().map(|effect| vec![effect]),
    }
}

impl Query {
    pub(crate) fn new(text: String, category: Option<String>) -> Self {
        Self { words: vec![text], category, effect: Vec::new(), available: false }
    }

    pub(super) fn text(&self) -> String {
        self.words.join(" ")
    }

    /// The best operations. Finding none is an error.
    pub(crate) fn hits(&self, app: &App, limit: u16) -> Result<Vec<Hit>> {
        let mut hits = app.executor.search(&helve_catalog::Search {
            request: &self.text(),
            limit: limit.into(),
            category: self.category.as_deref(),
            effects: &self.effect.concat(),
            only_available: self.available,
        })?;
        let taken = cli::hiding();
        for hit in
            hits.iter_mut().filter(|hit| taken.iter().any(|word| word == hit.contract.id.site()))
        {
            hit.obstacle =
                Some(Obstacle::new("is hidden by a command of helve's own", "Rename its site."));
        }
        Ok(hits)
    }
}

/// A score to two places.
pub(crate) fn rounded(score: f32) -> f64 {
    (f64::from(score) * 100.0).round() / 100.0
}

/// Adds to an operation's row whether it can run here, and if not, why not and the fix.
pub(crate) fn add_availability(row: &mut Value, obstacle: Option<&Obstacle>) {
    row["available"] = obstacle.is_none().into();
    if let Some(Obstacle { reason, fix }) = obstacle {
        (row["reason"], row["fix"]) = (json!(reason), json!(fix));
    }
}

/// What a reader should know before choosing a result, for formats that show few columns.
pub(crate) fn note(hit: &Hit) -> String {
    let obstacle =
        hit.obstacle.iter().map(|Obstacle { reason, fix }| format!("unavailable: {reason}. {fix}"));
    let notes: Vec<_> =
        hit.is_weak.then(|| "weak".to_owned()).into_iter().chain(obstacle).collect();
    notes.join("; ")
}

fn row(hit: &Hit) -> Value {
    let contract = &hit.contract;
    let mut row = json!({
        "command": contract.id.words(),
        "description": contract.description,
        "score": rounded(hit.score),
        "category": contract.category,
        "usage": contract.usage(),
        "effect": contract.effect,
        "note": note(hit),
        "weak": hit.is_weak,
    });
    add_availability(&mut row, hit.obstacle.as_ref());
    row
}

impl Search {
    pub(crate) fn run(self, app: &App) -> Result<Outcome> {
        let hits = self.query.hits(app, self.limit.unwrap_or(DEFAULT_LIMIT))?;
        let lines = if self.limit.is_some() { brief::whole(&hits) } else { brief::fitted(&hits) };
        let columns = ["command", "description", "usage", "note"];
        Ok(Outcome::data(hits.iter().map(row).collect(), &columns).in_brief(lines))
    }
}
