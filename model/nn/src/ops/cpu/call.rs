//! The bridge between Burn's tensors and kernels on plain slices, autodiff included.

use std::fmt;
use std::ops::Deref;

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops};
use burn::backend::flex::FlexTensor;
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, AutodiffBackend, Flex, TensorMetadata};
use burn::tensor::{Shape, Tensor, TensorData};

type Tracking = Autodiff<Flex>;

const ON_CPU: &str = "CPU kernels are given CPU tensors";

/// A tensor's values, row-major. Cloning shares them.
#[derive(Clone)]
pub struct Buffer(FlexTensor);

impl Buffer {
    pub fn new(values: Vec<f32>, shape: impl Into<Shape>) -> Self {
        Self(FlexTensor::from_data(TensorData::new(values, shape)))
    }

    /// A tensor's values, outside any autodiff graph.
    pub fn of<const D: usize>(tensor: Tensor<D>) -> Self {
        Self::contiguous(&tensor.without_autodiff().try_into_primitive::<Flex>().expect(ON_CPU))
    }

    pub fn into_tensor<const D: usize>(self) -> Tensor<D> {
        Tensor::from_primitive::<Flex>(self.0)
    }

    /// Copies the values first if they are shared.
    pub fn values_mut(&mut self) -> &mut [f32] {
        let (start, length) = (self.0.layout().start_offset(), self.len());
        &mut self.0.storage_mut()[start..][..length]
    }

    fn contiguous(tensor: &FlexTensor) -> Self {
        Self(tensor.to_contiguous())
    }
}

impl Deref for Buffer {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        self.0.as_slice().expect("a buffer is contiguous")
    }
}

/// A tensor of any rank on the CPU.
#[derive(Clone)]
pub enum Input {
    Plain(FlexTensor),
    Tracked(FloatTensor<Tracking>),
}

impl<const D: usize> From<Tensor<D>> for Input {
    fn from(tensor: Tensor<D>) -> Self {
        let input = match tensor.device().is_autodiff() {
            true => tensor.try_into_primitive::<Tracking>().map(Self::Tracked),
            false => tensor.try_into_primitive::<Flex>().map(Self::Plain),
        };
        input.expect(ON_CPU)
    }
}

/// One use of a kernel with N inputs. An input that is optional can be filled with a clone of
/// another, as long as the gradient given for it is `None`.
pub struct Call<const N: usize>([Input; N]);

impl<const N: usize> Call<N> {
    pub fn begin(inputs: [Input; N]) -> (Self, [Buffer; N]) {
        let buffers = inputs.each_ref().map(|input| match input {
            Input::Plain(tensor) => Buffer::contiguous(tensor),
            Input::Tracked(tensor) => Buffer::contiguous(&Tracking::inner(tensor.clone())),
        });
        (Self(inputs), buffers)
    }

    /// `backward` takes the output's gradient and which inputs want one, and gives theirs.
    pub fn finish<const D: usize>(
        self,
        Buffer(output): Buffer,
        backward: impl FnOnce(&[f32], [bool; N]) -> [Option<Vec<f32>>; N] + Send + 'static,
    ) -> Tensor<D> {
        if self.0.iter().all(|input| matches!(input, Input::Plain(_))) {
            return Tensor::from_primitive::<Flex>(output);
        }
        let inputs = self.0.map(|input| match input {
            Input::Plain(constant) => Tracking::from_inner(constant),
            Input::Tracked(tensor) => tensor,
        });
        let step = Step { shapes: inputs.each_ref().map(TensorMetadata::shape), backward: Box::new(backward) };
        let nodes = inputs.map(|input| input.into_parts().1);
        Tensor::from_primitive::<Tracking>(step.prepare::<NoCheckpointing>(nodes).compute_bound().stateless(output))
    }
}

type Derivative<const N: usize> = Box<dyn FnOnce(&[f32], [bool; N]) -> [Option<Vec<f32>>; N] + Send>;

struct Step<const N: usize> {
    shapes: [Shape; N],
    backward: Derivative<N>,
}

impl<const N: usize> fmt::Debug for Step<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CpuKernel").field(&self.shapes).finish()
    }
}

impl<const N: usize> Backward<Flex, N> for Step<N> {
    type State = ();

    fn backward(self, ops: Ops<(), N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let of_output = Buffer::contiguous(&gradients.consume::<Flex>(&ops.node));
        let of_inputs = (self.backward)(&of_output, ops.parents.each_ref().map(Option::is_some));
        for ((parent, values), shape) in ops.parents.into_iter().zip(of_inputs).zip(self.shapes) {
            if let Some((parent, values)) = parent.zip(values) {
                gradients.register::<Flex>(parent.id, Buffer::new(values, shape).0);
            }
        }
    }
}
