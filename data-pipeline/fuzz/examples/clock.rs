//! A clock that is read has nothing in it but a time, and that is the time that floats give.
#![cfg_attr(fuzzing, no_main)]

use libfuzzer_sys::fuzz_target;
use playlike_chess::Clock;
use playlike_data::pgn::parse_clock;

fuzz_target!(|text: &str| {
    let Some(Clock(milliseconds)) = parse_clock(text) else { return };
    let unsigned = text.strip_prefix('-').unwrap_or(text).replace(',', ".");
    assert!(unsigned.bytes().all(|byte| byte.is_ascii_digit() || b":.".contains(&byte)));
    let seconds = unsigned.split(':').fold(0.0, |larger, part| 60.0 * larger + part.parse::<f64>().unwrap());
    let expected = if text.starts_with('-') { 0.0 } else { (1000.0 * seconds).min(u32::MAX.into()) };
    assert!((expected - f64::from(milliseconds)).abs() <= 1.001);
});

#[cfg(not(fuzzing))]
fn main() {}
