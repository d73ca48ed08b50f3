//! What must hold of each parser, whatever it is given. Each `check` panics if it does not.
//!
//! The checks are a library so that the workspace's lints cover them without libFuzzer.

pub mod har;
mod machine;
pub mod mutation;
pub mod openapi;
pub mod plans;
pub mod rules;
pub mod sse;
pub mod templates;

/// Defines libFuzzer's entry points for the module and the dictionary of this name.
#[macro_export]
macro_rules! target {
    ($name:ident) => {
        libfuzzer_sys::fuzz_target!(|input: &[u8]| $crate::$name::check(input));

        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
            static WORDS: std::sync::LazyLock<Vec<String>> = std::sync::LazyLock::new(|| {
                let text = include_str!(concat!("../dictionaries/", stringify!($name), ".dict"));
                $crate::mutation::words(text)
            });
            let mutator =
                $crate::mutation::Mutator::new(seed, &WORDS, libfuzzer_sys::fuzzer_mutate);
            mutator.mutate(data, size, most)
        });
    };
}

/// The texts before and after the first NUL, for a target that takes two.
fn halves(input: &[u8]) -> Option<(&str, &str)> {
    let text = str::from_utf8(input).ok()?;
    Some(text.split_once('\0').unwrap_or((text, "")))
}

/// Runs `work` on a clock that skips every wait.
fn finish<T>(work: impl Future<Output = T>) -> T {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    builder.enable_time().start_paused(true).build().expect("a runtime starts").block_on(work)
}
