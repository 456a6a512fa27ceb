//! What Maia-1 and the from-square by to-square policy are shown of a situation.

use playlike_chess::shakmaty::fen::Fen;
use playlike_chess::shakmaty::uci::UciMove;
use playlike_chess::shakmaty::{CastlingMode, Chess, EnPassantMode, Move, Position};
use playlike_chess::{LeelaGame, LeelaPlanes, Past, PositionFeatures, Rating, Situation, leela_policy_cell};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

fn position(fen: &str) -> Chess {
    fen.parse::<Fen>().unwrap().into_position(CastlingMode::Standard).unwrap()
}

fn legal(position: &Chess, uci: &str) -> Move {
    uci.parse::<UciMove>().unwrap().to_move(position).unwrap()
}

fn after(origin: Chess, moves: &str) -> Situation {
    let mut position = origin.clone();
    let play = |uci| {
        let played = legal(&position, uci);
        position.play_unchecked(played);
        played
    };
    Situation::after(origin, &Vec::from_iter(moves.split_whitespace().map(play)), Rating(1500), Rating(1600))
}

fn planes(situation: &Situation) -> LeelaPlanes {
    LeelaGame::new(&situation.past).planes()
}

#[test]
fn missing_history_is_filled_as_leela_fills_it() {
    let ones = |situation: Situation| planes(&situation).bits.iter().map(|plane| plane.count_ones()).sum::<u32>();
    let bare = |moves| after(after(Chess::default(), moves).position, "");
    assert_eq!([ones(after(Chess::default(), "")), ones(after(Chess::default(), "e2e4"))], [352, 448]);
    assert_eq!([ones(bare("e2e4")), ones(bare("e2e4 d7d5 e4e5 f7f5"))], [640, 576]);

    let their_pawns = |ago: usize| planes(&bare("e2e4 d7d5 e4e5 f7f5")).bits[13 * ago + 6];
    let [f5, f7] = [1 << 37, 1 << 53];
    assert_eq!([0, 1, 7].map(|ago| their_pawns(ago) & (f5 | f7)), [f5, f7, f7]);
}

#[test]
fn repetitions_and_the_halfmove_clock_are_shown() {
    let shown = planes(&after(Chess::default(), "g1f3 g8f6 f3g1 f6g8 g1f3"));
    assert_eq!([0, 1, 2].map(|ago| shown.bits[13 * ago + 12]), [u64::MAX, u64::MAX, 0]);
    assert_eq!(shown.halfmoves, 5);
}

#[test]
fn moves_have_leelas_cells_for_either_colour() {
    let white = position("4k3/P7/8/8/8/8/4P3/R3K2R w KQ - 0 1");
    let cell = |position: &Chess, uci| {
        let (plane, origin) = leela_policy_cell(legal(position, uci), position.turn());
        64 * plane + origin
    };
    let cells = ["e2e4", "e1g1", "e1c1", "a7a8q", "a7a8r", "a7a8n"].map(|uci| cell(&white, uci));
    assert_eq!(cells, [76, 1028, 2884, 4464, 4336, 48]);
    assert_eq!(cell(&after(Chess::default(), "e2e4").position, "g8f6"), 4038);
}

#[test]
fn a_past_shows_nothing_of_the_rest_of_its_game() {
    let [one, other] = ["e2e4 e7e5", "e2e4 c7c5"].map(|moves| {
        let whole = after(Chess::default(), moves);
        Past::in_game(whole.past.moves().into(), 1)
    });
    assert!(one == other && one.move_before(0).is_none() && one.move_before(2).is_none());
}

fn random_game(choices: &[Index]) -> Situation {
    let (mut position, mut line) = (Chess::default(), Vec::new());
    for choice in choices {
        if !position.is_game_over() {
            position.play_unchecked(*line.push_mut(*choice.get(&position.legal_moves())));
        }
    }
    Situation::after(Chess::default(), &line, Rating(1500), Rating(1600))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(0), ..ProptestConfig::default() })]

    #[test]
    fn facts_are_modest_numbers_and_each_legal_move_has_a_cell_of_its_own(choices in vec(any::<Index>(), 0..200)) {
        let situation = random_game(&choices);
        let (features, legal) = (PositionFeatures::of(&situation), situation.position.legal_moves());
        prop_assert_eq!((features.moves.len(), PositionFeatures::planes(&situation).len()), (legal.len(), PositionFeatures::PLANES));
        let mut values = features.moves.iter().flat_map(|each| each.values).chain(features.context);
        prop_assert!(values.all(|value| value.abs() < 8.0));
        let cells = legal.iter().map(|&each| leela_policy_cell(each, situation.position.turn()));
        prop_assert_eq!(std::collections::HashSet::<_>::from_iter(cells).len(), legal.len());
    }

    #[test]
    fn both_colours_see_the_same_planes(choices in vec(any::<Index>(), 0..200)) {
        let position = random_game(&choices).position;
        let mirrored = position.to_setup(EnPassantMode::Legal).into_mirrored().position(CastlingMode::Standard);
        prop_assert_eq!(PositionFeatures::planes(&after(position, "")), PositionFeatures::planes(&after(mirrored.unwrap(), "")));
    }
}

#[test]
fn a_move_s_traits_are_named_as_its_features_are() {
    use playlike_chess::MoveTrait::*;
    let traits = |moves: &str, uci: &str| {
        let situation = after(Chess::default(), moves);
        let legal = situation.position.legal_moves();
        let place = legal.iter().position(|&each| UciMove::from_standard(each).to_string() == uci).unwrap();
        playlike_chess::MoveTraits::of(&PositionFeatures::of(&situation).moves[place])
    };
    let cases = [
        ("e2e4 d7d5", "f1b5", Checks),
        ("e2e4 d7d5", "e4d5", TakesLastMoved),
        ("e2e4 d7d5", "e4e5", MovesPieceAgain),
        ("e2e4 d7d5", "e4e5", RescuesPiece),
        ("e2e4 d7d5", "f1a6", DropsMaterial),
        ("e2e4 d7d5", "f1a6", LosesExchange),
        ("e2e4 d7d5", "f1a6", LandsAttacked),
        ("e2e4 d7d5", "a2a3", LeavesPieceHanging),
        ("g1f3 e7e5", "f3e5", WinsExchange),
        ("g1f3 e7e5", "f3e5", KeepsMostMaterial),
        ("g1f3 e7e5", "f3g1", GoesBack),
        ("e2e4 g8f6", "e4e5", AttacksBiggerPiece),
        ("e2e4 g8f6", "e4e5", AttacksLastMoved),
        ("e2e4 g8f6", "e4e5", Threatens),
    ];
    for (moves, uci, wanted) in cases {
        assert!(traits(moves, uci).has(wanted), "{moves} {uci}: {wanted:?}");
        assert_eq!(traits("a2a3 a7a6", "h2h3").has(wanted), wanted == KeepsMostMaterial, "{wanted:?}");
    }
}
