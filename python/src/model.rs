//! Models and players. Both are shared with the jobs that use them, and never change.

use std::path::PathBuf;
use std::sync::Arc;

use playlike::bindings;
use pyo3::prelude::*;

use crate::convert::{Arrays, Table, exception};
use crate::job::Job;

#[pyclass(frozen, module = "playlike._native")]
pub struct Model(Arc<playlike::Model>);

#[pymethods]
impl Model {
    #[staticmethod]
    fn load(name: PathBuf, device: String, engine: Option<PathBuf>) -> PyResult<Job> {
        Job::start(move |_| {
            let model = playlike::Model::load_on(name, &device)?;
            Ok(Self(engine.into_iter().try_fold(model, playlike::Model::with_engine)?.into()))
        })
    }

    fn adapt(&self, request: String) -> PyResult<Job> {
        let model = self.0.clone();
        Job::start(move |watch| Ok(Player(bindings::adapt(&model, &request, watch)?.into())))
    }

    fn load_player(&self, path: PathBuf) -> PyResult<Job> {
        let model = self.0.clone();
        Job::start(move |_| Ok(Player(model.load_player(path)?.into())))
    }

    fn new_player(&self, name: String, rating: i64) -> PyResult<Job> {
        let model = self.0.clone();
        Job::start(move |_| Ok(Player(bindings::new_player(&model, &name, rating)?.into())))
    }

    fn prototypes(&self) -> PyResult<Job> {
        let model = self.0.clone();
        Job::start(move |_| Ok(bindings::prototypes(&model)?.to_string()))
    }

    fn predict(&self, positions: Table, player: Option<Player>, engine: bool, think_times: bool) -> PyResult<Job> {
        let model = self.0.clone();
        Job::start(move |watch| {
            bindings::predict(&model, positions.0, Player::inner(&player), engine, think_times, watch).map(Table)
        })
    }

    fn encode(&self, positions: Table, player: Option<Player>) -> PyResult<Job> {
        let model = self.0.clone();
        Job::start(move |watch| bindings::encode_for(&model, positions.0, Player::inner(&player), watch).map(Arrays))
    }

    fn identify(&self, request: String) -> PyResult<Job> {
        let model = self.0.clone();
        Job::start(move |watch| Ok(bindings::identify(&model, &request, watch)?.to_string()))
    }
}

#[pyclass(frozen, from_py_object, module = "playlike._native")]
#[derive(Clone)]
pub struct Player(Arc<playlike::Player>);

impl Player {
    pub fn inner(player: &Option<Self>) -> Option<&playlike::Player> {
        player.as_ref().map(|player| &*player.0)
    }
}

#[pymethods]
impl Player {
    fn about(&self) -> String {
        bindings::about(&self.0).to_string()
    }

    fn embedding(&self) -> Vec<f32> {
        bindings::embedding(&self.0)
    }

    fn with_embedding(&self, values: Vec<f32>) -> PyResult<Self> {
        Ok(Self(bindings::with_embedding(&self.0, values).map_err(exception)?.into()))
    }

    fn save(&self, path: PathBuf, force: bool) -> PyResult<Job> {
        let player = self.0.clone();
        Job::start(move |_| bindings::save(&player, &path, force))
    }
}
