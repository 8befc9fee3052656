#![no_main]

libfuzzer_sys::fuzz_target!(|symbol: &str| profpipe_fuzz::demangle(symbol));
