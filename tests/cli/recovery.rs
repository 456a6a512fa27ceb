//! Interrupted, diverging and changed runs.

use std::fs;
use std::process::Stdio;
use std::thread::sleep;
use std::time::Instant;

use playlike_core::seed::Seed;
use rand::RngExt;

use crate::workspace::{Workspace, wait_until};

const LONG: &str = "run tiny.toml --device cpu --set population.steps=60 --set enrich.steps=60 --set matcher.steps=60";
const STAGES: [&str; 3] = ["population", "enrich", "matcher"];

#[test]
fn a_run_killed_in_mid_epoch_of_each_stage_and_in_mid_sweep_ends_as_an_unbroken_one() {
    let workspace = Workspace::new();
    let episodes =
        "--set episodes.enabled=true --set episodes.steps=60 --set episodes.queries=16 --set episodes.log_every=1";
    let run = format!("{LONG} {episodes} --set checkpoint_seconds=0 --set adapt.steps=20");
    workspace.json(&format!("{run} --out unbroken"));

    let again = format!("{run} --out broken");
    for stage in STAGES.into_iter().chain(["episodes"]) {
        let mut child = workspace.start_until(workspace.command(&again), "broken", stage, 5);
        child.kill().and_then(|()| child.wait()).unwrap();
        assert!(!workspace.path(&format!("broken/{stage}/config.json")).exists(), "{stage} was cut short");
    }
    let mut child = workspace.command(&again).stderr(Stdio::piped()).spawn().unwrap();
    let has_scores =
        |name: &String| name.starts_with("sweep-") && workspace.path(&format!("broken/{name}/0.json")).exists();
    wait_until(&mut child, || workspace.names_in("broken").iter().any(has_scores));
    child.kill().unwrap();
    assert!(
        String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap().contains("episodes: resuming after step")
    );

    assert!(workspace.expect(0, &again).1.contains("going on with the saved scores"));
    workspace.assert_same_run("broken", "unbroken");
    assert_eq!(workspace.names_in("broken"), workspace.names_in("unbroken"));
    let kept = ["best", "last", "step-00000059.safetensors", "step-00000060.safetensors"];
    assert_eq!(workspace.names_in("broken/enrich/checkpoints"), kept);
}

#[test]
#[ignore = "takes minutes"]
fn the_demo_finds_the_planted_styles_however_often_it_is_killed() {
    let (workspace, start) = (Workspace::new(), Instant::now());
    crate::pipeline::assert_finds_the_planted_styles(&workspace);
    let (length, mut rng) = (start.elapsed(), Seed(8).rng());
    let (demo, mut kills) = ("demo --out killed --set checkpoint_seconds=0.5", 0);
    while kills < 20 {
        let mut child = workspace.command(demo).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        // Other tests ran beside the unbroken demo, so 20 such waits last about as long as one alone.
        sleep(length.mul_f64(rng.random_range(0.0..0.06)));
        if child.try_wait().unwrap().is_none() {
            child.kill().and_then(|()| child.wait()).unwrap();
            kills += 1;
        } else {
            workspace.assert_same_run("killed", "runs/demo");
            fs::remove_dir_all(workspace.path("killed")).unwrap();
        }
    }
    workspace.json(demo);
    workspace.assert_same_run("killed", "runs/demo");
}

#[cfg(unix)]
#[test]
fn each_signal_saves_the_step_in_hand() {
    let workspace = Workspace::new();
    // Lines of the log then sum steps from both sides of a stop.
    let run = format!("{LONG} --set population.log_every=7 --set enrich.log_every=7 --set matcher.log_every=7");
    workspace.json(&format!("{run} --out unbroken"));
    for (stage, (name, status)) in STAGES.into_iter().zip([("INT", 130), ("TERM", 143), ("USR1", 138)]) {
        let child = workspace.start_until(workspace.command(&run), "runs/tiny", stage, 7);
        crate::workspace::signal(child.id(), name);
        let output = child.wait_with_output().unwrap();
        let log = String::from_utf8(output.stderr).unwrap();
        let step = log.split(&format!("{stage}: stopped and saved after step ")).nth(1).expect(&log).split(';').next();
        let checkpoint = format!("runs/tiny/{stage}/checkpoints/step-{:0>8}.safetensors", step.unwrap());
        assert!(output.status.code() == Some(status) && workspace.path(&checkpoint).exists(), "{log}");
        assert!(!log.contains(['\r', '\x1b']), "plain lines: {log}");
    }
    workspace.json(&run);
    workspace.assert_same_run("runs/tiny", "unbroken");
}

#[test]
fn a_damaged_newest_checkpoint_gives_way_to_the_one_before() {
    let workspace = Workspace::new();
    let train = "train population tiny.toml --device cpu --set checkpoint_steps=2 --set checkpoints_kept=3";
    let (unbroken, metrics) = (workspace.json(train), workspace.metrics("runs/tiny"));
    let newest = "runs/tiny/population/checkpoints/step-00000006.safetensors";
    let sound = workspace.read(newest);
    let changed_at = |place: usize| [&sound[..place], &[sound[place] ^ 1], &sound[place + 1..]].concat();
    let in_cursor = sound.windows(10).position(|text| text == br#"offset\": "#).unwrap() + 10;
    for damaged in [Vec::new(), sound[..sound.len() / 2].into(), changed_at(sound.len() - 9), changed_at(in_cursor + 1)]
    {
        fs::remove_file(workspace.path("runs/tiny/population/config.json")).unwrap();
        fs::write(workspace.path(newest), &damaged).unwrap();
        let (_, log) = workspace.expect(0, train);
        assert!(log.contains("step-00000006.safetensors is damaged") && log.contains("resuming after step 4"), "{log}");
        assert!(
            workspace.read(newest) == sound && workspace.read(&newest.replace("safetensors", "damaged")) == damaged
        );
        assert_eq!((workspace.json(train), workspace.metrics("runs/tiny")), (unbroken.clone(), metrics.clone()));
    }
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_last_checkpoint_usable() {
    let workspace = Workspace::new();
    workspace.json(&format!("{LONG} --out unbroken"));
    let mut child = workspace.start_until(workspace.command(LONG), "runs/tiny", "population", 5);
    child.kill().and_then(|()| child.wait()).unwrap();

    // There is room for the log and for a model, but not for a checkpoint.
    let output = workspace.command_under("sh -c ulimit~-f~1000;~exec~$0~$@", LONG).output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1), "{log}");
    assert!(
        log.contains("cannot write runs/tiny/population/checkpoints/step-")
            && log.contains("from the checkpoint of population step"),
        "{log}"
    );
    workspace.json(LONG);
    workspace.assert_same_run("runs/tiny", "unbroken");
}

#[test]
fn a_run_records_its_games_and_notices_when_they_change() {
    let workspace = Workspace::new();
    workspace.json("train population tiny.toml --out simulated --set population.steps=0");
    workspace.take_games_of("simulated");
    workspace.write_config_for_files("files.toml");
    workspace.json("run files.toml --device cpu --threads 1");
    let record: serde_json::Value = serde_json::from_slice(&workspace.read("runs/files/run.json")).unwrap();
    let checksum = playlike_core::stored::Checksum::of_file(&workspace.path("test.pgn")).unwrap();
    assert_eq!(record["data"]["test"]["files"][0]["sha256"], checksum);
    assert!(
        record["seed"] == 1 && record["device"] == "cpu (1 threads)" && record["version"] == env!("CARGO_PKG_VERSION")
    );

    let games = String::from_utf8(workspace.read("prototypes.pgn")).unwrap();
    workspace.write("prototypes.pgn", &games[..games.rfind("[Event").unwrap()]);
    workspace.assert_fails("run files.toml", "runs/files/enrich was made with other settings (`games` differs)");
    for stage in ["enrich", "matcher"] {
        fs::remove_dir_all(workspace.path(&format!("runs/files/{stage}"))).unwrap();
    }
    let (_, log) = workspace.expect(0, "run files.toml");
    assert!(log.contains("enrich step") && !log.contains("population step"), "{log}");
    assert!(workspace.path("runs/files/results.1.json").exists());
}

#[test]
fn a_nan_loss_stops_the_run_and_keeps_the_last_good_checkpoint() {
    let workspace = Workspace::new();
    // As the rate warms up, the decay overshoots more and more.
    let run = "train population tiny.toml --set checkpoint_seconds=0 --set population.steps=50 --set population.weight_decay=2e4 --set population.warmup_steps=50 \
               --set population.validation.every=100";
    workspace.assert_fails(run, "has diverged by step");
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
    workspace.assert_fails("run tiny.toml --set enrich.steps=3", "`enrich.steps` was 4, and is now 3");
    workspace.assert_fails("run tiny.toml --set model.embedding=5", "`model.embedding` was 4, and is now 5");

    workspace.json("run tiny.toml --set adapt.steps=1");
    assert_eq!(workspace.metrics("runs/tiny"), metrics);
    assert!(
        workspace.read("runs/tiny/results.1.json") == results && workspace.read("runs/tiny/results.json") != results
    );

    workspace.json("sweep tiny.toml --set test.names=['Simulated-Player-02']");
    workspace.json("train population tiny.toml --out narrow --set test.names=['simulated-player-02']");
    workspace.json("train population tiny.toml --out narrow");
    let trained_on = "--set test.held_out=['simulated-prototype-01']";
    workspace.assert_fails(&format!("train population tiny.toml --out narrow {trained_on}"), "`test.names` differs");

    let held = std::fs::File::open(workspace.path("runs/tiny/.lock")).unwrap();
    held.lock().unwrap();
    workspace.assert_fails("run tiny.toml", "another playlike is working in");
}
