//! Pairing the parts that are gone with the parts that are new.

use crate::names::Likeness;

helve_core::words! {
    /// Why a new part is taken for an old one.
    pub enum Basis {
        /// It holds the values that the old one held.
        Values = "values",
        /// It has the same name, but for case, separators or place.
        Name = "name",
        /// It has the same fields, or the same place among its row's elements.
        Structure = "structure",
        /// Its name is of like meaning, and no other new part of that type is left for it.
        Elimination = "elimination",
        /// The user said so.
        Choice = "choice",
    }
}

/// What speaks for one pairing, which nothing rules out.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fit {
    pub(crate) name: Likeness,
    pub(crate) has_values: bool,
    pub(crate) has_structure: bool,
    /// Whether a like name would be enough, if it were the only one left.
    pub(crate) may_be_last: bool,
}

impl Fit {
    /// Its strength, of which the least is the strongest.
    fn rank(self) -> (u8, Basis) {
        match (self.has_values, self.name, self.has_structure) {
            (true, Likeness::Exact, _) => (0, Basis::Values),
            (true, Likeness::Same, _) => (1, Basis::Values),
            (true, ..) => (2, Basis::Values),
            (_, Likeness::Exact, _) => (3, Basis::Name),
            (_, Likeness::Same, true) => (4, Basis::Name),
            (_, Likeness::Same, _) => (5, Basis::Name),
            (.., true) => (6, Basis::Structure),
            _ => (7, Basis::Elimination),
        }
    }
}

/// What came of one part that is gone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Heir(usize, Basis),
    /// Those that fit, if any do, with the likest names first.
    Open(Vec<usize>),
}

/// `fits` has a row for each part that is gone, which lists the new parts that could be it.
pub(crate) fn assign(mut fits: Vec<Vec<(usize, Fit)>>) -> Vec<Verdict> {
    let mut heirs = vec![None; fits.len()];
    loop {
        let claims = claims(&fits);
        let is_sole = |new: usize| claims.iter().flatten().filter(|(n, _)| *n == new).count() == 1;
        let mut has_paired = false;
        for (old, claimed) in claims.iter().enumerate() {
            let [(new, fit)] = **claimed else { continue };
            let (_, basis) = fit.rank();
            if is_sole(new)
                && (basis != Basis::Elimination || (fit.may_be_last && fit.name > Likeness::Apart))
            {
                (heirs[old], has_paired) = (Some(Verdict::Heir(new, basis)), true);
                fits[old].clear();
                fits.iter_mut().for_each(|row| row.retain(|(other, _)| *other != new));
            }
        }
        if !has_paired {
            let open = |mut claimed: Vec<(usize, Fit)>| {
                claimed.sort_by_key(|(_, fit)| std::cmp::Reverse(fit.name));
                Verdict::Open(claimed.into_iter().map(|(new, _)| new).collect())
            };
            return heirs
                .into_iter()
                .zip(claims)
                .map(|(heir, c)| heir.unwrap_or(open(c)))
                .collect();
        }
    }
}

/// Each row's strongest fits, but for those to which another row has a better claim.
/// A likelier name settles who gets a part, and never which of two parts is the one.
fn claims(fits: &[Vec<(usize, Fit)>]) -> Vec<Vec<(usize, Fit)>> {
    let strongest = |row: &Vec<(usize, Fit)>| {
        let best = row.iter().map(|(_, fit)| fit.rank()).min();
        row.iter().copied().filter(|(_, fit)| Some(fit.rank()) == best).collect::<Vec<_>>()
    };
    let mut claims: Vec<_> = fits.iter().map(strongest).collect();
    let merit = |fit: &Fit| (std::cmp::Reverse(fit.rank()), fit.name);
    let mut best = std::collections::HashMap::new();
    for (new, fit) in claims.iter().flatten() {
        let known = best.entry(*new).or_insert(merit(fit));
        *known = merit(fit).max(*known);
    }
    claims.iter_mut().for_each(|row| row.retain(|(new, fit)| best[new] == merit(fit)));
    claims
}
