//! Reports of runs, an evaluation, a player, Regan's model and authors. Each is one HTML page that needs no script,
//! no network and no other file.

mod board;
mod comparison;
mod curves;
mod evaluation;
mod grid;
mod methods;
mod metric;
mod page;
mod paper;
mod plot;
mod profile;
mod regan;
mod run;
mod table;
mod text;
mod tsne;

pub use comparison::comparison_report;
pub use evaluation::evaluation_report;
pub use grid::grid_report;
pub use page::begins_a_page;
pub use profile::profile_report;
pub use regan::{diagnosis_report, screening_report};
pub use run::run_report;
pub use text::text_report;
