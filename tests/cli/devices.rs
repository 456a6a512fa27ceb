//! Choosing a device, and wgpu against the CPU.

use crate::workspace::Workspace;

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

#[cfg(feature = "wgpu")]
#[test]
fn every_stage_on_wgpu_matches_the_cpu() {
    use crate::workspace::number;

    let workspace = Workspace::new();
    assert!(number(&workspace.json("doctor --device wgpu")["check"]["difference"]) < 1e-3);

    // Devices draw different dropout masks.
    let tiny =
        "tiny.toml --set population.dropout={tower=0,transformer=0} --set matcher.dropout=0 --set sweep.budgets=[32]";
    let cpu = workspace.json(&format!("run {tiny} --device cpu --out cpu"));
    // Each stage starts from the CPU's model. Some weights, such as the middle one for the constant
    // plane, have a gradient that is only rounding, and Adam takes full steps along it.
    let from_cpu = "--set enrich.init_from=cpu/population --set matcher.init_from=cpu/enrich";
    let [.., gpu] = ["train population", "train enrich", "run"]
        .map(|command| workspace.json(&format!("{command} {tiny} {from_cpu} --device wgpu --out wgpu")));
    let compare = |cpu: &[serde_json::Value], gpu: &[serde_json::Value], key: &str| {
        assert!(!cpu.is_empty() && cpu.len() == gpu.len());
        for (cpu, gpu) in cpu.iter().zip(gpu).filter(|(cpu, _)| cpu.get(key).is_some()) {
            assert!((number(&gpu[key]) / number(&cpu[key]) - 1.0).abs() < 1e-3, "{gpu} against {cpu}");
        }
    };
    compare(&workspace.metrics("cpu"), &workspace.metrics("wgpu"), "loss");
    compare(&workspace.metrics("cpu"), &workspace.metrics("wgpu"), "gradient_norm");
    compare(cpu["rows"].as_array().unwrap(), gpu["rows"].as_array().unwrap(), "perplexity");

    let with_dropout = workspace.json("train population tiny.toml --device wgpu --set population.steps=2");
    assert!(number(&with_dropout["loss"]).is_finite());
}
