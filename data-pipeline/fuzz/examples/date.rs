//! A date or time that is read is a possible one, comes from the text, and reads the same when written out.
#![cfg_attr(fuzzing, no_main)]

use libfuzzer_sys::fuzz_target;
use playlike_data::pgn::{parse_date, parse_time};

fuzz_target!(|text: &str| {
    let date = parse_date(text);
    let (year, month, day) = (date.digits / 10_000, date.digits / 100 % 100, date.digits % 100);
    assert!(month <= 12 && day <= 31 && (date.is_clear || month + day == 0));
    assert!(date.digits == 0 || year >= 1000 && text.contains(&year.to_string()));
    assert!(month > 0 || day == 0);
    assert_eq!(parse_date(&format!("{year:04}.{month:02}.{day:02}")).digits, date.digits);

    if let Some(time) = parse_time(text) {
        let (hour, minute, second) = (time / 10_000, time / 100 % 100, time % 100);
        assert!(time <= 240_000 && minute < 60 && second <= 60);
        assert_eq!(parse_time(&format!("{hour}:{minute:02}:{second:02}")), Some(time));
    }
});

#[cfg(not(fuzzing))]
fn main() {}
