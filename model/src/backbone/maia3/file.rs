//! Reading a Maia-3 `.pt`. It is a bare dictionary of tensors, so every size comes from their shapes.

use std::path::Path;

use burn::module::Param;
use burn::nn::{LayerNorm, Linear};
use burn::tensor::{Device, Tensor};
use playlike_nn::tensors::floats;
use playlike_nn::torch::TorchFile;
use playlike_nn::{Array, Initialiser, Weights};

use super::inputs::RatingVectors;
use super::network::{AttentionBias, Block, Maia3Network};

const PIECES: usize = 12;
const CLOCK_INPUTS: usize = 3;
const FIRST_LAYER: &str = "token_projection";

pub struct Maia3File {
    pub network: Maia3Network,
    pub ratings: RatingVectors,
    /// How many boards it reads.
    pub history: usize,
    pub reads_clocks: bool,
    pub checksum: String,
}

/// Each block repeats the shared templates, and those copies are left out.
fn standard_name(name: &str) -> Option<String> {
    let name = name.trim_start_matches("model_state_dict.").trim_start_matches("module.").replace("gab", "smolgen");
    (!name.ends_with(".self_attn.smolgen_weight")).then_some(name)
}

impl Maia3File {
    pub fn is_at(path: &Path) -> bool {
        let first = format!("{FIRST_LAYER}.weight");
        path.is_file() && TorchFile::open(path, None).is_ok_and(|file| file.names().any(|name| name.ends_with(&first)))
    }

    pub fn read(path: &Path, device: &Device) -> Result<Self, String> {
        let weights = TorchFile::open(path, None)?.read(standard_name)?;
        let (checksum, mut tensors) = (weights.checksum(), Tensors { left: weights, device });
        let [width, columns] = tensors.shape(&format!("{FIRST_LAYER}.weight"))?;
        let [_, embedding] = tensors.shape("elo_embedding_low.weight")?;
        let board_columns = columns.saturating_sub(2 * embedding);
        let (history, clock_inputs) = (board_columns / PIECES, board_columns % PIECES);
        if history == 0 || ![0, CLOCK_INPUTS].contains(&clock_inputs) {
            return Err(format!("`{FIRST_LAYER}` has {columns} columns, which are not boards, clocks and two ratings"));
        }
        // The file's names are backwards: `low` gains weight as the rating rises.
        let [of_highest, of_lowest] =
            ["low", "high"].map(|end| tensors.take(&format!("elo_embedding_{end}.weight"), &[1, embedding]));
        let ratings = RatingVectors { of_lowest: of_lowest?.values, of_highest: of_highest?.values };
        let network = tensors.network(width, columns, PIECES * history)?;
        if let Some(unknown) = tensors.left.0.keys().next() {
            return Err(format!("it has the tensor `{unknown}`, of a layer that playlike does not know"));
        }
        Ok(Self { network, ratings, history, reads_clocks: clock_inputs > 0, checksum })
    }
}

struct Tensors<'a> {
    left: Weights,
    device: &'a Device,
}

impl Tensors<'_> {
    fn network(&mut self, width: usize, columns: usize, pieces: usize) -> Result<Maia3Network, String> {
        let [[_, templates], [head, _]] = [self.shape("smolgen_shared_weight")?, self.shape("proj_sq_from.weight")?];
        let projection = self.linear(FIRST_LAYER, columns, width)?;
        let rows = |first, count| Param::from_tensor(projection.weight.val().narrow(0, first, count));
        let mut blocks = vec![self.block("transformer.layers.0", width, templates)?];
        while self.left.0.contains_key(&format!("transformer.layers.{}.linear1.weight", blocks.len())) {
            blocks.push(self.block(&format!("transformer.layers.{}", blocks.len()), width, templates)?);
        }
        // The head for think time is checked and left out: in all but one network, its unit is not documented.
        let [think_outputs, _] = self.shape("fc_ponder.weight")?;
        self.linear("fc_ponder_hid", width, head).and(self.linear("fc_ponder", head, think_outputs))?;
        Ok(Maia3Network {
            project_pieces: Linear { weight: rows(0, pieces), bias: projection.bias.clone() },
            project_shared: Linear { weight: rows(pieces, columns - pieces), bias: None },
            templates: self.matrix("smolgen_shared_weight", templates, 64 * 64)?,
            blocks,
            norm: self.layer_norm("transformer.norm", width)?,
            from_square: self.matrix("proj_sq_from.weight", width, head)?,
            to_square: self.matrix("proj_sq_to.weight", width, head)?,
            promotion: self.matrix("promo_bias_proj.weight", head, 4)?,
            summary_norm: self.layer_norm("last_ln", width)?,
            value_hidden: self.linear("fc_value_hid", width, head)?,
            value: self.linear("fc_value", head, 3)?,
        })
    }

    fn block(&mut self, block: &str, width: usize, templates: usize) -> Result<Block, String> {
        let name = |layer: &str| format!("{block}.{layer}");
        let outputs = |layer: &str| self.shape(&name(&format!("{layer}.weight"))).map(|[outputs, _]| outputs);
        let [hidden, summary, mixtures] = [outputs("linear1")?, outputs("self_attn.sm2")?, outputs("self_attn.sm3")?];
        let (per_square, heads) = (outputs("self_attn.sm1").ok(), mixtures / templates);
        if heads * templates != mixtures || !width.is_multiple_of(heads) {
            return Err(format!("`{}` has {mixtures} rows, which fit no number of heads", name("self_attn.sm3")));
        }
        let bias = AttentionBias {
            compress: per_square.map(|outputs| self.linear(&name("self_attn.sm1"), width, outputs)).transpose()?,
            hidden: self.linear(&name("self_attn.sm2"), per_square.map_or(width, |each| 64 * each), summary)?,
            hidden_norm: self.layer_norm(&name("self_attn.ln1"), summary)?,
            mixture: self.linear(&name("self_attn.sm3"), summary, mixtures)?,
            mixture_norm: self.layer_norm(&name("self_attn.ln2"), mixtures)?,
        };
        Ok(Block {
            bias,
            qkv: self.matrix(&name("self_attn.mha.in_proj_weight"), width, 3 * width)?,
            attention_output: self.matrix(&name("self_attn.mha.out_proj.weight"), width, width)?,
            attention_norm: self.vector(&name("norm1.weight"), width)?,
            hidden: self.linear(&name("linear1"), width, hidden)?,
            output: self.linear(&name("linear2"), hidden, width)?,
            output_norm: self.vector(&name("norm2.weight"), width)?,
            heads,
        })
    }

    fn shape(&self, name: &str) -> Result<[usize; 2], String> {
        match self.left.0.get(name).map(|array| &array.shape[..]) {
            Some(&[rows, columns]) if rows > 0 && columns > 0 => Ok([rows, columns]),
            Some(other) => Err(format!("tensor `{name}` should be a matrix, and is {other:?}")),
            None => Err(format!("tensor `{name}` is missing")),
        }
    }

    fn take(&mut self, name: &str, shape: &[usize]) -> Result<Array, String> {
        match self.left.0.remove(name) {
            Some(array) if array.shape == shape => Ok(array),
            Some(array) => Err(format!("tensor `{name}` should be {shape:?}, and is {:?}", array.shape)),
            None => Err(format!("tensor `{name}` is missing")),
        }
    }

    fn vector(&mut self, name: &str, length: usize) -> Result<Param<Tensor<1>>, String> {
        Ok(Param::from_tensor(floats(self.take(name, &[length])?.values, [length], self.device)))
    }

    /// PyTorch's matrices are `[out, in]`, and Burn's `[in, out]`.
    fn matrix(&mut self, name: &str, inputs: usize, outputs: usize) -> Result<Linear, String> {
        let values = self.take(name, &[outputs, inputs])?.transposed().values;
        Ok(Linear { weight: Param::from_tensor(floats(values, [inputs, outputs], self.device)), bias: None })
    }

    fn linear(&mut self, layer: &str, inputs: usize, outputs: usize) -> Result<Linear, String> {
        let matrix = self.matrix(&format!("{layer}.weight"), inputs, outputs)?;
        Ok(Linear { bias: Some(self.vector(&format!("{layer}.bias"), outputs)?), ..matrix })
    }

    fn layer_norm(&mut self, layer: &str, width: usize) -> Result<LayerNorm, String> {
        let mut norm = Initialiser::new(0, self.device).layer_norm(width);
        norm.gamma = self.vector(&format!("{layer}.weight"), width)?;
        norm.beta = Some(self.vector(&format!("{layer}.bias"), width)?);
        Ok(norm)
    }
}
