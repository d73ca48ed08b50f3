//! Gives libFuzzer's inputs to [`helve_fuzz::har`].
#![no_main]

helve_fuzz::target!(har);
