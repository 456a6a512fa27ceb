//! Whole conversations with an engine whose probabilities are known.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Cursor, Write};
use std::time::{Duration, Instant};

use playlike_chess::shakmaty::uci::UciMove;
use playlike_chess::shakmaty::{Move, Position};
use playlike_chess::{Prediction, Predictor, Rating, Situation, ThinkTime};
use playlike_uci::{Files, Lookahead, Persona, Valued, serve};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

/// Likes e2e4 three times as much as d2d4, and anything else a hundredth as much. Its score is Elo's.
struct Known;

impl Predictor for Known {
    fn predict(&self, situations: &[&Situation]) -> Vec<Prediction> {
        let logit = |legal| match &*UciMove::from_standard(legal).to_string() {
            "e2e4" => (legal, 3_f64.ln()),
            "d2d4" => (legal, 0.0),
            _ => (legal, 0.03_f64.ln()),
        };
        let predict = |each: &&Situation| {
            let lead = f64::from(each.rating.0) - f64::from(each.opponent_rating.0);
            let score = 1.0 / (1.0 + 10_f64.powf(-lead / 400.0));
            Prediction::from_logits(each.position.legal_moves().into_iter().map(logit).collect(), score)
        };
        situations.iter().map(predict).collect()
    }

    /// Minutes, for any move.
    fn think_times(&self, _: &Situation, _: &Prediction, moves: &[Move]) -> Option<Vec<ThinkTime>> {
        let slowest = std::array::from_fn(|bin| f32::from(bin == ThinkTime::BINS - 1));
        Some(moves.iter().map(|_| ThinkTime(slowest)).collect())
    }
}

/// An engine finds that e2e4 loses, and values the position at so many centipawns. A search changes nothing.
fn lookahead(engine: Option<i16>) -> Lookahead {
    Box::new(move |_, plain| {
        let is_refuted = |legal| engine.is_some() && UciMove::from_standard(legal).to_string() == "e2e4";
        let logits = plain.moves.iter().map(|&(legal, p)| (legal, if is_refuted(legal) { -50.0 } else { p.ln() }));
        let in_play = Prediction::from_logits(logits.collect(), plain.score);
        Ok(Valued { corrected: plain.clone(), in_play, best: engine.unwrap_or(0) })
    })
}

fn load(files: &Files) -> Result<Persona, String> {
    let rating = match files.player.as_deref() {
        None => Rating(1500),
        Some("my  file") => Rating(1800),
        Some(other) => return Err(format!("no {other}")),
    };
    let (engine, name) = (files.engine.as_ref().and_then(|it| it.parse().ok()), Some("Ann\nbestmove a2a3".into()));
    let (lookahead, has_engine) = (lookahead(engine), engine.is_some());
    Ok(Persona { predictor: Box::new(Known), lookahead, has_engine, name, rating, time_control: None })
}

fn serve_known(input: impl BufRead + Send + 'static, output: impl Write) {
    let files = Files { model: "known".into(), player: None, engine: None };
    serve(input, output, files.clone(), load(&files).unwrap(), &load).unwrap();
}

fn talk(input: impl AsRef<[u8]>) -> Vec<String> {
    let mut output = Vec::new();
    serve_known(Cursor::new(input.as_ref().to_vec()), &mut output);
    String::from_utf8(output).unwrap().lines().map(String::from).collect()
}

fn moves(input: impl AsRef<[u8]>) -> Vec<String> {
    talk(input).iter().filter_map(|line| line.strip_prefix("bestmove ")).map(String::from).collect()
}

const GREEDY: &str = "setoption name temperature value 0\n";

#[test]
fn moves_are_drawn_by_their_probability_and_a_seed_repeats_them() {
    let draw = |options: &str| moves(format!("{options}\n{}", "go wtime 1 btime 1\n".repeat(2000)));
    let share = |moves: &[String]| moves.iter().filter(|&each| each == "e2e4").count() as f64 / 2000.0;
    let seeded = draw("setoption name Seed value 7");
    assert!((share(&seeded) - 3.0 / 4.54).abs() < 0.03 && BTreeSet::from_iter(&seeded).len() == 20);
    assert_eq!(share(&draw("setoption name Engine value 0")), 0.0);
    assert!(share(&draw("setoption name Engine value 0\nsetoption name MatchStrength value false")) > 0.5);
    assert!(seeded == draw("setoption name Seed value 7") && draw("") != draw(""));
    assert!((share(&draw("setoption name Seed value 7\nsetoption name Temperature value 0.5")) - 0.9).abs() < 0.03);
    assert_eq!(share(&draw(GREEDY)), 1.0);
}

#[test]
fn an_endless_search_answers_once_when_it_is_stopped() {
    for (go, stop) in [("go infinite", "stop"), ("go ponder wtime 5", "ponderhit")] {
        let replies = talk(format!("{GREEDY}{go}\nisready\n{stop}\nstop\nquit\nisready\n"));
        assert!(replies[0].starts_with("info depth 1"));
        assert_eq!(replies[1..], ["readyok", "bestmove e2e4"]);
    }
}

#[test]
fn searchmoves_and_multipv_choose_what_is_played_and_shown() {
    assert_eq!(moves("go searchmoves a2a3 e7e5 movetime 5"), ["a2a3"]);
    let replies = talk(format!("{GREEDY}setoption name MultiPV value 2\nsetoption name UCI_ShowWDL value true\ngo"));
    let (head, probability) = replies[1].rsplit_once(' ').unwrap();
    assert_eq!(head, "info depth 1 multipv 2 score cp 0 wdl 500 0 500 nodes 1 pv d2d4 string probability");
    assert!(replies.len() == 3 && (probability.parse::<f64>().unwrap() - 1.0 / 4.54).abs() < 1e-9);
}

#[test]
fn the_first_line_is_the_move_drawn_and_the_second_is_the_likeliest_other() {
    let replies = talk(format!(
        "setoption name Seed value 7\nsetoption name MultiPV value 2\n{}",
        "go searchmoves e2e4 d2d4\n".repeat(50)
    ));
    let answers = replies.chunks(3).map(|answer| {
        let shown = |line: usize| answer[line].split(' ').skip_while(|&word| word != "pv").nth(1).unwrap();
        [shown(0), shown(1), &answer[2]]
    });
    let expected = [["e2e4", "d2d4", "bestmove e2e4"], ["d2d4", "e2e4", "bestmove d2d4"]];
    assert_eq!(BTreeSet::from_iter(answers), BTreeSet::from(expected));
}

#[test]
fn the_rating_is_the_options_or_else_the_players() {
    let opponent = "setoption name Search value false\nsetoption name UCI_Opponent value GM 1400 human A value B\n";
    for (options, score) in [
        (opponent.into(), "cp 78 "),
        (format!("{opponent}setoption name PlayerFile value \"my  file\"\n"), "cp 900 "),
        (
            format!("{opponent}setoption name UCI_Elo value 1200\nsetoption name PlayerFile value my  file\n"),
            "cp -216 ",
        ),
        (format!("{opponent}setoption name UCI_Opponent value none none computer X\n"), "cp 0 "),
    ] {
        assert!(talk(options + "go")[0].contains(score), "{score}");
    }
}

#[test]
fn a_bot_would_resign_a_lost_position_and_never_one_that_is_only_against_a_stronger_player() {
    for (opponent, value, score) in [(1500, -1000, -1000), (2500, 20, -280), (2500, -750, -1050), (900, -1990, -1990)] {
        let options =
            format!("setoption name Engine value {value}\nsetoption name UCI_Opponent value none {opponent} human A");
        assert!(talk(options + "\ngo")[0].contains(&format!("score cp {score} ")), "{opponent} {value}");
    }
}

#[test]
fn with_human_time_a_move_waits_until_it_is_stopped_or_its_time_is_up() {
    let ((input, mut to_engine), (from_engine, output)) = (std::io::pipe().unwrap(), std::io::pipe().unwrap());
    let engine = std::thread::spawn(|| serve_known(BufReader::new(input), output));
    let mut replies = BufReader::new(from_engine).lines().map(Result::unwrap).filter(|line| !line.starts_with("info"));
    let mut ask = |commands: &str| {
        writeln!(to_engine, "{commands}").unwrap();
        replies.next().unwrap()
    };
    let begin = "setoption name HumanTime value true\nposition startpos moves e2e4 e7e5";
    assert_eq!(ask(&format!("{begin}\ngo wtime 9000000 btime 9000000\nisready")), "readyok");
    assert!(ask("stop").starts_with("bestmove "));
    for limits in ["movetime 200", "wtime 5800 btime 9000000", "ponder wtime 5800\nponderhit"] {
        let asked = Instant::now();
        assert!(ask(&format!("go {limits}")).starts_with("bestmove ") && asked.elapsed() >= Duration::from_millis(200));
    }
    assert!(ask("go wtime 4000 btime 9000000\nisready").starts_with("bestmove "), "the reserve is not spent");
    drop(to_engine);
    engine.join().unwrap();
}

#[test]
fn a_finished_game_a_wrong_position_and_a_wrong_file_have_no_move() {
    assert_eq!(
        talk("position startpos moves f2f3 e7e5 g2g4 d8h4\ngo"),
        ["info depth 0 score mate 0", "bestmove (none)"]
    );
    assert_eq!(talk("position fen 7k/5Q2/8/8/8/8/8/K7 b - - 0 1\ngo")[0], "info depth 0 score cp 0");
    let too_long = format!("position startpos moves {}", "g1f3 g8f6 f3g1 f6g8 ".repeat(60_000));
    for (wrong, message) in [
        ("position startpos moves e2e4 e2e4", "move 2"),
        ("position fen 8/8/8/8/8/8/8/8 w - -", "is no position"),
        ("setoption name PlayerFile value other", "no other"),
        (&too_long, "a line is over"),
    ] {
        let input = format!("{GREEDY}{wrong}\ngo\nsetoption name PlayerFile value <empty>\nucinewgame\r\n what go\r\n");
        assert!(talk(&input)[0].contains(message), "{message}");
        assert_eq!(moves(input), ["(none)", "e2e4"]);
    }
}

#[test]
fn after_any_nonsense_the_engine_still_plays() {
    let words = "uci isready setoption name value Temperature MultiPV UCI_Elo Seed HumanTime true wtime 900000 Model position fen startpos moves go \
                 infinite searchmoves stop e2e4 e7e5 0000 -1 0 NaN 1e999 99999999999 4k3/8/8/8/8/8/8/4K2R w K ; \n \n \n";
    let (words, mut rng) = (Vec::from_iter(words.split(' ')), rand_chacha::ChaCha8Rng::seed_from_u64(0));
    for _ in 0..300 {
        let mut input = Vec::new();
        for _ in 0..100 {
            input.extend(words.choose(&mut rng).unwrap().bytes().chain([b' ']));
            input.extend(rng.random_bool(0.03).then(|| rng.random::<u8>()));
        }
        input.extend(format!("\nucinewgame\n{GREEDY}go\n").bytes());
        let moves = moves(input);
        assert!(moves.last().unwrap() == "e2e4" && !moves.iter().any(|each| each.contains(' ')));
    }
    assert!(moves("uci").is_empty(), "a name cannot begin a line");
}
