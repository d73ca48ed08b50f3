//! Gives libFuzzer's inputs to [`helve_fuzz::rules`].
#![no_main]

helve_fuzz::target!(rules);
