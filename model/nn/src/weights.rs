//! A module's tensors by name, on the host.

use std::collections::BTreeMap;

use burn::module::{Module, ModuleMapper, ModuleVisitor, Param, ParamId};
use burn::tensor::{Shape, Tensor, TensorData};
use playlike_core::stored::Checksum;

use crate::tensors::to_host;

#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub shape: Vec<usize>,
    /// Row-major.
    pub values: Vec<f32>,
}

impl Array {
    pub fn vector(values: Vec<f32>) -> Self {
        Self { shape: vec![values.len()], values }
    }

    /// From little-endian f32.
    pub(crate) fn from_bytes(shape: &[usize], bytes: &[u8]) -> Self {
        let values = bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
        Self { shape: shape.into(), values }
    }

    /// Of a matrix. Anything else stays as it is.
    pub fn transposed(self) -> Self {
        let [rows, columns] = self.shape[..] else { return self };
        let column = |column| (0..rows).map(move |row| row * columns + column);
        Self {
            shape: vec![columns, rows],
            values: (0..columns).flat_map(column).map(|place| self.values[place]).collect(),
        }
    }
}

/// Named by field path, as in `tower.blocks.0.first.weight`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Weights(pub BTreeMap<String, Array>);

impl Weights {
    pub fn of(module: &impl Module) -> Self {
        let mut weights = Self::default();
        visit_parameters(module, |name, parameter| {
            let shape = parameter.shape.to_vec();
            weights.0.insert(name.into(), Array { shape, values: to_host(parameter.flat) });
        });
        weights
    }

    /// `module` with these values. Fails unless names and shapes agree exactly.
    pub fn load_into<M: Module>(mut self, module: M) -> Result<M, String> {
        let mut problem = None;
        let module = map_parameters(module, |name, parameter| match self.0.remove(name) {
            Some(array) if array.shape == parameter.shape.to_vec() => {
                let length = array.values.len();
                Some(Tensor::from_data(TensorData::new(array.values, [length]), &parameter.flat.device()))
            }
            found => {
                let found = found.map_or("missing".into(), |array| format!("{:?}", array.shape));
                problem
                    .get_or_insert(format!("tensor `{name}` should be {:?}, and is {found}", parameter.shape.to_vec()));
                None
            }
        });
        let unused = self.0.keys().next().map(|name| format!("tensor `{name}` has no place in the network"));
        problem.or(unused).map_or(Ok(module), Err)
    }

    /// Adds `other`'s tensors as `prefix.name`.
    pub fn nest(&mut self, prefix: &str, other: Self) {
        self.0.extend(other.0.into_iter().map(|(name, array)| (format!("{prefix}.{name}"), array)));
    }

    /// The inverse of [`Self::nest`].
    pub fn take_nested(&mut self, prefix: &str) -> Self {
        let prefix = format!("{prefix}.");
        let nested = self.0.extract_if(.., |name, _| name.starts_with(&prefix));
        Self(nested.map(|(name, array)| (name[prefix.len()..].into(), array)).collect())
    }

    /// The name of a tensor that holds a NaN or an infinity.
    pub fn first_not_finite(&self) -> Option<&str> {
        let broken = self.0.iter().find(|(_, array)| !array.values.iter().all(|value| value.is_finite()));
        broken.map(|(name, _)| name.as_str())
    }

    /// SHA-256 over each tensor's name, a zero byte and its values, in the order of the names.
    pub fn checksum(&self) -> String {
        let mut checksum = Checksum::default();
        for (name, array) in &self.0 {
            checksum.update(name.as_bytes());
            checksum.update(&[0]);
            checksum.update(bytemuck::cast_slice(&array.values));
        }
        checksum.hex()
    }
}

/// One tensor of a module. Flattening it lets callers treat every rank alike.
pub struct Parameter {
    pub id: ParamId,
    pub shape: Shape,
    /// Outside any autodiff graph.
    pub flat: Tensor<1>,
}

impl Parameter {
    fn of<const D: usize>(param: &Param<Tensor<D>>) -> Self {
        let tensor = param.val().without_autodiff();
        Self { id: param.id, shape: tensor.shape(), flat: tensor.flatten(0, D - 1) }
    }
}

pub fn visit_parameters(module: &impl Module, visit: impl FnMut(&str, Parameter)) {
    module.visit(&mut Named { path: Vec::new(), action: visit });
}

/// Replaces each tensor for which `replace` gives flat values.
pub fn map_parameters<M: Module>(module: M, replace: impl FnMut(&str, Parameter) -> Option<Tensor<1>>) -> M {
    module.map(&mut Named { path: Vec::new(), action: replace })
}

/// Walks a module, and knows the name of where it is.
struct Named<F> {
    /// `None` for an enum's variant, which the config already records.
    path: Vec<Option<String>>,
    action: F,
}

impl<F> Named<F> {
    fn enter(&mut self, name: &str, container: &str) {
        self.path.push((!container.starts_with("Enum:")).then(|| name.into()));
    }

    fn name(&self) -> String {
        self.path.iter().flatten().map(String::as_str).collect::<Vec<_>>().join(".")
    }
}

impl<F: FnMut(&str, Parameter)> ModuleVisitor for Named<F> {
    fn enter_module(&mut self, name: &str, container: &str) {
        self.enter(name, container);
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        let name = self.name();
        (self.action)(&name, Parameter::of(param));
    }
}

impl<F: FnMut(&str, Parameter) -> Option<Tensor<1>>> ModuleMapper for Named<F> {
    fn enter_module(&mut self, name: &str, container: &str) {
        self.enter(name, container);
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let name = self.name();
        let Some(flat) = (self.action)(&name, Parameter::of(&param)) else { return param };
        param.map(|old| {
            let new: Tensor<D> = flat.reshape(old.shape());
            match old.device().is_autodiff() {
                true => Tensor::from_inner(new).set_require_grad(old.is_require_grad()),
                false => new,
            }
        })
    }
}
