//! The objectives of Maia4All.
//!
//! | stage | objective | what learns |
//! |---|---|---|
//! | population | [`Imitation`] of everyone | the whole network |
//! | enrich | [`Imitation`] of the prototypes | the whole network, and their embeddings |
//! | matcher | [`Matching`] | the matcher |
//! | adapt | [`Adapter::fit`] | one embedding |
//! | unfrozen | [`Imitation`] of one player | the whole network, and their embedding |

mod adapt;
mod embedding_fit;
mod imitation;
mod joint_fit;
mod matching;
mod newton;
mod prior;

pub use adapt::{Adapter, Init, Prior};
pub(crate) use imitation::Inputs;
pub use imitation::{Examples, Imitation};
pub(crate) use joint_fit::JointFit;
pub use matching::Matching;
