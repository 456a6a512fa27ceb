//! The bridge between Burn's tensors and kernels on [`Array`]s, autodiff included.

use std::fmt;

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops};
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, AutodiffBackend, TensorMetadata};
use burn::tensor::{Shape, Tensor};
use burn_cubecl::Cube;

use super::array::{Array, ON_GPU};

type Tracking = Autodiff<Cube>;

/// A tensor of any rank on a GPU.
#[derive(Clone)]
pub struct Input {
    values: Array,
    tracked: Option<FloatTensor<Tracking>>,
}

impl<const D: usize> From<Tensor<D>> for Input {
    fn from(tensor: Tensor<D>) -> Self {
        let track = || tensor.clone().try_into_primitive::<Tracking>().expect(ON_GPU);
        Self { tracked: tensor.device().is_autodiff().then(track), values: Array::of(tensor) }
    }
}

/// One use of a kernel with N inputs. An input that is optional can be filled with a clone of
/// another, as long as the gradient given for it is `None`.
pub struct Call<const N: usize>([Input; N]);

impl<const N: usize> Call<N> {
    pub fn begin(inputs: [Input; N]) -> (Self, [Array; N]) {
        let arrays = inputs.each_ref().map(|input| input.values.clone());
        (Self(inputs), arrays)
    }

    /// `backward` takes the output's gradient and which inputs want one, and gives theirs. Each has its
    /// input's type and number of elements.
    pub fn finish<const D: usize>(
        self,
        output: Array,
        backward: impl FnOnce(Array, [bool; N]) -> [Option<Array>; N] + Send + 'static,
    ) -> Tensor<D> {
        if self.0.iter().all(|input| input.tracked.is_none()) {
            return output.into_tensor();
        }
        let inputs = self.0.map(|input| input.tracked.unwrap_or_else(|| Tracking::from_inner(input.values.0)));
        let step = Step { shapes: inputs.each_ref().map(TensorMetadata::shape), backward: Box::new(backward) };
        let nodes = inputs.map(|input| input.into_parts().1);
        Tensor::from_primitive::<Tracking>(step.prepare::<NoCheckpointing>(nodes).compute_bound().stateless(output.0))
    }
}

type Derivative<const N: usize> = Box<dyn FnOnce(Array, [bool; N]) -> [Option<Array>; N] + Send>;

struct Step<const N: usize> {
    shapes: [Shape; N],
    backward: Derivative<N>,
}

impl<const N: usize> fmt::Debug for Step<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("GpuKernel").field(&self.shapes).finish()
    }
}

impl<const N: usize> Backward<Cube, N> for Step<N> {
    type State = ();

    fn backward(self, ops: Ops<(), N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let of_output = Array::dense(gradients.consume::<Cube>(&ops.node));
        let of_inputs = (self.backward)(of_output, ops.parents.each_ref().map(Option::is_some));
        for ((parent, values), shape) in ops.parents.into_iter().zip(of_inputs).zip(self.shapes) {
            if let Some((parent, values)) = parent.zip(values) {
                gradients.register::<Cube>(parent.id, values.reshaped(shape).0);
            }
        }
    }
}
