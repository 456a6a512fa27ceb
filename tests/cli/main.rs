//! The `playlike` binary, from the outside.

mod commands;
mod devices;
mod docs;
mod exports;
mod games;
mod grids;
mod models;
mod people;
mod pipeline;
mod playing;
mod recovery;
#[path = "../../data-pipeline/fetch/tests/services/server.rs"]
#[allow(dead_code, reason = "the fetch crate's tests use the rest")]
mod server;
mod workspace;
