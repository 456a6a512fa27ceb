//! A frozen network's weights in the forms that the CPU multiplies fastest.

use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use burn::module::{Module, ModuleMapper, Param, ParamId};
use burn::tensor::{Device, Tensor};

use crate::ops::cpu::{FoldedConv, PackedLinear};
use crate::ops::operation::Operation;

/// Each layer is prepared on its first use. Only a frozen network may hold one of these, since a weight
/// keeps its id when it is trained.
#[derive(Default)]
pub struct PackedWeights {
    pub convolutions: ByWeight<FoldedConv>,
    linear_layers: ByWeight<PackedLinear>,
    derived: ByWeight<Arc<dyn Any + Send + Sync>>,
}

impl PackedWeights {
    /// `None` unless the device runs the CPU's own products.
    pub fn on(device: &Device) -> Option<Arc<Self>> {
        let is_disabled = Operation::Convolution.is_disabled() || Operation::Linear.is_disabled();
        (*device == Device::flex() && !is_disabled).then(Arc::default)
    }

    pub fn packed(&self, weight: &Param<Tensor<2>>) -> Arc<PackedLinear> {
        self.linear_layers.get(weight.id, || PackedLinear::new(weight.val()))
    }

    /// Whatever else a network works out from a weight, once. Each weight has one such thing.
    pub fn derived<T: Any + Send + Sync>(&self, weight: ParamId, derive: impl FnOnce() -> T) -> Arc<T> {
        let derived = self.derived.get(weight, || Arc::new(derive()));
        Arc::clone(&*derived).downcast().expect("a weight is always asked for the same type")
    }

    /// Packs the large linear layers now, and lets go of their plain weights, which would double their memory.
    /// The module that comes back unpacks one again if it is ever asked for it.
    pub fn take_weights<M: Module>(&self, module: M) -> M {
        module.map(&mut Packer { packed_weights: self, is_in_linear: false })
    }
}

struct Packer<'a> {
    packed_weights: &'a PackedWeights,
    is_in_linear: bool,
}

impl ModuleMapper for Packer<'_> {
    fn enter_module(&mut self, _: &str, container: &str) {
        self.is_in_linear = container == "Struct:Linear";
    }

    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        const LARGE: usize = 1 << 18;
        let (id, weight) = (param.id, param.val());
        let (shape, dims) = (weight.shape(), weight.dims());
        if !self.is_in_linear || D != 2 || shape.num_elements() < LARGE {
            return param;
        }
        let packed =
            self.packed_weights.linear_layers.get(id, || PackedLinear::new(weight.reshape([shape[0], shape[1]])));
        // A clone that is to be trained still knows that this weight learns.
        let unpack = move |_: &Device, _| packed.weight().reshape(dims);
        Param::uninitialized(id, unpack, Device::flex(), true, shape)
    }
}

pub struct ByWeight<T>(Mutex<HashMap<ParamId, Arc<T>>>);

impl<T> Default for ByWeight<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> ByWeight<T> {
    pub fn get(&self, weight: ParamId, prepare: impl FnOnce() -> T) -> Arc<T> {
        let layers = || self.0.lock().expect("nothing panics under this lock");
        let known = layers().get(&weight).cloned();
        // Not under the lock: preparing is parallel, and a waiting thread takes on other work.
        known.unwrap_or_else(|| {
            let packed_weights = Arc::new(prepare());
            layers().entry(weight).or_insert(packed_weights).clone()
        })
    }
}
