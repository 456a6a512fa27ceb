//! A LoRA adapter while it trains.

use burn::module::{Module, Param};
use burn::tensor::{Device, Tensor};
use playlike_core::seed::Seed;
use playlike_nn::tensors::{floats, to_host};
use playlike_nn::{Array, Weights};
use rand::RngExt;

use crate::ops::LowRank;
use crate::{Adapter, LlamaConfig, LlamaError, Projection};

#[derive(Module, Debug)]
struct Factors {
    /// `[R, in]`.
    a: Param<Tensor<2>>,
    /// `[out, R]`.
    b: Param<Tensor<2>>,
}

#[derive(Module, Debug)]
pub struct Lora {
    /// For each layer, in the order of [`Projection::ALL`].
    layers: Vec<Vec<Option<Factors>>>,
    rank: usize,
    alpha: f64,
}

impl Lora {
    /// As `peft` starts one: A is uniform within one over the root of its inputs, and B is zero.
    pub fn new(
        config: &LlamaConfig,
        targets: &[Projection],
        rank: usize,
        alpha: f64,
        seed: Seed,
        device: &Device,
    ) -> Self {
        let mut rng = seed.rng();
        let layers = Self::layers(config, device, |_, projection| {
            let [outputs, inputs] = config.shape_of(projection);
            let bound = (inputs as f32).sqrt().recip();
            let a = (0..rank * inputs).map(|_| rng.random_range(-bound..bound));
            targets.contains(&projection).then(|| [a.collect(), vec![0.0; outputs * rank]])
        });
        Self { layers, rank, alpha }
    }

    pub fn of(adapter: &Adapter, config: &LlamaConfig, device: &Device) -> Result<Self, LlamaError> {
        adapter.require_fit(config)?;
        let values = |layer, projection| Some(adapter.factors(layer, projection)?.map(|factor| factor.values.clone()));
        Ok(Self { layers: Self::layers(config, device, values), rank: adapter.rank, alpha: adapter.alpha })
    }

    fn layers(
        config: &LlamaConfig,
        device: &Device,
        mut values: impl FnMut(usize, Projection) -> Option<[Vec<f32>; 2]>,
    ) -> Vec<Vec<Option<Factors>>> {
        let mut factors = |layer, projection| {
            let ([a, b], [outputs, inputs]) = (values(layer, projection)?, config.shape_of(projection));
            let rank = a.len() / inputs;
            let parameter = |values, shape| Param::from_tensor(floats(values, shape, device));
            Some(Factors { a: parameter(a, [rank, inputs]), b: parameter(b, [outputs, rank]) })
        };
        (0..config.layers).map(|layer| Projection::ALL.map(|each| factors(layer, each)).into()).collect()
    }

    /// Each factor, by its name in `peft`'s file.
    pub fn tensors(&self) -> impl Iterator<Item = (String, Tensor<2>)> {
        self.layers.iter().enumerate().flat_map(|(layer, all)| {
            let present =
                Projection::ALL.into_iter().zip(all).filter_map(|(each, factors)| Some((each, factors.as_ref()?)));
            present.flat_map(move |(each, Factors { a, b })| {
                Adapter::names(layer, each).into_iter().zip([a.val(), b.val()])
            })
        })
    }

    pub fn to_adapter(&self) -> Adapter {
        let array = |tensor: Tensor<2>| Array { shape: tensor.dims().into(), values: to_host(tensor) };
        let weights = Weights(self.tensors().map(|(name, tensor)| (name, array(tensor))).collect());
        Adapter { rank: self.rank, alpha: self.alpha, weights, origin: Adapter::WEIGHTS_FILE.into() }
    }

    /// For each of a layer's fused products, the As stacked, and the Bs along a diagonal.
    pub(crate) fn updates(&self, layer: usize, config: &LlamaConfig) -> [Option<LowRank>; 4] {
        Projection::FUSED.map(|fused| {
            let outputs = |some: &[Projection]| some.iter().map(|&each| config.shape_of(each)[0]).sum::<usize>();
            let (mut downs, mut ups) = (Vec::new(), Vec::new());
            for (place, &projection) in fused.iter().enumerate() {
                if let Some(Factors { a, b }) = &self.layers[layer][projection as usize] {
                    let zeros = |rows| (rows > 0).then(|| Tensor::zeros([rows, self.rank], &b.val().device()));
                    let column = [zeros(outputs(&fused[..place])), Some(b.val()), zeros(outputs(&fused[place + 1..]))];
                    downs.push(a.val());
                    ups.push(Tensor::cat(column.into_iter().flatten().collect(), 0));
                }
            }
            let scale = self.alpha / self.rank as f64;
            (!downs.is_empty()).then(|| LowRank { down: Tensor::cat(downs, 0) * scale, up: Tensor::cat(ups, 1) })
        })
    }
}
