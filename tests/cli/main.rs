//! The `playlike` binary, from the outside.

mod clocks;
mod commands;
mod devices;
mod docs;
mod episodes;
mod evaluation;
mod experiments;
mod exports;
mod formats;
mod games;
mod grids;
mod learning;
mod maia3;
mod models;
mod people;
mod pipeline;
mod playing;
mod ranks;
mod recovery;
#[cfg(unix)]
mod regan;
mod release;
mod reported;
mod safety;
#[path = "../../data-pipeline/fetch/tests/services/server.rs"]
#[allow(dead_code, reason = "the fetch crate's tests use the rest")]
mod server;
mod shards;
mod text;
mod text_models;
mod values;
mod workspace;
