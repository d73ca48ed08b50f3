//! `/model`.

use crossterm::event::{KeyCode, KeyEvent};
use helve_model::{Model, Roster};
use ratatui::style::Stylize;

use super::{Menu, Row, Search, Verdict, control};
use crate::fuzzy;

pub(crate) struct ModelPicker {
    /// The active one first.
    models: Vec<Model>,
    pub(crate) search: Search,
}

impl ModelPicker {
    pub(crate) fn new(roster: &Roster, active: &Model, query: &str) -> Self {
        let others = roster.models().iter().filter(|model| *model != active);
        let mut search = Search::default();
        search.paste(query);
        Self { models: [active].into_iter().chain(others).cloned().collect(), search }
    }

    fn listed(&self) -> Vec<&Model> {
        let texts = |model: &&Model| vec![model.to_string(), model.id.clone(), model.name.clone()];
        fuzzy::narrow(&self.models, self.search.editor.text(), texts)
    }

    pub(crate) fn press(&mut self, key: KeyEvent) -> Verdict<Model> {
        let listed = self.listed();
        match (key.code, control(key)) {
            (KeyCode::Esc, _) | (_, Some('c')) => return Verdict::Cancelled,
            (KeyCode::Enter, _) => {
                return listed
                    .get(self.search.cursor)
                    .map_or(Verdict::Open, |it| Verdict::Chosen((*it).clone()));
            }
            _ => self.search.press(key, listed.len()),
        }
        Verdict::Open
    }

    pub(crate) fn menu(&self) -> Menu<'_> {
        let row = |model: &Model| Row {
            mark: if *model == self.models[0] { "✓ ".green() } else { "  ".into() },
            label: model.to_string(),
            about: model.name.clone(),
        };
        Menu {
            title: "Choose a model".to_owned(),
            search: &self.search,
            rows: self.listed().into_iter().map(row).collect(),
            keys: "↑↓ move · enter choose · esc cancel",
        }
    }
}
