//! The t-SNE map of embeddings: the paper's Figure 4.

use maud::{Markup, html};
use playlike_eval::EmbeddingKind::{self, Fitted, Prototype, Start};
use playlike_eval::{Category, PlacedEmbedding};

use crate::metric::{counted, grouped};
use crate::page::Section;
use crate::paper;
use crate::plot::{Across, Look, Marks, Plot, Point, Series, Shape, legend};
use crate::tsne::tsne;

/// t-SNE's time grows with the square of the points.
const MOST_OF_A_KIND: usize = 1200;
const MOST_NAMES: usize = 20;
const MOST_SOLID_PROTOTYPES: usize = 100;
const NEUTRAL: u32 = 0x9AA1AC;

const KINDS: [(EmbeddingKind, Shape, &str); 3] = [
    (Prototype, Shape::Circle, "prototype"),
    (Start, Shape::Triangle, "new player's start"),
    (Fitted, Shape::Diamond, "new player, fitted"),
];

const IN_THE_PAPER: &str = "The starts of its unseen players lie along a band, from the weakest to the strongest. It \
    reads the scatter within a level as style (Figure 4).";

/// Viridis, whose lightness alone gives the order.
fn colour(level: Category) -> u32 {
    match level {
        Category::Skilled => 0xB5BD1F,
        Category::Advanced => 0x21918C,
        Category::Master => 0x440154,
    }
}

pub fn section(embeddings: &[PlacedEmbedding]) -> Section {
    let body = figure(embeddings).map(|figure| html! { (figure) (paper::finding(IN_THE_PAPER)) });
    Section::or_absent("map", "Map of embeddings", body, "There are too few embeddings for a map.")
}

pub fn figure(embeddings: &[PlacedEmbedding]) -> Option<Markup> {
    let shown = mappable(embeddings);
    if shown.len() < 2 {
        return None;
    }
    let places = tsne(&Vec::from_iter(shown.iter().map(|embedding| &embedding.values[..])));
    let points = places.into_iter().map(|[x, y]| Point::at(x.into(), y.into()));
    let placed = Vec::from_iter(shown.iter().copied().zip(points));

    let levels = Category::ALL.map(|level| Look::solid(colour(level), Shape::Square).beside(&level.to_string()));
    let kinds = KINDS.iter().filter(|(kind, ..)| shown.iter().any(|embedding| embedding.kind == *kind));
    let kinds = kinds.map(|&(_, shape, name)| Look::solid(NEUTRAL, shape).beside(name));
    Some(html! {
        p {
            "Embeddings that are near each other are drawn near each other. The axes and long distances mean nothing. "
            @if shown.iter().any(|embedding| embedding.kind == Start) {
                "A line joins a player's start to where fitting took it."
            }
            @if shown.len() < embeddings.len() {
                " Of " (grouped(embeddings.len())) " embeddings, some were left out as too many or as unusable."
            }
        }
        (legend(levels.into_iter().chain(kinds)))
        (plot(&placed).html())
    })
}

fn mappable(embeddings: &[PlacedEmbedding]) -> Vec<&PlacedEmbedding> {
    let width = embeddings.iter().map(|embedding| embedding.values.len()).max().unwrap_or(0).max(1);
    let is_usable = |embedding: &&PlacedEmbedding| {
        embedding.values.len() == width && embedding.values.iter().all(|value| value.is_finite())
    };
    let of_kind = |kind| {
        let all = Vec::from_iter(embeddings.iter().filter(is_usable).filter(|embedding| embedding.kind == kind));
        let step = all.len().div_ceil(MOST_OF_A_KIND).max(1);
        all.into_iter().step_by(step)
    };
    KINDS.into_iter().flat_map(|(kind, ..)| of_kind(kind)).collect()
}

fn plot(placed: &[(&PlacedEmbedding, Point)]) -> Plot {
    let of_kind = |kind| placed.iter().filter(move |(embedding, _)| embedding.kind == kind);
    let mut series = Vec::from_iter(of_kind(Fitted).filter_map(|(fitted, end)| {
        let (_, start) = of_kind(Start).find(|(start, _)| start.name == fitted.name)?;
        Some(Series { look: Look::solid(NEUTRAL, Shape::Circle), marks: Marks::Line, points: vec![*start, *end] })
    }));
    for (kind, shape, _) in KINDS {
        let is_crowd = kind == Prototype && of_kind(kind).count() > MOST_SOLID_PROTOTYPES;
        let marks = if is_crowd { Marks::Specks } else { Marks::Markers };
        for level in Category::ALL {
            let members = of_kind(kind).filter(|(embedding, _)| Category::of(embedding.rating) == level);
            let points = members.map(|&(_, point)| point).collect();
            series.push(Series { look: Look::solid(colour(level), shape), marks, points });
        }
    }
    let named = if of_kind(Fitted).next().is_some() { Fitted } else { Start };
    let labels = Vec::from_iter(of_kind(named).map(|(embedding, point)| (*point, embedding.name.clone())));
    let title = format!("t-SNE of {}", counted(placed.len(), "embedding"));
    Plot {
        labels: if labels.len() <= MOST_NAMES { labels } else { Vec::new() },
        ..Plot::new(&title, Across::Map, series)
    }
}
