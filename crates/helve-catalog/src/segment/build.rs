//! Writing a segment. What one search reads of many records is kept together, so that
//! it lies on few pages.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use helve_core::Contract;

use super::{Record, Root, STEPS, Site, Span, Term, Traits};
use crate::document::Analyst;
use crate::listing::Entry;
use crate::sealed::{self, Piece, narrow};
use crate::table::Word;
use crate::vector::Sum;
use crate::watch::Watch;

/// An operation is boilerplate if this many sites have it, with descriptions that start alike.
const BOILERPLATE_SITES: usize = 10;
const BOILERPLATE_CHARS: usize = 20;

/// A site as it was read.
pub(crate) struct Listed<'a> {
    pub(crate) name: &'a str,
    pub(crate) watch: Watch<&'a [u8]>,
    /// Sorted.
    pub(crate) entries: &'a [Entry],
}

fn steps(amount: f32) -> u8 {
    (amount * STEPS).round() as u8
}

fn likeness(contract: &Contract) -> (&str, String) {
    (contract.id.command(), contract.description.chars().take(BOILERPLATE_CHARS).collect())
}

impl Root {
    fn store(&mut self, text: &str) -> Span {
        let start = narrow(self.text.len());
        self.text.extend_from_slice(text.as_bytes());
        Span { start, end: narrow(self.text.len()) }
    }
}

/// The segment of `sites`, which are sorted by name.
pub(crate) fn build(sites: &[Listed<'_>]) -> Vec<u8> {
    let entries = || sites.iter().flat_map(|site| site.entries);
    let mut repeats = HashMap::<_, usize>::new();
    for contract in entries().filter_map(|entry| entry.contract.as_ref().ok()) {
        *repeats.entry(likeness(contract)).or_default() += 1;
    }

    let (mut root, mut block) = (Root::default(), Vec::new());
    let mut labels = HashMap::new();
    let mut label = |root: &mut Root, text| *labels.entry(text).or_insert_with(|| root.store(text));
    let mut first = 0;
    for Listed { name, watch, entries } in sites {
        let (name, records) =
            (root.store(name), Span { start: first, end: first + narrow(entries.len()) });
        let files = Piece::append(&mut block, watch.files);
        let loaded = entries.iter().find_map(|entry| entry.contract.as_ref().ok());
        let [kind, auth] = loaded
            .map_or(["", ""], |c| [&c.kind, c.auth.as_str()])
            .map(|text| label(&mut root, text));
        root.sites.push(Site { name, records, kind, auth, stamp: watch.folder, files });
        first = records.end;
    }

    let (mut analyst, mut vectors) = (Analyst::default(), Vec::new());
    let mut postings = HashMap::<Rc<str>, Vec<u8>>::new();
    for (number, entry) in (0u32..).zip(entries()) {
        let mut record = Record { command: root.store(entry.id.command()), ..Record::default() };
        // A broken operation has no terms and no meaning, so search never offers it.
        let mut vector = Sum::default().pack();
        if let Ok(contract) = &entry.contract {
            let document = analyst.analyse(contract);
            for (term, frequency) in document.terms {
                let list = postings.entry(term).or_default();
                list.extend(number.to_le_bytes());
                list.push(steps(frequency));
            }
            let word = |(word, weight): (Word, f32)| {
                word.0.to_le_bytes().into_iter().chain([steps(weight)])
            };
            record.words = Piece::append(
                &mut block,
                &Vec::from_iter(document.words.into_iter().flat_map(word)),
            );
            record.category = label(&mut root, &contract.category);
            record.effect = contract.effect as u8;
            record.traits = Traits {
                length: u8::try_from(document.length).unwrap_or(u8::MAX),
                takes_query: document.takes_query,
                has_common_site: document.has_common_site,
                is_boilerplate: repeats[&likeness(contract)] >= BOILERPLATE_SITES,
            };
            vector = document.vector;
        }
        root.broken += u32::from(entry.contract.is_err());
        vectors.push(vector);
        root.records.push(record);
    }
    root.vectors = Piece::append(&mut block, vectors.as_flattened());
    for (term, list) in BTreeMap::from_iter(postings) {
        let text = root.store(&term);
        root.terms.push(Term { text, postings: Piece::append(&mut block, &list) });
    }
    let spellings: BTreeSet<_> = analyst.spellings().filter(|word| word.is_ascii()).collect();
    root.spellings = spellings.into_iter().map(|word| root.store(word)).collect();
    for (record, entry) in root.records.iter_mut().zip(entries()) {
        record.entry =
            Piece::append(&mut block, &serde_json::to_vec(entry).expect("an entry is plain data"));
    }
    block.extend(sealed::seal(&root));
    block
}
