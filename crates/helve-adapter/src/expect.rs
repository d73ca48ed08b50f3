//! `expect`: holding a result to what its adapter says success is.

use helve_core::json::rows;
use helve_core::{Code, Error, Result};
use helve_format::Expect;

use crate::run::{Run, State};
use crate::scope::Scope;

pub(crate) async fn check(run: &Run<'_>, expect: &Expect, state: &State) -> Result<()> {
    let rows = rows(&state.data);
    if (rows.len() as u64) < expect.min_rows {
        let message = format!("expected at least {} row(s), got {}", expect.min_rows, rows.len());
        return Err(Error::new(Code::SelectorMiss, message));
    }
    let (scope, Expect { message, code, .. }) = (Scope::new(run, state), expect);
    for (index, row) in rows.iter().enumerate() {
        let is_blank = |field: &&String| row[field.as_str()].is_null() || row[field.as_str()] == "";
        if let Some(field) = expect.required.iter().find(is_blank) {
            return Err(Error::new(Code::SelectorMiss, format!("row {index} has no `{field}`")));
        }
        if let Some(condition) = &expect.each {
            scope.row(index, row).require(condition, message, *code, &format!("row {index}"))?;
            run.cx.checkpoint().await;
        }
    }
    expect
        .check
        .iter()
        .try_for_each(|condition| scope.require(condition, message, *code, "the result"))
}
