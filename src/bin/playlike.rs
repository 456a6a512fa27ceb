//! The `playlike` command. Its code is a crate of its own, since the Python package installs it too.

use std::process::ExitCode;

// Training allocates and frees large buffers at every step, which the system allocator answers
// with page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    playlike_cli::main(std::env::args_os().collect()).into()
}
