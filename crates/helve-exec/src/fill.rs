//! Arguments for an operation, taken from a request in plain words.
//!
//! A wrong argument is worse than a missing one. So a value is used only if its
//! argument's rules accept it, and only where no other value or argument fits as well.

mod role;

use helve_catalog::intent::{self, Kind, Piece};
use helve_core::{Contract, Effect, Object, Param, ParamType};
use serde_json::Value;

use self::role::{Fit, Role};
use crate::Host;
use crate::arguments::{self, Places};

/// Words beside a number that make it a count of rows.
const BEFORE_COUNT: &[&str] =
    &["top", "first", "last", "latest", "newest", "recent", "best", "limit", "前", "最近", "最新"];
const AFTER_COUNT: &[&str] =
    &["top", "most", "latest", "newest", "recent", "best", "results", "rows", "条", "篇", "个"];

/// A number before one of these measures something other than rows.
const UNITS: &[&str] = &[
    "second",
    "minute",
    "hour",
    "day",
    "week",
    "month",
    "year",
    "page",
    "character",
    "percent",
    "秒",
    "分钟",
    "小时",
    "天",
    "周",
    "个月",
    "年",
    "页",
];

const NUMBER_WORDS: [&str; 12] = [
    "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
    "twelve",
];

const BEFORE_TARGET: &[&str] = &["to", "into", "as", "->"];
const BEFORE_CHOICE: &[&str] = &["by", "as", "to", "into", "in"];
const BEFORE_TOPIC: &[&str] = &["for", "about", "mentioning", "regarding"];

/// After its first word, one of these shows that a topic runs into a condition.
const ENDS_TOPIC: &[&str] = &[
    "after", "at", "before", "by", "from", "in", "on", "since", "sorted", "that", "then", "using",
    "via", "which", "with",
];

/// A topic that starts with one of these describes what is wanted, and does not name it.
const VAGUE: &[&str] = &[
    "a",
    "an",
    "any",
    "anything",
    "it",
    "me",
    "my",
    "some",
    "something",
    "that",
    "them",
    "these",
    "this",
    "us",
];

/// What a request says about one operation's arguments.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Filled {
    /// The arguments that it settles, in declaration order.
    pub args: Object,
    /// The required arguments that it does not.
    pub missing: Vec<String>,
    /// Values in it that found no argument.
    pub unused: Vec<String>,
}

struct Filler<'a> {
    contract: &'a Contract,
    places: Places<'a>,
    request: &'a str,
    pieces: Vec<Piece<'a>>,
    is_used: Vec<bool>,
    args: Object,
}

impl Host {
    /// Reads arguments for an operation out of `request`. It touches nothing.
    pub fn fill(&self, contract: &Contract, request: &str) -> Filled {
        let pieces = intent::pieces(request);
        let mut filler = Filler {
            contract,
            places: Places { env: &self.env, working_dir: &self.working_dir },
            request,
            is_used: vec![false; pieces.len()],
            pieces,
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

/// Whether two words are the same but for case, separators and a plural.
fn is_same_word(a: &str, b: &str) -> bool {
    let plain = |word: &str| word.trim_end_matches('s').replace(['-', '_'], "").to_lowercase();
    plain(a) == plain(b)
}

impl<'a> Filler<'a> {
    fn open_params(&self) -> impl Iterator<Item = &'a Param> {
        self.contract.params.iter().filter(|param| !self.args.contains_key(&param.name))
    }

    fn unused(&self) -> impl Iterator<Item = usize> {
        (0..self.pieces.len()).filter(|&at| !self.is_used[at])
    }

    /// The unused pieces that are not prose.
    fn values(&self) -> Vec<usize> {
        self.unused()
            .filter(|&at| !matches!(self.pieces[at].kind, Kind::Word | Kind::Flag))
            .collect()
    }

    /// The word at `at`, in lower case. Empty for a value, and past either end.
    fn word(&self, at: Option<usize>) -> String {
        let piece = at.and_then(|at| self.pieces.get(at)).filter(|piece| piece.kind == Kind::Word);
        piece.map(|piece| piece.text.to_lowercase()).unwrap_or_default()
    }

    fn follows(&self, at: usize, cues: &[&str]) -> bool {
        let word = self.word(at.checked_sub(1));
        cues.iter().any(|cue| word == *cue || (!cue.is_ascii() && word.ends_with(cue)))
    }

    fn precedes(&self, at: usize, cues: &[&str]) -> bool {
        let word = self.word(Some(at + 1));
        cues.iter()
            .any(|cue| is_same_word(&word, cue) || (!cue.is_ascii() && word.starts_with(cue)))
    }

    /// Whether the operation's name or description has this word.
    fn is_own_word(&self, word: &str) -> bool {
        let Contract { id, description, .. } = self.contract;
        let own = [id.site(), id.command(), description].into_iter();
        let mut own = own.flat_map(|text| text.split(|c: char| !c.is_alphanumeric()));
        !word.is_empty() && own.any(|own| is_same_word(own, word))
    }

    fn checked(&self, param: &Param, text: &str) -> Option<Value> {
        let value = arguments::from_word(param, text).ok()?;
        arguments::check_value(param, &value, &self.places).ok().map(|()| value)
    }

    /// Gives `param` the value `text`, which the pieces `from` spell, if its rules allow.
    fn assign(&mut self, param: &Param, text: &str, from: impl IntoIterator<Item = usize>) {
        if let Some(value) = self.checked(param, text) {
            self.args.insert(param.name.clone(), value);
            from.into_iter().for_each(|at| self.is_used[at] = true);
        }
    }

    fn assign_piece(&mut self, param: &Param, at: usize) {
        let Piece { kind, text, .. } = self.pieces[at];
        let text = if kind == Kind::Identifier { role::bare(text) } else { text };
        // The shell will not expand a `~` that is quoted, and neither will a program.
        let home = self.places.env.user_home().filter(|_| kind == Kind::Path);
        match home.zip(text.strip_prefix("~/")) {
            Some((home, rest)) => self.assign(param, &home.join(rest).to_string_lossy(), [at]),
            None => self.assign(param, text, [at]),
        }
    }

    /// `--sort date`, `sort=date` and `--staged`.
    fn flags(&mut self) {
        for at in 0..self.pieces.len() {
            let Piece { kind: Kind::Flag, text: name, .. } = self.pieces[at] else { continue };
            let Some(param) = only(self.open_params().filter(|p| is_same_word(&p.name, name)))
            else {
                continue;
            };
            let next = self.pieces.get(at + 1).filter(|next| next.kind != Kind::Flag);
            match next.map(|next| next.text) {
                next if param.ty == ParamType::Bool
                    && next.and_then(arguments::boolean).is_none() =>
                {
                    self.assign(param, "true", [at]);
                }
                Some(_) => {
                    self.assign_piece(param, at + 1);
                    self.is_used[at] = self.is_used[at + 1];
                }
                None => {}
            }
        }
    }

    /// "top 5", "the three latest" and "10 stories".
    fn count(&mut self) {
        let count = |at: usize| {
            let spelled = NUMBER_WORDS.iter().position(|word| *word == self.word(Some(at)));
            let Piece { kind, text, .. } = self.pieces[at];
            let number: u32 = match spelled {
                Some(position) => u32::try_from(position + 1).ok()?,
                None => text.parse().ok().filter(|_| kind == Kind::Number)?,
            };
            let noun = self.word(Some(at + 1));
            let counts_rows = noun.ends_with('s') && self.is_own_word(&noun) && number < 1000;
            let is_count = self.follows(at, BEFORE_COUNT) || self.precedes(at, AFTER_COUNT);
            let is_year = (1900..2100).contains(&number) && number != 2000;
            ((is_count || counts_rows) && !is_year && !self.precedes(at, UNITS))
                .then_some((at, number))
        };
        if let Some((at, number)) = only(self.unused().filter_map(count))
            && let Some(param) = self.best_param(Role::Count)
        {
            let cue = self.follows(at, BEFORE_COUNT).then(|| at - 1);
            self.assign(param, &number.to_string(), cue.into_iter().chain([at]));
        }
    }

    /// `subject "Hello"`, `id 123` and `800 width`.
    fn labelled(&mut self) {
        for at in self.values() {
            let after = (self.pieces[at].kind == Kind::Number).then_some(at + 1);
            let named = [at.checked_sub(1), after].into_iter().find_map(|label| {
                let word = self.word(label);
                let is_named = |param: &&Param| is_same_word(&param.name, &word);
                Some((self.open_params().find(is_named)?, label?))
            });
            // "to" and "from" are prose more often than labels.
            let is_label = |param: &Param| {
                !["to", "from"].contains(&param.name.as_str()) || self.pieces[at].kind != Kind::Path
            };
            if let Some((param, label)) = named.filter(|(param, _)| is_label(param)) {
                self.assign_piece(param, at);
                self.is_used[label] = self.is_used[at];
            }
        }
    }

    /// The open argument that has a role more clearly than any other.
    fn best_param(&self, role: Role) -> Option<&'a Param> {
        let fits = self.open_params().filter_map(|param| Some((role.fit(param)?, param)));
        let fits: Vec<((Fit, bool), _)> = fits.map(|(fit, p)| ((fit, p.is_needed()), p)).collect();
        let best = fits.iter().map(|(fit, _)| *fit).max()?;
        only(fits.into_iter().filter(|(fit, _)| *fit == best)).map(|(_, param)| param)
    }

    fn role(&self, at: usize) -> Option<Role> {
        let role = Role::of(self.pieces[at])?;
        let is_target = role == Role::Input && self.follows(at, BEFORE_TARGET);
        let has_output = self.contract.params.iter().any(|p| Role::Output.fit(p).is_some());
        Some(if is_target && has_output { Role::Output } else { role })
    }

    /// The one URL for the one argument that takes a URL, and so on.
    fn by_role(&mut self) {
        for role in Role::OF_VALUES {
            let mut found = self.values();
            found.retain(|&at| self.role(at) == Some(role));
            let Some(param) = self.best_param(role) else { continue };
            let texts: Vec<_> = found.iter().map(|&at| self.pieces[at].text).collect();
            match found[..] {
                [] => {}
                [at] => self.assign_piece(param, at),
                _ if param.ty == ParamType::StrList && !texts.concat().contains([',', '~']) => {
                    self.assign(param, &texts.join(","), found);
                }
                _ => {}
            }
        }
    }

    /// "sorted by date", where `date` is one of an argument's choices.
    fn choices(&mut self) {
        for param in self.open_params().collect::<Vec<_>>() {
            let named = self.unused().filter_map(|at| {
                let is_it = |choice: &&str| choice.eq_ignore_ascii_case(self.pieces[at].text);
                let choice = param.rules.choices.iter().filter_map(Value::as_str).find(is_it)?;
                let is_cued = self.follows(at, BEFORE_CHOICE) || self.follows(at, &[&param.name]);
                (is_cued || param.is_needed()).then_some((at, choice))
            });
            if let Some((at, choice)) = only(named) {
                self.assign(param, choice, [at]);
            }
        }
    }

    /// The one value that is left, for the one argument that still needs one.
    fn last_value(&mut self) {
        let values = self.values();
        let quoted = values.iter().copied().filter(|&at| self.pieces[at].kind == Kind::Quoted);
        let Some(at) = only(values.iter().copied()).or(only(quoted)) else { return };
        let piece = self.pieces[at];
        let fitting: Vec<_> = self
            .open_params()
            .filter(|param| role::could_be(piece, param))
            .filter(|param| {
                self.checked(param, piece.text)
                    .or(self.checked(param, role::bare(piece.text)))
                    .is_some()
            })
            .collect();
        let needed: Vec<_> = fitting.iter().copied().filter(|param| param.is_needed()).collect();
        let param = match needed[..] {
            [param] => Some(param),
            [] if piece.kind == Kind::Quoted => {
                only(fitting.into_iter().filter(|param| Role::Query.fit(param).is_some()))
            }
            _ => None,
        };
        param.into_iter().for_each(|param| self.assign_piece(param, at));
    }

    /// "search the wiki for ash trees": the plain words that end a request for a search.
    fn topic(&mut self) {
        let is_search = |param: &&Param| param.is_needed() && self.contract.effect == Effect::Read;
        let Some(param) = self.best_param(Role::Query).filter(is_search) else { return };
        let Some(start) = (0..self.pieces.len()).rfind(|&at| self.follows(at, BEFORE_TOPIC)) else {
            return;
        };
        let mut end =
            (start..self.pieces.len()).find(|&at| self.is_used[at]).unwrap_or(self.pieces.len());
        let word = |at| self.word(Some(at));
        // What names the site or leads up to another argument is no part of the topic.
        if let Some(at) = (start + 1..end).find(|&at| ENDS_TOPIC.contains(&word(at).as_str())) {
            let is_spent =
                |at| ENDS_TOPIC.contains(&word(at).as_str()) || self.is_own_word(&word(at));
            if !(at..end).all(is_spent) {
                return;
            }
            end = at;
        }
        while end > start && self.follows(end, &["please", "and"]) {
            end -= 1;
        }
        let is_plain = |piece: &Piece<'_>| !matches!(piece.kind, Kind::Quoted | Kind::Flag);
        if VAGUE.contains(&word(start).as_str())
            || (start..end).all(|at| self.is_own_word(&word(at)) || word(at) == "the")
            || !self.pieces[start..end].iter().all(is_plain)
        {
            return;
        }
        let (first, last) = (self.pieces[start], self.pieces[end - 1]);
        self.assign(param, &self.request[first.at..last.at + last.text.len()], start..end);
    }

    fn finish(mut self) -> Filled {
        let missing = self.open_params().filter(|param| param.is_needed());
        let missing = missing.map(|param| param.name.clone()).collect();
        let unused = self.values().into_iter().map(|at| self.pieces[at].text.to_owned()).collect();
        let declared = self.contract.params.iter();
        let args = declared.filter_map(|param| self.args.remove_entry(&param.name)).collect();
        Filled { args, missing, unused }
    }
}
