//! `/tools`. Edits are staged here, and nothing else changes until they are applied.

use std::collections::BTreeSet;

use crossterm::event::{KeyCode, KeyEvent};
use helve_agent::ToolChoice;
use ratatui::style::Stylize;

use super::{Menu, Row, Search, Verdict, control};
use crate::fuzzy;

pub(crate) struct ToolPicker {
    tools: Vec<ToolChoice>,
    applied: BTreeSet<String>,
    disabled: BTreeSet<String>,
    pub(crate) search: Search,
}

impl ToolPicker {
    pub(crate) fn new(tools: Vec<ToolChoice>, disabled: &[String]) -> Self {
        let disabled: BTreeSet<_> = disabled.iter().cloned().collect();
        Self { tools, applied: disabled.clone(), disabled, search: Search::default() }
    }

    fn listed(&self) -> Vec<ToolChoice> {
        fuzzy::narrow(self.tools.clone(), self.search.editor.text(), |tool| vec![tool.name.clone()])
    }

    /// Switches these, and those that are tied to any of them.
    fn set(&mut self, chosen: &[ToolChoice], is_on: bool) {
        let has_tie = chosen.iter().any(|tool| tool.is_tied);
        for tool in chosen.iter().chain(self.tools.iter().filter(|tool| tool.is_tied && has_tie)) {
            match is_on {
                true => self.disabled.remove(&tool.name),
                false => self.disabled.insert(tool.name.clone()),
            };
        }
    }

    /// What is chosen is the tools to do without.
    pub(crate) fn press(&mut self, key: KeyEvent) -> Verdict<Vec<String>> {
        let (listed, is_searching) = (self.listed(), !self.search.editor.text().is_empty());
        match (key.code, control(key)) {
            (_, Some('c')) if is_searching => self.search = Search::default(),
            (KeyCode::Esc, _) | (_, Some('c')) => return Verdict::Cancelled,
            (_, Some('s')) => return Verdict::Chosen(self.disabled.iter().cloned().collect()),
            (_, Some('r')) => self.disabled.clear(),
            (_, Some(letter @ ('a' | 'x'))) => self.set(&listed, letter == 'a'),
            (code, _)
                if code == KeyCode::Enter || (code == KeyCode::Char(' ') && !is_searching) =>
            {
                if let Some(tool) = listed.get(self.search.cursor) {
                    self.set(std::slice::from_ref(tool), self.disabled.contains(&tool.name));
                }
            }
            _ => self.search.press(key, listed.len()),
        }
        Verdict::Open
    }

    pub(crate) fn menu(&self) -> Menu<'_> {
        let is_on = |tool: &ToolChoice| !self.disabled.contains(&tool.name);
        let row = |tool: ToolChoice| Row {
            mark: if is_on(&tool) { "[x] ".green() } else { "[ ] ".dim() },
            about: format!("{}{}", tool.origin, if tool.is_tied { ", as one group" } else { "" }),
            label: tool.name,
        };
        let (on, all) = (self.tools.iter().filter(|tool| is_on(tool)).count(), self.tools.len());
        let state = if self.disabled == self.applied { "" } else { ", not applied yet" };
        Menu {
            title: format!("Tools: {on} of {all} on{state}"),
            search: &self.search,
            rows: self.listed().into_iter().map(row).collect(),
            keys: "enter toggle · ctrl+a all · ctrl+x none · ctrl+r reset · ctrl+s apply · esc cancel",
        }
    }
}
