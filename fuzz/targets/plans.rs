//! Gives libFuzzer's inputs to [`helve_fuzz::plans`].
#![no_main]

helve_fuzz::target!(plans);
