//! One search as a line of the cache: each depth's moves and raw scores, in the engine's order.

use std::fmt;

use playlike_chess::shakmaty::uci::UciMove;
use playlike_chess::shakmaty::{Chess, Move, Position};
use playlike_uci::{Ranking, Score};
use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Scaling, Values};

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub key: String,
    depths: Vec<Vec<(Spelt<UciMove>, Spelt<Score>)>>,
}

impl Record {
    pub fn new(key: String, rankings: Vec<Ranking>) -> Self {
        let spelt = |ranking: Ranking| ranking.into_iter().map(|(first, score)| (Spelt(first), Spelt(score))).collect();
        Self { key, depths: rankings.into_iter().map(spelt).collect() }
    }

    /// The moves in their order at `depth`, and their values up to it. A gap takes the move's next deeper value.
    pub fn all_moves(&self, position: &Chess, depth: usize, scaling: Scaling) -> Result<(Vec<Move>, Values), String> {
        let legal = position.legal_moves();
        let names = Vec::from_iter(legal.iter().map(|&each| UciMove::from_standard(each)));
        let (mut cells, mut order) = (vec![None; legal.len()], Vec::new());
        let mut rows = Vec::new();
        for (level, ranking) in self.depths.iter().enumerate().rev() {
            let mut listed = Vec::with_capacity(ranking.len());
            for (Spelt(name), Spelt(score)) in ranking {
                let place = names.iter().position(|each| each == name).ok_or_else(|| format!("{name} is not legal"))?;
                if !listed.contains(&place) {
                    cells[*listed.push_mut(place)] = Some(Values::mapped(*score));
                }
            }
            if let Some(place) = cells.iter().position(Option::is_none) {
                return Err(format!("{} has no value at depth {}", names[place], level + 1));
            }
            if level + 1 >= depth {
                order.retain(|place| !listed.contains(place));
                order.splice(..0, listed);
            }
            rows.extend((level < depth).then(|| cells.clone()));
        }
        if rows.len() < depth {
            return Err(format!("it ends before depth {depth}"));
        }
        let centipawns = rows.iter().rev().flat_map(|row| order.iter().filter_map(|&place| row[place])).collect();
        Ok((order.iter().map(|&place| legal[place]).collect(), Values::new(centipawns, legal.len(), scaling)))
    }

    /// The first move at `depth`, and its value.
    pub fn best(&self, position: &Chess, depth: usize) -> Result<(Move, i16), String> {
        let first = self.depths.iter().skip(depth - 1).find_map(|ranking| ranking.first());
        let (Spelt(name), Spelt(score)) = first.ok_or_else(|| format!("no move has a value at depth {depth}"))?;
        Ok((name.to_move(position).map_err(|_| format!("{name} is not legal"))?, Values::mapped(*score)))
    }
}

/// A move is written as `"e2e4"`, and a score as `31`, or `"M-2"` for a mate.
struct Spelt<T>(T);

impl Serialize for Spelt<UciMove> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for Spelt<UciMove> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&str>::deserialize(deserializer)?.parse().map(Spelt).map_err(de::Error::custom)
    }
}

impl Serialize for Spelt<Score> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Score::Centipawns(value) => serializer.serialize_i32(value),
            Score::Mate(moves) => serializer.collect_str(&format_args!("M{moves}")),
        }
    }
}

impl<'de> Deserialize<'de> for Spelt<Score> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ScoreVisitor).map(Spelt)
    }
}

struct ScoreVisitor;

impl Visitor<'_> for ScoreVisitor {
    type Value = Score;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("centipawns, or a mate such as \"M3\"")
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Score, E> {
        value.try_into().map(Score::Centipawns).map_err(E::custom)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Score, E> {
        value.try_into().map(Score::Centipawns).map_err(E::custom)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Score, E> {
        let moves = text.strip_prefix('M').and_then(|moves| moves.parse().ok());
        moves.map(Score::Mate).ok_or_else(|| E::invalid_value(de::Unexpected::Str(text), &self))
    }
}

#[cfg(test)]
mod tests {
    use playlike_chess::Line;

    use super::*;

    #[test]
    fn gaps_take_the_next_deeper_value_and_any_depth_has_its_own_order() {
        let line = Line::read("7k/8/8/8/8/8/8/K7 w - - 0 1").unwrap();
        let text =
            r#"{"key":"","depths":[[["a1b1",5]],[["a1b2",7],["a1a2","M-3"]],[["a1a2",4000],["a1b1",2],["a1b2",1]]]}"#;
        let mut record: Record = serde_json::from_str(text).unwrap();
        assert_eq!(serde_json::to_string(&record).unwrap(), text);

        let (moves, values) = record.all_moves(line.end(), 2, Scaling::default()).unwrap();
        assert_eq!(moves, ["a1b2", "a1a2", "a1b1"].map(|text| line.legal_move(text).unwrap()));
        assert_eq!([values.at_depth(1), values.at_depth(2)], [[7, -1970, 5], [7, -1970, 2]]);
        assert_eq!(record.all_moves(line.end(), 3, Scaling::default()).unwrap().1.last(), [1000, 2, 1]);

        record.depths[2].pop();
        assert_eq!(record.all_moves(line.end(), 2, Scaling::default()).unwrap_err(), "a1b2 has no value at depth 3");
    }
}
