//! Who the prototypes are, and who is tested on. Nobody is both.

use playlike_chess::Decision;
use playlike_data::batches::{Conditioning, SplitFilter};
use playlike_data::dataset::Dataset;
use playlike_data::players::{MostFrequent, Roster};
use playlike_data::simulate::Simulation;
use playlike_data::{History, PlayedAt, Window};
use playlike_model::Prototype;

use super::Run;
use super::data::Datasets;
use super::reuse::DataFolder;
use crate::TrainError;
use crate::config::{Config, Layers};

pub struct Players {
    pub prototypes: Vec<Prototype>,
    /// For each prototype, when the games that count begin.
    since: Vec<PlayedAt>,
    /// How many positions each has in all.
    pub prototype_positions: Vec<usize>,
    pub prototype_games: Dataset,
    /// Those whom the sweep scores.
    pub test: Vec<String>,
    /// The test players and the held-out people. No stage sees a game of theirs.
    pub kept_out: Vec<String>,
    pub test_games: Dataset,
    /// The most positions that any test player has to adapt on.
    longest_history: usize,
}

impl Players {
    pub fn choose(
        layers: &Layers,
        config: &Config,
        datasets: &Datasets,
        folder: &DataFolder,
    ) -> Result<Self, TrainError> {
        let (prototype_names, test) = names(config, datasets)?;
        let kept_out = [&test[..], &config.test.held_out].concat();
        // A mistyped name would leave its person in the training games.
        for name in &config.test.held_out {
            datasets.prototypes.history(name).map_err(|problem| layers.error("test.held_out", problem))?;
        }
        let (test, test_source) = if config.sweep.on_held_out {
            (config.test.held_out.clone(), &datasets.prototypes)
        } else {
            (test, &datasets.test)
        };
        let mut players = Self {
            prototypes: Vec::new(),
            since: Vec::new(),
            prototype_positions: Vec::new(),
            prototype_games: extract(&datasets.prototypes, &prototype_names, "chosen-prototypes", folder)?,
            test_games: extract(test_source, &test, "chosen-test", folder)?,
            test,
            kept_out,
            longest_history: 0,
        };
        // The whole dataset is asked again, as only it can suggest the names that were meant.
        let history = |chosen: &Dataset, all: &Dataset, key: &str, name: &str| {
            chosen.history(name).or_else(|_| all.history(name)).map_err(|problem| layers.error(key, problem))
        };

        let test_roster = datasets.roster_of(&players.kept_out);
        for name in &prototype_names {
            let mut games = history(&players.prototype_games, &datasets.prototypes, "prototypes.names", name)?;
            games.retain(|game| !test_roster.plays_in(game));
            let positions = games.positions();
            if (positions as u64) < config.prototypes.min_positions.max(1) {
                tracing::warn!(
                    "{name:?} is not a prototype: {positions} positions are under `prototypes.min_positions`"
                );
                continue;
            }
            let used = games.split_off_last(config.prototypes.max_positions.get());
            let rating = Decision::mean_rating(&used.decisions(Window::Recent, usize::MAX));
            if config.prototypes.admits(rating) {
                players.prototypes.push(Prototype { name: used.name().into(), rating });
                players.since.push(used.start());
                players.prototype_positions.push(positions);
            }
        }
        for name in &players.test {
            let mut games =
                history(&players.test_games, test_source, "test.names", name)?.with_limits(config.test.min_clock, None);
            games.split_off_last(config.test.positions.get());
            players.longest_history = players.longest_history.max(games.positions());
        }
        tracing::info!("{} prototypes, {} test players", players.prototypes.len(), players.test.len());
        Ok(players)
    }

    pub fn prototype_history(&self, name: &str) -> Result<History, TrainError> {
        Ok(self.prototype_games.history(name)?)
    }

    pub fn prototypes_as_conditioning(&self) -> Conditioning {
        let roster = Roster::new(self.prototypes.iter().map(|prototype| &prototype.name));
        Conditioning::Prototypes { roster, since: self.since.clone() }
    }
}

/// Named test players are held out of the prototypes. Otherwise prototypes are chosen first, and
/// the test players are the next most frequent.
fn names(config: &Config, datasets: &Datasets) -> Result<(Vec<String>, Vec<String>), TrainError> {
    let named = |given: &[String], simulated: fn(&Simulation) -> Vec<String>| match &config.data.simulate {
        Some(simulation) if given.is_empty() => Some(simulated(simulation)),
        _ => (!given.is_empty()).then(|| given.to_vec()),
    };
    let frequent = |dataset: &Dataset, taken: &Roster, per_bin, min_positions| -> Result<Vec<String>, TrainError> {
        let mut candidates = MostFrequent::new(per_bin, min_positions);
        dataset.for_each_player(&mut |player| {
            if taken.place_of(&player.name).is_none() {
                candidates.offer(player);
            }
        })?;
        Ok(candidates.finish().into_iter().map(|player| player.name).collect())
    };

    let test = named(&config.test.names, Simulation::test_names);
    let held_out = datasets.roster_of(&[test.as_deref().unwrap_or_default(), &config.test.held_out].concat());
    let mut prototypes = match named(&config.prototypes.names, Simulation::prototype_names) {
        Some(names) => names,
        None => frequent(&datasets.prototypes, &held_out, config.prototypes.per_bin, config.prototypes.min_positions)?,
    };
    for name in prototypes.extract_if(.., |name| held_out.place_of(name).is_some()) {
        tracing::info!("{name:?} is tested on or held out, and so is no prototype");
    }
    let smallest_budget = config.sweep.budgets.iter().min().map_or(0, |budget| budget.get());
    let needed = config.test.positions.get().saturating_add(smallest_budget) as u64;
    let test = match test {
        Some(names) => names,
        None => frequent(
            &datasets.test,
            &datasets.roster_of(&[&prototypes[..], &config.test.held_out].concat()),
            config.test.per_bin,
            needed,
        )?,
    };
    Ok((prototypes, test))
}

fn extract(dataset: &Dataset, names: &[String], label: &str, folder: &DataFolder) -> Result<Dataset, TrainError> {
    let folder = folder.find(label, &format!("{} {names:?}", dataset.checksum()), Dataset::is_at)?;
    Ok(if Dataset::is_at(&folder) { Dataset::open(&folder)? } else { dataset.extract(names, &folder)? })
}

impl Run<'_> {
    pub(super) fn split_filter(&self, conditioning: Conditioning) -> SplitFilter {
        SplitFilter {
            conditioning,
            rating_bins: Default::default(),
            test_players: self.datasets.roster_of(&self.players.kept_out),
            validation_share: self.config.data.validation_share,
            openings: self.config.data.openings,
        }
    }

    pub(super) fn require_prototypes(&self) -> Result<(), TrainError> {
        match self.players.prototypes.is_empty() {
            true if self.config.prototypes.ratings.is_some() => Err(self
                .layers
                .error("prototypes.ratings", "nobody with enough positions has such a rating; widen the range")
                .into()),
            true => Err(self
                .layers
                .error("prototypes.min_positions", "nobody has this many; lower it, or bring more games")
                .into()),
            false => Ok(()),
        }
    }

    pub(super) fn require_test_players(&self) -> Result<(), TrainError> {
        let longest = self.players.longest_history;
        if self.players.test.is_empty() {
            let problem =
                "nobody with enough positions is left to test on; name some players, or lower `prototypes.per_bin`";
            return Err(self.layers.error("test.names", problem).into());
        }
        if self.config.sweep.budgets.iter().all(|budget| budget.get() > longest) {
            let problem =
                format!("no test player has over {longest} positions before their test games; add a lower budget");
            return Err(self.layers.error("sweep.budgets", problem).into());
        }
        for budget in self.config.sweep.budgets.iter().filter(|budget| budget.get() > longest) {
            tracing::warn!(
                "the budget {budget} will have no rows, as no test player has over {longest} positions for it"
            );
        }
        Ok(())
    }
}
