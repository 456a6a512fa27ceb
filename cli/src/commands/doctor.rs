use anyhow::Result;
use clap::Args;
use playlike_engine::device::DeviceChoice;
use playlike_nn::ops::Selection;
use playlike_nn::ops::cpu::vector_instructions;
use playlike_train::config::Assignment;
use playlike_train::self_check::self_check;
use serde_json::json;

use super::Output;
use crate::options::DeviceOption;

#[derive(Args)]
pub struct Doctor {
    /// Change the test, as in --set precision=bf16 or --set model.tower.channels=256
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<Assignment>,
    #[command(flatten)]
    device: DeviceOption,
}

impl Doctor {
    pub fn run(self) -> Result<Output> {
        let (version, vectors) = (env!("CARGO_PKG_VERSION"), vector_instructions());
        let mut text = format!("playlike {version}, with {vectors} instructions\n");
        let mut devices = Vec::new();
        for choice in [DeviceChoice::Cpu, DeviceChoice::Cuda(0), DeviceChoice::Wgpu] {
            let found = choice.probe();
            let available = found.is_ok();
            let detail = found.map_or_else(|reason| format!("{choice}: {reason}"), |compute| compute.to_string());
            text += &format!("  {} {detail}\n", if available { "yes" } else { "no " });
            devices.push(json!({ "device": choice.to_string(), "available": available, "detail": detail }));
        }

        let compute = self.device.open()?;
        let check = self_check(&compute, &self.set)?;
        text += &format!("Operations on {}\n", compute.kind);
        for Selection { name, implementation, reason } in &check.operations {
            text += &format!("  {:<21} {:<14} {reason}\n", name.to_string(), implementation.to_string());
        }
        let verdict = if check.passed { "passed" } else { "FAILED; use `--device cpu`, and please report this" };
        text += &format!("A training step on {compute} {verdict}");
        if compute.kind != DeviceChoice::Cpu {
            let (outputs, gradients) = (check.outputs, check.gradients);
            text += &format!("\nIts outputs are within {outputs:.1e} of the CPU's, and its gradients {gradients:.1e}");
        }
        let json = json!({
            "version": version, "vector_instructions": vectors, "threads": rayon::current_num_threads(),
            "devices": devices, "device": compute.kind.to_string(), "check": check, "operations": check.operations,
        });
        Ok(Output { failed: !check.passed, ..Output::new(json, text)? })
    }
}
