//! `expect`: holding a result to what its adapter says success is.

use helve_core::json::rows;
use helve_core::{Code, Error, Result};
use helve_format::Expect;
use helve_format::template::Condition;

use crate::run::{Run, State};
use crate::scope::Scope;

pub(crate) async fn check(run: &Run<'_>, expect: &Expect, state: &State) -> Result<()> {
    let rows = rows(&state.data);
    if (rows.len() as u64) < expect.min_rows {
        let message = format!("expected at least {} row(s), got {}", expect.min_rows, rows.len());
        return Err(Error::new(Code::SelectorMiss, message));
    }
    let scope = Scope::new(run, state);
    for (index, row) in rows.iter().enumerate() {
        let is_blank = |field: &&String| row[field.as_str()].is_null() || row[field.as_str()] == "";
        if let Some(field) = expect.required.iter().find(is_blank) {
            return Err(Error::new(Code::SelectorMiss, format!("row {index} has no `{field}`")));
        }
        if let Some(condition) = &expect.each {
            require(&scope.row(index, row), condition, expect, &format!("row {index}"))?;
            run.cx.checkpoint().await;
        }
    }
    expect.check.iter().try_for_each(|condition| require(&scope, condition, expect, "the result"))
}

fn require<'a>(
    scope: &Scope<'a>,
    condition: &'a Condition,
    expect: &'a Expect,
    subject: &str,
) -> Result<()> {
    if scope.holds(condition)? {
        return Ok(());
    }
    let mut message = scope.text(&expect.message)?;
    if message.is_empty() {
        message = format!("{subject} fails {}", condition.describe());
    }
    Err(Error::new(expect.code, message))
}
