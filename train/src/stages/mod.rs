//! Maia4All's stages, for chess.
//!
//! | stage | objective | what learns |
//! |---|---|---|
//! | population | [`Imitation`] of everyone | the whole network |
//! | enrich | [`Imitation`] of the prototypes | the whole network, and their embeddings |
//! | matcher | [`matching`] | the matcher |
//! | episodes | [`Episodes`] | the memory network and the think-time head |
//! | adapt | [`PlayerFitter::fit`] | one embedding |
//! | unfrozen | [`fit_unfrozen`] | the whole network, and one player's embedding |

mod adapt;
mod episode_data;
mod episodes;
mod hiding;
mod imitation;
mod matching;
mod soft_targets;
mod unfrozen;
mod weighing;

pub use crate::config::MemoryKind;
pub use adapt::{PlayerFitter, Prior};
pub use episodes::Episodes;
pub(crate) use imitation::Inputs;
pub use imitation::{Examples, Imitation};
pub use matching::matching;
pub use playlike_recipe::Init;
pub use unfrozen::fit_unfrozen;
