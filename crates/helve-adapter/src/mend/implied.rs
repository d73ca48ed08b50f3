//! The shape that an adapter's own paths imply, for one that has never been seen to work.

use helve_drift::Shape;
use helve_format::Adapter;
use helve_format::step::{Action, Step};
use helve_format::template::{chains, path_keys};

use crate::drift::baseline::Baseline;

/// The paths that are read of a reply, from its step down to the first `map`.
fn paths(steps: &[Step], is_list: bool) -> Vec<Vec<String>> {
    let keys = |path: &str| path_keys(path).into_iter().map(str::to_owned).collect::<Vec<_>>();
    let mut place = match &steps[0].actions[0] {
        Action::Fetch(fetch) => {
            fetch.paginate.as_ref().map(|plan| keys(&plan.rows)).unwrap_or_default()
        }
        _ => Vec::new(),
    };
    for step in &steps[1..] {
        match &step.actions[0] {
            Action::Select(path) => match path.as_literal() {
                Some(path) => place.extend(keys(path)),
                None => break,
            },
            Action::Map(fields) => {
                place.extend(is_list.then(|| "0".to_owned()));
                let holes = fields.iter().flat_map(|(_, tree)| tree.holes());
                let read =
                    holes.flat_map(|hole| chains(&hole.source)).filter(|it| it.root == "item");
                let own = read.map(|chain| {
                    let links = chain.links.into_iter().map(|link| link.key.to_owned());
                    place.iter().cloned().chain(links.filter(|key| key != "length")).collect()
                });
                return own.collect();
            }
            Action::Filter(_)
            | Action::Sort(_)
            | Action::Limit(_)
            | Action::Assert(_)
            | Action::Set(_) => {}
            _ => break,
        }
    }
    vec![place]
}

/// `is_list` says whether what is mapped is taken to be a list, or one object.
pub(super) fn baseline(adapter: &Adapter, is_list: bool) -> Baseline {
    let shape = |(at, step): (usize, &Step)| {
        let paths = paths(&adapter.pipeline[at..], is_list);
        Some((step.inlet?, Shape::implied(paths.iter().map(Vec::as_slice))))
    };
    Baseline {
        replies: adapter.pipeline.iter().enumerate().filter_map(shape).collect(),
        ..Baseline::default()
    }
}
