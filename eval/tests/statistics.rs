//! The metrics, their intervals and the table, on cases with known answers.

use playlike_encoding::shakmaty::{Chess, Position};
use playlike_encoding::{Decision, GameId, Prediction, Predictor, Rating, Situation};
use playlike_eval::{Category, Method, PlayerScores, Scores, Tally, paired_difference, rows, rows_as_csv};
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

#[test]
fn perplexity_is_the_geometric_mean_of_inverse_probabilities() {
    let decision = |place: usize| Decision {
        situation: Situation { position: Chess::default(), rating: Rating(1500), opponent_rating: Rating(1500) },
        played: Chess::default().legal_moves()[place],
        outcome: None,
        game: GameId(place as u64),
        ply: 0,
    };
    let scores = Scores::of(&FavoursFirst, &[0, 0, 0, 5].map(decision));
    let metrics = scores.total().metrics();
    assert_eq!((metrics.positions, metrics.top1, scores.0.len()), (4, 0.75, 2));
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
            [baseline + rng.random_range(0..=4), baseline].map(|hits| Tally { positions: 100, hits, surprise: 150.0 })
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
        let scores = |hits| Scores([(GameId(1), Tally { positions: 10, hits, surprise: 10.0 })].into());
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

    let csv = String::from_utf8(rows_as_csv(&rows).unwrap()).unwrap();
    assert!(csv.starts_with("method,budget,players,positions,top1,perplexity,skilled_players,"));
    assert!(csv.lines().nth(2).unwrap().starts_with("prototype,800,2,20,0.5,2.718"));
}
