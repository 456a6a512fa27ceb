//! A position in the terminal: the board, and beside it a bar for each likely move.

use playlike_chess::shakmaty::{Chess, File, Piece, Position, Rank, Square};
use playlike_chess::{Candidate, Forecast, Wdl};

const BAR_WIDTH: usize = 20;
const BOARD_WIDTH: usize = 22;
const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

/// The first of `forecasts` chooses the moves. Each has a column, under its heading.
pub fn diagram(position: &Chess, forecasts: &[(String, &Forecast)], top: usize) -> String {
    let leading = forecasts[0].1;
    let columns = |cell: &dyn Fn(&(String, &Forecast)) -> String| {
        String::from_iter(forecasts.iter().map(|each| format!("{:<1$}", cell(each), BAR_WIDTH + 9)))
    };
    let mut right = vec![format!("{:8}{}", "", columns(&|(heading, _)| format!("{heading:.28}")))];
    for Candidate { san, uci, .. } in leading.moves.iter().take(top) {
        let share = |forecast: &Forecast| forecast.moves.iter().find(|it| it.uci == *uci).map(|it| it.probability);
        right.push(format!("{san:8}{}", columns(&|(_, forecast)| bar(share(forecast).unwrap_or(0.0)))));
    }
    if leading.moves.is_empty() {
        right = vec![if position.is_check() { "checkmate" } else { "stalemate" }.into()];
    }
    let left = board(position);
    let cell = |column: &[String], row: usize| column.get(row).cloned().unwrap_or_default();
    let line = |row| format!("{:BOARD_WIDTH$}{}", cell(&left, row), cell(&right, row)).trim_end().to_owned() + "\n";
    let chances = leading.wdl.map_or(String::new(), |Wdl { win, draw, loss, .. }| {
        format!(" (win {:.0}%, draw {:.0}%, loss {:.0}%)", 100.0 * win, 100.0 * draw, 100.0 * loss)
    });
    let thinking =
        leading.think_seconds.map_or(String::new(), |seconds| format!("Typical think time: {seconds:.1} s\n"));
    format!(
        "{}\n{} to move{chances}. White's expected score: {:.2}\n{thinking}",
        String::from_iter((0..left.len().max(right.len())).map(line)),
        position.turn().fold_wb("White", "Black"),
        leading.white_score
    )
}

/// From the mover's side. Letters, since chess symbols swap colours on a dark terminal.
fn board(position: &Chess) -> Vec<String> {
    let (mut ranks, mut files) = (Rank::ALL, File::ALL);
    if position.turn().is_white() {
        ranks.reverse()
    } else {
        files.reverse()
    }
    let row =
        |label: char, cells: [char; 8]| format!("{label} {}", String::from_iter(cells.map(|it| format!(" {it}"))));
    let piece = |file, rank| position.board().piece_at(Square::from_coords(file, rank)).map_or('·', Piece::char);
    let rows = ranks.map(|rank| row(rank.char(), files.map(|file| piece(file, rank))));
    rows.into_iter().chain([row(' ', files.map(File::char))]).collect()
}

fn bar(probability: f64) -> String {
    let eighths = (probability * (8 * BAR_WIDTH) as f64).round() as usize;
    format!("{:5.1}% {}{}", 100.0 * probability, "█".repeat(eighths / 8), EIGHTHS[eighths % 8])
}
