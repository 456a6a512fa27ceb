//! Training through the adaptation itself. In an episode, the memory is given some games of one prototype, and
//! is scored on their later games. The think-time head learns beside it, from the same predictions.

use std::num::NonZeroUsize;
use std::ops::Range;

use burn::tensor::activation::softmax;
use burn::tensor::{Device, Tensor};
use playlike_chess::{Decision, Predictor, ThinkTime};
use playlike_core::Shard;
use playlike_core::batches::{Batch, Cursor};
use playlike_core::progress::{Progress, Unit};
use playlike_core::seed::Seed;
use playlike_data::History;
use playlike_data::batches::SplitFilter;
use playlike_engine::{EngineError, Loss, Objective};
use playlike_model::{EpisodeHeads, Evidence, Support, ThinkTimeHead};
use playlike_nn::ops::{self, Target};
use playlike_nn::{ForwardContext, tensors};
use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};

use super::episode_data::{Person, TimedMove};
use crate::TrainError;
use crate::config::EpisodesConfig;

/// The fewest positions that an episode's memory is given, if the person has so many.
const SHORTEST_SUPPORT: usize = 150;
/// Timed moves cost little, so an episode has so many for each of its queries.
const TIMED_MOVES_A_QUERY: usize = 2;

pub struct Episodes {
    /// Each has two games at least.
    pub people: Vec<Person>,
    /// For training, and for validation.
    pub timed: [Vec<TimedMove>; 2],
    /// How many positions an episode is scored on.
    pub queries: usize,
    pub seed: Seed,
    /// This rank's part of each batch.
    pub part: Shard,
}

pub struct Episode {
    person: usize,
    support: Range<usize>,
    queries: Vec<usize>,
    is_validation: bool,
    timed: Vec<usize>,
}

impl Episodes {
    /// Each prototype comes with their history, and with the frozen model as them.
    pub fn read<P: Predictor>(
        prototypes: impl ExactSizeIterator<Item = Result<(History, P), TrainError>>,
        config: &EpisodesConfig,
        split_filter: &SplitFilter,
        seed: Seed,
        progress: &dyn Progress,
    ) -> Result<Self, TrainError> {
        let task = progress.start("predicting", Unit::Items("prototypes"), 0, Some(prototypes.len() as u64));
        let (people, timed, part) = Default::default();
        let mut episodes = Self { people, timed, queries: config.queries.get(), seed, part };
        for prototype in prototypes {
            let (history, predictor) = prototype?;
            let (person, timed) = Person::read(history, config.positions.get(), &predictor, split_filter);
            episodes.people.extend(person.has_two_games().then_some(person));
            episodes.timed.iter_mut().zip(timed).for_each(|(all, own)| all.extend(own));
            task.advance(1);
        }
        Ok(episodes)
    }

    /// One for each person in turn who has validation games in the later half of their history.
    pub fn validation_episodes(&self, count: usize) -> Vec<Episode> {
        let episode = |person: usize| {
            let own = &self.people[person];
            let cut = own.first_of_game(own.observations.len() / 2);
            let queries = Vec::from_iter((cut..own.observations.len()).filter(|&place| own.is_validation[place]));
            let timed = self.draw_timed(true, Seed(0).nth(person as u64));
            (!queries.is_empty()).then_some(Episode { person, support: 0..cut, queries, is_validation: true, timed })
        };
        (0..self.people.len()).filter_map(episode).take(count).collect()
    }

    fn draw(&self, seed: Seed) -> Episode {
        let mut rng = seed.rng();
        // By the square root of their length, so that neither the prolific nor the many set the tone.
        let weight = |&person: &usize| (self.people[person].observations.len() as f64).sqrt();
        let person = *Vec::from_iter(0..self.people.len()).choose_weighted(&mut rng, weight).expect("there are people");
        let (own, length) = (&self.people[person], self.people[person].observations.len());
        // Evenly in the logarithm, since the memory serves 20 games and 500.
        let [shortest, longest] =
            [SHORTEST_SUPPORT.min(length / 2), length - length / 8].map(|each| (each as f64).ln());
        let size = rng.random_range(shortest..=longest).exp() as usize;
        let cut = own.first_of_game(rng.random_range(size.min(length - 1)..=(length - length / 8).min(length - 1)));
        // The first plies have by far the largest gradients, so half of them are passed over.
        let counts =
            |&place: &usize| own.observations[place].ply() >= Decision::FIRST_PLIES || (place + size).is_multiple_of(2);
        let mut queries =
            (cut..length).filter(|&place| !own.is_validation[place]).filter(counts).sample(&mut rng, self.queries);
        if queries.is_empty() {
            queries.push(cut);
        }
        let timed = self.draw_timed(false, seed.named("timed"));
        Episode { person, support: cut.saturating_sub(size)..cut, queries, is_validation: false, timed }
    }

    fn draw_timed(&self, is_validation: bool, seed: Seed) -> Vec<usize> {
        let (mut rng, available) = (seed.rng(), self.timed[usize::from(is_validation)].len());
        let count = if available == 0 { 0 } else { TIMED_MOVES_A_QUERY * self.queries };
        (0..count).map(|_| rng.random_range(0..available)).collect()
    }

    /// The bins' cross-entropy, and the squared error of the expected log(1 + seconds), which tells near misses from far.
    fn think_time_losses(&self, head: &ThinkTimeHead, episodes: &[Episode]) -> Option<[Tensor<1>; 2]> {
        let of_episode = |each: &'_ Episode| {
            let pool = &self.timed[usize::from(each.is_validation)];
            Vec::from_iter(each.timed.iter().map(|&row| (pool[row].features, pool[row].bin)))
        };
        let (features, bins): (Vec<_>, Vec<_>) = episodes.iter().flat_map(of_episode).unzip();
        (!bins.is_empty()).then(|| {
            let logs = |bins: &[usize]| {
                let values = bins.iter().map(|&bin| ThinkTime::log_of_bin(bin) as f32).collect();
                tensors::floats::<2>(values, [bins.len(), 1], &Device::flex())
            };
            let logits = head.logits(&features);
            let expected = softmax(logits.clone(), 1).matmul(logs(&Vec::from_iter(0..ThinkTime::BINS)));
            let targets = Vec::from_iter(bins.iter().map(|&chosen| Target { chosen, among: None }));
            [ops::cross_entropy(logits, &targets).0, (expected - logs(&bins)).square().mean()]
        })
    }
}

impl Objective for Episodes {
    type Module = EpisodeHeads;
    type Example = Episode;

    fn epoch_size(&self) -> Result<usize, EngineError> {
        Ok(self.people.iter().map(|each| each.observations.len()).sum::<usize>().div_ceil(self.queries))
    }

    fn batches(&self, size: NonZeroUsize, start: Cursor) -> impl Iterator<Item = Result<Batch<Episode>, EngineError>> {
        (start.offset..).step_by(size.get()).map(move |first| {
            let examples = self.part.range_of(size.get()).map(|place| self.draw(self.seed.nth((first + place) as u64)));
            Ok(Batch { examples: examples.collect(), next: Cursor { offset: first + size.get(), ..start } })
        })
    }

    fn loss(&self, heads: &EpisodeHeads, episodes: &[Episode], _: &ForwardContext) -> Loss {
        let (mut evidence, mut played, mut plain) = (Evidence::default(), Vec::new(), 0.0);
        for Episode { person, support, queries, .. } in episodes {
            let observations = &self.people[*person].observations;
            let history = &observations[support.clone()];
            let index = Support::new(history);
            for query in queries.iter().map(|&place| &observations[place]) {
                evidence.add(&index, history, query);
                played.push(query.played);
                plain += query.nll();
            }
        }
        let (logits, options) = heads.memory.logits(&evidence);
        let target = |(chosen, options): (usize, usize)| Target { chosen, among: Some((0..options).collect()) };
        let targets = Vec::from_iter(played.into_iter().zip(options).map(target));
        let (policy, top1) = ops::cross_entropy(logits, &targets);
        let gain = -policy.clone() + plain / targets.len() as f32;
        let loss =
            Loss { total: policy.clone(), parts: vec![("policy", policy), ("top1", top1), ("memory_gain", gain)] };
        match heads.think_time.as_ref().and_then(|head| self.think_time_losses(head, episodes)) {
            Some([bins, error]) => loss.plus("think_time", bins, 0.3).plus("think_time_error", error, 0.3),
            None => loss,
        }
    }

    fn losses_per_example(&self) -> usize {
        self.queries
    }

    fn context(&self, _: Seed) -> ForwardContext {
        ForwardContext::inference()
    }

    fn uses_muon(&self, parameter: &str) -> bool {
        parameter.starts_with("think_time.") && parameter.ends_with(".weight")
    }
}
