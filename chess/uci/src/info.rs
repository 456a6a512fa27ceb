//! What an engine's `info` lines say of each move at each depth.

use playlike_chess::shakmaty::uci::UciMove;

/// For the side to move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Score {
    Centipawns(i32),
    /// In so many moves. Negative if the mover is mated.
    Mate(i32),
}

/// The moves that were reported at one depth, in the engine's order.
pub type Ranking = Vec<(UciMove, Score)>;

struct Info {
    depth: usize,
    rank: usize,
    first_move: UciMove,
    score: Score,
}

impl Info {
    /// `None` unless the line gives a move an exact score.
    fn parse(line: &str) -> Option<Self> {
        let mut words = line.split_ascii_whitespace();
        words.next().filter(|&first| first == "info")?;
        let (mut depth, mut rank, mut score, mut first_move) = (None, 1, None, None);
        while let Some(word) = words.next() {
            match word {
                "string" | "lowerbound" | "upperbound" => return None,
                "depth" => depth = words.next()?.parse().ok(),
                "multipv" => rank = words.next()?.parse().ok()?,
                "cp" => score = words.next()?.parse().ok().map(Score::Centipawns),
                "mate" => score = words.next()?.parse().ok().map(Score::Mate),
                "pv" => first_move = words.next()?.parse().ok(),
                _ => {}
            }
        }
        Some(Self { depth: depth?, rank, first_move: first_move?, score: score? })
    }
}

/// A ranking for each depth from 1.
///
/// A move's last line at a depth stands. Lines are not told apart by their rank, because Stockfish, after
/// three seconds, prints blocks that mix two depths.
pub(crate) fn rankings(reply: &str, deepest: usize) -> Vec<Ranking> {
    let mut by_depth: Vec<Vec<Info>> = (0..deepest).map(|_| Vec::new()).collect();
    for info in reply.lines().filter_map(Info::parse) {
        if let Some(known) = by_depth.get_mut(info.depth.wrapping_sub(1)) {
            known.retain(|earlier| earlier.first_move != info.first_move);
            known.push(info);
        }
    }
    let ranking = |mut infos: Vec<Info>| {
        // Of two moves that were given one rank, the later took it from the earlier.
        infos.reverse();
        infos.sort_by_key(|info| info.rank);
        infos.into_iter().map(|info| (info.first_move, info.score)).collect()
    };
    by_depth.into_iter().map(ranking).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_move_s_last_exact_line_at_a_depth_stands() {
        let reply = "\
            info string depth 1 score cp 9 pv a2a3\n\
            info depth 1 score cp 5 pv e2e4\n\
            info depth 1 multipv 2 score cp 3 pv d2d4 d7d5\n\
            info depth 2 currmove d2d4 currmovenumber 2\n\
            info depth 2 multipv 1 score cp 4 pv e2e4\r\n\
            info depth 1 multipv 2 score cp 2 pv d2d4\n\
            info pv d2d4 d7d5 score mate 3 seldepth 7 multipv 1 depth 2\n\
            info depth 2 multipv 2 score mate -2 pv e2e4\n\
            info depth 2 multipv 1 score cp 80 lowerbound pv e2e4\n\
            info depth 0 score mate 0 pv a2a3\n\
            info depth 3 score cp 1 pv a2a3\n";
        let [king, queen] = ["e2e4", "d2d4"].map(|text| text.parse::<UciMove>().unwrap());
        let expected = [
            [(king, Score::Centipawns(5)), (queen, Score::Centipawns(2))],
            [(queen, Score::Mate(3)), (king, Score::Mate(-2))],
        ];
        assert_eq!(rankings(reply, 2), expected);
    }
}
