//! A Maia-2 checkpoint gives what PyTorch gives.

use std::path::{Path, PathBuf};

use burn::tensor::Device;
use playlike_chess::shakmaty::fen::Fen;
use playlike_chess::shakmaty::uci::UciMove;
use playlike_chess::shakmaty::{CastlingMode, Chess, Position, PositionError};
use playlike_chess::{Planes, Predictor, Rating, SideInfo, Situation};
use playlike_model::{Architecture, ChessModel, EncodedBatch, Frozen, inputs};
use playlike_nn::tensors::to_host;
use playlike_nn::{ForwardContext, Size, map_parameters, tensors};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

const TOLERANCE: f64 = 2e-5;

fn golden_model() -> ChessModel {
    ChessModel::load(Path::new("../tests/data/maia2/model.pt"), &Device::flex()).unwrap()
}

fn golden_rows() -> Vec<Value> {
    serde_json::from_str(include_str!("../../tests/data/maia2/expected.json")).unwrap()
}

fn position(row: &Value) -> Chess {
    let fen: Fen = row["fen"].as_str().unwrap().parse().unwrap();
    let position = fen.into_position(CastlingMode::Standard).or_else(PositionError::ignore_invalid_castling_rights);
    position.or_else(PositionError::ignore_too_much_material).unwrap()
}

#[track_caller]
fn assert_near(ours: impl Into<f64>, theirs: &Value, row: &Value) {
    let (ours, theirs) = (ours.into(), theirs.as_f64().unwrap());
    assert!((ours - theirs).abs() < TOLERANCE, "row {}: {ours} against {theirs}", row["id"]);
}

#[test]
fn all_three_heads_match() {
    let (network, rows, device, ctx) =
        (golden_model().network, golden_rows(), Device::flex(), ForwardContext::inference());
    let planes = |row: &Value| {
        let mut planes = Planes([0; Planes::COUNT]);
        for cell in row["input_cells"].as_array().unwrap().iter().map(|cell| cell.as_u64().unwrap()) {
            planes.0[cell as usize / 64] |= 1 << (cell % 64);
        }
        planes
    };
    let boards: Vec<Planes> = rows.iter().map(planes).collect();
    let bins = rows.iter().map(|row| ["bin_self", "bin_oppo"].map(|key| row[key].as_u64().unwrap() as usize));
    let features = network.features(inputs::planes(boards.iter(), &device), &ctx);
    let skill = network.skill_of_rows(tensors::indices(bins, &device));
    let outputs = network.forward(&EncodedBatch::of_squares(features), skill, &ctx);
    let values = to_host(network.value(&outputs, &ctx));
    let (policy, side_info) =
        (to_host(outputs.policy), to_host(network.heads.side_info(outputs.summary, &ctx).unwrap()));

    for (((row, policy), side_info), value) in
        rows.iter().zip(policy.chunks(1880)).zip(side_info.chunks(SideInfo::COUNT)).zip(values)
    {
        let position = position(row);
        for legal in position.legal_moves() {
            let index = playlike_chess::MoveIndex::encode(legal, position.turn()).index();
            assert_near(policy[index], &row["legal_logits"][UciMove::from_standard(legal).to_string()], row);
        }
        (0..13).for_each(|label| assert_near(side_info[label], &row["side_logits_first_13"][label], row));
        assert_near(side_info[2020], &row["side_logits_last"], row);
        assert_near(value, &row["value_raw"], row);
    }
}

#[test]
fn predictions_match_in_order_and_probability() {
    let frozen = Frozen::new(golden_model(), 1 << 20);
    // The rest have an en-passant square that cannot be used, which the package's inference keeps.
    let rows: Vec<Value> =
        golden_rows().into_iter().filter(|row| row["input_cells"] == row["input_cells_training"]).collect();
    assert_eq!(rows.len(), 60);
    for row in &rows {
        let [rating, opponent_rating] = ["elo_self", "elo_oppo"].map(|key| Rating(row[key].as_u64().unwrap() as u16));
        let situation = Situation::new(position(row), rating, opponent_rating);
        let prediction = frozen.predictor(None).predict(&[&situation]).remove(0);
        let expected = row["move_probs"].as_object().unwrap();
        assert_eq!(prediction.moves.len(), expected.len());
        for (&(ours, probability), (theirs, expected)) in prediction.moves.iter().zip(expected) {
            assert_eq!(&UciMove::from_standard(ours).to_string(), theirs);
            assert_near(probability, expected, row);
        }
        assert_near(
            situation.position.turn().fold_wb(prediction.score, 1.0 - prediction.score),
            &row["white_score"],
            row,
        );
    }
}

#[test]
fn parameter_counts_are_those_of_the_released_and_the_papers_size() {
    let mut architecture = Architecture::default();
    let count = |architecture: &Architecture| {
        ChessModel::parameters(&ChessModel::random(architecture, 0, &Device::flex()).unwrap().network)
    };
    assert_eq!(count(&architecture), 23_297_486);
    architecture.tower.blocks = Size::new(12).unwrap();
    assert_eq!(count(&architecture), 31_562_190);
}

#[test]
#[ignore = "needs PLAYLIKE_REFERENCE_DATA"]
fn a_checkpoint_from_several_gpus_loads_alike() {
    let reference = PathBuf::from(std::env::var_os("PLAYLIKE_REFERENCE_DATA").expect("PLAYLIKE_REFERENCE_DATA"));
    let legacy = ChessModel::load(&reference.join("golden/maia2/model_legacy.pt"), &Device::flex()).unwrap();
    assert_eq!(legacy.checksum(), golden_model().checksum());
}

/// Wide enough for every shortcut that a frozen network takes, which the golden one is not.
#[test]
fn a_frozen_network_gives_what_the_plain_one_does_whatever_the_batch() {
    let sizes = serde_json::json!({
        "embedding": 4,
        "tower": { "channels": 70, "blocks": 1, "output_channels": 5 },
        "transformer": { "width": 230, "blocks": 2, "heads": 2, "head_width": 9 },
    });
    let (device, mut rng) = (Device::flex(), ChaCha8Rng::seed_from_u64(0));
    let mut model = ChessModel::random(&serde_json::from_value(sizes).unwrap(), 0, &device).unwrap();
    // Untrained norms change nothing, and would hide a mistake in folding them.
    model.network = map_parameters(model.network, |_, parameter| {
        let [length] = parameter.flat.dims();
        let noise = (0..length).map(|_| rng.random_range(-0.05..0.05)).collect();
        Some(parameter.flat + tensors::floats(noise, [length], &device))
    });
    let frozen = Frozen::new(model, 0);
    let (network, boards) = (&frozen.model().network, golden_rows().iter().map(position).collect::<Vec<_>>());
    let logits = |count: usize, ctx: &ForwardContext| {
        let planes: Vec<Planes> = boards[..count].iter().map(Planes::new).collect();
        let features = network.features(inputs::planes(planes.iter(), &device), ctx);
        let skill = network.skill_of_rows(tensors::indices([[3, 7]].into_iter(), &device));
        to_host(network.forward(&EncodedBatch::of_squares(features), skill, ctx).policy)
    };
    let (plain, fast) = (logits(64, &ForwardContext::inference()), logits(64, &frozen.context()));
    assert!(plain != fast && plain.iter().zip(&fast).all(|(a, b)| f64::from(a - b).abs() < TOLERANCE));
    for count in [1, 2, 3] {
        assert!(logits(count, &frozen.context()) == fast[..count * 1880], "{count} positions");
    }
}
