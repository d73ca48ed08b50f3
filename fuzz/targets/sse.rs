//! Gives libFuzzer's inputs to [`helve_fuzz::sse`].
#![no_main]

helve_fuzz::target!(sse);
