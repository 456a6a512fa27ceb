//! The encoding against the `maia2` package's, and its properties on random games.

use playlike_chess::shakmaty::fen::Fen;
use playlike_chess::shakmaty::uci::UciMove;
use playlike_chess::shakmaty::{CastlingMode, Chess, Color, EnPassantMode, Position, PositionError, Role};
use playlike_chess::{MoveIndex, Planes, Rating, SideInfo};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::Value;

fn numbers(list: &Value) -> Vec<usize> {
    serde_json::from_value(list.clone()).unwrap()
}

#[test]
fn moves_are_numbered_as_in_maia2() {
    let ours: Vec<String> = MoveIndex::all().map(|index| index.uci(Color::White).to_string()).collect();
    assert_eq!(ours, Vec::from_iter(include_str!("../../tests/data/maia2/moves.txt").lines()));
}

#[test]
fn planes_bins_and_labels_are_those_of_maia2() {
    let rows: Vec<Value> = serde_json::from_str(include_str!("../../tests/data/maia2/expected.json")).unwrap();
    assert_eq!(rows.len(), 64);
    for (id, row) in rows.iter().enumerate() {
        let fen: Fen = row["fen"].as_str().unwrap().parse().unwrap();
        let position: Chess = fen
            .into_position(CastlingMode::Standard)
            .or_else(PositionError::ignore_invalid_castling_rights)
            .or_else(PositionError::ignore_too_much_material)
            .unwrap();
        let cells: Vec<usize> = Planes::new(&position).ones().map(|(plane, square)| 64 * plane + square).collect();
        assert_eq!(cells, numbers(&row["input_cells_training"]), "row {id}");
        for (rating, bin) in [("elo_self", "bin_self"), ("elo_oppo", "bin_oppo")] {
            assert_eq!(Rating(row[rating].as_u64().unwrap() as u16).bin().index(), row[bin], "row {id}");
        }

        let played = row["played"].as_str().unwrap().parse::<UciMove>().unwrap().to_move(&position).unwrap();
        assert_eq!(MoveIndex::encode(played, position.turn()).index(), row["played_index"], "row {id}");
        let mut expected = numbers(&row["side_info_indices"]);
        if (16..20).contains(&id) {
            // The package labels any move from e1 to g1 or c1 as castling, with the rook's journey.
            let rook_squares = [13, 13 + 7, 77 + 3, 77 + 5];
            let is_rook = played.role() == Role::Rook;
            expected.retain(|label| !rook_squares.contains(label) && (*label != 3 || is_rook));
        }
        assert_eq!(Vec::from_iter(SideInfo::new(&position, played).ones()), expected, "row {id}");
    }
}

/// The position after a random legal game.
fn positions() -> impl Strategy<Value = Chess> {
    proptest::collection::vec(any::<Index>(), 0..200).prop_map(|choices| {
        choices.iter().fold(Chess::default(), |position, choice| match &position.legal_moves()[..] {
            [] => position,
            moves => position.play(*choice.get(moves)).unwrap(),
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn exactly_the_legal_moves_decode_and_each_to_itself(position in positions()) {
        for played in position.legal_moves() {
            prop_assert_eq!(MoveIndex::encode(played, position.turn()).decode(&position), Some(played));
        }
        prop_assert_eq!(MoveIndex::all().filter_map(|index| index.decode(&position)).count(), position.legal_moves().len());
    }

    #[test]
    fn a_position_and_its_mirror_image_have_the_same_planes(position in positions()) {
        let setup = position.to_setup(EnPassantMode::Always).into_mirrored();
        prop_assert_eq!(Planes::new(&setup.position(CastlingMode::Standard).unwrap()), Planes::new(&position));
    }
}
