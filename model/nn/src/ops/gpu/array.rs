//! A tensor's values on a GPU, as kernels and libraries take them.

use burn::backend::{DispatchDevice, TensorMetadata};
use burn::tensor::{Bytes, DType, Device, Shape, Tensor};
use burn_cubecl::ops::numeric::empty_device_contiguous_dtype;
use burn_cubecl::tensor::CubeTensor;
use burn_cubecl::{Cube, CubeDevice, kernel};
use cubecl::client::Client;
use cubecl::ir::{ElemType, FloatKind};
use cubecl::prelude::BufferArg;

pub const ON_GPU: &str = "GPU kernels are given GPU tensors";

/// Row-major and without gaps, where Burn's own tensors may pad their rows. Cloning shares the values.
#[derive(Clone)]
pub struct Array(pub CubeTensor);

impl Array {
    pub fn dense(tensor: CubeTensor) -> Self {
        Self(kernel::into_contiguous(tensor))
    }

    /// A tensor's values, outside any autodiff graph.
    pub fn of<const D: usize>(tensor: Tensor<D>) -> Self {
        Self::dense(tensor.without_autodiff().try_into_primitive::<Cube>().expect(ON_GPU))
    }

    pub fn into_tensor<const D: usize>(self) -> Tensor<D> {
        Tensor::from_primitive::<Cube>(self.0)
    }

    /// Room on the same device.
    pub fn empty(&self, shape: impl Into<Shape>, dtype: DType) -> Self {
        Self(empty_device_contiguous_dtype(self.0.client.clone(), self.0.device.clone(), shape.into(), dtype))
    }

    pub fn empty_like(&self) -> Self {
        self.empty(self.shape(), self.dtype())
    }

    /// `values`, sent to the same device.
    pub fn upload(&self, values: Vec<u32>) -> Self {
        let (shape, handle) = ([values.len()].into(), self.client().create(Bytes::from_elems(values)));
        Self(CubeTensor::new_contiguous(self.0.client.clone(), self.0.device.clone(), shape, handle, DType::U32))
    }

    pub fn reshaped(self, shape: impl Into<Shape>) -> Self {
        let (CubeTensor { client, device, handle, dtype, .. }, shape) = (self.0, shape.into());
        Self(CubeTensor::new_contiguous(client, device, shape, handle, dtype))
    }

    /// Converted as a flat list, which Burn does not pad.
    pub fn cast(self, dtype: DType) -> Self {
        let (shape, length) = (self.shape(), self.len());
        Self(kernel::cast(self.reshaped([length]).0, dtype)).reshaped(shape)
    }

    /// For writing in place: a copy, if the values are shared.
    pub fn unshared(self) -> Self {
        if self.0.can_mut() { self } else { Self::dense(self.0.copy()) }
    }

    pub fn client(&self) -> &Client {
        &self.0.client
    }

    pub fn shape(&self) -> Shape {
        self.0.shape()
    }

    pub fn len(&self) -> usize {
        self.0.meta.num_elements()
    }

    pub fn dtype(&self) -> DType {
        self.0.dtype
    }

    /// The type of a float array, as a kernel's argument.
    pub fn element(&self) -> ElemType {
        match self.dtype() {
            DType::F32 => ElemType::Float(FloatKind::F32),
            DType::BF16 => ElemType::Float(FloatKind::BF16),
            other => unreachable!("playlike has no {other:?} activations"),
        }
    }

    pub fn arg(&self) -> BufferArg {
        assert!(u32::try_from(self.len()).is_ok(), "out of memory: a kernel cannot count {} elements", self.len());
        self.0.clone().into_buffer_arg()
    }

    /// How many elements a unit loads at once from rows of this width: on CUDA 16 bytes of bf16, or one. With
    /// only two sizes, a check on small inputs can cover both.
    pub fn vector_size(&self, width: usize) -> usize {
        let widest = self.client().properties().hardware.max_vector_size.min(8);
        if width.is_multiple_of(widest) { widest } else { 1 }
    }
}

/// `None` for the CPU.
pub fn cube_device(device: &Device) -> Option<CubeDevice> {
    match device.clone().without_autodiff().as_dispatch() {
        DispatchDevice::Cube(device) => Some(device.clone()),
        _ => None,
    }
}

/// Gives what `make` allocates memory of its own. In a pool, one huge tensor would make every later page as large.
pub fn outside_pools<T: Send>(device: &Device, make: impl FnOnce() -> T + Send) -> T {
    cube_device(device).expect(ON_GPU).client().memory_dedicated_allocation((), |()| make())
}

/// The bytes of the largest tensor that a GPU can hold. On CUDA it is a quarter of the memory.
pub fn largest_buffer(device: &Device) -> usize {
    cube_device(device).map_or(0, |device| device.client().properties().memory.max_page_size as usize)
}
