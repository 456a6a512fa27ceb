//! The method's parts each do what they are for.

use crate::workspace::{Workspace, number, reference};

#[test]
fn a_trained_matcher_tells_simulated_players_apart_better_than_chance() {
    let workspace = Workspace::new();
    for stage in ["population", "enrich"] {
        workspace.json(&format!("train {stage} tiny.toml --out run"));
    }
    let settings = "--set matcher.steps=200 --set matcher.moves=32 --set matcher.validation.size=400";
    let top1 = number(&workspace.json(&format!("train matcher tiny.toml --out run {settings}"))["top1"]);
    let config: serde_json::Value = serde_json::from_slice(&workspace.read("run/matcher/config.json")).unwrap();
    let chance = 1.0 / config["prototypes"].as_array().unwrap().len() as f64;
    assert!(top1 > chance + 0.15, "{top1}, where chance is {chance}");
}

#[test]
#[ignore = "needs PLAYLIKE_REFERENCE_DATA"]
fn the_built_in_model_s_embedding_helps_on_real_people_s_later_moves() {
    let workspace = Workspace::new();
    workspace.copy(&reference("games/unseen.pgn.zst"), "games.zst");
    workspace.json("prepare games.zst --out games");
    let gains = ["unseen01", "unseen05", "unseen10"].map(|name| {
        workspace.json(&format!(
            "adapt games --player {name} --positions 2000 --hold-out 1500 --no-memory --out {name}.safetensors"
        ));
        let loss = |player: &str| {
            number(&workspace.json(&format!("eval games --player {name} --last 1500 {player}"))["perplexity"]).ln()
        };
        loss("") - loss(&format!("--as {name}.safetensors"))
    });
    assert!(gains.iter().sum::<f64>() / 3.0 > 0.003, "{gains:?}");
}
