//! The `helve` command. It turns a command line into a call or a catalog query,
//! and renders what comes back; the work is done in the other crates.

mod alias;
mod app;
mod builtin;
mod cli;
mod commands;
mod conversation;
mod flags;
mod guide;
mod input;
mod manual;
mod overrides;
mod progress;
mod prompt;
mod registry;
mod render;

mod serving;
mod sources;

use std::process::ExitCode;

use helve_sys::Environment;
use helve_sys::process::reaper;

use crate::commands::completion;
use crate::render::View;

fn main() -> ExitCode {
    let mut arguments = std::env::args_os();
    let (program, mut words) = (arguments.next().unwrap_or_default(), Vec::from_iter(arguments));
    if let Some(status) = builtin::pdf::serve_if_worker(&words) {
        return status;
    }
    if words.first().is_some_and(|first| {
        helve_browser::serve_if_background(first)
            || helve_desktop::serve_if_background(first)
            || helve_import::mcp::host::serve_if_host(first)
            || reaper::serve_if_reaper(first)
    }) {
        return ExitCode::SUCCESS;
    }
    let mut env = Environment::capture();
    let is_completing = words.first().is_some_and(|first| first == completion::QUESTION);
    words.drain(..usize::from(is_completing));
    alias::apply(&program, &mut words, &mut env);
    let guessed = View::guess(&words, &env);
    if is_completing {
        return guessed.show(&completion::answer(&words, env)).into();
    }
    let (outcome, view) = commands::parse(&words, &env)
        .and_then(|line| commands::dispatch(line, env))
        .unwrap_or_else(|stop| (stop.into(), guessed));
    let outcome = view.fit(outcome);
    let status = view.show(&outcome);
    // Freeing a large result row by row would only delay the exit.
    std::mem::forget(outcome);
    ExitCode::from(status)
}
