//! [`crate::Network`] as a graph. Shapes: L legal moves, padded.

use playlike_chess::shakmaty::Color;
use playlike_chess::shakmaty::uci::UciMove;
use playlike_chess::{MoveIndex, PositionFeatures};
use playlike_nn::TransformerSizes;

use super::backbone::{BackboneGraph, OnnxBackbone, PredictionGraph};
use super::graph::{Graph, RULED_OUT, Value};
use super::proto::{FLOAT, INT64, int};
use crate::legal_moves::LEAST_CHANCE;
use crate::{Architecture, Tokenisation};

const VOCABULARY: usize = MoveIndex::COUNT;

pub fn build(graph: &Graph, architecture: &Architecture, backbone: &dyn OnnxBackbone, with_wdl: bool) {
    let (width, by_squares) = (architecture.embedding.get(), architecture.tokens == Tokenisation::Squares);
    let planes = graph.input("planes", FLOAT, &format!("batch {} 8 8", backbone.plane_count()));
    let embedding = graph.input("embedding", FLOAT, &format!("batch {}", 2 * width));
    let moves = (!architecture.reads_only_the_board()).then(|| graph.input("moves", INT64, "batch moves"));
    let BackboneGraph { squares, prediction } = backbone.graph(planes, moves);
    let (features, base) = (squares.reshape(&[0, 0, 64]), prediction.as_deref());
    let patches = if by_squares { features.permute(&[0, 2, 1]) } else { features };
    let tokens = patches.linear("tokens.project").layer_norm("tokens.norm") + graph.weight("tokens", "positions");
    let tokens = transformer(tokens, embedding, &architecture.transformer);
    let summary = tokens.mean(&[1]).layer_norm("summary_norm");
    let situation = by_squares.then(|| {
        let context = graph.input("context", FLOAT, &format!("batch {}", architecture.own_context_features()));
        Value::join(&Vec::from_iter([summary, context].into_iter().chain(base.map(|base| base.context_features()))))
    });

    let policy = match (moves, base) {
        (Some(moves), _) if let Some(situation) = situation => {
            over_vocabulary(from_to(tokens, situation, embedding.narrow(0, width), moves, base), moves)
        }
        (Some(moves), Some(base)) => summary.linear("heads.policy") + over_vocabulary(base.logits(), moves),
        _ => summary.linear("heads.policy"),
    };
    policy.output("policy", &format!("batch {VOCABULARY}"));

    let value = situation.filter(|_| architecture.wdl).unwrap_or(summary);
    let value = value.linear("heads.value_hidden").apply("Relu").linear("heads.value");
    if !architecture.wdl {
        return base.map_or(value, |base| value + base.value()).reshape(&[-1]).output("value", "batch");
    }
    let wdl = base.map_or(value, |base| value + (base.wdl() + LEAST_CHANCE).apply("Log")).apply("Softmax");
    (wdl.narrow(0, 1) - wdl.narrow(2, 1)).reshape(&[-1]).output("value", "batch");
    if with_wdl {
        wdl.output("wdl", "batch 3");
    }
}

fn transformer<'g>(mut x: Value<'g>, skill: Value<'g>, sizes: &TransformerSizes) -> Value<'g> {
    let (heads, head_width) = (sizes.heads.get(), sizes.head_width.get());
    for block in x.graph.blocks("transformer.blocks", "attention.qkv.weight") {
        let layer = |name: &str| format!("{block}.{name}");
        let qkv = x.layer_norm(&layer("attention.norm")).linear(&layer("attention.qkv"));
        let [queries, keys, values] = [0, 1, 2].map(|third| qkv.narrow(third * heads * head_width, heads * head_width));
        let queries = queries + skill.linear(&layer("attention.skill_query")).unsqueeze(1);
        let [queries, keys, values] =
            [queries, keys, values].map(|each| each.reshape(&[0, 0, heads as i64, -1]).permute(&[0, 2, 1, 3]));
        let weights = (queries.matmul(keys.permute(&[0, 1, 3, 2])) / (head_width as f32).sqrt()).apply("Softmax");
        x = x + weights.matmul(values).permute(&[0, 2, 1, 3]).reshape(&[0, 0, -1]).linear(&layer("attention.output"));
        let hidden = x.layer_norm(&layer("feed_forward.norm")).linear(&layer("feed_forward.hidden")).gelu();
        x = x + hidden.linear(&layer("feed_forward.output"));
    }
    x.layer_norm("transformer.norm")
}

/// `[B, L]` logits.
fn from_to<'g>(
    tokens: Value<'g>,
    situation: Value<'g>,
    embedding: Value<'g>,
    moves: Value<'g>,
    base: Option<&(dyn PredictionGraph<'g> + 'g)>,
) -> Value<'g> {
    let graph = tokens.graph;
    let plain = graph.input("facts", FLOAT, &format!("batch moves {}", PositionFeatures::OF_MOVE));
    let features = base.map_or(plain, |base| Value::join(&[plain, base.move_features(plain)]));
    let at_square = |layer: &str, end: usize| {
        let square = |index: MoveIndex| match index.uci(Color::White) {
            UciMove::Normal { from, to, .. } => [from, to][end] as i64,
            _ => unreachable!("the vocabulary has no drops or null moves"),
        };
        let squares = graph.integers(&Vec::from_iter(MoveIndex::all().map(square))).with("Gather", &[moves], &[]);
        tokens.linear(layer).pick(squares)
    };
    let hidden = at_square("from_to.origin", 0) * at_square("from_to.target", 1)
        + features.linear("from_to.facts")
        + situation.linear("from_to.situation").unsqueeze(1);
    let move_embeddings = hidden.gelu().linear("from_to.hidden").gelu().linear("from_to.traits")
        + features.linear("from_to.traits_of_facts");
    let logits =
        (move_embeddings * (situation.linear("from_to.weights") + embedding).unsqueeze(1)).sum(2).reshape(&[0, 0]);
    base.map_or(logits, |base| logits + base.logits())
}

/// From `[B, L]` to `[B, 1880]`. The padding's index of -1 lands in a spare last column.
fn over_vocabulary<'g>(logits: Value<'g>, moves: Value<'g>) -> Value<'g> {
    let graph = logits.graph;
    let batch = moves.with("Shape", &[], &[int("end", 1)]);
    let shape = Value::join(&[batch, graph.integers(&[VOCABULARY as i64 + 1])]);
    graph.float(RULED_OUT).with("Expand", &[shape], &[]).place(moves, logits).narrow(0, VOCABULARY)
}
