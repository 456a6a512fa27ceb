//! Choosing a device, and wgpu against the CPU.

use serde_json::Value;

use crate::workspace::{Workspace, in_repository, number};

#[test]
fn a_missing_device_is_an_error_and_auto_says_what_it_took() {
    let workspace = Workspace::new();
    workspace.assert_fails("run tiny.toml --device cuda:99", "cannot use cuda:99: ");
    if !cfg!(feature = "wgpu") {
        workspace.assert_fails("run tiny.toml --device wgpu", "--features wgpu");
    }
    workspace.expect(2, "run tiny.toml --device tpu");
    assert!(!workspace.path("runs").exists());

    let report = workspace.json("doctor");
    assert_eq!(report["check"]["passed"], true);
    let (_, log) = workspace.expect(0, "run tiny.toml --dry-run");
    assert!(log.contains(&format!("device: {}", report["device"].as_str().unwrap())), "{log}");
}

fn implementation<'a>(report: &'a Value, operation: &str) -> &'a Value {
    &report["operations"].as_array().unwrap().iter().find(|each| each["name"] == operation).unwrap()["implementation"]
}

#[test]
fn a_fast_path_can_be_turned_off_and_the_numbers_stay() {
    let workspace = Workspace::new();
    let without = |names: &str, line: &str| workspace.command(line).env("PLAYLIKE_DISABLE", names).output().unwrap();
    let json = |names: &str, line: &str| serde_json::from_slice::<Value>(&without(names, line).stdout).unwrap();
    let report = json("batch_norm,adamw", "doctor --device cpu --json");
    assert_eq!(["batch_norm", "adamw", "gelu"].map(|name| implementation(&report, name)), ["stock", "stock", "fused"]);

    let [fast, stock] = [("", "fast"), ("all", "stock")].map(|(names, out)| {
        let line = format!("train population tiny.toml --device cpu --set population.steps=2 --out {out} --json");
        number(&json(names, &line)["loss"])
    });
    assert!((fast / stock - 1.0).abs() < 1e-3, "{fast} against {stock}");
    assert!(
        workspace.read("fast/population/model.safetensors") != workspace.read("stock/population/model.safetensors")
    );

    let refusal = without("batchnorm", "doctor");
    assert!(!refusal.status.success() && String::from_utf8_lossy(&refusal.stderr).contains("`batch_norm`"));
}

#[test]
fn the_slurm_jobs_ask_for_cuda_and_a_later_device_replaces_that() {
    for job in ["train", "sweep"] {
        let script = std::fs::read_to_string(in_repository(&format!("slurm/{job}.sbatch"))).unwrap();
        assert!(script.contains(&format!("playlike {job} --device cuda \"$@\"")), "{script}");
    }
    let (_, log) =
        Workspace::new().expect(0, "train --device cuda:99 population tiny.toml --device cpu --set population.steps=1");
    assert!(log.contains("device: cpu"), "{log}");
}

#[test]
fn bf16_is_close_to_f32_and_trains_weights_that_stay_f32() {
    let workspace = Workspace::new();
    let check = &workspace.json("doctor --device cpu --set precision=bf16")["check"];
    assert!(check["passed"] == true && number(&check["outputs"]) > 1e-4, "{check}");

    let [single, half] = ["f32", "bf16"].map(|precision| {
        let options = format!("--device cpu --out {precision} --set precision={precision} --set population.steps=2");
        number(&workspace.json(&format!("train population tiny.toml {options}"))["loss"])
    });
    assert!(single != half && (single / half - 1.0).abs() < 1e-2, "{single} against {half}");
    let file = workspace.read("bf16/population/model.safetensors");
    let tensors = safetensors::SafeTensors::deserialize(&file).unwrap();
    assert!(tensors.iter().all(|(_, tensor)| tensor.dtype() == safetensors::Dtype::F32));
}

#[test]
fn a_network_that_reads_clocks_trains_in_bf16_as_in_f32() {
    let workspace = Workspace::new();
    let [single, half] = ["f32", "bf16"].map(|precision| {
        let command = format!(
            "train population tiny.toml --device cpu --out {precision} --set precision={precision} \
             --set model.tokens=squares --set model.conditions=true --set model.wdl=true \
             --set population.optimiser=muon --set population.steps=2"
        );
        number(&workspace.json(&command)["loss"])
    });
    assert!(single != half && (single / half - 1.0).abs() < 1e-2, "{single} against {half}");
}

#[test]
fn a_step_that_cannot_fit_in_memory_names_the_setting_to_lower() {
    let huge = "--set population.batch_size=1000000 --set population.micro_batch_size=1000000";
    Workspace::new().assert_fails(
        &format!("train population tiny.toml --device cpu {huge} --set model.tower={{channels=256,blocks=40}}"),
        "`population.micro_batch_size`",
    );
}

#[cfg(feature = "wgpu")]
#[test]
fn every_stage_on_wgpu_matches_the_cpu() {
    let workspace = Workspace::new();
    let report = workspace.json("doctor --device wgpu");
    let check = &report["check"];
    assert!(number(&check["outputs"]) < 1e-4 && number(&check["gradients"]) < 1e-3, "{check}");
    let fell_back = |each: &&Value| each["reason"].as_str().unwrap().starts_with("not ");
    assert_eq!(report["operations"].as_array().unwrap().iter().find(fell_back), None);
    assert_eq!(["attention", "resident_features"].map(|name| implementation(&report, name)), ["fused", "device"]);

    // With dropout, whose masks are the same on every device.
    let tiny = "tiny.toml --set sweep.budgets=[32]";
    let cpu = workspace.json(&format!("run {tiny} --device cpu --out cpu"));
    // Each stage starts from the CPU's model. Some weights, such as the middle one for the constant
    // plane, have a gradient that is only rounding, and Adam takes full steps along it.
    let from_cpu = "--set enrich.init_from=cpu/population --set matcher.init_from=cpu/enrich";
    let [.., gpu] = ["train population", "train enrich", "run"]
        .map(|command| workspace.json(&format!("{command} {tiny} {from_cpu} --device wgpu --out wgpu")));
    let compare = |cpu: &[Value], gpu: &[Value], key: &str| {
        assert!(!cpu.is_empty() && cpu.len() == gpu.len());
        for (cpu, gpu) in cpu.iter().zip(gpu).filter(|(cpu, _)| cpu.get(key).is_some()) {
            assert!((number(&gpu[key]) / number(&cpu[key]) - 1.0).abs() < 1e-3, "{gpu} against {cpu}");
        }
    };
    compare(&workspace.metrics("cpu"), &workspace.metrics("wgpu"), "loss");
    compare(&workspace.metrics("cpu"), &workspace.metrics("wgpu"), "gradient_norm");
    compare(cpu["rows"].as_array().unwrap(), gpu["rows"].as_array().unwrap(), "perplexity");

    // The sweep has adapted by Adam. A goal out of reach makes Newton's method take every step.
    let [cpu, gpu] = ["cpu", "wgpu"].map(|device| {
        let options = "--model cpu/enrich --until-loss 0 --seconds 0 --set adapt.steps=2 --games test.pgn";
        workspace.take_games_of("cpu");
        let fit = &workspace.json(&format!("bench adapt {options} --device {device}"))["steps"][0];
        number(&fit["starting_loss"]) - number(&fit["loss"])
    });
    assert!(cpu > 1e-4 && (gpu / cpu - 1.0).abs() < 0.02, "{gpu} against {cpu}");

    let profile = &workspace
        .json("bench train_small --profile --seconds 0 --device wgpu --set population.batch_size=4")["steps"][0]["profile"];
    let is_adamw = |each: &&Value| each["kernel"].as_str().unwrap().contains("AdamwStep");
    assert!(number(&profile.as_array().unwrap().iter().find(is_adamw).unwrap()["milliseconds"]) > 0.0, "{profile}");
}

#[cfg(feature = "wgpu")]
#[test]
fn a_checkpoint_of_either_device_resumes_on_the_other() {
    let workspace = Workspace::new();
    let train = "train population tiny.toml";
    for (first, second) in [("cpu", "wgpu"), ("wgpu", "cpu")] {
        workspace.json(&format!("{train} --device {first} --out {first}"));
        let unbroken = workspace.metrics(first);
        for file in ["config.json", "checkpoints/step-00000006.safetensors"] {
            std::fs::remove_file(workspace.path(&format!("{first}/population/{file}"))).unwrap();
        }
        let (_, log) = workspace.expect(0, &format!("{train} --device {second} --out {first}"));
        assert!(log.contains("resuming after step 3") && workspace.metrics(first).len() == unbroken.len(), "{log}");
        for (resumed, unbroken) in workspace.metrics(first).iter().zip(unbroken) {
            assert!(
                (number(&resumed["loss"]) / number(&unbroken["loss"]) - 1.0).abs() < 1e-3,
                "{resumed} against {unbroken}"
            );
        }
    }
}

#[cfg(feature = "wgpu")]
#[test]
#[ignore = "needs PLAYLIKE_REFERENCE_DATA"]
fn squares_and_maia1_on_wgpu_match_the_cpu() {
    let workspace = Workspace::with_maia1();
    let config = "tiny.toml --set model.tokens=squares --set model.tower.kind=maia1 --set cache_mib=64 \
        --set model.maia1={networks=[1700],look_ahead=1} --set population.dropout={tower=0,transformer=0} \
        --set population={steps=2,batch_size=16,validation={size=16}} --set enrich={steps=1,batch_size=16,validation={size=16}} \
        --set matcher={steps=1,positions=16,dropout=0} --set test={names=['simulated-player-01'],positions=16} \
        --set sweep={budgets=[16],prototype_positions=0,methods=['maia1','population','prototype-prior-memory']}";
    let [cpu, gpu] =
        ["cpu", "wgpu"].map(|device| workspace.json(&format!("run {config} --device {device} --out {device}")));
    for row in 0..3 {
        let [cpu, gpu] = [&cpu, &gpu].map(|results| number(&results["rows"][row]["perplexity"]));
        assert!((gpu / cpu - 1.0).abs() < 2e-3, "row {row}: {gpu} against {cpu}");
    }
}
