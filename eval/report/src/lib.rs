//! Reports of a run and of a grid of runs. Each is one HTML page that needs no script, no network
//! and no other file.

mod grid;
mod methods;
mod metric;
mod page;
mod paper;
mod plot;
mod run;
mod table;
mod tsne;

pub use grid::grid_report;
pub use run::run_report;
