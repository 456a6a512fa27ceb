//! The rules on values that their types cannot express.

use std::collections::HashSet;

use playlike_chess::{DEEPEST_ANALYSIS, Rating};
use playlike_data::{PlyFilter, name_key};
use playlike_engine::config::rules::{Problem, not_negative, optimiser, positive, require, share, within};
use playlike_eval::Method;
use playlike_model::{Architecture, MatcherKind, MemoryConfig, Tokenisation};
use playlike_recipe::LearnedPrior;
use playlike_regan::fit;

use super::Config;

/// Attention's memory grows with the square of this.
const MAX_MOVES_IN_A_SET: usize = 4096;
/// In a batch or the validation set, at 288 bytes each.
const MAX_MOVES_HELD: usize = 1 << 22;
/// Each takes about 40 kB in a training step.
const MAX_QUERIES_AT_ONCE: usize = 1 << 16;
const MAX_SIMULATED_GAMES: usize = 100_000_000;

fn distinct(key: &str, names: &[String]) -> Result<(), Problem> {
    let mut seen = HashSet::new();
    let repeated = names.iter().find(|name| !seen.insert(name_key(name)));
    repeated.map_or(Ok(()), |name| Err((key.into(), format!("has {name:?} twice; remove one"))))
}

pub fn values(config: &Config) -> Result<(), Problem> {
    let Config { data, population, enrich, matcher, episodes, adapt, unfrozen, sweep, .. } = config;
    not_negative("checkpoint_seconds", config.checkpoint_seconds)?;
    let is_stated = config.license.as_ref().is_none_or(|license| !license.trim().is_empty());
    require("license", is_stated, "is empty; give one such as \"MIT\", or leave the key out")?;
    share("data.validation_share", data.validation_share)?;
    let is_rating = data.assume_rating.is_none_or(|rating| (Rating(1)..=Rating::MAX).contains(&rating));
    require("data.assume_rating", is_rating, &format!("must be a rating from 1 to {}", Rating::MAX.0))?;
    within("data.min_ply", data.min_ply.unwrap_or(0).into(), 0.0..=PlyFilter::LAST_PLY.into())?;
    if let Some(simulation) = &data.simulate {
        let no_files = [&data.population, &data.prototypes, &data.test].iter().all(|files| files.is_empty());
        require("data.simulate", no_files, "takes the place of files; remove it, or the lists of games")?;
        let limit = format!("makes over {MAX_SIMULATED_GAMES} games; ask for fewer");
        require("data.simulate", simulation.games() <= MAX_SIMULATED_GAMES, &limit)?;
    }
    distinct("prototypes.names", &config.prototypes.names)?;
    let is_range = config.prototypes.ratings.is_none_or(|[lowest, highest]| lowest <= highest);
    require("prototypes.ratings", is_range, "must be the lowest rating and then the highest, such as [1600, 1999]")?;
    distinct("test.held_out", &config.test.held_out)?;
    require(
        "sweep.on_held_out",
        !sweep.on_held_out || !config.test.held_out.is_empty(),
        "needs some names in `test.held_out`",
    )?;
    distinct("test.names", &config.test.names)?;
    config.model.as_ref().map_or(Ok(()), Architecture::check).map_err(|problem| ("model".into(), problem))?;
    matcher.architecture().check().map_err(|problem| ("matcher.transformer".into(), problem))?;

    optimiser("population", population.optimisation())?;
    optimiser("enrich", enrich.optimisation())?;
    optimiser("matcher", matcher.optimisation())?;
    optimiser("episodes", episodes.optimisation())?;
    let at_once = episodes.queries.get().saturating_mul(episodes.micro_batch_size.get().min(episodes.batch_size.get()));
    let limit = format!("times `episodes.micro_batch_size` must be at most {MAX_QUERIES_AT_ONCE}");
    require("episodes.queries", at_once <= MAX_QUERIES_AT_ONCE, &limit)?;
    optimiser("adapt", adapt.optimisation())?;
    optimiser("unfrozen", unfrozen.optimisation())?;
    for (stage, dropout, loss) in
        [("population", population.dropout, population.loss), ("enrich", enrich.dropout, enrich.loss)]
    {
        share(&format!("{stage}.dropout.tower"), dropout.tower)?;
        share(&format!("{stage}.dropout.transformer"), dropout.transformer)?;
        not_negative(&format!("{stage}.loss.side_info"), loss.side_info)?;
        not_negative(&format!("{stage}.loss.value"), loss.value)?;
        share(&format!("{stage}.loss.label_smoothing"), loss.label_smoothing.unwrap_or(0.0))?;
    }
    within("population.distil", population.distil.unwrap_or(0.0), 0.0..=1.0)?;
    within("enrich.distil", enrich.distil.unwrap_or(0.0), 0.0..=1.0)?;
    positive("enrich.embedding_learning_rate", enrich.embedding_learning_rate.unwrap_or(1.0))?;
    share("enrich.population_share", enrich.population_share)?;
    let has_pupils = enrich.population_share > 0.0 || enrich.distil.unwrap_or(0.0) == 0.0;
    require(
        "enrich.distil",
        has_pupils,
        "needs `enrich.population_share` above 0, since no prototype's move is taught",
    )?;
    share("matcher.dropout", matcher.dropout)?;
    let moves = matcher.moves.get();
    require("matcher.moves", moves <= MAX_MOVES_IN_A_SET, &format!("must be at most {MAX_MOVES_IN_A_SET}"))?;
    for (key, sets) in
        [("matcher.batch_size", matcher.batch_size.get()), ("matcher.validation.size", matcher.validation.size)]
    {
        let most = MAX_MOVES_HELD / moves;
        require(key, sets <= most, &format!("must be at most {most} with sets of {moves} moves"))?;
    }
    not_negative("adapt.prior", adapt.prior)?;
    positive("unfrozen.embedding_learning_rate", unfrozen.embedding_learning_rate)?;
    positive("adapt.temperature", adapt.temperature)?;
    let LearnedPrior { strength, shrinkage, matcher_share, .. } = adapt.learned_prior;
    within("adapt.learned_prior.strength", strength, 1e-6..=1e6)?;
    within("adapt.learned_prior.shrinkage", shrinkage, 0.0..=1.0)?;
    within("adapt.learned_prior.matcher_share", matcher_share, 0.0..=1.0)?;
    within("adapt.memory.reach", adapt.memory.bandwidth, MemoryConfig::RANGE)?;
    within("adapt.memory.doubt", adapt.memory.pseudo_count, MemoryConfig::RANGE)?;
    within("adapt.memory.book_prior", adapt.memory.book_prior, MemoryConfig::RANGE)?;

    within("regan.depth", config.regan.depth.unwrap_or(1) as f64, 1.0..=DEEPEST_ANALYSIS as f64)?;
    let is_plain = config.regan.fit != fit::Method::DepthWeighted;
    require("regan.fit", is_plain, "a sweep has no depth-weighted form; use another, such as \"mle3_eps\"")?;

    require("sweep.budgets", !sweep.budgets.is_empty(), "needs at least one budget, such as [800]")?;
    require("sweep.methods", !sweep.methods.is_empty(), "needs at least one method, such as [\"prototype\"]")?;
    let runs = |&method: &Method| {
        method != Method::PrototypeUnfrozen || sweep.budgets.iter().any(|b| unfrozen.runs_at(b.get()))
    };
    require(
        "unfrozen.budgets",
        sweep.methods.iter().any(runs),
        "has none of `sweep.budgets`, which leaves nothing to run",
    )?;
    require(
        "sweep.seeds",
        HashSet::<_>::from_iter(&sweep.seeds).len() == sweep.seeds.len(),
        "has a seed twice; remove one",
    )?;
    sweep.axes().map_err(|problem| ("sweep.grid".into(), problem))?;
    let by_squares = config.model.as_ref().is_none_or(|model| model.tokens == Tokenisation::Squares);
    let needs_squares = "the likelihood matcher needs `model.tokens = \"squares\"`";
    require("adapt.matcher", by_squares || adapt.matcher() == MatcherKind::Network, needs_squares)?;
    require("sweep.methods", by_squares || !sweep.methods.contains(&Method::LikelihoodInit), needs_squares)?;
    let lends = |method: &Method| [Method::Prototype, Method::PrototypePrior].contains(&method.without_memory());
    let can_lend = sweep.methods.iter().all(|&method| !method.borrows()) || sweep.methods.iter().any(lends);
    require("sweep.methods", can_lend, "has `other-player`, which borrows the embeddings of `prototype`; add that too")
}
