//! Judging what a field holds against what was put into it.

/// What became of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It is there as given.
    Kept,
    /// It says the same, with other spacing, separators or case.
    Reformatted,
    /// It was cut short, changed or turned down.
    Lost,
}

/// Whether a value ticks a box or clears it, if it does either.
pub fn switch(value: &str) -> Option<bool> {
    match value.trim().to_lowercase().as_str() {
        "true" | "checked" | "on" | "1" => Some(true),
        "false" | "unchecked" | "off" | "0" => Some(false),
        _ => None,
    }
}

/// A number that may have a currency sign, and commas between its thousands.
fn amount(text: &str) -> Option<f64> {
    let bare = text.trim_matches(|c: char| c.is_whitespace() || "$€£¥%".contains(c));
    let is_plain = bare.chars().all(|c| c.is_ascii_digit() || "-.,".contains(c));
    let is_grouped =
        bare.split(',').skip(1).all(|group| group.split('.').next().map(str::len) == Some(3));
    bare.replace(',', "").parse().ok().filter(|_| is_plain && is_grouped)
}

/// Compares the value that was `wanted` with the one that the field `holds`.
pub fn judge(wanted: &str, holds: &str) -> Fate {
    let lines = |text: &str| text.replace("\r\n", "\n").replace('\u{a0}', " ");
    if lines(wanted) == lines(holds) {
        return Fate::Kept;
    }
    let substance = |text: &str| -> String {
        let is_separator = |c: &char| c.is_whitespace() || "-_()./,:+\u{200b}\u{feff}".contains(*c);
        text.chars().filter(|c| !is_separator(c)).flat_map(char::to_lowercase).collect()
    };
    // A telephone mask may put the country's code first.
    let national =
        holds.strip_prefix('+').and_then(|rest| rest.split_once(' ')).map(|(_, rest)| rest);
    let is_same = match (amount(wanted), amount(holds)) {
        // Long account numbers are beyond a float, and a leading zero is part of a code.
        (Some(a), Some(b)) => {
            let digits =
                |text| substance(text).trim_matches(|c| !matches!(c, '1'..='9')).to_owned();
            a == b
                && digits(wanted) == digits(holds)
                && (!wanted.starts_with('0') || holds.contains('.'))
        }
        (None, Some(_)) if wanted.matches(',').count() == 1 => false,
        _ => [Some(holds), national].into_iter().flatten().any(|held| {
            substance(held) == substance(wanted)
                && (!substance(held).is_empty() || wanted.trim().is_empty())
        }),
    };
    if is_same { Fate::Reformatted } else { Fate::Lost }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_may_change_looks_but_not_meaning() {
        let reformatted = [
            ("4111111111111111", "4111 1111 1111 1111"),
            ("5550100", "+1 (555) 01-00"),
            ("555-0100", "5550100"),
            ("1234.5", "$1,234.50"),
            ("sw1a 1aa", "SW1A 1AA"),
            ("", "(___) ___"),
        ];
        let lost = [
            ("abcdef", "abcd"),
            ("1.5", "15"),
            ("1,5", "15"),
            ("-5", "5"),
            ("007", "7"),
            ("a@b.c", "abc"),
            ("new", "oldnew"),
            ("...", ""),
            ("41111111111111111111", "41111111111111111112"),
        ];
        for (pairs, fate) in [(&reformatted[..], Fate::Reformatted), (&lost, Fate::Lost)] {
            for (wanted, holds) in pairs {
                assert_eq!(judge(wanted, holds), fate, "{wanted} as {holds}");
            }
        }
        assert_eq!(judge("a\r\nb", "a\nb"), Fate::Kept);
    }
}
