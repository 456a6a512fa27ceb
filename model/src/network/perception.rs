//! The half of a network that is the same for every player.

use std::sync::Arc;

use burn::tensor::{Device, Tensor};
use playlike_encoding::{Facts, Planes, Situation};
use rayon::prelude::*;

use super::Network;
use crate::inputs::{self, floats, to_host};
use crate::menu::Menu;
use crate::{Pass, Precision};

/// What a network makes of a batch of situations.
pub struct Percepts {
    /// `[B, 64, C]`.
    pub squares: Tensor<3>,
    /// Empty for the paper's architecture, which reads only the board.
    menus: Vec<Arc<Menu>>,
}

/// One situation's part of some [`Percepts`], on the host.
#[derive(Clone, Debug)]
pub struct Features {
    /// `[64, C]`.
    pub squares: Arc<[f32]>,
    menu: Option<Arc<Menu>>,
}

impl Percepts {
    /// Of the paper's architecture, from its tower's output.
    pub fn of_squares(squares: Tensor<3>) -> Self {
        Self { squares, menus: Vec::new() }
    }

    pub fn gather<'a>(features: impl Iterator<Item = &'a Features>, device: &Device) -> Self {
        let (boards, menus): (Vec<&[f32]>, Vec<_>) = features.map(|each| (&*each.squares, each.menu.clone())).unzip();
        let squares = floats(boards.concat(), [boards.len(), 64, boards[0].len() / 64], device);
        Self { squares, menus: menus.into_iter().flatten().collect() }
    }

    pub(crate) fn scatter(self) -> Vec<Features> {
        let ([_, squares, channels], mut menus) = (self.squares.dims(), self.menus.into_iter());
        let features = |board: &[f32]| Features { squares: board.into(), menu: menus.next() };
        to_host(self.squares).chunks(squares * channels).map(features).collect()
    }

    pub(super) fn menus(&self) -> Vec<&Menu> {
        self.menus.iter().map(|menu| &**menu).collect()
    }
}

impl Network {
    pub fn perceive(&self, situations: &[&Situation], pass: &Pass) -> Percepts {
        let (device, architecture) = (self.device(), &self.architecture);
        if let Some(base) = &self.base {
            let read = base.read(&Vec::from_iter(situations.iter().map(|each| &each.past)));
            let features = read.into_par_iter().zip(situations).map(|((squares, opinions), situation)| Features {
                squares: squares.into(),
                menu: Some(Arc::new(Menu::new(situation, Some(&opinions), architecture))),
            });
            return Percepts::gather(features.collect::<Vec<_>>().iter(), &device);
        }
        if architecture.reads_only_the_board() {
            let boards = Vec::from_iter(situations.iter().map(|each| Planes::new(&each.position)));
            return Percepts::of_squares(self.features(inputs::planes(boards.iter(), &device), pass));
        }
        let (planes, menus): (Vec<_>, Vec<_>) = situations
            .par_iter()
            .map(|each| (Facts::planes(each), Arc::new(Menu::new(each, None, architecture))))
            .unzip();
        Percepts { squares: self.features(inputs::bitboards(planes.iter().map(Vec::as_slice), &device), pass), menus }
    }

    /// The network's own tower: `[B, 64, planes]` to `[B, 64, C]`.
    pub fn features(&self, planes: Tensor<3>, pass: &Pass) -> Tensor<3> {
        Precision::F32.of(self.tower.as_ref().expect("a network on Maia-1 is given no planes").forward(planes, pass))
    }
}
