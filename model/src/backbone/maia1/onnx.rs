//! The ensemble as an ONNX graph. Shapes: N networks, L legal moves, K moves looked ahead.

use playlike_chess::shakmaty::Position;
use playlike_chess::{LeelaGame, LeelaPlanes, PositionFeatures, Situation, leela_policy_cell};
use playlike_nn::Weights;

use super::boards::ValueEstimate;
use super::ensemble::Ensemble;
use super::settings::{CHANNELS, Maia1Settings};
use crate::onnx::backbone::{BackboneGraph, OnnxBackbone, PredictionGraph};
use crate::onnx::feed::{Feed, each_move, spelt_out};
use crate::onnx::graph::{RULED_OUT, Value};
use crate::onnx::proto::{FLOAT, INT64, int};

impl OnnxBackbone for Ensemble {
    fn plane_count(&self) -> usize {
        LeelaPlanes::COUNT
    }

    fn planes(&self, situation: &Situation) -> Vec<f32> {
        leela_planes(&LeelaGame::new(&situation.past))
    }

    fn graph<'g>(&self, planes: Value<'g>, moves: Option<Value<'g>>) -> BackboneGraph<'g> {
        let ensemble =
            EnsembleGraph::new(planes, moves.expect("this backbone reads more than the board"), &self.settings);
        BackboneGraph { squares: ensemble.features, prediction: Some(Box::new(ensemble)) }
    }

    fn weights(&self) -> Weights {
        self.members.weights()
    }

    fn feed(&self, feed: &mut Feed, by_squares: bool) {
        feed.add("rating", &[], 0.0, |each| vec![f32::from(each.rating.0)]);
        feed.add("cells", &[feed.slots()], 0, |each| {
            let cell = |(plane, origin)| (64 * plane + origin) as i64;
            each_move(each, |legal| cell(leela_policy_cell(legal, each.position.turn())))
        });
        if by_squares && self.settings.look_ahead > 0 {
            feed.add("planes_after", &[feed.slots(), LeelaPlanes::COUNT, 8, 8], 0.0, |each| {
                let game = LeelaGame::new(&each.past);
                each_move(each, |legal| leela_planes(&game.clone().play(legal))).concat()
            });
        }
    }
}

fn leela_planes(game: &LeelaGame) -> Vec<f32> {
    let LeelaPlanes { bits, halfmoves } = game.planes();
    let mut values = spelt_out(&bits);
    values[64 * LeelaPlanes::HALFMOVE_PLANE..][..64].fill(halfmoves as f32);
    values
}

struct EnsembleGraph<'g> {
    /// `[B, 64, 8, 8]`.
    features: Value<'g>,
    /// `[B, L]` log-probabilities.
    logits: Value<'g>,
    /// `[B, 1]`.
    lead: Value<'g>,
    /// `[B, 3]`.
    wdl: Value<'g>,
    /// `[B, L, N]`.
    by_network: Value<'g>,
    /// `[B, L]`: 1, or 0 for padding.
    legal: Value<'g>,
    judge: u16,
    look_ahead: usize,
    /// How far a judged move's summed log-probabilities may lie below the highest.
    margin: Option<f32>,
}

fn tower(planes: Value, band: u16) -> Value {
    let mut x = planes.conv3x3(&format!("maia{band}.stem")).apply("Relu");
    for block in x.graph.blocks(&format!("maia{band}.blocks"), "first.weight") {
        let layer = |name: &str| format!("{block}.{name}");
        let y = x.conv3x3(&layer("first")).apply("Relu").conv3x3(&layer("second"));
        let gates = y.mean(&[2, 3]).linear(&layer("squeeze")).apply("Relu").linear(&layer("excite"));
        let [scale, shift] = [0, CHANNELS].map(|start| gates.narrow(start, CHANNELS).reshape(&[0, 0, 1, 1]));
        x = (y * scale.apply("Sigmoid") + shift + x).apply("Relu");
    }
    x
}

/// The lead and the log-odds, each `[B, 1]`, and the `[B, 3]` chances.
fn estimate(tower: Value, band: u16) -> [Value; 3] {
    let layer = |name: &str| format!("maia{band}.{name}");
    let squares = tower.permute(&[0, 2, 3, 1]).linear(&layer("value_squares")).apply("Relu").permute(&[0, 3, 1, 2]);
    let logits = squares.reshape(&[0, -1]).linear(&layer("value_hidden")).apply("Relu").linear(&layer("value"));
    let logs = logits.apply("LogSoftmax");
    let [win, loss] = [0, 2].map(|place| logs.narrow(place, 1));
    [win.apply("Exp") - loss.apply("Exp"), win - loss, logs.apply("Exp")]
}

impl<'g> EnsembleGraph<'g> {
    fn new(planes: Value<'g>, moves: Value<'g>, settings: &Maia1Settings) -> Self {
        let (graph, bands) = (planes.graph, &settings.networks);
        let (cells, rating) = (graph.input("cells", INT64, "batch moves"), graph.input("rating", FLOAT, "batch"));
        let legal = (moves.with("Cast", &[], &[int("to", FLOAT.into())]) + 1.0).clamp(0.0, 1.0);
        let ruled_out = (legal - 1.0) * -RULED_OUT;
        let towers = Vec::from_iter(bands.iter().map(|&band| (band, tower(planes, band))));
        let output = |&(band, tower): &(u16, Value<'g>)| {
            let hidden = tower.conv3x3(&format!("maia{band}.policy_hidden")).apply("Relu");
            let logits = hidden.conv3x3(&format!("maia{band}.policy")).reshape(&[0, -1]).pick(cells);
            (logits + ruled_out).apply("LogSoftmax").unsqueeze(2)
        };
        let by_network = Value::join(&Vec::from_iter(towers.iter().map(output)));

        let centres = graph.floats(&Vec::from_iter(bands.iter().map(|&band| f32::from(band + 50))));
        let [lowest, highest] = settings.ratings().map(f32::from);
        let distance = (centres - rating.clamp(lowest, highest).reshape(&[0, 1, 1])) / settings.blend_width as f32;
        let weights = (distance * distance / -2.0).apply("Softmax"); // [B, 1, N]
        let logits = (by_network * weights).sum(2).reshape(&[0, 0]).apply("LogSoftmax");

        let (judge, strongest) = towers[towers.len() - 1];
        let features = towers.iter().find(|(band, _)| *band == settings.features).expect("it was checked").1;
        let [lead, _, wdl] = estimate(strongest, judge);
        let margin = settings.look_ahead_floor.map(|floor| bands.len() as f32 * -floor.ln() as f32);
        Self { features, logits, lead, wdl, by_network, legal, judge, look_ahead: settings.look_ahead, margin }
    }

    fn ahead(&self, plain: Value<'g>) -> [Value<'g>; 4] {
        const PLANES: usize = LeelaPlanes::COUNT;
        let after = plain.graph.input("planes_after", FLOAT, &format!("batch moves {PLANES} 8 8"));
        let totals = self.by_network.sum(2).reshape(&[0, 0]);
        let places = totals.largest(self.look_ahead.min(u16::MAX.into())); // [B, K]
        let judged = estimate(tower(after.pick(places).reshape(&[-1, PLANES as i64, 8, 8]), self.judge), self.judge);
        let nothing = self.legal * 0.0;
        let tried = nothing.place(places, self.legal.pick(places));
        let tried = self.margin.map_or(tried, |margin| {
            let is_likely = totals.with("GreaterOrEqual", &[totals.pick(totals.largest(1)) - margin], &[]);
            tried * is_likely.with("Cast", &[], &[int("to", FLOAT.into())])
        });
        let [mates, stalemates] = PositionFeatures::ENDINGS.map(|feature| plain.narrow(feature, 1).reshape(&[0, 0]));
        let for_mover = |judged: Value<'g>, if_mated: f32| {
            let judged = nothing.place(places, judged.with("Reshape", &[places.apply("Shape")], &[]));
            judged * (mates + stalemates - 1.0) - mates * if_mated
        };
        let (lead, log_odds) =
            (for_mover(judged[0], ValueEstimate::MATED.lead), for_mover(judged[1], ValueEstimate::MATED.log_odds));
        let weights = self.logits.apply("Exp").clamp(f32::MIN_POSITIVE, 1.0) * tried;
        let above_expected = |measure: Value<'g>| measure - (weights * measure).sum(1) / weights.sum(1);
        let [lead, log_odds, change] =
            [above_expected(lead) * 10.0, above_expected(log_odds) * 3.0, (lead - self.lead) * 5.0];
        [tried, tried * lead, tried * log_odds, tried * change]
    }
}

impl<'g> PredictionGraph<'g> for EnsembleGraph<'g> {
    fn logits(&self) -> Value<'g> {
        self.logits
    }

    fn value(&self) -> Value<'g> {
        self.lead
    }

    fn wdl(&self) -> Value<'g> {
        self.wdl
    }

    fn context_features(&self) -> Value<'g> {
        let entropy = (self.logits * self.logits.apply("Exp")).sum(1) * -1.0;
        Value::join(&[self.lead * 2.0, self.lead.apply("Abs") * 2.0 - 1.0, entropy - 1.5])
    }

    fn move_features(&self, plain: Value<'g>) -> Value<'g> {
        let own = [self.logits / 2.0 + 2.0, self.logits.apply("Exp") * 4.0];
        let ahead = if self.look_ahead == 0 { [self.legal * 0.0; 4] } else { self.ahead(plain) };
        let departures = (self.by_network - self.logits.unsqueeze(2)) * 2.0;
        let columns = own.into_iter().chain(ahead).map(|column| column.unsqueeze(2));
        Value::join(&Vec::from_iter(columns.chain([departures]))).clamp(-4.0, 4.0)
    }
}
