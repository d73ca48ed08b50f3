//! Gives libFuzzer's inputs to [`helve_fuzz::openapi`].
#![no_main]

helve_fuzz::target!(openapi);
