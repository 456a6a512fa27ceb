//! Fits and projections on choices that were drawn from the model itself.

use playlike_chess::{GameId, Rating};
use playlike_core::seed::Seed;
use playlike_eval::Statistic;
use playlike_regan::fit::Method;
use playlike_regan::{Form, Link, Parameters, Scaling, Sums, Turn, Values, Variant};
use rand::distr::weighted::WeightedIndex;
use rand::{Rng, RngExt};

const DEPTH: usize = 4;
const PLAIN: Parameters = Parameters::new(0.12, 0.5);

/// Shallow values stray from the last ones, and some moves tie with the best.
fn random_values(rng: &mut impl Rng) -> Values {
    let (moves, mut value) = (rng.random_range(2..14), rng.random_range(-200..200));
    let mut last = Vec::new();
    for _ in 0..moves {
        last.push(value);
        value -= [0, 15, 60, 200][rng.random_range(0..4)] * rng.random_range(0..100) / 50;
    }
    let strayed = |depth: usize| {
        Vec::from_iter(last.iter().map(|value| value + (DEPTH - depth) as i16 * rng.random_range(-25..25)))
    };
    Values::new((1..=DEPTH).flat_map(strayed).collect(), moves, Scaling::default())
}

fn simulated(count: u64, form: Form, planted: Parameters, seed: u64) -> Vec<Turn> {
    let mut rng = Seed(seed).rng();
    let turn = |number| {
        let values = random_values(&mut rng);
        let played =
            rng.sample(WeightedIndex::new(form.log_probabilities(&values, planted).into_iter().map(f64::exp)).unwrap());
        Turn {
            moves: Vec::new(),
            values,
            played,
            game: GameId(number / 30),
            ply: 20,
            rating: Rating(1500),
            source: None,
        }
    };
    (0..count).map(turn).collect()
}

#[test]
fn every_method_recovers_planted_parameters() {
    let (main, heaving) = (Form::default(), Parameters { h: 0.7, ..PLAIN });
    let cases = [
        (Method::Moments2, main, PLAIN),
        (Method::Moments2, Form { link: Link::LogLinear, ..main }, PLAIN),
        (Method::Mle2, main, PLAIN),
        (Method::Percentile, main, PLAIN),
        (Method::Moments3Swing, main, heaving),
        (Method::Mle3, Form { variant: Variant::Literal, ..main }, heaving),
        (Method::Mle3Eps, main, Parameters { eps: 0.1, ..heaving }),
        (
            Method::DepthWeighted,
            Form { variant: Variant::DepthWeighted { peak_depth: 1.0, width: 3.0 }, ..main },
            PLAIN,
        ),
    ];
    for (method, form, planted) in cases {
        let turns = simulated(12_000, form, planted, 1);
        let turns = Vec::from_iter(&turns);
        let fit = method.fit(&turns, form).unwrap();
        // `s` and `c` can err far together. Twice the gain in log-likelihood is chi-squared, and tests them jointly.
        let gain = 2.0
            * 12_000.0
            * (Sums::of_model(&turns, form, planted).assessment().nll - fit.sums(&turns).assessment().nll);
        assert!(gain.abs() < 16.0, "{method}: {gain} at {fit:?}");
        let Parameters { s, c, h, eps } = fit.parameters;
        let errors =
            [(s / planted.s - 1.0) / 0.2, (c - planted.c) / 0.04, (h - planted.h) / 0.08, (eps - planted.eps) / 0.02];
        assert!(errors.iter().all(|error| error.abs() < 1.0) && fit.form == form, "{method}: {fit:?}");
    }
}

#[test]
fn a_third_moment_is_matched_beside_the_other_two() {
    let turns = simulated(12_000, Form::default(), Parameters { h: 0.7, ..PLAIN }, 2);
    let turns = Vec::from_iter(&turns);
    let sums = Method::Moments3Ev.fit(&turns, Form::default()).unwrap().sums(&turns);
    for projection in Statistic::TESTED.map(|each| sums.projection(each)) {
        assert!((projection.actual - projection.projected).abs() < 1e-6, "{projection:?}");
    }
}

#[test]
fn a_fit_with_no_solution_says_so() {
    let flawless =
        Vec::from_iter(simulated(200, Form::default(), PLAIN, 3).into_iter().map(|turn| Turn { played: 0, ..turn }));
    let failure = Method::Moments2.fit(&Vec::from_iter(&flawless), Form::default()).unwrap_err();
    assert!(failure.to_string().starts_with("the moments2 fit failed"), "{failure}");
    assert!(Method::ALL.iter().all(|method| method.fit(&[], Form::default()).is_err()));
}

#[test]
fn held_out_games_score_worse_than_fitted_ones() {
    let turns = simulated(600, Form::default(), PLAIN, 4);
    let turns = Vec::from_iter(&turns);
    let fitted = Method::Mle2.fit(&turns, Form::default()).unwrap().sums(&turns).assessment();
    let held_out = Method::Mle2.cross_validate(&turns, Form::default(), 5).unwrap();
    assert!(held_out.turns == 600 && fitted.nll < held_out.nll && held_out.nll < fitted.nll + 0.05, "{held_out:?}");
}

#[test]
fn z_of_independent_turns_has_mean_0_and_deviation_1() {
    let turns = simulated(100_000, Form::default(), PLAIN, 5);
    let sets =
        Vec::from_iter(turns.chunks(250).map(|set| Sums::of_model(&Vec::from_iter(set), Form::default(), PLAIN)));
    for statistic in Statistic::TESTED {
        let moment =
            |power| sets.iter().map(|set| set.projection(statistic).z.unwrap().powi(power)).sum::<f64>() / 400.0;
        assert!(moment(1).abs() < 0.15 && (moment(2).sqrt() - 1.0).abs() < 0.12, "{statistic}");
    }
}

#[test]
fn probabilities_add_up_to_1_and_solve_the_main_equation_for_any_parameters() {
    let mut rng = Seed(6).rng();
    for _ in 0..5000 {
        let values = random_values(&mut rng);
        let (s, c) = (10_f64.powf(rng.random_range(-4.0..2.0)), rng.random_range(0.05..5.0));
        let parameters = Parameters { h: rng.random_range(-0.5..2.0), ..Parameters::new(s, c) };
        let (z, log_p) =
            (Form::default().inferiority(&values, parameters), Form::default().log_probabilities(&values, parameters));
        assert!((log_p.iter().map(|log_p| log_p.exp()).sum::<f64>() - 1.0).abs() < 1e-12, "{parameters:?} {values:?}");
        let of_favourite = log_p.iter().copied().fold(f64::MIN, f64::max);
        assert!(
            z.iter().zip(&log_p).all(|(z, log_p)| ((log_p / of_favourite).ln() - z).abs() < 1e-9),
            "{parameters:?} {values:?}"
        );
    }
}
