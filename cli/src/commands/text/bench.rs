use std::time::Duration;

use anyhow::Result;
use clap::Args;
use playlike_text::bench::{Step, time};
use playlike_text::{Hub, Writer};
use serde::Deserialize;
use serde_json::json;

use super::options::ModelOptions;
use crate::commands::Output;
use crate::commands::bench::seconds;
use crate::tables::table;

#[derive(Args)]
pub struct Bench {
    /// Of text_score and text_lora [default: both]
    #[arg(value_parser = |name: &str| Step::deserialize(json!(name)))]
    steps: Vec<Step>,
    /// Repeat each step for at least this long
    #[arg(long, value_name = "S", default_value = "3", value_parser = seconds)]
    seconds: Duration,
    #[command(flatten)]
    model: ModelOptions,
}

impl Bench {
    pub fn run(self, hub: &dyn Hub) -> Result<Output> {
        let compute = self.model.device.open()?;
        let writer = Writer::open(&self.model.choice(), &compute, hub)?;
        let steps = if self.steps.is_empty() { vec![Step::TextScore, Step::TextLora] } else { self.steps };
        let timings =
            steps.into_iter().map(|step| time(&writer, step, self.seconds, &compute)).collect::<Result<Vec<_>, _>>()?;
        let lines = timings.iter().map(|timing| vec![timing.step.to_string(), format!("{:.0}", timing.rate)]);
        let text = format!("{compute}\n\n{}", table(["step", "tokens a second"], lines));
        Output::new(
            json!({ "device": compute.to_string(), "threads": rayon::current_num_threads(), "steps": timings }),
            text,
        )
    }
}
