//! The `playlike` binary, from the outside.

mod commands;
mod devices;
mod pipeline;
mod recovery;
mod workspace;
