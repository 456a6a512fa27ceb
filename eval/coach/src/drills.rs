//! The positions that a player should practise, as the chapters of a Lichess study.

use std::collections::{HashMap, HashSet};

use playlike_chess::shakmaty::Move;
use playlike_regan::policy::expected_score;

use crate::notation::{evaluation, fen, numbered};
use crate::reviewed::{MISTAKE, MUCH_STRONGER, Reviewed, Slip};

/// A study holds no more.
const MOST_CHAPTERS: usize = 64;
const MOST_OF_A_GAME: usize = 2;
/// The player's chance of erring must be at least this, and the stronger player's at most [`STRONGER_RISK`].
const OWN_RISK: f64 = 0.5;
const STRONGER_RISK: f64 = 0.3;
/// Other moves that are as good are given as variations. With more of them, there is little to find.
const MOST_SOLUTIONS: usize = 3;

pub struct Drills {
    pub count: usize,
    /// It holds no text of the games' own but their links, which are checked when they are read.
    pub pgn: String,
}

impl Drills {
    /// The first line of each chapter.
    pub const EVENT: &str = "[Event \"playlike drills\"]";

    pub(crate) fn of(moves: &[&Reviewed], has_engine: bool) -> Self {
        let caveat = if has_engine { "" } else { " No engine has checked this solution." };
        let chapters =
            Vec::from_iter(choose(moves).iter().zip(1..).map(|(drill, number)| drill.chapter(number, caveat)));
        Self { count: chapters.len(), pgn: chapters.concat() }
    }
}

struct Drill<'a> {
    reviewed: &'a Reviewed<'a>,
    /// The mistake that was made, or else the player's likeliest.
    slip: &'a Slip,
    risk: f64,
    stronger_risk: f64,
}

/// Where the player is likely to go wrong and a much stronger one is not, by the gap between the two.
fn choose<'a>(moves: &[&'a Reviewed<'a>]) -> Vec<Drill<'a>> {
    let drill = |&reviewed: &&'a Reviewed| {
        let chances = reviewed.expected(|_| 1.0);
        // What they did there once says as much as the model does.
        let risk = if reviewed.made().is_some() { chances.own.midpoint(1.0) } else { chances.own };
        let likeliest = || reviewed.slips.iter().max_by(|a, b| a.chances.own.total_cmp(&b.chances.own));
        let drill =
            Drill { reviewed, slip: reviewed.made().or_else(likeliest)?, risk, stronger_risk: chances.much_stronger };
        (risk >= OWN_RISK && drill.stronger_risk <= STRONGER_RISK && drill.solutions().count() <= MOST_SOLUTIONS)
            .then_some(drill)
    };
    let mut drills = Vec::from_iter(moves.iter().filter_map(drill));
    drills.sort_by(|a, b| (b.risk - b.stronger_risk).total_cmp(&(a.risk - a.stronger_risk)));
    let (mut positions, mut games) = (HashSet::new(), HashMap::<_, usize>::new());
    let is_fresh = |Drill { reviewed, .. }: &Drill<'a>| {
        let taken = games.entry(reviewed.game.id).or_default();
        *taken += 1;
        *taken <= MOST_OF_A_GAME && positions.insert(reviewed.position())
    };
    drills.into_iter().filter(is_fresh).take(MOST_CHAPTERS).collect()
}

impl Drill<'_> {
    /// The moves that lose less than half of what a mistake does, best first.
    fn solutions(&self) -> impl Iterator<Item = Move> {
        let (reviewed, floor) = (self.reviewed, expected_score(self.reviewed.values.best()) - MISTAKE / 2.0);
        reviewed.values.moves.iter().copied().filter(move |&legal| expected_score(reviewed.value_of(legal)) >= floor)
    }

    fn chapter(&self, number: usize, caveat: &str) -> String {
        let Self { reviewed, slip, stronger_risk, .. } = self;
        let (position, side) = (reviewed.position(), reviewed.side().fold_wb("White", "Black"));
        let written = |legal, mark: &str, comment: &str| {
            let value = evaluation(reviewed.value_of(legal), reviewed.side());
            format!("{}{mark} {{ {value}{comment} }}", numbered(position, legal))
        };
        let site = reviewed.game.link_at(reviewed.decision.ply).unwrap_or("?".into());
        let origin = if slip.legal == reviewed.decision.played { "Played in the game" } else { "The tempting move" };
        let others = self.solutions().skip(1).map(|legal| format!("({})\n", written(legal, "", ". As good.")));
        format!(
            "{}\n[Site \"{site}\"]\n[Date \"????.??.??\"]\n[Round \"-\"]\n[White \"?\"]\n[Black \"?\"]\n\
             [Result \"*\"]\n[ChapterName \"Drill {number}: {side} to move\"]\n[Orientation \"{}\"]\n\
             [SetUp \"1\"]\n[FEN \"{}\"]\n\n\
             {{ {side} to move. Players {MUCH_STRONGER} points stronger avoid a mistake {:.0}% of the time.{caveat} }}\n\
             {}\n{}({})\n*\n\n",
            Drills::EVENT,
            reviewed.side(),
            fen(position),
            100.0 * (1.0 - stronger_risk),
            written(reviewed.best(), "", ""),
            String::from_iter(others),
            written(slip.legal, " $2", &format!(". {origin}. {}.", slip.kind.title())),
        )
    }
}
