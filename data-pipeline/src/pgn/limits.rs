//! Limits on PGN text, each far above anything real. `SkipCause::TooLong` and `docs/games.md` quote them.

/// A hundred times a heavily annotated game.
pub const MAX_GAME_BYTES: usize = 4 << 20;
pub const MAX_COMMENT_BYTES: usize = 1 << 20;
pub const MAX_TAG_BYTES: usize = 64 << 10;
/// The standard's limit for any string. Names are held in memory by the million.
pub const MAX_NAME_CHARACTERS: usize = 255;
/// The 75-move rule ends every game by ply 17,697.
pub const MAX_PLIES: usize = 20_000;
pub const MAX_VARIATION_DEPTH: usize = 1000;
/// A line, or any stretch of text, in which no game begins. Past this, the file is not PGN.
pub const MAX_GAMELESS_BYTES: usize = 256 << 20;
