//! How each method is drawn and described, and which of a sweep's methods lead its report.

use std::collections::BTreeSet;

use maud::{Markup, html};
use playlike_eval::BASELINES;
use playlike_eval::Method::{self, *};

use crate::plot::{Look, Shape, legend};

/// Beyond this many lines, a plot cannot be read.
const MOST_LINES: usize = 5;

/// The colours are from Okabe and Ito's and Paul Tol's palettes. So many are not all distinct to
/// every eye, so those that come close differ in shape, and baselines are dashed.
pub fn look(method: Method) -> Look {
    let (colour, shape) = match method {
        ReganRating => (0xB59A7A, Shape::Diamond),
        Regan => (0x6B4423, Shape::Diamond),
        Maia1 => (0x000000, Shape::Square),
        Maia1Blend => (0x666666, Shape::Diamond),
        Maia3 => (0x444466, Shape::Triangle),
        Population => (0x808080, Shape::Circle),
        PopulationStrength => (0x999933, Shape::Square),
        StrengthInit => (0xDDAA33, Shape::Diamond),
        NoClock => (0xAA8822, Shape::Square),
        Book => (0x44AA99, Shape::Square),
        LikelihoodInit => (0x3377AA, Shape::Triangle),
        PrototypeInit => (0x56B4E9, Shape::Square),
        Strength => (0xEE7733, Shape::Triangle),
        Prototype => (0x0072B2, Shape::Circle),
        PrototypePrior => (0x009E73, Shape::Triangle),
        PrototypeMemory => (0x332288, Shape::Diamond),
        PrototypePriorKnn => (0x117733, Shape::Square),
        PrototypePriorMemory => (0xCC3311, Shape::Circle),
        PrototypeUnfrozen => (0x882255, Shape::Triangle),
        OtherPlayer => (0xCC79A7, Shape::Diamond),
        OtherPlayerMemory => (0xAA4499, Shape::Square),
        Search => (0x997700, Shape::Circle),
        EngineRating => (0xEE99AA, Shape::Triangle),
        Engine => (0x661100, Shape::Square),
    };
    Look { colour, shape, dashed: BASELINES.contains(&method) }
}

pub fn label(method: Method) -> Markup {
    look(method).beside(&method.to_string())
}

pub fn legend_of(methods: &[Method]) -> Markup {
    legend(methods.iter().map(|&method| label(method)))
}

/// The method that stands for "the player's own model". It is chosen by what it is made of, since
/// choosing by score would flatter it.
pub fn own(methods: &BTreeSet<Method>) -> Option<Method> {
    let fullest_first = [
        PrototypePriorMemory,
        PrototypePriorKnn,
        PrototypePrior,
        PrototypeMemory,
        Prototype,
        Strength,
        PopulationStrength,
        PrototypeUnfrozen,
        PrototypeInit,
        LikelihoodInit,
    ];
    fullest_first.into_iter().find(|method| methods.contains(method))
}

/// All of a few methods. Of many, the baselines, the paper's full method and [`own`].
pub fn featured(methods: &BTreeSet<Method>) -> Vec<Method> {
    let leads = |method: &Method| {
        BASELINES.contains(method) && *method != OtherPlayerMemory
            || [Prototype, Engine].contains(method)
            || Some(*method) == own(methods)
    };
    methods.iter().copied().filter(|method| methods.len() <= MOST_LINES || leads(method)).collect()
}

pub fn glossary(methods: &BTreeSet<Method>) -> Markup {
    html! {
        dl { @for &method in methods { dt { (label(method)) } dd { (meaning(method)) } } }
        p.note {
            "Top-1 accuracy is how often the likeliest move was the one played. Perplexity is the geometric mean of "
            "one over the probability given to the move played. A budget is the number of a player's positions "
            "that a method adapts on."
        }
    }
}

/// For a reader who does not know the methods' names.
pub fn in_plain_words(method: Method) -> &'static str {
    match method {
        ReganRating => "Regan's model at the player's rating",
        Regan => "Regan's model fitted to the player",
        Maia1 => "Maia-1",
        Maia1Blend => "the Maia-1 networks averaged",
        Maia3 => "Maia-3",
        Population => "the population model",
        StrengthInit => "the model that knows only the rating",
        NoClock => "the model that sees no clocks",
        Book => "a book of the player's moves",
        PrototypeInit | LikelihoodInit => "a blend of similar players",
        PopulationStrength | Strength | Prototype | PrototypePrior => "the player's own embedding",
        PrototypeMemory | PrototypePriorKnn | PrototypePriorMemory => "the player's own model",
        PrototypeUnfrozen => "the whole network fitted to the player",
        OtherPlayer => "the embedding of someone else of that rating",
        OtherPlayerMemory => "the model of someone else of that rating",
        Search => "the player's own model with a small search",
        EngineRating | Engine => "the player's own model with an engine's values",
    }
}

fn meaning(method: Method) -> &'static str {
    match method {
        ReganRating => "Regan's model of an engine's values, with the parameters of the mover's rating.",
        Regan => "Regan's model of an engine's values, with parameters fitted to the player.",
        Maia1 => "The released Maia-1 network nearest to the player's rating.",
        Maia1Blend => "The Maia-1 networks averaged by rating, with nothing trained on top.",
        Maia3 => "A Maia-3 network, told only the two ratings.",
        Population => "This run's population model, told only the two ratings.",
        PopulationStrength => "An embedding fitted on the population model, with no enrichment.",
        StrengthInit => "The enriched model with the embedding of the player's rating, unfitted.",
        NoClock => "As strength-init, without being shown the clocks.",
        Book => "As strength-init, with a plain book of the player's moves in the very same positions.",
        LikelihoodInit => "As prototype-init, with prototypes weighted by the history's likelihood under each.",
        PrototypeInit => "The enriched model with the matcher's weighted mean of prototypes, unfitted.",
        Strength => "An embedding fitted on the enriched model, from that of the player's rating.",
        Prototype => {
            "An embedding fitted on the enriched model, from the matcher's mean of prototypes: the nearest to the paper's method."
        }
        PrototypePrior => "As prototype, fitted under a prior learned from the prototypes' embeddings.",
        PrototypeMemory => "As prototype, with a memory of the player's own earlier moves.",
        PrototypePriorKnn => "As prototype, with the prior and a memory that goes by fixed rules.",
        PrototypePriorMemory => "As prototype, with both the prior and the memory.",
        PrototypeUnfrozen => "As prototype, with the shared weights fitted too.",
        OtherPlayer => "The fitted embedding of the nearest-rated other test player. What it gains is not personal.",
        OtherPlayerMemory => "That player's embedding, memory and pace. What they gain is not personal.",
        Search => "As prototype-prior-memory, with the built-in search's values, and sharpened for play.",
        EngineRating => "As prototype-prior-memory, with an engine's values, weighted as suits the rating.",
        Engine => "As prototype-prior-memory, with an engine's values, weighted as suits the player.",
    }
}
