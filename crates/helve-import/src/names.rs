//! Names for commands and arguments, made from other people's and never given twice.

use std::collections::HashSet;

use heck::ToKebabCase;
use helve_core::Param;
use helve_core::text::numbered;
use helve_exec::arguments::LIMIT;

/// Leaves room for a number within the limit of a name.
const MAX_CHARS: usize = 90;

/// The kebab-case words that are taken.
#[derive(Default)]
pub(crate) struct Names(HashSet<String>);

impl Names {
    /// `wanted` in kebab case, with a number after it if that is taken.
    pub(crate) fn command(&mut self, wanted: &str) -> String {
        let stem: String = wanted.to_kebab_case().chars().take(MAX_CHARS).collect();
        // A lower-cased letter may bring a combining mark with it.
        let stem = stem.replace(|c: char| !c.is_alphanumeric() && c != '-', "");
        let stem = if stem.is_empty() { "unnamed" } else { stem.trim_end_matches('-') };
        numbered(stem).find(|name| self.0.insert(name.clone())).unwrap_or_default()
    }

    /// `wanted` as it is spelled if its flag is free, and else with `place` before it.
    pub(crate) fn argument(&mut self, wanted: &str, place: &str) -> String {
        let flag = Param::verbatim_flag(wanted);
        if flag.is_empty() || !self.0.insert(flag.clone()) {
            return self.command(&format!("{place} {wanted}")).replace('-', "_");
        }
        // Every operation has a `--limit`, and only this spelling replaces it.
        if flag == LIMIT { flag } else { wanted.to_owned() }
    }
}

#[cfg(test)]
mod tests {
    use helve_core::OpId;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn names_keep_their_spelling_until_they_clash() {
        let mut names = Names::default();
        let given =
            ["petId", "pet_id", "pet-id", "$", "Limit"].map(|name| names.argument(name, "query"));
        assert_eq!(given, ["petId", "query_pet_id", "query_pet_id_2", "query", "limit"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn any_words_give_valid_and_distinct_names(words in prop::collection::vec("[aAİ1斧/ _.-]{0,4}|.{80,120}", 1..12)) {
            let (mut commands, mut arguments) = (Names::default(), Names::default());
            let (mut seen, mut flags) = (HashSet::new(), HashSet::new());
            for word in &words {
                let command = commands.command(word);
                prop_assert!(OpId::is_name(&command) && seen.insert(command));
                prop_assert!(flags.insert(arguments.argument(word, "body").to_kebab_case()));
            }
        }
    }
}
