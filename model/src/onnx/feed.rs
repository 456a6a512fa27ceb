//! The inputs of an ONNX export, for some situations.

use std::io;

use bytemuck::Pod;
use playlike_chess::shakmaty::{Move, Position};
use playlike_chess::{LeelaGame, LeelaPlanes, MoveIndex, Planes, PositionFeatures, Situation, leela_policy_cell};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

use crate::{ChessModel, Tokenisation};

fn spelt_out(bitboards: &[u64]) -> Vec<f32> {
    bitboards.iter().flat_map(|bits| (0..64).map(move |square| (bits >> square & 1) as f32)).collect()
}

fn leela_planes(game: &LeelaGame) -> Vec<f32> {
    let LeelaPlanes { bits, halfmoves } = game.planes();
    let mut values = spelt_out(&bits);
    values[64 * LeelaPlanes::HALFMOVE_PLANE..][..64].fill(halfmoves as f32);
    values
}

struct Feed<'a> {
    situations: &'a [Situation],
    tensors: Vec<(&'static str, Dtype, Vec<usize>, Vec<u8>)>,
}

impl Feed<'_> {
    /// `shape` is that of one situation's part, which `filler` fills up.
    fn add<T: Pod>(&mut self, name: &'static str, shape: &[usize], filler: T, part: impl Fn(&Situation) -> Vec<T>) {
        let mut bytes = Vec::new();
        for mut values in self.situations.iter().map(part) {
            values.resize(shape.iter().product(), filler);
            bytes.extend_from_slice(bytemuck::cast_slice(&values));
        }
        let kind = if size_of::<T>() == size_of::<i64>() { Dtype::I64 } else { Dtype::F32 };
        self.tensors.push((name, kind, [&[self.situations.len()], shape].concat(), bytes));
    }
}

fn each_move<T>(situation: &Situation, value: impl Fn(Move) -> T) -> Vec<T> {
    situation.position.legal_moves().into_iter().map(value).collect()
}

impl ChessModel {
    /// A safetensors file with each input of [`Self::to_onnx`], and `moves` even where that is no input.
    pub fn onnx_inputs(&self, situations: &[Situation]) -> io::Result<Vec<u8>> {
        let (architecture, by_rating) = (self.architecture(), self.rating_embeddings());
        let slots = situations.iter().map(|each| each.position.legal_moves().len()).max().unwrap_or(0);
        let mut feed = Feed { situations, tensors: Vec::new() };
        feed.add("planes", &[architecture.planes(), 8, 8], 0.0, |each| match architecture {
            paper if paper.reads_only_the_board() => spelt_out(&Planes::new(&each.position).0),
            warm if warm.is_on_maia1() => leela_planes(&LeelaGame::new(&each.past)),
            _ => spelt_out(&PositionFeatures::planes(each)),
        });
        feed.add("embedding", &[2 * architecture.embedding.get()], 0.0, |each| {
            [each.rating, each.opponent_rating].map(|rating| &by_rating[rating.bin().index()].0[..]).concat()
        });
        feed.add("moves", &[slots], -1, |each| {
            each_move(each, |legal| MoveIndex::encode(legal, each.position.turn()).index() as i64)
        });
        let by_squares = architecture.tokens == Tokenisation::Squares;
        if by_squares {
            let facts =
                |each: &Situation| PositionFeatures::of(each).moves.iter().flat_map(|legal| legal.values).collect();
            feed.add("facts", &[slots, PositionFeatures::OF_MOVE], 0.0, facts);
            feed.add("context", &[PositionFeatures::OF_CONTEXT], 0.0, |each| PositionFeatures::of(each).context.into());
        }
        if architecture.is_on_maia1() {
            feed.add("rating", &[], 0.0, |each| vec![f32::from(each.rating.0)]);
            feed.add("cells", &[slots], 0, |each| {
                let cell = |(plane, origin)| (64 * plane + origin) as i64;
                each_move(each, |legal| cell(leela_policy_cell(legal, each.position.turn())))
            });
        }
        if by_squares && architecture.is_on_maia1() && architecture.maia1.look_ahead > 0 {
            feed.add("planes_after", &[slots, LeelaPlanes::COUNT, 8, 8], 0.0, |each| {
                let game = LeelaGame::new(&each.past);
                each_move(each, |legal| leela_planes(&game.clone().play(legal))).concat()
            });
        }
        let views = feed.tensors.iter().map(|(name, kind, shape, bytes)| {
            (*name, TensorView::new(*kind, shape.clone(), bytes).expect("each part was filled up to its shape"))
        });
        safetensors::serialize(views, None).map_err(io::Error::other)
    }
}
