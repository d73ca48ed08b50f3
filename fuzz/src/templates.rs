//! An adapter file or else one template, and after a NUL the reply that it works on.

use helve_adapter::Adapters;
use helve_core::OpId;
use helve_exec::Source;
use helve_format::step::{self, Action};
use helve_format::template::{Part, Template};
use helve_format::{Adapter, Collection, revision};
use helve_sys::fs::{self, Audience};

use crate::machine::{self, MACHINE};

/// A filter can double its input, and to reach the size limit takes too long.
const MAX_FILTERS: usize = 6;

/// Any text is a template without `helve: 1`, and its parts make up that text. A file that loads
/// can be searched and edited by a repair, and runs to a result or an error.
pub fn check(input: &[u8]) {
    let Some((text, reply)) = crate::halves(input) else { return };
    if text.contains("pipeline") {
        return check_file(text, reply);
    }
    let escaped: String = text.chars().map(|c| format!("\\U{:08x}", u32::from(c))).collect();
    let file = format!("pipeline:\n- fetch: {{ url: 'http://a.test' }}\n- select: \"{escaped}\"\n");
    let adapter = Adapter::alone(id(), &file).expect("any text is a template");
    let Action::Select(template) = &adapter.pipeline[1].actions[0] else { unreachable!() };
    check_parts(template, text);

    let file = file.replace("- select:", "- map:\n    value:");
    check_file(&file, reply);
    check_file(&format!("helve: 1\noperation_effect: read\n{file}"), reply);
}

fn id() -> OpId {
    OpId::new("site", "command").expect("these are names")
}

fn check_parts(template: &Template, text: &str) {
    let rest = template.parts.iter().try_fold(text, |rest, part| match part {
        Part::Text(text) => rest.strip_prefix(text),
        Part::Hole(hole) => {
            let inside = rest.strip_prefix("${{")?.trim_start();
            inside.strip_prefix(&hole.source)?.trim_start().strip_prefix("}}")
        }
    });
    assert_eq!(rest, Some(""), "{template:?}");
}

fn check_file(text: &str, reply: &str) {
    let Ok(adapter) = Adapter::alone(id(), text) else { return };
    for reference in revision::references(text).expect("a file that loads is YAML") {
        let edit = reference.respell(text, 0..1, &["moved".to_owned()]);
        revision::apply(text, edit.into_iter().collect());
    }
    let is_modest =
        |line: &str| line.replace("\\U0000007c", "|").matches('|').count() <= MAX_FILTERS;
    if adapter.scripts.is_empty() && is_contained(&adapter) && text.lines().all(is_modest) {
        run(&adapter, reply);
    }
}

/// Whether its steps only fetch and compute, each once.
fn is_contained(adapter: &Adapter) -> bool {
    use Action::*;
    let mut is_contained = true;
    step::walk(&adapter.pipeline, &mut |_, action| {
        let is_text = matches!(action, ParseRss(_) | SelectXml(_) | SplitText(_) | HtmlToMd);
        let is_shape = matches!(action, Select(_) | Map(_) | Filter(_) | Sort(_) | Limit(_));
        let is_control = matches!(action, Set(_) | Append(_) | Assert(_) | If(_) | Parallel(_));
        let is_other = matches!(action, Fetch(_) | FetchText(_) | Extract(_) | ToEntries(_));
        is_contained &= is_text || is_shape || is_control || is_other;
    });
    is_contained
}

fn run(adapter: &Adapter, reply: &str) {
    let path = MACHINE.path("adapters/site/command.yaml");
    fs::write(&path, adapter.text.as_bytes(), Audience::Owner).expect("the file is written");
    let source = Adapters::new(Collection::on_disk("fuzz", MACHINE.path("adapters")));
    let Some(Ok(operation)) = source.load(&id()) else { return };
    let needed = adapter.contract.params.iter().filter(|param| param.is_needed());
    let args = needed.map(|param| (param.name.clone(), param.example())).collect();
    let call = machine::call(operation, args, &[("", reply)]);
    crate::finish(MACHINE.executor.call(call, &MACHINE.caller));
}
