//! Gives libFuzzer's inputs to [`helve_fuzz::templates`].
#![no_main]

helve_fuzz::target!(templates);
