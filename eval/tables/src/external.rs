//! Someone else's predictions, checked row by row as they are asked for.

use std::collections::HashMap;

use playlike_chess::shakmaty::Position;
use playlike_chess::{Decision, GameId, Prediction, legal_move};
use rayon::prelude::*;

use crate::columns::{Lists, Numbers};
use crate::write::fen;
use crate::{Table, TableError};

/// How far from 1 the probabilities of a row may sum. They are then scaled to 1, so nothing is gained by it.
const TOLERANCE: f64 = 1e-3;
const ROWS_A_PART: usize = 1 << 16;

pub struct External {
    name: String,
    parts: Vec<Part>,
    /// The row of each position. Without it, rows and positions are in the same order.
    rows_by_key: Option<HashMap<(GameId, u16), usize>>,
}

struct Part {
    first: usize,
    moves: Lists,
    probabilities: Lists,
    value: Numbers,
    draw: Numbers,
}

impl External {
    /// All that is read of a table.
    pub(crate) const COLUMNS: [&str; 7] = ["game", "game_id", "ply", "moves", "probabilities", "value", "draw"];

    /// Rows are matched by game and ply if both tables have those, and otherwise in order.
    pub fn for_positions(predictions: &Table, positions: &Table) -> Result<Self, TableError> {
        if predictions.has_keys() && positions.has_keys() {
            return Self::by_key(predictions);
        }
        let (has, needs) = (predictions.rows(), positions.rows());
        if has != needs {
            let (row, fault) = (has.min(needs), if has < needs { "it is missing" } else { "it is one too many" });
            let problem = format!(
                "{fault}, as there are {needs} positions; give a row for each in their order, or add the columns `game` and `ply`"
            );
            return Err(TableError::Row { table: predictions.name.clone(), row, problem });
        }
        Self::in_order(predictions)
    }

    fn in_order(table: &Table) -> Result<Self, TableError> {
        let mut parts = Vec::new();
        for rows in table.chunks(ROWS_A_PART) {
            rows.require("moves", "a list of moves in each row")?;
            rows.require("probabilities", "a list of each row's probabilities, one for each of `moves`")?;
            let (moves, probabilities) = (rows.lists_of_moves("moves")?, rows.lists_of_numbers("probabilities")?);
            parts.push(Part {
                first: rows.first(),
                moves,
                probabilities,
                value: rows.numbers("value")?,
                draw: rows.numbers("draw")?,
            });
        }
        let external = Self { name: table.name.clone(), parts, rows_by_key: None };
        // A model could otherwise be scored on only the results that it is sure of.
        let has_result = |row| {
            let (part, place) = external.part_of(row);
            part.value.at(place).and(part.draw.at(place)).is_some()
        };
        match (0..table.rows()).find(|&row| !has_result(row)).filter(|_| (0..table.rows()).any(has_result)) {
            Some(row) => {
                let problem =
                    "it lacks `value` or `draw`, which other rows have; give them in all rows, or in none".into();
                Err(TableError::Row { table: external.name, row, problem })
            }
            None => Ok(external),
        }
    }

    pub(crate) fn by_key(table: &Table) -> Result<Self, TableError> {
        if table.rows() > 0 && !table.has_keys() {
            return Err(table.error("it needs the columns `game` and `ply`, to say which position each row is of"));
        }
        let (external, mut rows_by_key) = (Self::in_order(table)?, HashMap::with_capacity(table.rows()));
        for rows in table.chunks(ROWS_A_PART) {
            let (games, plies) = (rows.games()?.unwrap_or_default(), rows.numbers("ply")?);
            let keys = rows.map(|row| Ok((games[row], plies.ply(row)?.ok_or("`ply` is missing")?)))?;
            for (row, key @ (game, ply)) in (rows.first()..).zip(keys) {
                let earlier = *rows_by_key.entry(key).or_insert(row);
                // The `maia2` filter keeps a game that a file has twice.
                if earlier != row && external.contents(earlier) != external.contents(row) {
                    let problem =
                        format!("game {game}, ply {ply} has another prediction in row {earlier}; keep one of them");
                    return Err(TableError::Row { table: table.name.clone(), row, problem });
                }
            }
        }
        Ok(Self { rows_by_key: Some(rows_by_key), ..external })
    }

    fn part_of(&self, row: usize) -> (&Part, usize) {
        let part = &self.parts[self.parts.partition_point(|part| part.first <= row) - 1];
        (part, row - part.first)
    }

    fn contents(&self, row: usize) -> (Vec<&str>, Vec<f64>) {
        let (part, place) = self.part_of(row);
        (part.moves.moves(place), part.probabilities.numbers(place))
    }

    /// `first` is the place of the first of `decisions` among all that are scored.
    pub fn predictions(&self, first: usize, decisions: &[Decision]) -> Result<Vec<Prediction>, TableError> {
        let predict = |(place, decision): (usize, &Decision)| {
            let (Decision { game, ply, situation, .. }, table) = (decision, || self.name.clone());
            let row = self.rows_by_key.as_ref().map_or(Some(first + place), |rows| rows.get(&(*game, *ply)).copied());
            let row = row.ok_or_else(|| TableError::Table {
                table: table(),
                problem: format!(
                    "the prediction for row {} of the positions is missing (game {game}, ply {ply}, {}); predict every position that is scored",
                    first + place,
                    fen(situation)
                ),
            })?;
            let of_game = if self.rows_by_key.is_some() { format!("game {game}, ply {ply}, ") } else { String::new() };
            let at_row = |problem| TableError::Row {
                table: table(),
                row,
                problem: format!("{problem} ({of_game}{})", fen(situation)),
            };
            self.prediction(row, decision).map_err(at_row)
        };
        Vec::from_par_iter(decisions.par_iter().enumerate().map(predict)).into_iter().collect()
    }

    fn prediction(&self, row: usize, Decision { situation, .. }: &Decision) -> Result<Prediction, String> {
        let ((texts, probabilities), position) = (self.contents(row), &situation.position);
        if texts.len() != probabilities.len() {
            return Err(format!(
                "it has {} moves and {} probabilities; give one for each",
                texts.len(),
                probabilities.len()
            ));
        }
        let mut given = Vec::from_iter(position.legal_moves().into_iter().map(|legal| (legal, None)));
        for (text, &probability) in texts.into_iter().zip(&probabilities) {
            let found =
                legal_move(position, text).and_then(|wanted| given.iter_mut().find(|(legal, _)| *legal == wanted));
            let Some((_, slot)) = found else {
                return Err(format!(
                    "the move {text:.20?} is illegal; write legal moves on the real board, as in e7e5"
                ));
            };
            if !(0.0..=1.0 + TOLERANCE).contains(&probability) {
                return Err(format!(
                    "the probability of {text} is {probability}; give numbers from 0 to 1, and not logits"
                ));
            }
            if slot.replace(probability).is_some() {
                return Err(format!("the move {text} is there twice; keep one"));
            }
        }
        let sum = probabilities.iter().fold(0.0, |sum, each| sum + each);
        if (sum - 1.0).abs() > TOLERANCE {
            return Err(format!("its probabilities sum to {sum:.4}, not to 1; normalise them over the legal moves"));
        }
        // Ties keep the order of the legal moves, so that a table's own order cannot favour the move played.
        let mut moves = Vec::from_iter(given.into_iter().map(|(legal, given)| (legal, given.unwrap_or(0.0) / sum)));
        moves.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (part, place) = self.part_of(row);
        let score = part.value.within(place, "value", [0.0, 1.0])?;
        let draw = score.and(part.draw.within(place, "draw", [0.0, 1.0])?);
        match score.zip(draw) {
            Some((score, draw)) if draw / 2.0 > score.min(1.0 - score) + TOLERANCE => Err(format!(
                "a `draw` of {draw} cannot go with a `value` of {score}, which is the chance of a win plus half that of a draw"
            )),
            _ => Ok(Prediction { moves, score: score.unwrap_or(f64::NAN), draw }),
        }
    }
}
