//! Rows and columns, for the formats that have them.

use std::borrow::Cow;

use helve_core::json::rows;
use serde_json::Value;

use super::cell;

/// Rows seen as a table.
pub(super) struct Grid<'a> {
    pub(super) rows: &'a [Value],
    /// Empty when no row is an object.
    pub(super) columns: Vec<&'a str>,
}

impl<'a> Grid<'a> {
    /// Declared columns are used unless no row has any of them; then every key is.
    pub(super) fn new(data: &'a Value, declared: &'a [String]) -> Self {
        let has_declared =
            |rows: &&[Value]| rows.iter().any(|row| declared.iter().any(|c| row.get(c).is_some()));
        // A report such as `runs list` is an object around its one list.
        let inner = data
            .as_object()
            .into_iter()
            .flat_map(|object| object.values())
            .filter_map(Value::as_array);
        if let Some(rows) =
            std::iter::once(rows(data)).chain(inner.map(Vec::as_slice)).find(has_declared)
        {
            return Self { rows, columns: declared.iter().map(String::as_str).collect() };
        }
        let rows = rows(data);
        let mut seen = std::collections::HashSet::new();
        let keys =
            rows.iter().filter_map(Value::as_object).flat_map(|row| row.keys().map(String::as_str));
        Self { rows, columns: keys.filter(|key| seen.insert(*key)).collect() }
    }

    pub(super) fn header(&self) -> &[&'a str] {
        if self.columns.is_empty() { &["value"] } else { &self.columns }
    }

    /// A row that is no object goes whole into the first column.
    pub(super) fn cells(&self, row: &'a Value) -> impl Iterator<Item = Cow<'a, str>> {
        self.header().iter().enumerate().map(move |(at, column)| match row {
            Value::Object(row) => row.get(*column).map(cell).unwrap_or_default(),
            other if at == 0 => cell(other),
            _ => Cow::Borrowed(""),
        })
    }
}
