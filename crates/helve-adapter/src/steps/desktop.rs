//! The steps that work on desktop applications, as calls of the `compute` verbs.

mod applescript;

use std::time::Duration;

use helve_core::text::excerpt;
use helve_core::{Code, Error, Object, ParamType, Platform, Result, json};
use helve_exec::{Cx, Program, arguments};
use helve_format::step::{Desktop, Work};
use helve_format::template::{Part, Template};
use serde_json::{Value, json};

use self::applescript::Piece;
use super::{browse, exec};
use crate::scope::Scope;
use crate::value;

const WINDOW: [&str; 2] = ["app", "window_id"];
const ELEMENT: [&str; 3] = ["ref", "role", "name"];

/// Does a step, and gives the new data if it is one that has any.
pub(super) async fn run<'a>(scope: Scope<'a>, step: &'a Desktop) -> Result<Option<Value>> {
    let cx = scope.run.cx;
    if let Some(platform) = step.platform.filter(|only| Platform::current() != Some(*only)) {
        return Err(Error::new(Code::ServiceUnavailable, format!("this step needs {platform}"))
            .suggest("Run it on that system, or use a `compute_*` step, which works on all."));
    }
    let mut args = Object::new();
    for (name, tree) in &step.args {
        let value = scope.tree(tree)?.into_json().filter(|value| !value.is_null());
        args.extend(value.map(|value| (name.clone(), value)));
    }
    if let Some(script) = &step.script {
        if step.work == Work::AppleScript {
            return osascript(scope, script).await.map(Some);
        }
        args.insert("js".to_owned(), browse::splice::script(scope, script)?.into());
    }
    let data = match step.work {
        Work::Verb(verb) => call(cx, verb, args).await?,
        Work::SetValue => call(cx, "fill", aimed(cx, args).await?).await?,
        Work::Press if args.contains_key("combo") => {
            call(cx, "press", only(&args, &["app", "window_id", "combo"])).await?
        }
        Work::Press => call(cx, "click", aimed(cx, args).await?).await?,
        Work::ReadFocused => focused(cx, &args).await?,
        Work::Input(kind) => input(cx, kind, args).await?,
        Work::ClickInWindow => input(cx, "click", on_screen(cx, args).await?).await?,
        Work::Affirm => affirm(cx, args).await?,
        Work::NameModel => json!({ "backend": helve_desktop::vision_model(&cx.host().env) }),
        Work::Pause => {
            let ms = match args.contains_key("ms") {
                true => number(&args, "ms")?,
                false => number(&args, "seconds")? * 1000.0,
            };
            scope.run.pause(Duration::from_millis(ms as u64), "that the adapter asks for").await;
            return Ok(None);
        }
        Work::AppleScript => return Err(Error::config("`script` is missing")),
    };
    Ok(Some(data))
}

fn only(args: &Object, names: &[&str]) -> Object {
    let mut args = args.clone();
    args.retain(|name, _| names.contains(&name.as_str()));
    args
}

/// An option as a number, which is 0 if it is absent.
fn number(args: &Object, name: &str) -> Result<f64> {
    let Some(text) = args.get(name).map(value::to_text) else { return Ok(0.0) };
    text.trim().parse().ok().filter(|number: &f64| number.is_finite()).ok_or_else(|| {
        Error::invalid_input(format!("`{name}` must be a number, not `{}`", excerpt(&text, 60)))
    })
}

/// Calls a verb. A list of names stands for one element in several languages, so each is tried.
async fn call(cx: &Cx, verb: &str, mut args: Object) -> Result<Value> {
    let names = args.get("name").and_then(Value::as_array).cloned().unwrap_or_default();
    if let Some((last, others)) = names.split_last() {
        for name in others {
            args["name"] = name.clone();
            match helve_desktop::call(cx, verb, fitted(verb, args.clone())?).await {
                Err(error) if error.code == Code::NotFound => {}
                Ok(found) if found == json!([]) => {}
                outcome => return outcome,
            }
        }
        args["name"] = last.clone();
    }
    helve_desktop::call(cx, verb, fitted(verb, args)?).await
}

/// Gives each option its parameter's type: YAML reads `name: 7` as a number, and a template
/// with text around its hole makes text.
fn fitted(verb: &str, mut args: Object) -> Result<Object> {
    let Some(operation) = helve_desktop::operation(verb) else { return Ok(args) };
    for (name, given) in &mut args {
        let Some(param) = operation.contract().param(name) else { continue };
        let text = |item: &Value| Value::from(value::to_text(item));
        *given = match (param.ty, &*given) {
            (ParamType::StrList, items) => json::rows(items).iter().map(text).collect(),
            (ParamType::Str, Value::Number(_) | Value::Bool(_)) => text(given),
            (_, Value::String(word)) => arguments::from_word(param, word)?,
            _ => continue,
        };
    }
    Ok(args)
}

async fn focused(cx: &Cx, args: &Object) -> Result<Value> {
    let mut args = only(args, &["app", "window_id", "role", "name"]);
    let found = if only(&args, &ELEMENT).is_empty() {
        args.insert("format".to_owned(), "json".into());
        args.insert("interactive_only".to_owned(), true.into());
        let snapshot = call(cx, "snapshot", args).await?;
        json::parse(&value::to_text(&snapshot["data"]), "the snapshot", Code::UpstreamError)?
    } else {
        call(cx, "find", args).await?
    };
    let element = innermost_focused(&found).cloned();
    element.ok_or_else(|| Error::new(Code::NotFound, "no such element has the focus"))
}

/// A window may count as focused too.
fn innermost_focused(elements: &Value) -> Option<&Value> {
    json::rows(elements).iter().filter(|element| element.is_object()).find_map(|element| {
        let has_focus = json::rows(&element["states"]).contains(&json!("focused"));
        innermost_focused(&element["children"]).or(has_focus.then_some(element))
    })
}

/// Aims at the focused element, if the step asks for that or names no other.
async fn aimed(cx: &Cx, mut args: Object) -> Result<Object> {
    let wants_focused = args.shift_remove("focused") == Some(true.into());
    if !args.contains_key("ref") && (wants_focused || only(&args, &ELEMENT).is_empty()) {
        let element = focused(cx, &args).await?;
        args.retain(|name, _| !WINDOW.iter().chain(&ELEMENT).any(|known| known == name));
        args.insert("ref".to_owned(), element["ref"].clone());
    }
    Ok(args)
}

async fn input(cx: &Cx, kind: &str, mut args: Object) -> Result<Value> {
    args.insert("kind".to_owned(), kind.into());
    call(cx, "input", args).await
}

/// Makes a point of the window one of the screen.
async fn on_screen(cx: &Cx, mut args: Object) -> Result<Object> {
    if args.shift_remove("space").is_some_and(|space| space == "screen") {
        return Ok(args);
    }
    let listing = call(cx, "windows", only(&args, &["app"])).await?;
    let is_meant = |window: &&Value| {
        args.get("window_id").is_none_or(|id| value::to_text(id) == value::to_text(&window["id"]))
    };
    let meant: Vec<_> = json::rows(&listing["windows"]).iter().filter(is_meant).collect();
    let [window] = meant[..] else {
        let code = if meant.is_empty() { Code::NotFound } else { Code::TargetAmbiguous };
        return Err(Error::new(code, format!("{} windows fit this step", meant.len()))
            .suggest("Name one by `app` and `windowId`, or set `coordinateSpace: screen`."));
    };
    for axis in ["x", "y"] {
        let origin = window["bounds"][axis].as_f64();
        let origin =
            origin.ok_or_else(|| Error::new(Code::NotFound, "the window is not on screen"))?;
        args.insert(axis.to_owned(), ((origin + number(&args, axis)?).round() as i64).into());
    }
    Ok(args)
}

async fn affirm(cx: &Cx, mut args: Object) -> Result<Value> {
    let predicate = args.shift_remove("predicate").unwrap_or_default();
    let claim = value::to_text(&predicate);
    let question = format!("Is this true of the screen? Begin with yes or no.\n\n{claim}");
    args.insert("question".to_owned(), question.into());
    let answer = call(cx, "ask", args).await?["answer"].take();
    let words = value::to_text(&answer);
    let first = words.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty());
    if !first.is_some_and(|word| word.eq_ignore_ascii_case("yes")) {
        let (claim, words) = (excerpt(&claim, 120), excerpt(&words, 200));
        let message = format!("the model does not confirm `{claim}`: {words}");
        return Err(Error::new(Code::ExpectationFailed, message));
    }
    Ok(json!({ "predicate": predicate, "answer": answer }))
}

async fn osascript<'a>(scope: Scope<'a>, script: &'a Template) -> Result<Value> {
    let piece = |part: &'a Part| match part {
        Part::Text(source) => Ok(Piece::Source(source)),
        Part::Hole(hole) => Ok(Piece::Hole(scope.evaluate(hole)?.into_json().unwrap_or_default())),
    };
    let pieces = script.parts.iter().map(piece).collect::<Result<Vec<_>>>()?;
    // On its standard input, where other users cannot read it.
    let program = Program {
        name: "osascript".into(),
        args: vec!["-".to_owned()],
        stdin: applescript::assemble(&pieces).into_bytes(),
        ..Program::default()
    };
    let timeout = Duration::from_millis(Desktop::PATIENCE_MS);
    let stdout = exec::succeed(scope.run.cx, program, timeout).await?;
    Ok(json!({ "stdout": String::from_utf8_lossy(&stdout).trim_end() }))
}
