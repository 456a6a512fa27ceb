//! What a text is, by its head: PGN, JSON, a table, or none of them.

use std::io::Read;
use std::path::Path;

use super::HEAD_BYTES;
use super::cutter::Cutter;
use super::json::{Json, is_json};
use super::origin::Claim;
use super::records::{Records, begins_with_tag, is_game};
use super::table::{Layout, Table};
use crate::passed_over::Reason;
use crate::pgn::lookahead::Lookahead;
use crate::pgn::split::{GameText, Splitter};

pub enum Shape {
    Pgn,
    /// Nobody has said that it is PGN, and prose may name a few moves.
    Prose,
    Json,
    Table(Layout),
}

impl Shape {
    /// Fails for a text that is not worth looking into.
    pub fn of(head: &str, claim: Claim) -> Result<Self, Reason> {
        match claim {
            _ if is_json(head) => Ok(Self::Json),
            // Not text, unless it is PGN that a crash or a transfer has padded.
            Claim::Unknown if head.contains('\0') && !begins_with_tag(head) => Err(Reason::NoGames),
            Claim::Unknown if head.trim_start().starts_with('<') => Err(Reason::Markup),
            _ if let Some(layout) = Layout::of(head) => layout.map(Self::Table),
            Claim::Unknown => Ok(Self::Prose),
            Claim::Games => Ok(Self::Pgn),
        }
    }

    pub fn cutter<'a>(&self, text: Lookahead<impl Read + Send + 'a>, name: &'a Path) -> Box<dyn Cutter + 'a> {
        match self {
            Self::Pgn | Self::Prose => Box::new(Splitter::over(text, name)),
            Self::Json => Box::new(Records::new(Json::new(text, name), name)),
            Self::Table(layout) => Box::new(Records::new(Table::new(text, layout.clone(), name), name)),
        }
    }

    /// How much of the first games [`Self::objection`] needs.
    pub fn sample_bytes(&self) -> usize {
        if matches!(self, Self::Prose) { HEAD_BYTES } else { 1 }
    }

    /// Why a text whose first games are these is not to be read.
    pub fn objection(&self, first: &[GameText]) -> Option<Reason> {
        match self {
            Self::Pgn => first.is_empty().then_some(Reason::NoGames),
            Self::Prose => (!first.iter().any(|game| is_game(&game.text[..game.end]))).then_some(Reason::NoGames),
            Self::Json => first.is_empty().then_some(Reason::Json),
            Self::Table(_) => first.is_empty().then_some(Reason::Table),
        }
    }
}
