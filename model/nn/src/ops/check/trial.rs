//! Running one operation on a GPU and on the CPU, with the same inputs, and comparing all that comes out.
//!
//! Values travel as plain copies, and are converted on the host. So the only kernels that a trial compiles, and
//! the only ones that it can blame, are the operation's own.

use burn::tensor::{DType, Device, Tensor, TensorData};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::ops::Implementation;
use crate::ops::difference::largest_difference;
use crate::ops::gpu::array::Array;
use crate::ops::gpu::call::Call;

pub struct Trial<'a> {
    pub device: &'a Device,
    /// Of activations on the GPU. The CPU works in f32.
    pub dtype: DType,
    pub implementation: Implementation,
}

/// One side of a trial. It makes the inputs, and collects the results.
pub struct Side {
    pub device: Device,
    pub dtype: DType,
    rng: ChaCha8Rng,
    leaves: Vec<Tensor<1>>,
    results: Vec<Tensor<1>>,
}

impl Trial<'_> {
    /// The largest difference in any result or gradient, as a share of that one's largest value.
    pub fn compare(
        &self,
        fast: impl FnOnce(&mut Side) -> Result<(), String>,
        stock: impl FnOnce(&mut Side),
    ) -> Result<f32, String> {
        let (mut found, mut expected) = (Side::new(self.device, self.dtype), Side::new(&Device::flex(), DType::F32));
        fast(&mut found)?;
        stock(&mut expected);
        let (found, expected) = (found.read()?, expected.read()?);
        let tolerance = match (self.dtype, self.implementation) {
            (DType::BF16, _) => 2e-2,
            (_, Implementation::Fused) => 2e-4,
            // These may multiply in TF32, which keeps three digits.
            _ => 5e-3,
        };
        match largest_difference(&found, &expected) {
            difference if difference <= tolerance => Ok(difference),
            difference => Err(format!("it differs from the CPU by {difference:.1e}, where {tolerance:.0e} is allowed")),
        }
    }
}

impl Side {
    fn new(device: &Device, dtype: DType) -> Self {
        let rng = ChaCha8Rng::seed_from_u64(0);
        Self { device: device.clone(), dtype, rng, leaves: Vec::new(), results: Vec::new() }
    }

    /// Multiples of 1/64, which bf16 holds exactly.
    fn draw(&mut self, length: usize, least: i16, dtype: DType) -> Tensor<1> {
        let values = Vec::from_iter((0..length).map(|_| f32::from(self.rng.random_range(least..128)) / 64.0));
        Tensor::from_data(TensorData::new(values, [length]).convert_dtype(dtype), (&self.device, dtype))
    }

    pub fn constant<const D: usize>(&mut self, shape: [usize; D]) -> Tensor<D> {
        self.draw(shape.iter().product(), -128, DType::F32).reshape(shape)
    }

    pub fn positive(&mut self, length: usize) -> Tensor<1> {
        self.draw(length, 8, DType::F32)
    }

    /// An f32 input whose gradient is compared.
    pub fn weight<const D: usize>(&mut self, shape: [usize; D]) -> Tensor<D> {
        self.tracked(shape, DType::F32)
    }

    /// The same in the type on trial.
    pub fn activation<const D: usize>(&mut self, shape: [usize; D]) -> Tensor<D> {
        self.tracked(shape, self.dtype)
    }

    fn tracked<const D: usize>(&mut self, shape: [usize; D], dtype: DType) -> Tensor<D> {
        let leaf = Tensor::from_inner(self.draw(shape.iter().product(), -128, dtype)).require_grad();
        self.leaves.push(leaf.clone());
        leaf.reshape(shape)
    }

    pub fn report<const D: usize>(&mut self, result: Tensor<D>) {
        self.results.push(result.without_autodiff().flatten(0, D - 1));
    }

    /// Reports `output`, and the gradients that a random one of its own gives to the inputs made since the last call.
    pub fn differentiate<const D: usize>(&mut self, output: Tensor<D>) {
        self.report(output.clone());
        let gradient: Tensor<D> = self.draw(output.shape().num_elements(), -128, output.dtype()).reshape(output.dims());
        let gradients = if self.device == Device::flex() {
            (output * gradient).sum().backward()
        } else {
            let (call, [output]) = Call::begin([output.into()]);
            call.finish::<1>(output.empty([1], DType::F32), |_, _| [Some(Array::of(gradient))]).backward()
        };
        self.results.extend(self.leaves.drain(..).filter_map(|leaf| leaf.grad(&gradients)));
    }

    fn read(self) -> Result<Vec<Vec<f32>>, String> {
        let values = |result: Tensor<1>| {
            let data = result.try_into_data().map_err(|error| format!("it failed: {error}"))?;
            data.convert::<f32>().try_into_vec().map_err(|error| format!("its result is unreadable: {error:?}"))
        };
        self.results.into_iter().map(values).collect()
    }
}
