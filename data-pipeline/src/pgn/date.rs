//! Dates and times of day, as the digits of [`crate::PlayedAt`].

use chrono::NaiveDate;

const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Date {
    /// YYYYMMDD, with 0 for the parts that are not known.
    pub digits: u32,
    /// False if the text says more than could be read for sure, as `01/02/2024` does.
    pub is_clear: bool,
}

/// Digits alone: `str::parse` also takes a sign.
pub(super) fn number(digits: &str) -> Option<u32> {
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}

/// Year first, year last, or with the month's English name. A time after the date is passed over.
pub fn parse_date(text: &str) -> Date {
    let before_time = text.find(':').map_or(text, |colon| text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()));
    let parts = before_time.trim_end_matches('T').split(['.', '-', '/', ' ', ',', '_']).filter(|part| !part.is_empty());
    let is_weekday =
        |part: &&str| part.get(..3).is_some_and(|start| WEEKDAYS.iter().any(|day| day.eq_ignore_ascii_case(start)));
    let parts: Vec<&str> = parts.skip_while(is_weekday).take(4).collect();
    let is_year = |part: &str| part.len() == 4 && number(part).is_some();
    let is_named = |part: &str| part.starts_with(char::is_alphabetic);
    let exact = match parts[..] {
        [] => Some(0),
        [year, ..] if year.contains('?') && year.len() == 4 || year == "?" || year == "0000" => Some(0),
        [all] if all.len() == 8 && all.is_ascii() => digits(&all[..4], &all[4..6], &all[6..]),
        [year] => digits(year, "?", "?"),
        [year, month] | [month, year] if is_year(year) => digits(year, month, "?"),
        [year, month, day] if is_year(year) => digits(year, month, day),
        [month, day, year] | [day, month, year] if is_named(month) => digits(year, month, day),
        [first, second, year] => match [digits(year, second, first), digits(year, first, second)] {
            [Some(day_first), Some(month_first)] if day_first != month_first => {
                // Whoever writes dots puts the day first.
                text.contains('.').then_some(day_first)
            }
            [day_first, month_first] => day_first.or(month_first),
        },
        _ => None,
    };
    let year_alone = || parts.iter().find_map(|part| digits(part, "?", "?"));
    Date { digits: exact.or_else(year_alone).unwrap_or(0), is_clear: exact.is_some() }
}

fn digits(year: &str, month: &str, day: &str) -> Option<u32> {
    let up_to = |part: &str, most| match part.contains('?') {
        true => Some(0),
        false => number(part).filter(|&number| number <= most && part.len() <= 2),
    };
    let named =
        |name: &&str| month.len() >= 3 && name.get(..month.len()).is_some_and(|n| n.eq_ignore_ascii_case(month));
    let month = up_to(month, 12).or_else(|| Some(MONTHS.iter().position(named)? as u32 + 1))?;
    let day = ["st", "nd", "rd", "th"].iter().find_map(|ending| day.strip_suffix(ending)).unwrap_or(day);
    let (year, day) =
        (number(year).filter(|number| year.len() == 4 && (1000..3000).contains(number))?, up_to(day, 31)?);
    // A day says nothing without its month.
    Some(year * 10_000 + if month > 0 { month * 100 + day } else { 0 })
}

/// `None` unless both are known to the day.
pub(super) fn days_apart(one: u32, other: u32) -> Option<u64> {
    let day = |digits: u32| NaiveDate::from_ymd_opt((digits / 10_000) as i32, digits / 100 % 100, digits % 100);
    Some((day(one)? - day(other)?).num_days().unsigned_abs())
}

/// `H:MM` or `H:MM:SS` as hhmmss. Decimals and a zone's name are passed over.
pub fn parse_time(text: &str) -> Option<u32> {
    let (time, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != ':').unwrap_or(text.len()));
    let mut parts = time.split(':');
    let [hour, minute, second] = [parts.next()?, parts.next()?, parts.next().unwrap_or("0")];
    let up_to = |part, most| number(part).filter(|&number| number <= most);
    let hour = match rest.trim_start().get(..2).map(str::to_ascii_lowercase).as_deref() {
        Some("am") => up_to(hour, 12)? % 12,
        Some("pm") => up_to(hour, 12)? % 12 + 12,
        _ => up_to(hour, 24)?,
    };
    Some(hour * 10_000 + up_to(minute, 59)? * 100 + up_to(second, 60)?).filter(|&time| time <= 240_000)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_read_in_each_spelling() {
        let cases = [
            (20240201, "2024.02.01|2024-02-01|2024/2/1|20240201|01.02.2024|1. 2. 2024|2024-02-01T09:30:00Z"),
            (20240201, "Thu Feb 1 2024|1 Feb 2024|February 1st, 2024|01-FEB-2024|2024 Feb 1|2024-02-01 09:30"),
            (20240213, "13/02/2024|02/13/2024|2-13-2024"),
            (20240200, "2024.02.??|2024.02|02/2024|Feb 2024|??.02.2024"),
            (19920000, "1992.??.??|1992|1992.00.00|1992.??.05"),
            (0, "????.??.??|19??.??.??|0000.00.00|?|"),
        ];
        for (digits, spellings) in cases {
            spellings
                .split('|')
                .for_each(|text| assert_eq!(parse_date(text), Date { digits, is_clear: true }, "{text}"));
        }
    }

    #[test]
    fn an_ambiguous_date_gives_its_year_at_most() {
        for (text, digits) in [
            ("01/02/2024", 20240000),
            ("2024.13.01", 20240000),
            ("01/02/24", 0),
            ("spring", 0),
            ("0333", 0),
            ("9999.99.99", 0),
        ] {
            assert_eq!(parse_date(text), Date { digits, is_clear: false }, "{text}");
        }
    }

    #[test]
    fn times_are_read_in_each_spelling() {
        for text in ["21:05:00", "21:05", "9:05 PM", "21:05:00.250", "21:05:00 PST"] {
            assert_eq!(parse_time(text), Some(210500), "{text}");
        }
        assert_eq!(["12:05 am", "??:??:??", "24:30"].map(parse_time), [Some(500), None, None]);
    }
}
