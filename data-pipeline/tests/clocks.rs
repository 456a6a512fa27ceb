//! From a game's clocks to think times, and the limits of the filter.

use playlike_chess::{Clock, Decision};
use playlike_core::progress::Silent;
use playlike_data::pgn::parse_games;
use playlike_data::{Game, Games, History, PlyFilter, Selection, Window};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Knights go to and fro, and each move leaves the next of `clocks`.
fn text(site: &str, control: &str, clocks: &[u32]) -> String {
    let moves = ["Nf3", "Nf6", "Ng1", "Ng8"].iter().cycle().zip(clocks);
    let moves =
        moves.map(|(san, left)| format!("{san} {{[%clk {}:{:02}:{:02}]}} ", left / 3600, left / 60 % 60, left % 60));
    format!(
        "[Site \"{site}\"]\n[White \"a\"]\n[Black \"b\"]\n[WhiteElo \"1500\"]\n[BlackElo \"1500\"]\n\
         [TimeControl \"{control}\"]\n\n{}1-0\n",
        String::from_iter(moves)
    )
}

fn everything() -> Selection {
    Selection { min_clock: Some(Clock(0)), min_ply: Some(0), ..Selection::default() }
}

fn game(site: &str, control: &str, clocks: &[u32]) -> Game {
    parse_games(&text(site, control, clocks), &everything().rules()).unwrap().remove(0).unwrap()
}

fn think_times(game: &Game) -> Vec<Option<u32>> {
    game.decisions(2..game.moves.len()).map(|each| each.think_time.map(|time| time.0 / 1000)).collect()
}

#[test]
fn a_think_time_counts_the_increment_unless_the_player_went_berserk() {
    let plain = game("lichess.org", "180+2", &[180, 180, 175, 182, 177, 240]);
    assert_eq!(think_times(&plain), [Some(7), Some(0), Some(0), None], "the last was given a minute");
    let [own, other] = [plain.decisions([4]).next().unwrap().situation].map(|it| [it.clock, it.opponent_clock])[0];
    assert_eq!((own, other), (Some(Clock(175_000)), Some(Clock(182_000))));
    assert_eq!(think_times(&game("lichess.org", "180+2", &[90, 180, 85, 175])), [Some(5), Some(7)]);
    assert_eq!(think_times(&game("chess.com", "1/86400", &[900, 900, 800, 800])), [None, None]);
}

#[test]
fn a_dataset_keeps_the_time_control_and_its_limits() {
    let folder = tempfile::tempdir().unwrap();
    let (file, out) = (folder.path().join("a.pgn"), folder.path().join("dataset"));
    let clocks = Vec::from_iter((0..14).map(|ply| 40 - 2 * ply));
    std::fs::write(&file, text("chess.com", "40+1", &clocks)).unwrap();
    assert_eq!(Games::open(&[file], &everything()).unwrap().prepare(&out, &Silent).unwrap().summary().positions, 14);
    let open = |selection| Games::open(std::slice::from_ref(&out), &selection);
    assert_eq!(
        open(Selection::default()).unwrap().collect(&Silent, &|_| true).unwrap(),
        [game("chess.com", "40+1", &clocks)]
    );
    let refusal = open(Selection { min_clock: Some(Clock(30_000)), ..Selection::default() }).err().unwrap().to_string();
    assert!(refusal.contains("`--min-clock 0`"), "{refusal}");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_move_is_scored_or_beside_the_scored_and_no_situation_sees_a_later_clock(
        clocks in prop::collection::vec(0..60_u32, 30..40),
        min_clock in 0..20_u32,
        min_ply in 0..20_u16,
    ) {
        let filter = PlyFilter::default().with_limits(Some(Clock(1000 * min_clock)), Some(min_ply));
        let history = History::of_everyone(vec![game("chess.com", "60", &clocks)], filter);
        let scored = history.decisions(Window::Recent, usize::MAX);
        let counts = |each: &Decision| each.ply >= min_ply && (min_clock == 0 || clocks[usize::from(each.ply)] > min_clock);
        let unscored = history.unscored_beside(&scored);
        prop_assert!(scored.iter().all(counts) && !unscored.iter().any(counts));
        prop_assert_eq!(scored.len() + unscored.len(), clocks.len());
        prop_assert!(history.with_openings(&scored).is_sorted_by(|a, b| a.ply < b.ply));
        for Decision { situation, ply, .. } in scored.iter().filter(|each| each.ply >= 2) {
            let left_after = |plies_ago: u16| Some(Clock(1000 * clocks[usize::from(ply - plies_ago)]));
            prop_assert_eq!([situation.clock, situation.opponent_clock], [left_after(2), left_after(1)]);
        }
    }
}
