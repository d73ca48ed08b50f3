//! The steps of a browser session as an adapter. What was typed becomes its arguments.

use helve_core::{Code, Effect, Error, Result};
use helve_drift::names::words;
use helve_exec::MASK;
pub use helve_ui::trail::Step;
use helve_ui::trail::{Aim, Deed};
use helve_ui::{Address, readback};
use serde_json::Value;
use url::Url;

use crate::arguments::{Argument, Arguments};
use crate::credentials::{add_once, is_secret, variable};
use crate::yaml::{Yaml, hole, literal};

/// What an adapter gives of the page that it ends on.
const OUTCOME: &str = "({ url: location.href, title: document.title, text: document.body.innerText.trim().slice(0, 4000) })";

/// Accepts the page's next `confirm`, and no later one.
const CONFIRM: &str =
    "void (was => window.confirm = () => (window.confirm = was, true))(window.confirm)";

/// Shorter text than this is found inside other text by chance.
const MIN_ECHO_CHARS: usize = 3;

/// An adapter that repeats a session's steps.
#[derive(Debug)]
pub struct Flow {
    /// The file.
    pub text: String,
    /// The variables that it takes passwords and tokens from.
    pub variables: Vec<String>,
    /// What it cannot repeat, or does not check.
    pub warnings: Vec<String>,
}

struct Writer<'a> {
    site: &'a str,
    arguments: Arguments,
    /// Each text that was typed, and the expression of its argument.
    typed: Vec<(String, String)>,
    variables: Vec<String>,
}

/// The steps that matter, from the page that the first was taken on. Of two in a row that fill
/// one field, that is the later. A page that was only opened may have signed the user in.
fn essential(steps: &[Step]) -> Vec<Deed> {
    let mut deeds: Vec<Deed> = Vec::new();
    for Step { deed, page } in steps {
        let is_replaced = match (deeds.last(), deed) {
            (Some(Deed::Open { url }), Deed::Open { url: next }) => {
                url == next || url == "about:blank"
            }
            (Some(Deed::Fill { target: earlier, .. }), Deed::Fill { target, .. }) => {
                earlier == target
            }
            (Some(earlier @ (Deed::WaitText { .. } | Deed::WaitUrl { .. })), _) => earlier == deed,
            (None, Deed::Open { .. }) | (Some(_), _) => false,
            (None, _) => {
                deeds.push(Deed::Open { url: page.clone() });
                false
            }
        };
        deeds.truncate(deeds.len() - usize::from(is_replaced));
        deeds.push(deed.clone());
    }
    deeds
}

impl Writer<'_> {
    /// The template of `text`, in which what was typed follows its argument.
    fn echo(&self, text: &str, in_url: bool) -> String {
        let spellings = |(typed, read): &(String, String)| {
            let plain = (typed.clone(), hole(read));
            let encoded =
                url::form_urlencoded::byte_serialize(typed.as_bytes()).collect::<String>();
            let spaced = (encoded.replace('+', "%20"), hole(&format!("{read} | urlencode")));
            let form = (
                encoded,
                hole(&format!("new URLSearchParams([['', {read}]]).toString().slice(1)")),
            );
            if in_url { vec![form, spaced] } else { vec![plain] }
        };
        let found = self.typed.iter().flat_map(spellings).filter_map(|(typed, hole)| {
            let is_apart = |at: &usize| {
                !text[..*at].ends_with(char::is_alphanumeric)
                    && !text[at + typed.len()..].starts_with(char::is_alphanumeric)
            };
            let at = text.match_indices(&typed).map(|(at, _)| at).find(is_apart)?;
            (typed.chars().count() >= MIN_ECHO_CHARS || typed == text).then_some((
                at,
                at + typed.len(),
                hole,
            ))
        });
        match found
            .filter(|(start, end, _)| start < end)
            .min_by_key(|(start, end, _)| (*start, std::cmp::Reverse(*end)))
        {
            Some((start, end, hole)) => {
                literal(&text[..start]) + &hole + &self.echo(&text[end..], in_url)
            }
            None => literal(text),
        }
    }

    fn secret(&mut self, what: &str) -> String {
        let name = variable(self.site, what);
        add_once(&mut self.variables, &name);
        format!("env.{name}")
    }

    fn address(&mut self, text: &str) -> String {
        let Some(mut url) = Url::parse(text).ok().filter(Url::has_host) else {
            return literal(text);
        };
        let _ = (url.set_username(""), url.set_password(None));
        let mut pairs = Vec::new();
        for pair in url.query().into_iter().flat_map(|query| query.split('&')) {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            pairs.push(match is_secret(name, value) {
                true => format!(
                    "{}={}",
                    literal(name),
                    hole(&format!("{} | urlencode", self.secret(name)))
                ),
                false => self.echo(pair, true),
            });
        }
        let query = if pairs.is_empty() { String::new() } else { format!("?{}", pairs.join("&")) };
        let is_private = |it: &&str| {
            it.split(['&', '?'])
                .filter_map(|pair| pair.split_once('='))
                .any(|(name, value)| is_secret(name, value))
        };
        let fragment =
            url.fragment().filter(|it| !is_private(it)).map(|it| format!("#{}", literal(it)));
        literal(&url[..url::Position::AfterPath]) + &query + &fragment.unwrap_or_default()
    }

    fn element(&self, aim: &Aim, is_field: bool) -> Vec<(&'static str, Yaml)> {
        let Address { role, name, near, nth } = match aim {
            Aim::Named(address) => address,
            Aim::Selector(css) => return vec![("selector", Yaml::text(literal(css)))],
        };
        // A field has its name whatever was typed, and so has the verb that a button starts with.
        let name = match name.split_once(' ').filter(|_| role == "button") {
            Some((verb, rest)) => format!("{} {}", literal(verb), self.echo(rest, false)),
            None if is_field || role == "button" => literal(name),
            None => self.echo(name, false),
        };
        let keys = [
            Some(("role", Yaml::text(role))),
            (!name.is_empty()).then(|| ("name", Yaml::text(name))),
            near.as_ref().map(|near| ("near", Yaml::text(self.echo(near, false)))),
            nth.map(|nth| ("nth", Yaml::value(nth))),
        ];
        keys.into_iter().flatten().collect()
    }

    /// The expression of what was entered.
    fn entered(&mut self, aim: Option<&Aim>, text: Option<&str>) -> String {
        let (role, name) = match aim {
            Some(Aim::Named(Address { role, name, .. })) => (role.as_str(), name.as_str()),
            Some(Aim::Selector(css)) => {
                ("", css.rsplit(['=', '#', '.', ' ']).next().unwrap_or_default())
            }
            None => ("", "text"),
        };
        let Some(text) = text.filter(|text| !text.contains(MASK) && !is_secret(name, text)) else {
            return self.secret(if aim.is_some() && name.is_ascii() && !words(name).is_empty() {
                name
            } else {
                "password"
            });
        };
        let is_toggle = ["checkbox", "radio", "switch"].contains(&role);
        if let Some((_, read)) =
            self.typed.iter().find(|(typed, _)| typed == text && text.len() > 5)
        {
            return read.clone();
        }
        let is_choice =
            is_toggle || text.is_empty() || ["combobox", "listbox", "slider"].contains(&role);
        let default = match is_toggle {
            true => Value::from(readback::switch(text) == Some(true)),
            false => text.into(),
        };
        let read = self.arguments.add(Argument {
            ty: if is_toggle { "bool" } else { "str" },
            is_required: !is_choice,
            default: is_choice.then_some(default),
            ..Argument::text(
                name,
                aim.map_or("What to type".to_owned(), |aim| format!("For the {aim}")),
            )
        });
        self.typed.extend((!is_toggle).then(|| (text.to_owned(), read.clone())));
        read
    }

    fn step(&mut self, deed: &Deed) -> Option<Yaml> {
        let inline = |keys: Vec<(&'static str, Yaml)>| Yaml::map(keys).inline();
        let (name, options) = match deed {
            Deed::Open { url } => ("navigate", Yaml::text(self.address(url))),
            Deed::Click { target } => ("click", inline(self.element(target, false))),
            Deed::Hover { target } => ("hover", inline(self.element(target, false))),
            Deed::Fill { target, text } => {
                let mut keys = self.element(target, true);
                keys.push(("text", Yaml::text(hole(&self.entered(Some(target), text.as_deref())))));
                ("type", inline(keys))
            }
            Deed::Type { text } => ("type", Yaml::text(hole(&self.entered(None, text.as_deref())))),
            Deed::Press { keys } => ("press", Yaml::text(literal(keys))),
            Deed::WaitText { text, gone } => {
                let gone = gone.then(|| ("gone", Yaml::value(true)));
                (
                    "wait",
                    inline(
                        [("text", Yaml::text(self.echo(text, false)))]
                            .into_iter()
                            .chain(gone)
                            .collect(),
                    ),
                )
            }
            Deed::WaitUrl { part } => {
                ("wait", inline(vec![("url", Yaml::text(self.echo(part, true)))]))
            }
            Deed::WaitSelector { selector } => {
                ("wait", inline(vec![("selector", Yaml::text(literal(selector)))]))
            }
            Deed::Confirm => ("evaluate", Yaml::text(CONFIRM)),
            Deed::Other { .. } => return None,
        };
        Some(Yaml::map([(name, options)]))
    }
}

/// The adapter for `site command` that takes `steps` again.
pub fn learn(site: &str, command: &str, steps: &[Step]) -> Result<Flow> {
    let deeds = essential(steps);
    let is_input = |deed: &Deed| {
        matches!(
            deed,
            Deed::Click { .. } | Deed::Fill { .. } | Deed::Type { .. } | Deed::Press { .. }
        )
    };
    let Some(last_input) = deeds.iter().rposition(is_input) else {
        return Err(Error::new(Code::EmptyResult, "the session has no click, fill or key that worked")
            .suggest("Do the task with `helve browser -s NAME ...` first; `helve browser -s NAME steps` shows what is kept."));
    };
    let mut writer =
        Writer { site, arguments: Arguments::default(), typed: Vec::new(), variables: Vec::new() };
    let mut pipeline: Vec<_> = deeds.iter().filter_map(|deed| writer.step(deed)).collect();
    pipeline.push(Yaml::map([("evaluate", Yaml::text(OUTCOME))]));

    let left = deeds.iter().filter(|deed| matches!(deed, Deed::Other { .. }));
    let mut warnings: Vec<_> =
        left.map(|deed| format!("left out, since no step repeats it: {deed}")).collect();
    warnings.dedup();
    if !deeds[last_input..].iter().any(|deed| {
        matches!(deed, Deed::WaitText { .. } | Deed::WaitUrl { .. } | Deed::WaitSelector { .. })
    }) {
        warnings.push("nothing checks what the last input brought about: end the session's work with `wait --text` or an `act` with `expect`".to_owned());
    }
    let Writer { arguments, variables, .. } = writer;
    let mut description = format!("{} on {site}, in a browser", command.replace(['-', '_'], " "));
    if let Some(first) = description.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    let required = arguments.0.iter().filter(|it| it.is_required).count();
    let declared = arguments.to_yaml(usize::from(required == 1));
    let file = [
        Some(("helve", Yaml::value(1))),
        Some(("description", Yaml::text(description))),
        Some(("type", Yaml::text("browser"))),
        Some(("strategy", Yaml::text("ui"))),
        (!variables.is_empty()).then(|| {
            ("availability", Yaml::map([("environment", Yaml::words(&variables))]).inline())
        }),
        Some(("operation_effect", Yaml::text(Effect::UnknownWrite.as_str()))),
        (!declared.is_empty()).then_some(("args", Yaml::Map(declared))),
        Some(("pipeline", Yaml::List(pipeline))),
    ];
    let comments =
        ["Learned from a browser session. If it changes nothing, change its effect to `read`."];
    Ok(Flow {
        text: Yaml::map(file.into_iter().flatten()).into_file(&comments),
        variables,
        warnings,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_may_be_named_in_any_script() {
        let deed = Deed::Press { keys: "Enter".to_owned() };
        let steps = [Step { deed, page: "https://shop.example/".to_owned() }];
        for (command, described) in [("add-item", "Add item on shop"), ("搜索", "搜索 on shop")]
        {
            let Flow { text, .. } = learn("shop", command, &steps).unwrap();
            assert!(text.contains(described), "{text}");
        }
    }
}
