//! Interrupted, diverging and changed runs.

use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use crate::workspace::Workspace;

#[test]
fn a_run_killed_in_mid_epoch_of_each_stage_ends_as_an_unbroken_one() {
    let workspace = Workspace::new();
    let run = "run tiny.toml --device cpu --set checkpoint_seconds=0 \
               --set population.steps=60 --set enrich.steps=60 --set matcher.steps=60";
    let unbroken = workspace.json(&format!("{run} --out unbroken"));

    let again = format!("{run} --out broken");
    for stage in ["population", "enrich", "matcher"] {
        let mut child = workspace.command(&again).stderr(Stdio::null()).spawn().unwrap();
        while !workspace.metrics("broken").iter().any(|line| line["stage"] == stage && line["step"] == 5) {
            assert!(child.try_wait().unwrap().is_none(), "the run ended before {stage}");
            sleep(Duration::from_millis(1));
        }
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(!workspace.path(&format!("broken/{stage}/config.json")).exists(), "{stage} was cut short");
    }
    let (_, log) = workspace.expect(0, &again);
    assert!(log.contains("matcher: resuming after step"), "{log}");
    let mut resumed = workspace.json(&again);
    resumed["report"] = unbroken["report"].clone();
    assert_eq!(resumed, unbroken);
    assert_eq!(workspace.metrics("broken"), workspace.metrics("unbroken"));
}

#[test]
fn a_nan_loss_stops_the_run_and_keeps_the_last_good_checkpoint() {
    let workspace = Workspace::new();
    // Each step multiplies the weights by about -1000, until they overflow.
    let run = "train population tiny.toml --set checkpoint_seconds=0 --set population.steps=50 --set population.weight_decay=1e6 \
               --set population.validation.every=100";
    workspace.assert_fails(run, "loss is not a number by step");
    assert!(!workspace.path("runs/tiny/population/config.json").exists());
    let kept = workspace.read("runs/tiny/population/checkpoints/last/model.safetensors");
    let tensors = safetensors::SafeTensors::deserialize(&kept).unwrap();
    assert!(
        tensors.iter().all(|(_, tensor)| tensor
            .data()
            .as_chunks()
            .0
            .iter()
            .all(|&bytes| f32::from_le_bytes(bytes).is_finite()))
    );
    workspace.assert_fails(run, "is kept in");
}

#[test]
fn changed_settings_reuse_what_they_do_not_touch_and_overwrite_nothing() {
    let workspace = Workspace::new();
    workspace.json("run tiny.toml");
    let (results, metrics) = (workspace.read("runs/tiny/results.json"), workspace.metrics("runs/tiny"));
    workspace.assert_fails("run tiny.toml --set enrich.steps=5", "`enrich.steps` was 4, and is now 5");
    workspace.assert_fails("run tiny.toml --set model.embedding=5", "`model.embedding` was 4, and is now 5");

    workspace.json("run tiny.toml --set adapt.steps=1");
    assert_eq!(workspace.metrics("runs/tiny"), metrics);
    assert!(
        workspace.read("runs/tiny/results.1.json") == results && workspace.read("runs/tiny/results.json") != results
    );

    workspace.json("sweep tiny.toml --set test.names=['Simulated-Player-02']");
    workspace.json("train population tiny.toml --out narrow --set test.names=['simulated-player-02']");
    workspace.assert_fails("train population tiny.toml --out narrow", "`test.names` differs");

    let held = std::fs::File::open(workspace.path("runs/tiny/.lock")).unwrap();
    held.lock().unwrap();
    workspace.assert_fails("run tiny.toml", "another playlike is working in");
}
