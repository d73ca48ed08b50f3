//! Work shared between a few threads that end with it. A pool would cost a lookup more
//! to start than it saves.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

const MAX_THREADS: usize = 4;

/// Finding this out reads several files.
static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

/// `work` done for each item, in the items' order.
pub fn map<'a, T: Sync, R: Send>(items: &'a [T], work: impl Fn(&'a T) -> R + Sync) -> Vec<R> {
    map_beside(|| (), items, work).1
}

/// As [`map`], but this thread does `first` before it joins in.
pub fn map_beside<'a, First, T: Sync, R: Send>(
    first: impl FnOnce() -> First,
    items: &'a [T],
    work: impl Fn(&'a T) -> R + Sync,
) -> (First, Vec<R>) {
    if items.len() < 2 {
        return (first(), items.iter().map(work).collect());
    }
    let next = AtomicUsize::new(0);
    let take_turns = || {
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        numbers.map_while(|at| Some((at, work(items.get(at)?)))).collect::<Vec<_>>()
    };
    let (first, mut done) = thread::scope(|scope| {
        let start = |_| {
            let move_away = placement::away_from_here();
            let helper = thread::Builder::new().spawn_scoped(scope, move || {
                move_away();
                take_turns()
            });
            // The helper must get to run before it can move.
            thread::yield_now();
            // If no thread can be had, this one does it all.
            helper.ok()
        };
        let helpers: Vec<_> =
            (1..CORES.min(MAX_THREADS).min(items.len())).filter_map(start).collect();
        let (first, mut done) = (first(), take_turns());
        for helper in helpers {
            done.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        (first, done)
    });
    done.sort_unstable_by_key(|(at, _)| *at);
    (first, done.into_iter().map(|(_, result)| result).collect())
}

/// Linux can leave a new thread waiting behind its parent for milliseconds while other
/// cores are idle, which is longer than all of a lookup's work.
#[cfg(target_os = "linux")]
mod placement {
    use rustix::thread::{sched_getaffinity, sched_getcpu, sched_setaffinity};

    /// A function that moves the thread that calls it off the present thread's core.
    pub(super) fn away_from_here() -> impl FnOnce() + Send {
        let busy = sched_getcpu();
        move || {
            let Some(allowed) = sched_getaffinity(None).ok().filter(|_| sched_getcpu() == busy)
            else {
                return;
            };
            let mut others = allowed;
            others.unset(busy);
            // Once it has moved, it is free to go anywhere again.
            let _ =
                sched_setaffinity(None, &others).and_then(|()| sched_setaffinity(None, &allowed));
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod placement {
    pub(super) fn away_from_here() -> impl FnOnce() + Send {
        || ()
    }
}
