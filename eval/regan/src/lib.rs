//! Kenneth Regan's model of move choice: from an engine's value of every legal move to the probability
//! that a player of some skill plays it. `docs/regan.md` says which parts are his and which are ours.

pub mod analysis;
mod built_in;
mod calibrating;
mod calibration;
pub mod diagnostics;
mod error;
mod exclusions;
pub mod fit;
mod ipr;
mod judge;
mod model;
mod performance;
pub mod policy;
mod predictor;
mod projection;
mod regression;
mod screening;
mod selection;
mod spread;
mod turn;
mod valuer;
mod values;
mod z_test;

pub use calibrating::Recipe;
pub use calibration::{Band, Calibration, Scale};
pub use error::ReganError;
pub use exclusions::{Exclusions, Rule};
pub use ipr::{Ipr, IprCalibration, IprLine, Reference};
pub use judge::{Judge, Kept, Trial};
pub use model::{Form, Link, Parameters, Variant};
pub use performance::Performance;
pub use projection::{Assessment, Sums};
pub use screening::{Outlier, screen};
pub use selection::{Counts, Sample, Selection};
pub use spread::Spread;
pub use turn::Turn;
pub use valuer::{MoveValues, Source, Valuer};
pub use values::{Scaling, Values};
pub use z_test::{CAUTION, ZTest};
