//! Training on several ranks.

use crate::workspace::Workspace;

#[test]
fn copies_that_cannot_join_are_refused() {
    let workspace = Workspace::new();
    let output = workspace.command("train population tiny.toml").env("PMI_SIZE", "2").output().unwrap();
    assert!(!output.status.success() && !workspace.path("runs").exists());
    assert!(String::from_utf8(output.stderr).unwrap().contains("2 copies of this command were started"));
}

#[cfg(all(feature = "mpi", target_os = "linux"))]
mod under_mpirun {
    use std::process::Command;

    use serde_json::Value;

    use crate::text::SHORT_DEMO;
    use crate::workspace::{Workspace, number, signal};

    const NO_DROPOUT: &str = "--set population.dropout={tower=0,transformer=0} --set matcher.dropout=0";

    fn mpirun(workspace: &Workspace, ranks: usize, line: &str) -> Command {
        let launcher = format!("mpirun -n {ranks} --allow-run-as-root --oversubscribe --mca btl self,vader");
        workspace.command_under(&launcher, &format!("{line} --json --threads 1"))
    }

    /// Stdout parses only if one rank alone prints.
    fn json_of(workspace: &Workspace, ranks: usize, line: &str) -> Value {
        let output = mpirun(workspace, ranks, line).output().unwrap();
        let log = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success() && log.matches("device: ").count() == 1, "{log}");
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// After one step, AdamW's first moment is a tenth of the clipped gradient.
    fn gradients(workspace: &Workspace, stage: &str) -> Vec<f32> {
        let file = workspace.read(&format!("{stage}/checkpoints/step-00000001.safetensors"));
        let mut tensors = safetensors::SafeTensors::deserialize(&file).unwrap().tensors();
        tensors.retain(|(name, _)| name.starts_with("first_moment."));
        tensors.sort_by(|(one, _), (other, _)| one.cmp(other));
        tensors
            .iter()
            .flat_map(|(_, tensor)| tensor.data().as_chunks().0)
            .map(|&bytes| f32::from_le_bytes(bytes))
            .collect()
    }

    #[test]
    fn the_ranks_gradients_are_those_of_one_on_the_same_batch() {
        let workspace = Workspace::new();
        workspace.json("run tiny.toml --device cpu --out start --set sweep.methods=['population']");
        let frozen = "--set population={freeze_tower=true,batch_size=31,micro_batch_size=31}";
        let mixed = "--set enrich={freeze_tower=true,population_share=0.3,init_from='start/population'}";
        let cases = [
            // Batch norm sees the same two halves on both sides.
            ("population", 2, "--device cpu"),
            ("population", 3, &format!("--device cpu {frozen}")),
            ("enrich", 2, &format!("--device cpu {mixed}")),
            ("matcher", 2, "--device cpu --set matcher={init_from='start/enrich',validation={size=1}}"),
        ];
        assert_same_gradients(&workspace, &cases);
    }

    #[test]
    fn two_ranks_learn_authors_as_one_does() {
        let workspace = Workspace::new();
        let alone = workspace.json(&format!("{SHORT_DEMO} --set enrich.steps=4 --out alone"));
        let together = json_of(&workspace, 2, &format!("{SHORT_DEMO} --set enrich.steps=4 --out together"));
        let [alone, together] = [&alone, &together].map(|results| results["rows"].as_array().unwrap());
        assert_eq!((alone.len(), together.len()), (14, 14));
        for (one, two) in alone.iter().zip(together) {
            assert!((number(&one["loss"]) - number(&two["loss"])).abs() < 1e-3, "{one} against {two}");
        }
    }

    #[cfg(feature = "wgpu")]
    #[test]
    #[ignore = "three processes compile every kernel, which takes minutes"]
    fn gradients_agree_on_wgpu_too() {
        assert_same_gradients(&Workspace::new(), &[("population", 2, "--device wgpu")]);
    }

    /// A case is a stage, a number of ranks and more arguments.
    fn assert_same_gradients(workspace: &Workspace, cases: &[(&str, usize, &str)]) {
        for (case, &(stage, ranks, settings)) in cases.iter().enumerate() {
            let train = format!("train {stage} tiny.toml {NO_DROPOUT} --set {stage}.steps=1 {settings} --out");
            let alone = workspace.json(&format!("{train} alone-{case}"));
            let together = json_of(workspace, ranks, &format!("{train} together-{case}"));
            assert_eq!(together["rank_checksums"], Value::from(vec![together["rank_checksums"][0].clone(); ranks]));
            assert!((number(&together["loss"]) / number(&alone["loss"]) - 1.0).abs() < 2e-3, "{together} {alone}");

            let [alone, together] =
                ["alone", "together"].map(|run| gradients(workspace, &format!("{run}-{case}/{stage}")));
            let largest = alone.iter().fold(0.0, |largest, each| each.abs().max(largest));
            assert!(largest > 1e-4 && alone.len() == together.len());
            assert!(alone.iter().zip(together).all(|(one, other)| (one - other).abs() < 1e-5 * largest), "case {case}");
            let [alone, together] =
                ["alone", "together"].map(|run| workspace.metrics(&format!("{run}-{case}")).swap_remove(0));
            assert!(
                ["loss", "gradient_norm"]
                    .iter()
                    .all(|key| (number(&together[key]) / number(&alone[key]) - 1.0).abs() < 1e-5)
            );
        }
    }

    fn last_rank_of(mpirun: u32) -> u32 {
        let children = std::fs::read_to_string(format!("/proc/{mpirun}/task/{mpirun}/children")).unwrap();
        children.split_whitespace().last().unwrap().parse().unwrap()
    }

    #[test]
    fn all_ranks_stop_when_one_dies_or_is_told_to_and_the_run_resumes() {
        let workspace = Workspace::new();
        let run = "run tiny.toml --device cpu --set checkpoint_steps=2 --set population.steps=60 --set enrich.steps=60";
        json_of(&workspace, 2, &format!("{run} --out unbroken"));
        for (stage, name) in [("population", "KILL"), ("enrich", "USR1")] {
            let launcher = workspace.start_until(mpirun(&workspace, 2, run), "runs/tiny", stage, 5);
            signal(last_rank_of(launcher.id()), name);
            let output = launcher.wait_with_output().unwrap();
            assert!(!output.status.success() && !workspace.path(&format!("runs/tiny/{stage}/config.json")).exists());
            assert_eq!(String::from_utf8(output.stderr).unwrap().contains("stopped and saved"), name == "USR1");
        }
        json_of(&workspace, 2, run);
        workspace.assert_same_run("runs/tiny", "unbroken");

        let refused = mpirun(&workspace, 2, &format!("{run} --set enrich.steps=5")).output().unwrap();
        let log = String::from_utf8(refused.stderr).unwrap();
        assert!(refused.status.code() == Some(1) && log.matches("error: ").count() == 1, "{log}");
    }
}
