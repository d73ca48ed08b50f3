//! A request's pieces, with what their neighbours say about them and which are spent.

use helve_catalog::intent::{self, Kind, Piece};

/// What follows one of these is not wanted, so nothing is taken from it.
const NEGATIONS: &[&str] = &[
    "but",
    "don't",
    "dont",
    "except",
    "excluding",
    "keep",
    "never",
    "no",
    "not",
    "unless",
    "without",
    "不要",
    "除了",
    "保留",
];

pub(super) struct Request<'a> {
    text: &'a str,
    pub(super) pieces: Vec<Piece<'a>>,
    is_used: Vec<bool>,
    /// The number of pieces before the first negation.
    affirmed: usize,
}

/// Whether two words are the same but for case, separators and a plural.
pub(super) fn is_same_word(a: &str, b: &str) -> bool {
    let plain = |word: &str| word.to_lowercase().trim_end_matches('s').replace(['-', '_'], "");
    !a.is_empty() && plain(a) == plain(b)
}

impl<'a> Request<'a> {
    /// `is_name` tells a word of the operation's own name, which negates nothing.
    pub(super) fn new(text: &'a str, is_name: impl Fn(&str) -> bool) -> Self {
        let pieces = intent::pieces(text);
        let mut request = Self { text, is_used: vec![false; pieces.len()], affirmed: 0, pieces };
        let negates = |at: &usize| {
            let word = request.word(*at);
            !is_name(&word)
                && NEGATIONS.iter().any(|no| word == *no || (!no.is_ascii() && word.contains(no)))
        };
        request.affirmed = (0..request.len()).find(negates).unwrap_or(request.len());
        request
    }

    pub(super) fn len(&self) -> usize {
        self.pieces.len()
    }

    pub(super) fn is_used(&self, at: usize) -> bool {
        self.is_used[at]
    }

    pub(super) fn spend(&mut self, pieces: impl IntoIterator<Item = usize>) {
        pieces.into_iter().for_each(|at| self.is_used[at] = true);
    }

    /// The pieces that may yet become arguments.
    pub(super) fn open(&self) -> Vec<usize> {
        (0..self.affirmed).filter(|&at| !self.is_used[at]).collect()
    }

    /// Those of them that are not prose.
    pub(super) fn values(&self) -> Vec<usize> {
        let mut open = self.open();
        open.retain(|&at| !matches!(self.pieces[at].kind, Kind::Word | Kind::Flag));
        open
    }

    /// Every value and flag that became no argument, as it was written.
    pub(super) fn unused(&self) -> Vec<String> {
        let unused = self
            .pieces
            .iter()
            .zip(&self.is_used)
            .filter(|(piece, is_used)| piece.kind != Kind::Word && !**is_used);
        unused
            .map(|(piece, _)| {
                format!("{}{}", if piece.kind == Kind::Flag { "--" } else { "" }, piece.text)
            })
            .collect()
    }

    /// The word at `at`, in lower case. Empty for a value, and past the end.
    pub(super) fn word(&self, at: usize) -> String {
        let piece = self.pieces.get(at).filter(|piece| piece.kind == Kind::Word);
        piece.map(|piece| piece.text.to_lowercase()).unwrap_or_default()
    }

    pub(super) fn word_before(&self, at: usize) -> String {
        at.checked_sub(1).map(|at| self.word(at)).unwrap_or_default()
    }

    /// The word after `at`, unless punctuation comes first.
    pub(super) fn word_after(&self, at: usize) -> String {
        let Piece { text, at: start, .. } = self.pieces[at];
        let gap = self.pieces.get(at + 1).map(|next| &self.text[start + text.len()..next.at]);
        if gap.is_some_and(|gap| gap.trim().is_empty()) { self.word(at + 1) } else { String::new() }
    }

    pub(super) fn follows(&self, at: usize, cues: &[&str]) -> bool {
        let word = self.word_before(at);
        cues.iter().any(|cue| word == *cue || (!cue.is_ascii() && word.ends_with(cue)))
    }

    pub(super) fn precedes(&self, at: usize, cues: &[&str]) -> bool {
        let word = self.word_after(at);
        cues.iter()
            .any(|cue| is_same_word(&word, cue) || (!cue.is_ascii() && word.starts_with(cue)))
    }

    /// The text from one piece to another, as it was written.
    pub(super) fn span(&self, first: usize, last: usize) -> &'a str {
        let (first, last) = (self.pieces[first], self.pieces[last]);
        &self.text[first.at..last.at + last.text.len()]
    }
}
