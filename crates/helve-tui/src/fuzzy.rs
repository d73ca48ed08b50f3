//! Narrowing a list by a few of an item's letters.

/// How badly `text` matches one word: 0 at its start, 1 elsewhere, and more by each letter that
/// lies between those of the word.
fn distance(word: &str, text: &str) -> Option<usize> {
    if let Some(at) = text.find(word) {
        return Some(usize::from(at > 0));
    }
    let from = |(start, _): (usize, _)| {
        let mut rest = text[start..].chars();
        word.chars()
            .all(|c| rest.any(|it| it == c))
            .then(|| 2 + text.len() - start - rest.as_str().len() - word.len())
    };
    text.match_indices(word.chars().next()?).filter_map(from).min()
}

/// The items of which some text matches each word of `query`, the best first. Scattered letters
/// count only if nothing holds the words whole.
pub(crate) fn narrow<T>(
    items: impl IntoIterator<Item = T>,
    query: &str,
    texts: impl Fn(&T) -> Vec<String>,
) -> Vec<T> {
    let query = query.to_lowercase();
    let judged = |item: T| {
        let texts: Vec<_> = texts(&item).iter().map(|text| text.to_lowercase()).collect();
        let best = |word| texts.iter().filter_map(|text| distance(word, text)).min();
        Some((query.split_whitespace().map(best).sum::<Option<usize>>()?, item))
    };
    let mut found: Vec<_> = items.into_iter().filter_map(judged).collect();
    let is_close = |distance: usize| distance <= query.split_whitespace().count();
    if found.iter().any(|(distance, _)| is_close(*distance)) {
        found.retain(|(distance, _)| is_close(*distance));
    }
    found.sort_by_key(|(distance, _)| *distance);
    found.into_iter().map(|(_, item)| item).collect()
}
