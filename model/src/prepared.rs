//! A frozen network's weights in the forms that the CPU multiplies fastest.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use burn::module::ParamId;
use burn::tensor::Device;

use crate::network::shortcut::Shortcut;
use crate::ops::Operation;
use crate::ops::cpu::{FoldedConv, PackedLinear};

/// Each layer is prepared on its first use. Only [`crate::Frozen`] holds one of these, since a weight
/// keeps its id when it is trained.
#[derive(Default)]
pub(crate) struct Prepared {
    pub convolutions: ByWeight<FoldedConv>,
    pub linear_layers: ByWeight<PackedLinear>,
    pub shortcuts: ByWeight<Shortcut>,
}

impl Prepared {
    /// `None` unless the device runs the CPU's own products.
    pub fn on(device: &Device) -> Option<Arc<Self>> {
        let is_disabled = Operation::Convolution.is_disabled() || Operation::Linear.is_disabled();
        (*device == Device::flex() && !is_disabled).then(Arc::default)
    }
}

pub(crate) struct ByWeight<T>(Mutex<HashMap<ParamId, Arc<T>>>);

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
            let prepared = Arc::new(prepare());
            layers().entry(weight).or_insert(prepared).clone()
        })
    }
}
