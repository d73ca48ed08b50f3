//! Arguments for an operation, taken from a request in plain words.
//!
//! A wrong argument is worse than a missing one. So a value is used only if its
//! argument's rules accept it, and only where no other value or argument fits as well.

mod numbers;
mod request;
mod role;
mod topic;

use helve_catalog::intent::{self, Kind, Piece};
use helve_core::{Contract, Object, Param, ParamType};
use serde_json::Value;

use self::request::{Request, is_same_word};
use self::role::{Fit, Role};
use crate::Host;
use crate::arguments::{self, Places};

const BEFORE_TARGET: &[&str] = &["to", "into", "as", "->"];
const BEFORE_CHOICE: &[&str] = &["by", "as", "to", "into", "in"];

/// The arguments whose choices are used as adjectives: "the closed tickets".
const ADJECTIVES: &[&str] = &["state", "status"];

/// Words that mean the same before a date, and as the name of an argument.
const DATE_LABELS: [&[&str]; 2] =
    [&["since", "from", "after", "start"], &["until", "to", "before", "end"]];

/// What a request says about one operation's arguments.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Filled {
    /// The arguments that it settles, in declaration order.
    pub args: Object,
    /// The required arguments that it does not.
    pub missing: Vec<String>,
    /// Values and flags in it that found no argument.
    pub unused: Vec<String>,
}

struct Filler<'a> {
    contract: &'a Contract,
    places: Places<'a>,
    request: Request<'a>,
    args: Object,
}

impl Host {
    /// Reads arguments for an operation out of `request`. It touches nothing.
    pub fn fill(&self, contract: &Contract, request: &str) -> Filled {
        let mut filler = Filler {
            contract,
            places: Places { env: &self.env, working_dir: &self.working_dir },
            request: Request::new(request, |word| has_word(&contract.id.words(), word)),
            args: Object::new(),
        };
        // From the surest evidence to the least sure.
        filler.flags();
        filler.count();
        filler.labelled();
        filler.by_role();
        filler.choices();
        filler.last_value();
        filler.topic();
        filler.finish()
    }
}

fn only<T>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items = items.into_iter();
    items.next().filter(|_| items.next().is_none())
}

fn has_word(text: &str, word: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric()).any(|own| is_same_word(own, word))
}

impl<'a> Filler<'a> {
    fn unset_params(&self) -> impl Iterator<Item = &'a Param> {
        self.contract.params.iter().filter(|param| !self.args.contains_key(&param.name))
    }

    /// Those that anything but their own flag may fill.
    fn open_params(&self) -> impl Iterator<Item = &'a Param> {
        self.unset_params().filter(|param| !param.ambient)
    }

    /// The open argument that has a role more clearly than any other.
    fn best_param(&self, role: Role) -> Option<&'a Param> {
        let fits = self.open_params().filter_map(|p| Some(((role.fit(p)?, p.is_needed()), p)));
        let fits: Vec<((Fit, bool), _)> = fits.collect();
        let best = fits.iter().map(|(fit, _)| *fit).max()?;
        only(fits.into_iter().filter(|(fit, _)| *fit == best)).map(|(_, param)| param)
    }

    /// Whether the operation's name or description has this word.
    fn is_own_word(&self, word: &str) -> bool {
        has_word(&self.contract.id.words(), word) || has_word(&self.contract.description, word)
    }

    fn checked(&self, param: &Param, text: &str) -> Option<Value> {
        let value = arguments::from_word(param, text).ok()?;
        arguments::check_value(param, &value, &self.places).ok().map(|()| value)
    }

    /// Gives `param` the value `text`, which the pieces `from` spell, if its rules allow.
    fn assign(&mut self, param: &Param, text: &str, from: impl IntoIterator<Item = usize>) {
        if let Some(value) = self.checked(param, text) {
            self.args.insert(param.name.clone(), value);
            self.request.spend(from);
        }
    }

    /// What a piece stands for. Once it is quoted, no shell expands a `~` or a variable in it.
    fn meaning(&self, at: usize) -> Option<String> {
        let Piece { kind, text, .. } = self.request.pieces[at];
        match kind {
            Kind::Path if text.starts_with(['~', '$']) => {
                let rest = text.strip_prefix("~/").or(text.strip_prefix("$HOME/"))?;
                Some(self.places.env.user_home()?.join(rest).to_str()?.to_owned())
            }
            Kind::Identifier => Some(intent::sigil(text).map_or(text, |(_, name)| name).to_owned()),
            Kind::Quoted => Some(text.replace("\\\"", "\"")),
            _ => Some(text.to_owned()),
        }
    }

    /// As `assign`, for the value at `at` and the piece that labels it.
    fn assign_piece(&mut self, param: &Param, at: usize, label: Option<usize>) {
        if let Some(text) = self.meaning(at) {
            self.assign(param, &text, label.into_iter().chain([at]));
        }
    }

    /// `--sort date`, `sort=date` and `--staged`.
    fn flags(&mut self) {
        for at in self.request.open() {
            let Piece { kind: Kind::Flag, text: name, .. } = self.request.pieces[at] else {
                continue;
            };
            let Some(param) = only(self.unset_params().filter(|p| is_same_word(&p.name, name)))
            else {
                continue;
            };
            let next = self.request.pieces.get(at + 1).filter(|next| next.kind != Kind::Flag);
            if param.ty == ParamType::Bool
                && next.is_none_or(|next| arguments::boolean(next.text).is_none())
            {
                self.assign(param, "true", [at]);
            } else if next.is_some() {
                self.assign_piece(param, at + 1, Some(at));
            }
        }
    }

    /// The open argument that the word at `label` names, for a value of this kind.
    fn labelled_param(&self, label: usize, kind: Kind) -> Option<&'a Param> {
        let word =
            Some(self.request.word(label)).filter(|word| word != "into").unwrap_or("to".to_owned());
        let named = |name: &str| self.open_params().find(|param| is_same_word(&param.name, name));
        let alike = DATE_LABELS.iter().find(|labels| labels.contains(&word.as_str()));
        match (kind, alike) {
            (Kind::Date, Some(labels)) => {
                named(&word).or_else(|| only(labels.iter().filter_map(|l| named(l))))
            }
            // Before a path, "to" and "from" are prose, and the arguments are formats.
            (Kind::Path, Some(_)) => None,
            _ => named(&word),
        }
    }

    /// `subject "Hello"`, `id 123` and `800 width`.
    fn labelled(&mut self) {
        for at in self.request.values() {
            let kind = self.request.pieces[at].kind;
            let is_unit =
                kind == Kind::Number && !self.request.precedes(at, &["to", "from", "into"]);
            let labels = at.checked_sub(1).into_iter().chain(is_unit.then_some(at + 1));
            let named = labels
                .into_iter()
                .find_map(|label| Some((self.labelled_param(label, kind)?, label)));
            if let Some((param, label)) = named {
                self.assign_piece(param, at, Some(label));
            }
        }
    }

    /// Whether a value is what to search for, whatever it looks like.
    fn is_sought(&self, at: usize) -> bool {
        self.request.pieces[at].is_quoted
            && self.request.follows(at, topic::CUES)
            && self.best_param(Role::Query).is_some()
    }

    fn role(&self, at: usize) -> Option<Role> {
        let has_output = self.contract.params.iter().any(|param| Role::Output.fit(param).is_some());
        match Role::of(self.request.pieces[at]) {
            _ if self.is_sought(at) => Some(Role::Query),
            Some(Role::Input) if has_output && self.request.follows(at, BEFORE_TARGET) => {
                Some(Role::Output)
            }
            Some(Role::Email) if self.request.follows(at, &["from", "cc", "bcc"]) => None,
            Some(Role::Date)
                if DATE_LABELS.iter().any(|labels| self.request.follows(at, labels)) =>
            {
                None
            }
            role => role,
        }
    }

    /// The one URL for the one argument that takes a URL, and so on.
    fn by_role(&mut self) {
        for role in Role::OF_VALUES {
            let mut found = self.request.values();
            found.retain(|&at| self.role(at) == Some(role));
            let Some(param) = self.best_param(role) else { continue };
            let items = found.iter().map(|&at| self.meaning(at).filter(|text| !text.contains(',')));
            match (found.as_slice(), items.collect::<Option<Vec<_>>>()) {
                (&[at], _) => self.assign_piece(param, at, None),
                ([_, ..], Some(items)) if param.ty == ParamType::StrList => {
                    self.assign(param, &items.join(","), found)
                }
                _ => {}
            }
        }
    }

    /// The argument that has the piece at `at` among its choices, and that choice.
    fn choice(&self, at: usize) -> Option<(&'a Param, &'a str)> {
        let Piece { kind, text, .. } = self.request.pieces[at];
        let of = |param: &'a Param| {
            let mut choices = param.rules.choices.iter().filter_map(Value::as_str);
            Some((param, choices.find(|choice| choice.eq_ignore_ascii_case(text))?))
        };
        if let Some(param) = at.checked_sub(1).and_then(|label| self.labelled_param(label, kind)) {
            return of(param);
        }
        only(self.open_params().filter_map(of)).filter(|(param, _)| {
            self.request.follows(at, BEFORE_CHOICE)
                || param.is_needed()
                || ADJECTIVES.contains(&param.name.as_str())
        })
    }

    /// "sorted by date", where `date` is one of an argument's choices.
    fn choices(&mut self) {
        let found: Vec<_> =
            self.request.open().into_iter().filter_map(|at| Some((at, self.choice(at)?))).collect();
        for param in &self.contract.params {
            if let Some((at, (_, choice))) =
                only(found.iter().filter(|(_, (own, _))| own.name == param.name))
            {
                self.assign(param, choice, [*at]);
            }
        }
    }

    /// The one value that is left, for the one argument that still needs one.
    fn last_value(&mut self) {
        let values = self.request.values();
        let quoted =
            values.iter().copied().filter(|&at| self.request.pieces[at].kind == Kind::Quoted);
        let Some(at) = only(values.iter().copied()).or(only(quoted)) else { return };
        let kind = self.request.pieces[at].kind;
        let Some(text) = self.meaning(at).filter(|_| kind != Kind::Number || self.stands_alone(at))
        else {
            return;
        };
        let fits =
            |param: &&Param| role::could_be(kind, param) && self.checked(param, &text).is_some();
        let (needed, optional): (Vec<_>, Vec<_>) =
            self.open_params().filter(fits).partition(|p| p.is_needed());
        let param = match needed[..] {
            [] => only(optional.into_iter().filter(|param| Role::Query.fit(param).is_some())),
            _ => only(needed),
        };
        param.into_iter().for_each(|param| self.assign(param, &text, [at]));
    }

    fn finish(mut self) -> Filled {
        let missing = self.open_params().filter(|param| param.is_needed());
        let missing = missing.map(|param| param.name.clone()).collect();
        let declared = self.contract.params.iter();
        let args = declared.filter_map(|param| self.args.remove_entry(&param.name)).collect();
        Filled { args, missing, unused: self.request.unused() }
    }
}
