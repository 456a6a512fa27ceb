//! Arguments that several commands share.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use playlike_core::Shard;
use playlike_engine::device::{Compute, DeviceChoice};
use playlike_train::Launch;
use playlike_train::config::{Assignment, Layers};

use crate::outputs::ForceOption;

#[derive(Args)]
pub struct DeviceOption {
    /// auto, cpu, cuda, cuda:N or wgpu
    // The last one counts, so that a job's script can give a default.
    #[arg(long, default_value_t, overrides_with = "device")]
    device: DeviceChoice,
}

impl DeviceOption {
    pub fn open(&self) -> Result<Compute> {
        let compute = self.device.open()?;
        tracing::info!("device: {compute}");
        Ok(compute)
    }
}

#[derive(Args)]
pub struct ShardOption {
    /// Do one of N shares of the work, counted from 0. The same command without this then merges them
    /// [default: the task's place in a Slurm array]
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
}

impl ShardOption {
    pub fn get(&self) -> Result<Shard> {
        if let Some(shard) = self.shard {
            return Ok(shard);
        }
        let shard = Shard::of_slurm_array().map_err(anyhow::Error::msg)?.unwrap_or_default();
        if !shard.is_whole() {
            tracing::info!("this task of a Slurm array is shard {shard}; `--shard 0/1` would do all the work");
        }
        Ok(shard)
    }
}

/// What to tell of a shard that has finished.
pub fn how_to_merge(shard: Shard) -> String {
    format!("Shard {shard} is done. Once all are, the same command without `--shard` merges them")
}

/// Everything about a run but its config file.
#[derive(Args)]
pub struct RunOptions {
    /// Change a setting, as in --set enrich.steps=100
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<Assignment>,
    /// The run folder [default: runs/ and the config's name]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub device: DeviceOption,
    #[command(flatten)]
    pub force: ForceOption,
}

impl RunOptions {
    pub fn launch(&self, layers: Layers) -> Launch {
        Launch { layers, out: self.out.clone(), from: None, accept: false, shard: Shard::default() }
    }
}

/// What a run takes from earlier work.
#[derive(Args)]
pub struct ReuseOptions {
    /// Reuse every stage and dataset of this run that the new settings do not touch
    #[arg(long, value_name = "RUN")]
    from: Option<PathBuf>,
    /// End a stage that was stopped at its checkpoint, and go on from there
    #[arg(long)]
    accept: bool,
}

impl ReuseOptions {
    pub fn added_to(&self, launch: Launch) -> Launch {
        Launch { from: self.from.clone(), accept: self.accept, ..launch }
    }
}

#[derive(Args)]
pub struct ConfigOptions {
    /// A TOML file, such as configs/small.toml
    config: PathBuf,
    #[command(flatten)]
    pub run: RunOptions,
}

impl ConfigOptions {
    /// `flags` are settings that have options of their own.
    pub fn layers(&self, flags: &[Assignment]) -> Result<Layers> {
        Ok(Layers::from_file(&self.config, &[&self.run.set, flags].concat())?)
    }
}
