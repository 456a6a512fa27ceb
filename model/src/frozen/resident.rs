//! A frozen tower's outputs for examples that many steps will read. On a GPU they are sent once and stay
//! there, and a step sends only the numbers of its rows.

use burn::tensor::{Device, Tensor};
use playlike_nn::resident::{outside_pools, stays};
use playlike_nn::{Precision, cast, tensors};

use super::matcher_input::move_sets;
use crate::{EncodedBatch, Features, Frozen, MatcherInput};

/// What the network makes of some positions, for fitting an embedding to them.
pub struct PositionTable(Positions);

enum Positions {
    OnHost(Vec<Features>, Device),
    OnDevice(Box<EncodedBatch>),
}

impl PositionTable {
    pub fn new(frozen: &Frozen, features: Vec<Features>) -> Self {
        let (architecture, device) = (frozen.model().architecture(), frozen.model().network.device());
        let floats = features.len() * Features::floats_when_gathered(&features, architecture, &device);
        Self(match !features.is_empty() && stays("these positions' features", &device, size_of::<f32>() * floats) {
            true => Positions::OnDevice(outside_pools(&device, || {
                EncodedBatch::gather(features.iter(), &device).with_moves_on_device(architecture).into()
            })),
            false => Positions::OnHost(features, device),
        })
    }

    pub fn gather(&self, rows: &[usize]) -> EncodedBatch {
        match &self.0 {
            Positions::OnHost(features, device) => EncodedBatch::gather(rows.iter().map(|&row| &features[row]), device),
            Positions::OnDevice(all) => all.select(rows),
        }
    }
}

/// What the matcher is shown of some moves.
pub struct MoveTable<'a> {
    frozen: &'a Frozen,
    matcher_inputs: Vec<MatcherInput>,
    /// `[moves, 2F]`.
    on_device: Option<Tensor<2>>,
}

impl<'a> MoveTable<'a> {
    const MOVES_AT_ONCE: usize = 2048;

    /// Works out every move's features now, if there is room to keep them, and tells `advance` how many each time.
    /// Otherwise the first epoch's steps would each wait for the tower, on whichever moves they were first to draw.
    ///
    /// A GPU keeps them in `precision`, which is how the matcher's first layer takes them.
    pub fn new(
        frozen: &'a Frozen,
        matcher_inputs: Vec<MatcherInput>,
        precision: Precision,
        advance: impl Fn(usize),
    ) -> Self {
        let (device, dtype) = (frozen.model().network.device(), precision.dtype());
        let shape @ [moves, width] = [matcher_inputs.len(), frozen.model().architecture().matcher_input_width()];
        let stays = moves > 0 && stays("the matcher's inputs", &device, moves * width * dtype.size());
        let mut on_device = stays.then(|| outside_pools(&device, || Tensor::empty(shape, (&device, dtype))));

        let boards = 2 * matcher_inputs.iter().filter(|each| matches!(each, MatcherInput::Boards(_))).count();
        if !stays && boards > frozen.capacity() {
            tracing::warn!(
                "matcher: {boards} positions, and the cache holds {}, so the tower will repeat its work; \
                 raise `cache_mib`, or lower `matcher.positions`",
                frozen.capacity()
            );
            return Self { frozen, matcher_inputs, on_device };
        }
        for (first, part) in (0..).step_by(Self::MOVES_AT_ONCE).zip(matcher_inputs.chunks(Self::MOVES_AT_ONCE)) {
            let features = frozen.move_vectors(part);
            on_device = on_device.map(|table| {
                let rows = cast(move_sets(&[&features], &device), dtype).squeeze_dim(0);
                table.slice_assign([first..first + part.len(), 0..width], rows)
            });
            advance(part.len());
        }
        Self { frozen, matcher_inputs, on_device }
    }

    /// `[B, H, 2F]`, for B sets of H rows each.
    pub fn gather(&self, sets: &[&[usize]]) -> Tensor<3> {
        let (device, rows) = (self.frozen.model().network.device(), sets.concat());
        if let Some(table) = &self.on_device {
            let moves = table.clone().select(0, tensors::row_numbers(&rows, &device));
            return moves.reshape([sets.len(), sets[0].len(), table.dims()[1]]);
        }
        let features =
            self.frozen.move_vectors(&Vec::from_iter(rows.iter().map(|&row| self.matcher_inputs[row].clone())));
        move_sets(&Vec::from_iter(features.chunks(sets[0].len())), &device)
    }
}
