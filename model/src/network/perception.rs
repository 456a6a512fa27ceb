//! The half of a network that is the same for every player.

use std::sync::Arc;

use burn::tensor::{Device, Tensor};
use playlike_chess::{Facts, MoveIndex, Planes, Situation};
use rayon::prelude::*;

use super::Network;
use crate::inputs::{self, floats, to_host};
use crate::menu::{Menu, MenuBatch};
use crate::{Architecture, Pass, Precision, Tokenisation};

/// What a network makes of a batch of situations.
pub struct Percepts {
    /// `[B, 64, C]`.
    pub squares: Tensor<3>,
    menus: Menus,
}

enum Menus {
    /// Empty for the paper's architecture, which reads only the board.
    OnHost(Vec<Arc<Menu>>),
    OnDevice(Box<MenuBatch>),
}

/// One situation's part of some [`Percepts`], on the host.
#[derive(Clone, Debug)]
pub struct Features {
    /// `[64, C]`.
    pub squares: Arc<[f32]>,
    menu: Option<Arc<Menu>>,
}

impl Features {
    /// About how many numbers each of `all` takes in their [`Percepts`], where menus are padded to the longest.
    pub(crate) fn floats_when_gathered(all: &[Self], architecture: &Architecture, device: &Device) -> usize {
        let slots = MenuBatch::slots(all.iter().filter_map(|each| each.menu.as_deref()), device);
        architecture.feature_width()
            + match architecture.tokens {
                Tokenisation::Squares => slots * (architecture.facts_of_a_move() + 1),
                Tokenisation::Channels => usize::from(architecture.is_on_maia1()) * MoveIndex::COUNT,
            }
    }
}

impl Percepts {
    /// Of the paper's architecture, from its tower's output.
    pub fn of_squares(squares: Tensor<3>) -> Self {
        Self { squares, menus: Menus::OnHost(Vec::new()) }
    }

    pub fn gather<'a>(features: impl Iterator<Item = &'a Features>, device: &Device) -> Self {
        let (boards, menus): (Vec<&[f32]>, Vec<_>) = features.map(|each| (&*each.squares, each.menu.clone())).unzip();
        let squares = floats(boards.concat(), [boards.len(), 64, boards[0].len() / 64], device);
        Self { squares, menus: Menus::OnHost(menus.into_iter().flatten().collect()) }
    }

    pub(crate) fn scatter(self) -> Vec<Features> {
        let Menus::OnHost(menus) = self.menus else { unreachable!("only the tower's own output is scattered") };
        let ([_, squares, channels], mut menus) = (self.squares.dims(), menus.into_iter());
        let features = |board: &[f32]| Features { squares: board.into(), menu: menus.next() };
        to_host(self.squares).chunks(squares * channels).map(features).collect()
    }

    pub(super) fn menus(&self, architecture: &Architecture) -> MenuBatch {
        match &self.menus {
            Menus::OnHost(menus) => MenuBatch::new(menus, architecture, &self.squares.device().without_autodiff()),
            Menus::OnDevice(batch) => MenuBatch::clone(batch),
        }
    }

    pub(crate) fn with_menus_on_device(self, architecture: &Architecture) -> Self {
        Self { menus: Menus::OnDevice(self.menus(architecture).into()), ..self }
    }

    /// Those of some of the situations.
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        let device = self.squares.device();
        let menus = match &self.menus {
            Menus::OnHost(menus) => Menus::OnHost(rows.iter().filter_map(|&row| menus.get(row).cloned()).collect()),
            Menus::OnDevice(batch) => Menus::OnDevice(batch.select(rows, &device).into()),
        };
        Self { squares: self.squares.clone().select(0, inputs::row_numbers(rows, &device)), menus }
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
        let squares = self.features(inputs::bitboards(planes.iter().map(Vec::as_slice), &device), pass);
        Percepts { squares, menus: Menus::OnHost(menus) }
    }

    /// The network's own tower: `[B, 64, planes]` to `[B, 64, C]`.
    pub fn features(&self, planes: Tensor<3>, pass: &Pass) -> Tensor<3> {
        Precision::F32.of(self.tower.as_ref().expect("a network on Maia-1 is given no planes").forward(planes, pass))
    }
}
