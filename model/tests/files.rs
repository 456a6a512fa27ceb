//! Model and player files, and the frozen tower's cache.

use std::fs;
use std::path::Path;

use burn::tensor::Device;
use playlike_chess::shakmaty::{Chess, Position};
use playlike_chess::{Rating, Situation};
use playlike_model::{ChessModel, FittedPlayer, Frozen, PlayerFile, Prototype};
use playlike_nn::{Embedding, Matcher, Weights};
use serde_json::json;
use tempfile::tempdir;

fn model(seed: u64) -> ChessModel {
    let transformer = json!({ "width": 8, "blocks": 1, "heads": 2, "head_width": 4 });
    let sizes = json!({ "embedding": 3, "tower": { "channels": 4, "blocks": 1 }, "transformer": transformer });
    let prototype =
        |name: &str| (Prototype { name: name.into(), rating: Rating(1500) }, Embedding(vec![name.len() as f32; 3]));
    let model = ChessModel::random(&serde_json::from_value(sizes).unwrap(), seed, &Device::flex()).unwrap();
    let matcher = serde_json::from_value(json!({ "moves": 4, "transformer": transformer })).unwrap();
    let matcher = Some(Matcher::new(&matcher, model.architecture().matcher_input_width(), 2, seed, &Device::flex()));
    ChessModel { matcher, ..model.with_prototypes(vec![prototype("Ann"), prototype("Björn")]) }
}

fn error_of(folder: &Path) -> String {
    ChessModel::load(folder, &Device::flex()).unwrap_err().to_string()
}

#[test]
fn a_model_comes_back_as_it_was_saved() {
    let (folder, saved) = (tempdir().unwrap(), model(1));
    saved.save(folder.path()).unwrap();
    let loaded = ChessModel::load(folder.path(), &Device::flex()).unwrap();
    assert_eq!(Weights::of(&loaded.network), Weights::of(&saved.network));
    assert_eq!(Weights::of(loaded.matcher.as_ref().unwrap()), Weights::of(saved.matcher.as_ref().unwrap()));
    assert_eq!((loaded.architecture(), &loaded.prototypes), (saved.architecture(), &saved.prototypes));
}

#[test]
fn damaged_mismatched_and_newer_models_are_refused_by_name() {
    let folder = tempdir().unwrap();
    let [weights, config] = ["model.safetensors", "config.json"].map(|name| folder.path().join(name));
    let after = |path: &Path, change: &dyn Fn(Vec<u8>) -> Vec<u8>| {
        model(1).save(folder.path()).unwrap();
        fs::write(path, change(fs::read(path).unwrap())).unwrap();
        let error = error_of(folder.path());
        assert!(error.contains(path.to_str().unwrap()), "{error}");
        error
    };
    let replacing = |old: &'static str, new: &'static str| {
        move |text| String::from_utf8(text).unwrap().replace(old, new).into_bytes()
    };
    let flip_last = |mut bytes: Vec<u8>| {
        *bytes.last_mut().unwrap() ^= 1;
        bytes
    };
    assert!(after(&weights, &flip_last).contains("checksum"));
    assert!(after(&weights, &|bytes| bytes[..1000].into()).contains("damaged"));
    assert!(after(&config, &replacing("\"channels\": 4", "\"channels\": 5")).contains("should be [5, 18, 3, 3]"));
    assert!(after(&config, &replacing("\"channels\": 4", "\"channels\": 65000")).contains("the limit"));
    assert!(after(&config, &replacing("\"format_version\": 2", "\"format_version\": 3")).contains("upgrade playlike"));
    assert!(error_of(Path::new("Cargo.toml")).contains("Cargo.toml is not a Maia-2 .pt file"));
}

#[test]
fn a_player_opens_with_their_own_model_only() {
    let folder = tempdir().unwrap();
    let (path, embedding) = (folder.path().join("me.safetensors"), Embedding(vec![0.5, -1.0, 2.0]));
    let about = PlayerFile {
        model_path: None,
        name: "me".into(),
        model: model(1).checksum(),
        rating: Rating(1234),
        positions: 800,
        prototypes: Vec::new(),
        usual: Default::default(),
        pace: None,
        search: None,
        engine: None,
        games: vec![playlike_chess::GameId(u64::MAX)],
    };
    let player = FittedPlayer { about, embedding, memory: None };
    player.save(&path).unwrap();
    assert_eq!(FittedPlayer::load(&path, &Frozen::new(ChessModel { matcher: None, ..model(1) }, 0)).unwrap(), player);
    assert!(FittedPlayer::load(&path, &Frozen::new(model(2), 0)).unwrap_err().to_string().contains("another model"));

    let whole = fs::read(&path).unwrap();
    let search = Some(playlike_chess::ValueWeights([1e300; 11]));
    FittedPlayer { about: PlayerFile { search, ..player.about.clone() }, ..player }.save(&path).unwrap();
    assert!(FittedPlayer::load(&path, &Frozen::new(model(1), 0)).unwrap_err().to_string().contains("out of range"));
    model(1).save(folder.path()).unwrap();
    let weights = fs::read(folder.path().join("model.safetensors")).unwrap();
    let cases = [
        (&whole[..whole.len() - 1], "damaged"),
        (&[], "damaged"),
        (b"[Event \"?\"]\n", "does not begin as"),
        (&weights, "it is a \"playlike-model\" file"),
    ];
    for (bytes, message) in cases {
        fs::write(&path, bytes).unwrap();
        let error = FittedPlayer::load(&path, &Frozen::new(model(1), 0)).unwrap_err().to_string();
        assert!(error.contains("me.safetensors is not a playlike-player file") && error.contains(message), "{error}");
    }
}

#[test]
fn any_name_makes_a_plain_file_name_of_its_own() {
    assert_eq!(PlayerFile::file_name("Magnus_C-1"), "Magnus_C-1.safetensors");
    let names =
        ["../x", "..\\x", "___x", "", "-rf", "rf", "So, W", "So. W", "NUL", "com1", "\x1b[2J", &"é".repeat(300)];
    let files: std::collections::HashSet<String> = names.iter().map(|name| PlayerFile::file_name(name)).collect();
    assert_eq!(files.len(), names.len());
    assert!(!files.contains("NUL.safetensors") && !files.contains("com1.safetensors"));
    for file in files {
        assert!(!file.contains(['/', '\\', '\x1b']) && !file.starts_with(['-', '.']) && file.len() < 255, "{file}");
    }
}

#[test]
fn the_tower_runs_once_for_each_position_that_the_cache_can_hold() {
    let onwards =
        |position: Chess| position.legal_moves().into_iter().map(move |each| position.clone().play(each).unwrap());
    let positions = onwards(Chess::default()).flat_map(onwards).take(300);
    let boards = Vec::from_iter(positions.map(|position| Situation::new(position, Rating(1500), Rating(1500))));
    let squares = |frozen: &Frozen, times: usize| {
        Vec::from_iter(frozen.features_of(boards.iter().cycle().take(300 * times)).into_iter().map(|each| each.squares))
    };
    let roomy = Frozen::new(model(1), 1 << 20);
    let features = squares(&roomy, 2);
    assert_eq!(squares(&roomy, 1), features[..300]);
    assert_eq!(roomy.positions_computed(), 300);

    // Room for fewer than 50.
    let cramped = Frozen::new(model(1), 50 * 2048);
    assert_eq!(squares(&cramped, 1), features[300..]);
    squares(&cramped, 1);
    assert!((551..600).contains(&cramped.positions_computed()));
}
