//! The metrics, their intervals and the table, on cases with known answers.

use playlike_chess::shakmaty::fen::Fen;
use playlike_chess::shakmaty::{CastlingMode, Chess, Position};
use playlike_chess::{Decision, GameId, Prediction, Predictor, Rating, Situation};
use playlike_eval::{
    Calibration, Category, Method, Phase, PhaseGain, PlayerScores, Scores, Tally, paired_difference, rows, rows_as_csv,
};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Gives the first legal move one half, and shares the rest.
struct FavoursFirst;

impl Predictor for FavoursFirst {
    fn predict(&self, situations: &[&Situation]) -> Vec<Prediction> {
        let predict = |situation: &&Situation| {
            let moves = situation.position.legal_moves();
            let logit = |place| if place == 0 { (moves.len() as f64 - 1.0).ln() } else { 0.0 };
            Prediction::from_logits(
                moves.iter().enumerate().map(|(place, &legal)| (legal, logit(place))).collect(),
                0.5,
            )
        };
        situations.iter().map(predict).collect()
    }
}

/// The first move of a game, both of which `place` chooses.
fn decision(place: usize) -> Decision {
    Decision {
        situation: Situation::new(Chess::default(), Rating(1500), Rating(1500)),
        played: Chess::default().legal_moves()[place],
        think_time: None,
        outcome: None,
        game: GameId(place as u64),
        ply: 0,
    }
}

#[test]
fn one_game_gives_a_profile_no_interval() {
    let has_interval =
        |places: [usize; 2]| PhaseGain::all([&FavoursFirst; 2], &places.map(decision))[0].difference.is_some();
    assert_eq!([[0, 0], [0, 5]].map(has_interval), [false, true]);
}

#[test]
fn perplexity_is_the_geometric_mean_of_inverse_probabilities() {
    let scores = Scores::of(&FavoursFirst, &[0, 0, 0, 5].map(decision));
    let metrics = scores.total().metrics();
    assert_eq!((metrics.positions, metrics.top1, scores.games.len()), (4, 0.75, 2));
    assert!((metrics.perplexity - (2.0_f64.powi(3) * 38.0).powf(0.25)).abs() < 1e-12);
}

#[test]
fn intervals_cover_the_truth_about_95_times_in_100_and_cancel_what_games_share() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut covered = 0;
    for _ in 0..200 {
        // Games differ by up to 60 hits in 100; the model gains 2 on average.
        let game = |_| {
            let baseline = rng.random_range(20..80);
            [baseline + rng.random_range(0..=4), baseline].map(|hits| Tally { positions: 100, hits, nll: 150.0 })
        };
        let interval = paired_difference(&Vec::from_iter((0..40).map(game))).unwrap().top1;
        assert!(interval.high - interval.low < 0.012);
        covered += usize::from((interval.low..=interval.high).contains(&0.02));
    }
    assert!((180..=197).contains(&covered), "{covered}");
}

#[test]
fn a_player_without_a_budget_is_left_out_of_its_rows_and_of_the_curves() {
    let player = |rating, budgets: &[usize], hits| {
        let scores = |hits| Scores {
            games: [(GameId(1), Tally { positions: 10, hits, nll: 10.0 })].into(),
            ..Scores::default()
        };
        let cells = budgets.iter().flat_map(|&budget| {
            [((budget, Method::Population), scores(2)), ((budget, Method::Prototype), scores(hits))]
        });
        PlayerScores { name: String::new(), rating: Rating(rating), scores: cells.collect() }
    };
    let rows = rows(&[player(1599, &[800], 3), player(2000, &[800, 2000], 7)]);
    let summary = |row: usize| {
        let row = &rows[row];
        let gain = row.versus[&Method::Population].top1.estimate;
        (
            row.budget,
            row.overall.players,
            row.overall.metrics.top1,
            row.common.unwrap().metrics.top1,
            (100.0 * gain).round(),
        )
    };
    assert_eq!([summary(1), summary(3)], [(800, 2, 0.5, 0.7, 30.0), (2000, 1, 0.7, 0.7, 50.0)]);
    assert_eq!(Vec::from_iter(rows[1].categories.keys().copied()), [Category::Skilled, Category::Master]);
    assert_eq!(Vec::from_iter(rows[1].versus.keys().copied()), [Method::Population]);
    assert!((rows[1].common_versus[&Method::Population].top1.estimate - 0.5).abs() < 1e-12);
    assert_eq!(rows[1].common_intervals.unwrap().top1.low, 0.7);

    let csv = String::from_utf8(rows_as_csv(&rows).unwrap()).unwrap();
    assert!(csv.starts_with("method,budget,players,positions,top1,perplexity,skilled_players,"));
    assert!(csv.lines().nth(2).unwrap().starts_with("prototype,800,2,20,0.5,2.718"));
}

#[test]
fn material_decides_the_endgame_and_the_ply_the_opening() {
    let seven_pieces = "rnb1k3/8/8/8/8/8/8/RNBQK3 w - - 0 1";
    let six_pieces = "rnb1k3/pppppppp/8/8/8/8/PPPPPPPP/RNB1K3 w - - 0 1";
    let decision = |(fen, ply, place): (&str, u16, usize)| {
        let position: Chess = fen.parse::<Fen>().unwrap().into_position(CastlingMode::Standard).unwrap();
        let played = position.legal_moves()[place];
        let situation = Situation::new(position, Rating(1500), Rating(1500));
        Decision { situation, played, think_time: None, outcome: None, game: GameId(0), ply }
    };
    let cases =
        [(seven_pieces, 19, 0), (seven_pieces, 20, 0), (seven_pieces, 90, 1), (six_pieces, 19, 1), (six_pieces, 20, 1)];
    let scores = Scores::of(&FavoursFirst, &cases.map(decision));
    assert_eq!(
        Vec::from_iter(scores.phases.iter().map(|(&phase, tally)| (phase, tally.positions, tally.hits))),
        [(Phase::Opening, 1, 1), (Phase::Middlegame, 2, 1), (Phase::Endgame, 2, 0)]
    );
    // It says one half every time, and is right two times in five.
    assert!((scores.calibration.error().unwrap() - 0.1).abs() < 1e-12);
}

#[test]
fn the_calibration_error_weighs_each_bin_by_its_positions() {
    let mut calibration = Calibration::default();
    assert_eq!(calibration.error(), None);
    for (probability, played) in [(0.22, true), (0.25, false), (0.28, true), (1.0, false), (f64::NAN, true)] {
        calibration.record(probability, played);
    }
    assert_eq!(calibration.bins.map(|bin| bin.positions), [0, 0, 3, 0, 0, 0, 0, 0, 0, 1]);
    let expected = (3.0 * (2.0 / 3.0 - 0.25) + 1.0) / 4.0;
    assert!((calibration.error().unwrap() - expected).abs() < 1e-12);

    let twice: Calibration = [calibration; 2].into_iter().sum();
    assert_eq!((twice.bins[2].positions, twice.bins[2].hits), (6, 4));
    assert!((twice.bins[2].mean_probability() - 0.25).abs() < 1e-12);
}

/// Ten players differ in their gain, and each has the same gain in every game.
#[test]
fn an_interval_over_players_shows_the_spread_that_one_over_games_hides() {
    let player = |gain: u64| {
        let scores = |hits| {
            let games = (0..100).map(|game| (GameId(game), Tally { positions: 100, hits, nll: 100.0 }));
            Scores { games: games.collect(), ..Scores::default() }
        };
        let cells = [((800, Method::Population), scores(44)), ((800, Method::Prototype), scores(40 + gain))];
        PlayerScores { name: String::new(), rating: Rating(1500), scores: cells.into() }
    };
    let players = Vec::from_iter((0..10).map(player));
    let row = rows(&players).pop().unwrap();
    let [over_games, over_players] = [row.versus, row.versus_over_players].map(|each| each[&Method::Population].top1);
    assert!(over_games.estimate == over_players.estimate && over_games.low > 0.0 && over_players.low < 0.0);
    assert!(rows(&players[..4]).pop().unwrap().versus_over_players.is_empty());
}

#[test]
fn a_book_adds_a_position_s_counts_to_twice_the_population_s_probability() {
    let (start, legal) = (Situation::new(Chess::default(), Rating(1500), Rating(1500)), Chess::default().legal_moves());
    let played = Decision {
        situation: start.clone(),
        played: legal[5],
        think_time: None,
        outcome: None,
        game: GameId(0),
        ply: 0,
    };
    let found = playlike_eval::Book::new(FavoursFirst, &vec![played; 3]).predict(&[&start]).remove(0);
    assert!((found.probability_of(legal[5]) - (3.0 + 2.0 / 38.0) / 5.0).abs() < 1e-12);
    assert!((found.probability_of(legal[0]) - 1.0 / 5.0).abs() < 1e-12);
}
