//! Maia-1 from its own files. `train/tests/maia1.rs` scores it on real games.

use std::io::Write;
use std::path::PathBuf;

use burn::tensor::Device;
use flate2::Compression;
use flate2::write::GzEncoder;
use playlike_chess::shakmaty::uci::UciMove;
use playlike_chess::shakmaty::{Chess, Position};
use playlike_chess::{Predictor, Rating, Situation};
use playlike_model::backbone::maia1::Maia1;

fn weights() -> PathBuf {
    PathBuf::from(std::env::var_os("PLAYLIKE_REFERENCE_DATA").expect("PLAYLIKE_REFERENCE_DATA")).join("weights/maia1")
}

#[test]
#[ignore = "needs PLAYLIKE_REFERENCE_DATA"]
fn maia_1500_gives_the_known_values_with_and_without_history() {
    let [nine, one] =
        [weights(), weights().join("maia-1500.pb.gz")].map(|path| Maia1::load(&path, &Device::flex()).unwrap());
    for (moves, is_bare, best, probability, [win, draw]) in [
        ("", false, "e2e4", 0.6515, [0.5000, 0.0402]),
        ("e2e4", false, "e7e5", 0.4988, [0.4640, 0.0385]),
        ("e2e4", true, "e7e6", 0.1783, [0.4425, 0.0383]),
        ("e2e4 d7d5 e4e5 f7f5", true, "e5f6", 0.3606, [0.5237, 0.0354]),
    ] {
        let (mut position, mut line) = (Chess::default(), Vec::new());
        for uci in moves.split_whitespace() {
            position.play_unchecked(*line.push_mut(uci.parse::<UciMove>().unwrap().to_move(&position).unwrap()));
        }
        let at = |rating| match is_bare {
            true => Situation::new(position.clone(), Rating(rating), Rating(1000)),
            false => Situation::after(Chess::default(), &line, Rating(rating), Rating(1000)),
        };
        let found = nine.predict(&[&at(1599)]).remove(0);
        assert_eq!(UciMove::from_standard(found.moves[0].0).to_string(), best);
        assert!((found.moves[0].1 - probability).abs() < 1e-4, "{moves}: {found:?}");
        assert!((found.score - win - draw / 2.0).abs() < 1e-4, "{moves}: {}", found.score);
        assert_eq!(one.predict(&[&at(2500)]), std::slice::from_ref(&found));
        assert_ne!(nine.predict(&[&at(1600)]), [found]);
    }
}

fn refusal(bytes: &[u8]) -> Option<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let error = Maia1::load(file.path(), &Device::flex()).err()?.to_string();
    assert!(error.contains(&format!("{} is not a Maia-1 .pb.gz file", file.path().display())), "{error}");
    Some(error)
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::none());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

#[test]
fn other_files_are_refused_by_name() {
    // The magic number, then the format of the numbers and the five kinds of layer.
    let header =
        |input| [&[13, 0xc0, 1, 0, 0][..], &[34, 14, 8, 1, 18, 10, 8, input, 16, 2, 24, 4, 32, 2, 40, 2]].concat();
    for (bytes, message) in [
        (Vec::new(), "damaged"),
        (b"[Event \"?\"]".to_vec(), "damaged"),
        (gzip(b"[Event \"?\"]"), "no Leela Chess Zero network"),
        (gzip(&header(3)), "of another kind"),
        (gzip(&header(1)), "has 0 weights"),
    ] {
        assert!(refusal(&bytes).is_some_and(|error| error.contains(message)), "{message}");
    }
}

#[test]
#[ignore = "needs PLAYLIKE_REFERENCE_DATA"]
fn a_network_that_is_cut_short_or_damaged_is_refused() {
    let whole = std::fs::read(weights().join("maia-1100.pb.gz")).unwrap();
    assert_eq!(refusal(&whole), None);
    for place in [100, whole.len() / 2, whole.len() - 6] {
        let mut damaged = whole.clone();
        damaged[place] ^= 0x10;
        assert!(refusal(&whole[..place]).is_some() && refusal(&damaged).is_some(), "{place}");
    }
}
