//! The `playlike` binary, from the outside.

mod commands;
mod devices;
mod games;
mod grids;
mod models;
mod pipeline;
mod recovery;
#[path = "../../data-pipeline/fetch/tests/services/server.rs"]
#[allow(dead_code, reason = "the fetch crate's tests use the rest")]
mod server;
mod workspace;
