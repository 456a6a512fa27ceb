//! Making one step of the steps that the ranks took on their parts of a batch.

use std::collections::BTreeMap;

use burn::module::Module;
use burn::tensor::{Device, Tensor};
use playlike_model::inputs::{floats, to_host};
use playlike_model::{map_parameters, visit_parameters};

use super::Gradients;
use crate::ranks::Ranks;

type Named = BTreeMap<String, Tensor<1>>;

/// The sum over the ranks of each one's `weight` times its `tensor`, on the host.
pub(super) fn weighted_sum(ranks: Ranks, tensor: Tensor<1>, weight: f64) -> Vec<f32> {
    let mut values = to_host(tensor * weight);
    ranks.sum(&mut values);
    values
}

/// The same for many tensors, which travel as one, and come back on the CPU.
fn weighted_sums(ranks: Ranks, tensors: Named, weight: f64) -> Named {
    if tensors.is_empty() {
        return tensors;
    }
    let sums = weighted_sum(ranks, Tensor::cat(tensors.values().cloned().collect(), 0), weight);
    let mut rest = &sums[..];
    let next = |(name, like): (String, Tensor<1>)| {
        let values = rest.split_off(..like.dims()[0]).expect("the sums are as many as their terms");
        (name, floats(values.into(), like.dims(), &Device::flex()))
    };
    tensors.into_iter().map(next).collect()
}

fn moved(tensor: Tensor<1>, device: &Device) -> Tensor<1> {
    let shape = tensor.dims();
    if tensor.device() == *device { tensor } else { floats(to_host(tensor), shape, device) }
}

impl Gradients {
    /// As [`Self::clip`], after making these the gradients of the whole batch, of which this rank had `share`.
    ///
    /// Two GPUs may tune a sum differently, and so round it differently. The norm is therefore taken on the CPU.
    pub(super) fn pool_and_clip(&mut self, ranks: Ranks, share: f64, limit: f64, device: &Device) -> Tensor<1> {
        let mut pooled = Self(weighted_sums(ranks, std::mem::take(&mut self.0), share));
        let norm = pooled.clip(limit);
        self.0 = pooled.0.into_iter().map(|(name, gradient)| (name, moved(gradient, device))).collect();
        moved(norm, device)
    }
}

/// Gives batch norm the leader's running statistics, as PyTorch does. A mean would let frozen ones drift by rounding.
pub(super) fn with_leaders_statistics<M: Module>(ranks: Ranks, module: M) -> M {
    let mut own = Named::new();
    visit_parameters(&module, |name, each| own.extend(name.contains(".running_").then(|| (name.into(), each.flat))));
    let mut leaders = weighted_sums(ranks, own, u8::from(ranks.is_leader()).into());
    map_parameters(module, |name, each| Some(moved(leaders.remove(name)?, &each.flat.device())))
}
