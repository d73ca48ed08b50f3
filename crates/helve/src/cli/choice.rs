//! Flags that take one of a few words.

use std::ffi::OsStr;
use std::str::FromStr;

use clap::builder::{PossibleValue, TypedValueParser};

/// Reads a value in its own way, and knows some words that it takes. They are for completions and
/// the reference: help and errors name them in the flag's own text. Give its flag
/// `hide_possible_values`, or help shows an empty list.
#[derive(Clone)]
pub(crate) struct Choice<T> {
    words: Vec<String>,
    read: fn(&str) -> Result<T, String>,
}

impl<T> Choice<T> {
    pub(crate) fn new(
        words: impl IntoIterator<Item = impl ToString>,
        read: fn(&str) -> Result<T, String>,
    ) -> Self {
        Self { words: words.into_iter().map(|word| word.to_string()).collect(), read }
    }
}

pub(crate) fn one_of<T: FromStr<Err = String>>(words: &[&str]) -> Choice<T> {
    Choice::new(words, str::parse)
}

impl<T: Clone + Send + Sync + 'static> TypedValueParser for Choice<T> {
    type Value = T;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        word: &OsStr,
    ) -> Result<T, clap::Error> {
        self.read.parse_ref(command, arg, word)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(self.words.iter().map(|word| PossibleValue::new(word).hide(true))))
    }
}
