use std::fmt;

use serde::{Deserialize, Serialize};

/// A way of predicting an author's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    Base,
    Prefix,
    OneStep,
    MeanPrototype,
    Matched,
    OtherAuthor,
    TwoStep,
}

impl Method {
    /// Each method with a baseline that could explain its gain.
    pub const COMPARED: [(Self, Self); 9] = [
        (Self::TwoStep, Self::OtherAuthor),
        (Self::TwoStep, Self::MeanPrototype),
        (Self::TwoStep, Self::OneStep),
        (Self::TwoStep, Self::Prefix),
        (Self::TwoStep, Self::Base),
        (Self::Matched, Self::MeanPrototype),
        (Self::MeanPrototype, Self::Base),
        (Self::OneStep, Self::Base),
        (Self::Prefix, Self::Base),
    ];

    pub fn is_enriched(self) -> bool {
        self >= Self::MeanPrototype
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Base => "The language model as it was released.",
            Self::Prefix => "The base, with the author's sample put before each window. Nothing is trained.",
            Self::OneStep => "The base, with a token fitted to the sample. The paper's 1-step.",
            Self::MeanPrototype => {
                "The enriched model, with the mean of the prototypes' tokens. It never sees the sample."
            }
            Self::Matched => {
                "The enriched model, with a blend of the prototypes that the matcher finds, and no fitting."
            }
            Self::OtherAuthor => "The enriched model, with the token that was fitted to the next author. A control.",
            Self::TwoStep => {
                "The enriched model, with a token fitted to the sample from the matched start. The paper's 2-step."
            }
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
