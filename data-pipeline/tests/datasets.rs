//! Datasets, histories and batches, on simulated games.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::sync::LazyLock;

use playlike_chess::{Decision, GameId, Rating};
use playlike_core::Shard;
use playlike_core::batches::Cursor;
use playlike_core::progress::Silent;
use playlike_core::seed::Seed;
use playlike_data::batches::{Conditioning, Example, SplitFilter, Stream};
use playlike_data::dataset::Dataset;
use playlike_data::players::{MostFrequent, PlayerSummary, Roster};
use playlike_data::simulate::Simulation;
use playlike_data::{DataError, Filter, Game, Games, History, PlayedAt, PlyFilter, Selection, Window};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::{TempDir, tempdir};

const PROTOTYPE: &str = "simulated-prototype-02";
const TEST_PLAYER: &str = "simulated-player-01";

fn count(count: usize) -> NonZeroUsize {
    count.try_into().unwrap()
}

/// About 1,300 games, which is three blocks: as PGN, and prepared.
fn simulated() -> (Games, Dataset, TempDir) {
    let folder = tempdir().unwrap();
    let simulation = Simulation {
        population_games: count(400),
        prototypes: count(3),
        games_per_prototype: count(250),
        test_players: count(2),
        games_per_test_player: count(75),
    };
    simulation.write(folder.path(), Seed(3)).unwrap();
    let games = Games::open(&[folder.path().into()], &Selection::default()).unwrap();
    let dataset = games.prepare(&folder.path().join("dataset"), &Silent).unwrap();
    (games, dataset, folder)
}

fn all(games: &Games) -> Vec<Game> {
    let mut all = Vec::new();
    let mut keep = |game| {
        all.push(game);
        Ok(())
    };
    games.for_each(&Silent, &mut keep).unwrap();
    all
}

fn stream(dataset: &Dataset, conditioning: Conditioning) -> Stream {
    let split_filter = SplitFilter {
        rating_bins: Default::default(),
        conditioning,
        test_players: Roster::new([&TEST_PLAYER.to_uppercase()]),
        validation_share: 0.1,
        openings: false,
    };
    Stream {
        dataset: dataset.clone(),
        split_filter,
        balance: None,
        shuffle_games: count(512),
        seed: Seed(1),
        part: Shard::default(),
    }
}

fn places(examples: &[Example]) -> Vec<(GameId, u16)> {
    examples.iter().map(|example| (example.game, example.ply)).collect()
}

#[test]
fn a_dataset_holds_what_the_pgn_does_and_its_index_finds_it() {
    let (pgn, dataset, folder) = simulated();
    assert_eq!(dataset.blocks().count(), 3);
    assert_eq!(all(&Games::Dataset(dataset.clone())), all(&pgn));

    let from_pgn = pgn.histories(&[PROTOTYPE.to_uppercase()], &Silent).unwrap().remove(0);
    let extract = dataset.extract(&[PROTOTYPE.into()], &folder.path().join("extract")).unwrap();
    for dataset in [&dataset, &extract] {
        assert_eq!(dataset.history(PROTOTYPE).unwrap().into_games(), from_pgn.clone().into_games());
    }
    let mut summaries = Vec::new();
    dataset
        .for_each_player(&mut |player| summaries.extend((player.name == PROTOTYPE).then(|| player.clone())))
        .unwrap();
    let (games, positions) = (from_pgn.games().count() as u64, from_pgn.positions() as u64);
    assert_eq!(summaries, [PlayerSummary { name: PROTOTYPE.into(), games, positions, rating: Rating(1600) }]);
    assert_eq!(extract.summary().games_kept, games);

    let unknown = dataset.history("simulated-prototyp-02").unwrap_err().to_string();
    assert!(unknown.contains(&format!("[\"{PROTOTYPE}\"")), "{unknown}");
    assert!(matches!(pgn.prepare(folder.path(), &Silent), Err(DataError::Occupied(_))));
    assert!(matches!(
        Games::open(&[dataset.folder().into()], &Selection { filter: Some(Filter::Paper), ..Selection::default() }),
        Err(DataError::OtherRules { .. })
    ));
}

#[test]
fn an_epoch_has_each_training_position_once_and_no_other() {
    let (pgn, dataset, _folder) = simulated();
    let scored = |game: &Game| {
        Vec::from_iter(PlyFilter::from(Filter::Default).scored_plies(game, None).map(|ply| (game.id, ply as u16)))
    };
    let usable = all(&pgn).into_iter().filter(|game| game.side_of(TEST_PLAYER).is_none());
    let (validation, training): (Vec<Game>, Vec<Game>) = usable.partition(|game| game.is_validation(0.1));
    assert!((90..160).contains(&validation.len()));
    let [validation, training]: [HashSet<_>; 2] =
        [validation, training].map(|games| games.iter().flat_map(scored).collect());

    let stream = stream(&dataset, Conditioning::Population);
    let epochs: Vec<_> = stream
        .batches(count(training.len()), Cursor::default())
        .take(2)
        .map(|batch| places(&batch.unwrap().examples))
        .collect();
    assert!(epochs.iter().all(|epoch| HashSet::from_iter(epoch.iter().copied()) == training));
    assert_ne!(epochs[0], epochs[1]);
    assert!(epochs[0].windows(2).filter(|pair| pair[0].0 == pair[1].0).count() < training.len() / 100, "well mixed");
    assert_eq!(HashSet::from_iter(places(&stream.validation(usize::MAX).unwrap())), validation);
}

#[test]
fn batches_go_on_alike_from_any_cursor_and_differ_by_seed() {
    let (_, dataset, _folder) = simulated();
    let stream = stream(&dataset, Conditioning::Population);
    let batches: Vec<_> = stream.batches(count(9000), Cursor::default()).take(12).map(Result::unwrap).collect();
    assert_eq!(batches[11].next.epoch, 1);
    for pair in batches.windows(2) {
        assert!(stream.batches(count(9000), pair[0].next).next().unwrap().unwrap().examples == pair[1].examples);
    }
    let other = Stream { seed: Seed(2), ..stream }.batches(count(9000), Cursor::default()).next().unwrap().unwrap();
    assert!(other.examples != batches[0].examples);
}

#[test]
fn the_parts_of_a_batch_are_the_batch() {
    let (_, dataset, _folder) = simulated();
    let whole = stream(&dataset, Conditioning::Population);
    let from = |part| Stream { part, ..whole.clone() }.batches(count(9001), Cursor::default()).map(Result::unwrap);
    let mut parts = Vec::from_iter(Shard::new(0, 3).unwrap().all().map(from));
    for batch in from(Shard::default()).take(12) {
        let parts = Vec::from_iter(parts.iter_mut().map(|part| part.next().unwrap()));
        assert!(parts.iter().all(|part| part.next == batch.next && part.examples.len().abs_diff(3000) <= 1));
        assert!(parts.into_iter().flat_map(|part| part.examples).eq(batch.examples));
    }
}

#[test]
fn mixed_batches_hold_their_shares_and_go_on_alike_from_any_cursor() {
    let (_, dataset, _folder) = simulated();
    let prototypes =
        Conditioning::Prototypes { roster: Roster::new([&PROTOTYPE.into()]), since: vec![PlayedAt::default()] };
    let (own, other) = (stream(&dataset, prototypes), stream(&dataset, Conditioning::Population));
    let from = |start| own.batches_mixed_with(&other, 0.9, count(20_000), start).map(Result::unwrap);
    // Enough to take the second stream through several windows, and into its next epoch.
    let batches: Vec<_> = from(Cursor::default()).take(7).collect();
    for pair in batches.windows(2) {
        assert_eq!(pair[1].examples.iter().filter(|example| example.slots == [11, 11]).count(), 2000);
        assert!(pair[1].examples.len() == 20_000 && from(pair[0].next).next().unwrap().examples == pair[1].examples);
    }
}

#[test]
fn enrichment_sees_only_the_prototypes_own_recent_moves() {
    let (_, dataset, _folder) = simulated();
    let recent = dataset.history(PROTOTYPE).unwrap().split_off_last(1000);
    let own: HashSet<_> =
        recent.decisions(Window::First, usize::MAX).iter().map(|each| (each.game, each.ply)).collect();
    let roster = Roster::new([&"nobody".into(), &PROTOTYPE.into()]);
    let stream =
        stream(&dataset, Conditioning::Prototypes { roster, since: vec![PlayedAt::default(), recent.start()] });
    let examples = stream.batches(count(3000), Cursor::default()).next().unwrap().unwrap().examples;
    assert!(examples.iter().all(|example| example.slots == [12, 12] && own.contains(&(example.game, example.ply))));

    let nobody = Conditioning::Prototypes { roster: Roster::default(), since: Vec::new() };
    let starved = self::stream(&dataset, nobody).batches(count(1), Cursor::default()).next().unwrap();
    assert!(matches!(starved, Err(DataError::NothingToTrainOn(_))));
}

#[test]
fn prototypes_are_the_most_frequent_of_each_bin() {
    let player = |(name, games, positions, rating): (&str, _, _, _)| PlayerSummary {
        name: name.into(),
        games,
        positions,
        rating: Rating(rating),
    };
    let players = [
        ("a", 5, 500, 1550),
        ("b", 9, 900, 1500),
        ("c", 7, 700, 1599),
        ("d", 99, 99, 1500),
        ("e", 1, 100, 800),
        ("?", 50, 5000, 2500),
    ];
    let mut frequent = MostFrequent::new(2, 100);
    players.map(player).iter().for_each(|player| frequent.offer(player));
    // Enough others that the bin is trimmed on the way, all tied with "c", who came first.
    (0..20).for_each(|_| frequent.offer(&player(("f", 7, 700, 1500))));
    let chosen = frequent.finish();
    assert_eq!(Vec::from_iter(chosen.iter().map(|player| &player.name)), ["e", "b", "c"]);
}

static GAMES_OF_ONE: LazyLock<Vec<Game>> = LazyLock::new(|| simulated().1.history(TEST_PLAYER).unwrap().into_games());

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn adapting_and_testing_share_no_game(tested in 1_usize..1200, budget in 1_usize..1200, newest_first: bool, days_merged in 1_u32..4) {
        let place = |decision: &Decision| (decision.game, decision.ply);
        let mut games = GAMES_OF_ONE.clone();
        let in_order = games.iter().flat_map(|game| game.decisions(PlyFilter::from(Filter::Default).scored_plies(game, game.side_of(TEST_PLAYER))));
        let in_order: Vec<_> = in_order.map(|decision| place(&decision)).collect();
        games.iter_mut().for_each(|game| game.played_at.date /= days_merged);
        if newest_first {
            games.reverse();
        }

        let mut earlier = History::of_player(TEST_PLAYER, games, PlyFilter::default());
        let test: Vec<_> = earlier.split_off_last(tested).decisions(Window::Recent, tested).iter().map(place).collect();
        prop_assert_eq!(&test, &in_order[in_order.len() - tested..]);
        let before = in_order.iter().position(|&(game, _)| game == test[0].0).unwrap();
        let adapted = |window| Vec::from_iter(earlier.decisions(window, budget).iter().map(place));
        prop_assert_eq!(adapted(Window::First), &in_order[..budget]);
        prop_assert_eq!(adapted(Window::Recent), &in_order[before - budget..before]);
    }
}
