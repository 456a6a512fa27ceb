//! What the tags say of one of the players.

use playlike_chess::Rating;

use super::Tag;
use crate::pgn::rating::parse_rating;

/// What may follow `White` or `Black` in the name of a rating's tag, besides `Elo`. The first one found counts.
pub const OTHER_SCALES: [&[u8]; 12] = [
    b"fideelo",
    b"fide",
    b"rating",
    b"rtg",
    b"uscf",
    b"dwz",
    b"nwz",
    b"ecf",
    b"cfc",
    b"acf",
    b"knsb",
    b"nationalrating",
];
/// England's grades, which went up to about 300, are not on Elo's scale.
const LOWEST_ON_OTHER_SCALES: Rating = Rating(400);

#[derive(Default)]
pub struct Side<'a> {
    pub(super) name: Tag<'a>,
    pub(super) elo: Tag<'a>,
    pub(super) fide_id: Tag<'a>,
    pub(super) other_rating: Option<Rating>,
}

impl Side<'_> {
    pub(super) fn offer_rating(&mut self, value: &str) {
        self.other_rating =
            self.other_rating.or(parse_rating(value).filter(|rating| rating.0 >= LOWEST_ON_OTHER_SCALES.0));
    }

    /// Without a rating in brackets, unless the rating's tag shows that number to be something else.
    pub fn name(&self) -> &str {
        let is_rating = |rating: Rating| parse_rating(&self.elo).is_none_or(|elo| elo == rating);
        self.rating_in_name().filter(|&(_, rating)| is_rating(rating)).map_or(&self.name, |(name, _)| name)
    }

    pub fn name_as_written(&self) -> &str {
        &self.name
    }

    fn rating_in_name(&self) -> Option<(&str, Rating)> {
        let (name, number) = self.name.strip_suffix([')', ']'])?.rsplit_once(['(', '['])?;
        let is_number = number.trim_end_matches('?').bytes().all(|byte| byte.is_ascii_digit());
        let rating = parse_rating(number).filter(|rating| is_number && rating.0 >= LOWEST_ON_OTHER_SCALES.0)?;
        Some((name.trim_end(), rating)).filter(|(name, _)| !name.is_empty())
    }

    pub fn elo(&self) -> Option<Rating> {
        parse_rating(&self.elo)
    }

    pub fn rating_elsewhere(&self) -> Option<Rating> {
        self.other_rating.or_else(|| Some(self.rating_in_name()?.1))
    }

    /// Real ones have five digits or more. Programs write `0`, `-1` or `99999999` for none.
    pub fn fide_id(&self) -> Option<u32> {
        let is_placeholder = self.fide_id.bytes().all(|digit| self.fide_id.starts_with(char::from(digit)));
        self.fide_id.parse().ok().filter(|&id| id >= 10_000 && !is_placeholder)
    }
}
