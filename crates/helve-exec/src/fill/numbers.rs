//! What a number in a request counts or names. Most do neither: they measure a time or
//! a price, or belong to a product's name.

use helve_catalog::intent::Kind;
use helve_core::Effect;

use super::role::Role;
use super::{Filler, only, topic};

/// Words beside a number that make it a count of rows.
const BEFORE_COUNT: &[&str] =
    &["top", "first", "last", "latest", "newest", "recent", "best", "limit", "前", "最近", "最新"];
const AFTER_COUNT: &[&str] =
    &["top", "most", "latest", "newest", "recent", "best", "results", "rows", "条", "篇", "个"];

/// "in the last 2 sprints" is a period, whatever the noun.
const BEFORE_PERIOD: &[&str] = &["during", "from", "in", "over", "since", "within"];

/// A number before one of these measures something else, or is only a part of one.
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
    "dozen",
    "hundred",
    "thousand",
    "million",
    "秒",
    "分钟",
    "小时",
    "天",
    "周",
    "个月",
    "年",
    "页",
];

const ONES: [&str; 19] = [
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
];
const TENS: [&str; 8] =
    ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];

/// Words after which a number stands alone, where a noun would have made it a quantity.
const CONNECTIVES: &[&str] =
    &["and", "as", "at", "for", "from", "in", "now", "of", "on", "please", "to", "with"];

fn spelled(word: &str) -> Option<usize> {
    let tens = || TENS.iter().position(|tens| *tens == word).map(|at| 20 + 10 * at);
    ONES.iter().position(|ones| *ones == word).map(|at| at + 1).or_else(tens)
}

impl Filler<'_> {
    /// The count of rows that the piece at `at` is, if it is one.
    fn row_count(&self, at: usize) -> Option<usize> {
        let request = &self.request;
        let piece = request.pieces[at];
        let number = spelled(&request.word(at)).or(piece
            .text
            .parse()
            .ok()
            .filter(|_| piece.kind == Kind::Number))?;
        let (before, noun) = (request.word_before(at), request.word_after(at));
        let is_year = (1900..2100).contains(&number) && number != 2000;
        if is_year || request.precedes(at, UNITS) || spelled(&before).or(spelled(&noun)).is_some() {
            return None;
        }
        if request.follows(at, BEFORE_COUNT) {
            let phrase = if request.follows(at - 1, &["the"]) { at - 2 } else { at - 1 };
            let is_period = before == "last"
                && request.follows(phrase, BEFORE_PERIOD)
                && !self.is_own_word(&noun);
            return (!is_period).then_some(number);
        }
        // In "search for windows 11 stories" it is a part of the words.
        let is_in_topic = self.best_param(Role::Query).is_some()
            && (0..at).any(|at| request.follows(at, topic::CUES));
        let counts_rows =
            noun.ends_with('s') && self.is_own_word(&noun) && number < 1000 && !is_in_topic;
        (counts_rows || request.precedes(at, AFTER_COUNT)).then_some(number)
    }

    /// "top 5", "the three latest" and "10 stories".
    pub(super) fn count(&mut self) {
        let counts =
            self.request.open().into_iter().filter_map(|at| Some((at, self.row_count(at)?)));
        if let Some((at, number)) = only(counts)
            && let Some(param) = self.best_param(Role::Count)
        {
            let cue = self.request.follows(at, BEFORE_COUNT).then(|| at - 1);
            self.assign(param, &number.to_string(), cue.into_iter().chain([at]));
        }
    }

    /// Whether a number is the thing acted on, as in "item 8863" or "set it to 30".
    pub(super) fn stands_alone(&self, at: usize) -> bool {
        let (before, after) = (self.request.word_before(at), self.request.word_after(at));
        let is_read = self.contract.effect == Effect::Read;
        let is_introduced = match before.as_str() {
            "to" | "number" | "id" => true,
            "for" | "of" | "on" => is_read,
            word if CONNECTIVES.contains(&word) || BEFORE_COUNT.contains(&word) => false,
            word => is_read || self.is_own_word(word),
        };
        is_introduced && (after.is_empty() || CONNECTIVES.contains(&after.as_str()))
    }
}
