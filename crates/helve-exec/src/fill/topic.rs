//! Unquoted words as an argument: "search the wiki for ash trees". Where they begin and
//! end is a guess, so only an operation that reads gets them.

use helve_catalog::intent::Kind;
use helve_core::Effect;

use super::request::is_same_word;
use super::role::{self, Role};
use super::{Filler, only};

/// The words that lead up to what is searched for.
pub(super) const CUES: &[&str] = &["for", "about", "mentioning", "regarding"];
const CHINESE_CUES: &[&str] = &["搜索", "查找", "搜一下"];

/// After its first word, one of these shows that a topic runs into a condition.
const CONDITIONS: &[&str] = &[
    "after", "at", "before", "by", "from", "in", "on", "since", "sorted", "that", "then", "using",
    "via", "which", "with",
];

/// Words that start with one of these describe what is wanted, and do not name it.
const VAGUE: &[&str] = &[
    "a",
    "all",
    "an",
    "any",
    "anything",
    "it",
    "me",
    "my",
    "now",
    "some",
    "something",
    "that",
    "them",
    "these",
    "this",
    "today",
    "tomorrow",
    "us",
];

impl Filler<'_> {
    /// Where the words for a query start.
    fn after_cue(&self) -> Option<usize> {
        (0..self.request.len()).rfind(|&at| self.request.follows(at, CUES))
    }

    /// Where the words start in "summary of Alan Turing", or in "wikipedia search ash", which
    /// is a command line already.
    fn after_command(&self) -> Option<usize> {
        let (request, id) = (&self.request, &self.contract.id);
        let last_word = id.command().rsplit(['-', '_']).next()?;
        let at = (0..request.len()).find(|&at| is_same_word(&request.word(at), last_word))?;
        let typed: String = (0..=at).map(|at| request.word(at)).collect();
        let start = match request.word_after(at).as_str() {
            "for" | "of" => at + 2,
            _ if is_same_word(&typed, &format!("{}{}", id.site(), id.command())) => at + 1,
            _ => return None,
        };
        let first = request.word(start);
        (first != "the" && !CONDITIONS.contains(&first.as_str()) && !CUES.contains(&first.as_str()))
            .then_some(start)
    }

    /// Where words that begin at `start` end, if that is clear and they name something.
    fn end_of_words(&self, start: usize) -> Option<usize> {
        let request = &self.request;
        let is_condition = |at: usize| CONDITIONS.contains(&request.word(at).as_str());
        let is_own = |at: usize| self.is_own_word(&request.word(at));
        let mut end =
            (start..request.len()).find(|&at| request.is_used(at)).unwrap_or(request.len());
        // What names the site or leads up to another argument is no part of them.
        if let Some(at) = (start + 1..end).find(|&at| is_condition(at)) {
            end = (at..end).all(|at| is_condition(at) || is_own(at)).then_some(at)?;
        }
        while end > start && request.follows(end, &["please", "and"]) {
            end -= 1;
        }
        let is_vague = VAGUE.contains(&request.word(start).as_str())
            || (start..end).all(|at| is_own(at) || request.word(at) == "the");
        let is_plain =
            |at: usize| !request.pieces[at].is_quoted && request.pieces[at].kind != Kind::Flag;
        (!is_vague && (start..end).all(is_plain)).then_some(end)
    }

    /// 在维基百科搜索人工智能, which is one piece. A 的 would make the words a description.
    fn chinese_topic(&self) -> Option<(&str, usize)> {
        let last = self.request.len().checked_sub(1).filter(|&at| !self.request.is_used(at))?;
        let text = self.request.pieces[last].text;
        let (_, words) = CHINESE_CUES.iter().find_map(|cue| text.rsplit_once(cue))?;
        let words = words.trim_start_matches("一下");
        (!words.is_empty() && !words.contains('的')).then_some((words, last))
    }

    pub(super) fn topic(&mut self) {
        let needed = only(self.open_params().filter(|param| param.is_needed()));
        let Some(param) = needed.filter(|_| self.contract.effect == Effect::Read) else { return };
        let is_query = Role::Query.fit(param).is_some();
        let start = match (is_query, role::is_a_name(param)) {
            (true, _) => self.after_cue().or_else(|| self.after_command()),
            (_, true) => self.after_command(),
            _ => None,
        };
        if let Some((start, end)) = start.and_then(|start| Some((start, self.end_of_words(start)?)))
        {
            let is_prose = (start..end).all(|at| self.request.pieces[at].kind == Kind::Word);
            if is_query || is_prose {
                self.assign(param, self.request.span(start, end - 1), start..end);
            }
        } else if let Some((words, at)) = self.chinese_topic().filter(|_| is_query) {
            self.assign(param, &String::from(words), [at]);
        }
    }
}
