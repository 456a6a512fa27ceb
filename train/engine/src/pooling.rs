//! Making one step of the steps that the ranks took on their parts of a batch.

use std::collections::BTreeMap;

use burn::module::Module;
use burn::tensor::{Device, Tensor};
use playlike_nn::tensors::{floats, to_host};
use playlike_nn::{map_parameters, visit_parameters};

use crate::Gradients;
#[cfg(feature = "cuda")]
use crate::nccl;
use crate::ranks::Ranks;

type Named = BTreeMap<String, Tensor<1>>;

/// The ranks, and the way by which their tensors meet.
#[derive(Clone, Copy, Default)]
pub struct Pool {
    ranks: Ranks,
    /// Without it, tensors go to the host and through MPI.
    #[cfg(feature = "cuda")]
    nccl: Option<&'static playlike_nn::ops::cuda::Communicator>,
}

impl Pool {
    /// All ranks must call it.
    #[cfg_attr(not(feature = "cuda"), expect(unused_variables))]
    pub(crate) fn of(ranks: Ranks, device: &Device) -> Self {
        Self {
            ranks,
            #[cfg(feature = "cuda")]
            nccl: nccl::connection(ranks, device),
        }
    }

    /// Each tensor's sum over the ranks: on its device after NCCL, and otherwise on the CPU.
    fn sums(self, tensors: Vec<Tensor<1>>) -> Vec<Tensor<1>> {
        #[cfg(feature = "cuda")]
        if let Some(nccl) = self.nccl {
            return nccl.sum(tensors);
        }
        through_mpi(self.ranks, tensors, |values| values)
    }

    /// The leader's tensors, in the same places as [`Self::sums`] gives them.
    fn leaders(self, tensors: Vec<Tensor<1>>) -> Vec<Tensor<1>> {
        #[cfg(feature = "cuda")]
        if let Some(nccl) = self.nccl {
            return nccl.broadcast(tensors);
        }
        through_mpi(self.ranks, tensors, |values| if self.ranks.is_leader() { values } else { vec![0.0; values.len()] })
    }

    /// On the tensor's own device.
    pub(crate) fn sum(self, tensor: Tensor<1>) -> Tensor<1> {
        let device = tensor.device();
        moved(self.sums(vec![tensor]).remove(0), &device)
    }

    /// Replaces the gradients by their sums over the ranks, and gives the `[1]` joint norm of those.
    ///
    /// All ranks must clip alike, bit for bit. Two GPUs may round Burn's own sums differently, so the norm is
    /// taken either on the CPU, or after NCCL by playlike's kernel, which adds in a fixed order.
    pub(crate) fn sum_gradients(self, gradients: &mut Gradients, device: &Device) -> Tensor<1> {
        gradients.0 = by_name(std::mem::take(&mut gradients.0), |tensors| self.sums(tensors));
        let norm = gradients.norm();
        gradients.0.values_mut().for_each(|gradient| *gradient = moved(gradient.clone(), device));
        moved(norm, device)
    }

    /// Gives batch norm the leader's running statistics, as PyTorch does. A mean would let frozen ones drift by rounding.
    pub(crate) fn with_leaders_statistics<M: Module>(self, module: M) -> M {
        let mut own = Named::new();
        visit_parameters(&module, |name, each| {
            own.extend(name.contains(".running_").then(|| (name.into(), each.flat)))
        });
        let mut leaders = by_name(own, |tensors| self.leaders(tensors));
        map_parameters(module, |name, each| Some(moved(leaders.remove(name)?, &each.flat.device())))
    }
}

fn by_name(tensors: Named, replace: impl FnOnce(Vec<Tensor<1>>) -> Vec<Tensor<1>>) -> Named {
    let (names, tensors): (Vec<_>, _) = tensors.into_iter().unzip();
    names.into_iter().zip(replace(tensors)).collect()
}

/// Sums what each rank makes of its `own` values. The tensors travel as one, and come back on the CPU.
fn through_mpi(ranks: Ranks, tensors: Vec<Tensor<1>>, own: impl FnOnce(Vec<f32>) -> Vec<f32>) -> Vec<Tensor<1>> {
    if tensors.is_empty() {
        return tensors;
    }
    let shapes = Vec::from_iter(tensors.iter().map(Tensor::dims));
    let mut sums = own(to_host(Tensor::cat(tensors, 0)));
    ranks.sum(&mut sums);
    let mut rest = &sums[..];
    let next = |shape @ [length]: [usize; 1]| {
        floats(rest.split_off(..length).expect("the sums are as many as their terms").into(), shape, &Device::flex())
    };
    shapes.into_iter().map(next).collect()
}

fn moved(tensor: Tensor<1>, device: &Device) -> Tensor<1> {
    let shape = tensor.dims();
    if tensor.device() == *device { tensor } else { floats(to_host(tensor), shape, device) }
}
