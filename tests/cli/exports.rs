//! `export` and `import`. `scripts/export-check` loads the exports with the programs that they are for.

use crate::workspace::{Workspace, in_repository};

const PREDICT: &str = "predict --device cpu --fen startpos --moves e2e4";

#[test]
fn exports_repeat_and_come_back_as_the_same_model() {
    let workspace = Workspace::new();
    workspace.copy(&in_repository("tests/data/maia2/model.pt"), "maia2.pt");
    for (model, format) in [("starter", "safetensors"), ("maia2.pt", "safetensors"), ("maia2.pt", "maia2")] {
        let [first, second] = ["model.safetensors", "again"].map(|out| {
            workspace.json(&format!("export {model} --format {format} --out {out} --force"));
            workspace.read(out)
        });
        assert!(first == second);
        workspace.json(&format!("import model.safetensors --out {model}-{format}"));
        let [before, after] =
            [model, &format!("{model}-{format}")].map(|it| workspace.json(&format!("{PREDICT} --model {it}")));
        assert_eq!(before, after);
    }
    let built_in = std::fs::read(in_repository("checkpoints/starter/model.safetensors")).unwrap();
    let imported = workspace.read("starter-safetensors/model.safetensors");
    let [built_in, imported] =
        [&built_in, &imported].map(|bytes| safetensors::SafeTensors::deserialize(bytes).unwrap());
    assert!(
        built_in.iter().all(|(name, tensor)| imported.tensor(name).unwrap() == tensor),
        "the matcher comes back too"
    );
    workspace.assert_fails("import maia2.pt --out starter-safetensors", "give another `--out`");
}

#[test]
fn a_personal_export_plays_as_the_player_with_no_player_file() {
    let workspace = Workspace::new();
    workspace.copy(&in_repository("tests/data/awkward/clean.pgn"), "clean.pgn");
    workspace.json("adapt clean.pgn --player white1 --no-memory --out me");
    workspace.json("export starter --as me --format safetensors --out mine");
    let [exported, personal] =
        ["--model mine", "--as me"].map(|it| workspace.json(&format!("{PREDICT} --rating 1700 {it}")));
    assert!(exported["moves"] == personal["moves"] && exported["moves"] != personal["population"]["moves"]);
    workspace.assert_fails("export starter --as me --format onnx --out me", "write to another file");
}

#[test]
fn what_a_format_cannot_hold_is_refused_with_the_reason() {
    let workspace = Workspace::new();
    workspace.assert_fails("export starter --format maia2 --out it.pt", "its tokens are squares");
    workspace.json("train population tiny.toml --set population.steps=0");
    workspace.assert_fails("export runs/tiny --format maia2 --out it.pt", "16 heads of width 64");
    assert!(!workspace.path("it.pt").exists() && !workspace.path("it.yaml").exists());

    workspace.json("export starter --format safetensors --out whole");
    std::fs::write(workspace.path("cut"), &workspace.read("whole")[..100_000]).unwrap();
    workspace.assert_fails("import cut --out model", "cut");
    workspace.assert_fails("encode --fen startpos --moves f2f3 e7e5 g2g4 d8h4 --out it", "the game is over");
}
