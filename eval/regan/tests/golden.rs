//! The model against figures that another implementation worked out.

use std::path::Path;

use playlike_chess::{Decision, GameId, Line, Rating};
use playlike_core::progress::Silent;
use playlike_eval::Statistic;
use playlike_regan::analysis::{Analysis, Mode, Wishes};
use playlike_regan::fit::Method;
use playlike_regan::{
    Form, IprCalibration, IprLine, Link, Parameters, Reference, Scaling, Sums, Turn, Values, Variant,
};
use playlike_uci::Score;
use serde::Deserialize;
use serde_json::{Value, json};

fn read(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn dataset() -> Value {
    read(&Path::new(&std::env::var_os("PLAYLIKE_REFERENCE_DATA").unwrap()).join("golden/regan/dataset.json"))
}

fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// Every number that `expected` has, at any depth.
#[track_caller]
fn assert_close(found: &Value, expected: &Value, absolute: f64, relative: f64, what: &str) {
    match expected {
        Value::Array(all) => {
            assert_eq!(items(found).len(), all.len(), "{what}");
            items(found).iter().zip(all).for_each(|(found, each)| assert_close(found, each, absolute, relative, what));
        }
        Value::Object(all) => all
            .iter()
            .for_each(|(key, each)| assert_close(&found[key], each, absolute, relative, &format!("{what} {key}"))),
        _ => {
            let limit = absolute + relative * number(expected).abs();
            assert!((number(found) - number(expected)).abs() <= limit, "{what}: {found} against {expected}");
        }
    }
}

fn mapped(score: &Value) -> i16 {
    let mate = score.as_str().map(|mate| Score::Mate(mate[1..].parse().unwrap()));
    Values::mapped(mate.unwrap_or_else(|| Score::Centipawns(number(score) as i32)))
}

/// From `[move][depth]`.
fn values(scores: &Value, scaling: Scaling) -> Values {
    let at_depth = |depth| items(scores).iter().map(move |row| mapped(&row[depth]));
    Values::new((0..items(&scores[0]).len()).flat_map(at_depth).collect(), items(scores).len(), scaling)
}

fn by_move<T: Copy>(values: &Values, at_depth: impl Fn(usize) -> Vec<T>) -> Vec<Vec<T>> {
    (0..values.moves()).map(|option| (1..=values.depth()).map(|depth| at_depth(depth)[option]).collect()).collect()
}

fn turn(values: Values, played: usize) -> Turn {
    Turn { moves: Vec::new(), values, played, game: GameId(0), ply: 20, rating: Rating(1500), source: None }
}

fn turns(dataset: &Value) -> Vec<Turn> {
    let read = |each: &Value| turn(values(&each["values"], Scaling(1.0)), number(&each["played"]) as usize);
    items(&dataset["turns"]).iter().map(read).collect()
}

#[test]
fn every_worked_case_is_reproduced() {
    let file = read(Path::new("../../tests/data/regan/cases.json"));
    assert_eq!(items(&file["cases"]).len(), 31);
    for case in items(&file["cases"]) {
        let (name, input, expected) = (case["name"].as_str().unwrap(), &case["input"], &case["expected"]);
        let values = values(&input["values"], Scaling(number(&input["C"])));
        let parameters = Parameters::deserialize(input).unwrap();
        assert_eq!(json!(by_move(&values, |depth| values.at_depth(depth).into())), expected["mapped_cp"], "{name}");

        let variant = match input.get("peak_depth") {
            Some(peak) => Variant::DepthWeighted { peak_depth: number(peak), width: number(&input["width"]) },
            None => Variant::Shift,
        };
        let literal = expected.get("literal_rule").map(|expected| (Variant::Literal, expected));
        for (variant, expected) in [(variant, expected)].into_iter().chain(literal) {
            let form = Form { variant, link: Link::Power };
            let (z, log_p) = (form.inferiority(&values, parameters), form.log_probabilities(&values, parameters));
            let sums = Sums::of_turn(&turn(values.clone(), 0), &log_p);
            let found = json!({
                "delta_by_depth": by_move(&values, |depth| values.delta_at_depth(depth).collect()),
                "delta": values.delta,
                "swing": values.swing,
                "u": Vec::from_iter(z.iter().map(|z| (-z).exp())),
                "p": Vec::from_iter(log_p.iter().map(|log_p| log_p.exp())),
                "mm": sums.trials(Statistic::Mm).projected,
                "ev": sums.trials(Statistic::Ev).projected,
                "asd": sums.trials(Statistic::Asd).projected,
                "asd_variance": sums.trials(Statistic::Asd).variance,
                "z": z,
                "ln_p": log_p,
            });
            assert!(expected.get("p").is_some());
            for (key, found) in found.as_object().unwrap().iter().filter(|(key, _)| expected.get(key).is_some()) {
                let relative = if key == "z" || key == "ln_p" { 1e-9 } else { 0.0 };
                assert_close(found, &expected[key], 1e-12, relative, &format!("{name} {variant:?} {key}"));
            }
        }
    }
}

#[test]
#[ignore = "needs PLAYLIKE_REFERENCE_DATA"]
fn the_dataset_s_figures_and_fits_are_reproduced() {
    let dataset = dataset();
    let turns = turns(&dataset);
    let turns = Vec::from_iter(&turns);
    for (key, link) in [("fits", Link::Power), ("loglinear", Link::LogLinear)] {
        let form = Form { link, ..Form::default() };
        for (name, expected) in dataset[key].as_object().unwrap() {
            let (what, stored) = (format!("{key} {name}"), Parameters::deserialize(expected).unwrap());
            let mut found = json!(Sums::of_model(&turns, form, stored).assessment());
            found.as_object_mut().unwrap().extend(json!(stored).as_object().unwrap().clone());
            assert_close(&found, expected, 1e-9, 0.0, &what);

            let Ok(method) = name.parse::<Method>() else { continue };
            let fit = method.fit(&turns, form).unwrap();
            if name.starts_with("moments") {
                assert_close(&json!(fit.parameters), &json!(stored), 1e-6, 0.0, &what);
            } else {
                let nll = fit.sums(&turns).assessment().nll;
                assert!(nll <= number(&expected["nll"]) + 1e-6, "{what}: {nll} against {}", expected["nll"]);
            }
        }
    }
    let failure = Method::Moments3Ev.fit(&turns, Form::default()).unwrap_err();
    assert!(failure.to_string().contains("no heave from 0 to 2"), "{failure}");

    let forcing = &dataset["forcing_index"];
    let sums = Sums::of_model(&turns, Form::default(), Parameters::new(number(&forcing["s"]), number(&forcing["c"])));
    assert_close(&json!(sums.projection(Statistic::Mm).projected), &forcing["value"], 1e-9, 0.0, "forcing index");

    let expected = &dataset["ipr_arithmetic_only"];
    let (line, reference) = (IprLine::deserialize(expected).unwrap(), Reference::of(turns.iter().copied().step_by(2)));
    let rated = IprCalibration { line, usual_c: 0.5, scaling: Scaling(1.0), reference }.rate(&turns);
    assert_close(&json!(rated.ae), &expected["ae_reference"], 1e-9, 0.0, "AE");
    let found = json!([rated.ipr, [rated.low, rated.high], [rated.low_adjusted, rated.high_adjusted]]);
    assert_close(
        &found,
        &json!([expected["ipr"], expected["range_2sigma"], expected["range_adjusted"]]),
        1e-6,
        0.0,
        "IPR",
    );
}

#[test]
#[ignore = "needs PLAYLIKE_REFERENCE_DATA and Stockfish 15.1"]
fn stockfish_repeats_the_dataset_s_values() {
    let (dataset, folder) = (dataset(), tempfile::tempdir().unwrap());
    // Depth 8 takes a quarter of a second a turn.
    let some = Vec::from_iter(items(&dataset["turns"]).iter().step_by(8));
    let line = |turn: &Value| Line::read(turn["fen"].as_str().unwrap()).unwrap();
    let legal = |turn: &Value, name: &Value| line(turn).legal_move(name.as_str().unwrap()).unwrap();
    let decision = |turn: &&Value| Decision {
        situation: line(turn).situation(Rating(1500), Rating(1500)),
        played: legal(turn, &turn["moves"][number(&turn["played"]) as usize]),
        think_time: None,
        outcome: None,
        game: GameId(0),
        ply: 20,
    };
    let decisions = Vec::from_iter(some.iter().map(decision));
    let [all_moves, single] = [Mode::MultiPv, Mode::SinglePv].map(|mode| {
        let wishes = Wishes { depth: Some(8), mode: Some(mode), ..Wishes::default() };
        Analysis::open(&folder.path().join(mode.to_string()), &wishes).unwrap().turns(&decisions, &Silent).unwrap()
    });
    for ((expected, all_moves), single) in some.iter().zip(all_moves).zip(single) {
        let (all_moves, single) = (all_moves.unwrap(), single.unwrap());
        assert_eq!(all_moves.moves, Vec::from_iter(items(&expected["moves"]).iter().map(|name| legal(expected, name))));
        assert_eq!(all_moves.values, values(&expected["values"], Scaling(1.0)));
        let best = &expected["single_pv"];
        assert_eq!((single.moves[0], single.values.last()[0]), (legal(expected, &best[0]), mapped(&best[1])));
    }
}
