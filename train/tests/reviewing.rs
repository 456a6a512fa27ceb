//! The review of simulated players, who are `starter` at one rating, with or without a planted fault.

use std::num::NonZeroUsize;

use playlike_chess::shakmaty::{ByColor, Move, Position};
use playlike_chess::tactics::{after, booty, exchange};
use playlike_chess::{Conditions, GameId, Rating, Site, Situation};
use playlike_coach::Kind;
use playlike_core::progress::Silent;
use playlike_core::seed::Seed;
use playlike_data::{Game, History, PlayedAt, Selection};
use playlike_model::MoveModel;
use playlike_regan::analysis::BuiltInSearch;
use playlike_regan::policy::Reweighting;
use playlike_regan::{Source, Valuer};
use playlike_train::models;
use playlike_train::review::Reviewer;
use rand::RngExt;
use rand::seq::IndexedRandom;

const GAMES: usize = 60;
const PLIES: usize = 50;
const RATING: Rating = Rating(1500);

/// What White may do in place of the move that was drawn.
type Fault = fn(&Situation, Move) -> Option<Move>;

fn simulate(model: &dyn MoveModel, fault: Fault, share: f64) -> History {
    let (mut rng, anyone) = (Seed(1).rng(), Reweighting::by_rating(Source::Search));
    let situation = |moves: &[Move]| Situation {
        conditions: Conditions { site: Some(Site::Lichess), ..Conditions::default() },
        ..Situation::after(Default::default(), moves, RATING, RATING)
    };
    let mut lines = vec![Vec::new(); GAMES];
    for ply in 0..PLIES {
        let playing = lines.iter_mut().map(|moves| (situation(moves), moves));
        let (situations, playing): (Vec<_>, Vec<_>) = playing.filter(|(each, _)| !each.position.is_game_over()).unzip();
        let situations = Vec::from_iter(&situations);
        let values = BuiltInSearch::default().value(&situations, &Silent).unwrap();
        let predictions = model.predict_as(None, &situations).into_iter().zip(values);
        for ((moves, situation), (plain, values)) in playing.into_iter().zip(situations).zip(predictions) {
            let prediction = anyone.apply(situation, &plain, &values);
            let &(drawn, _) = prediction.moves.choose_weighted(&mut rng, |&(_, share)| share).unwrap();
            let instead = fault(situation, drawn).filter(|_| ply % 2 == 0 && rng.random_bool(share));
            moves.push(instead.unwrap_or(drawn));
        }
    }
    let game = |(moves, id)| Game {
        id: GameId(id),
        players: ByColor { white: "ann".into(), black: "bo".into() },
        ratings: ByColor { white: RATING, black: RATING },
        played_at: PlayedAt::default(),
        site: Site::Lichess,
        speed: None,
        time_control: None,
        result: None,
        moves,
        clocks: Vec::new(),
        link: None,
    };
    History::of_player("ann", lines.into_iter().zip(0..).map(game).collect(), Selection::default().rules().filter)
}

/// The first quiet move of a piece that leaves it safe, or else that does not.
fn quiet_move(situation: &Situation, is_safe: bool) -> Option<Move> {
    let (position, legal) = (&situation.position, situation.position.legal_moves());
    let loss = |legal: Move| exchange(after(position, legal).board(), legal.to(), !position.turn());
    legal.into_iter().find(|&legal| !legal.is_capture() && if is_safe { loss(legal) == 0 } else { loss(legal) >= 3 })
}

#[test]
fn a_planted_mistake_is_named_first_and_a_player_without_one_gets_none() {
    let model = models::reference().unwrap();
    let search = &BuiltInSearch::default();
    let reviewer =
        Reviewer { reference: &*model, engine: None, search, most_games: NonZeroUsize::MAX, progress: &Silent };
    let embedding = model.adaptable().unwrap().rating_embedding(RATING);
    let spurns: Fault = |situation, drawn| quiet_move(situation, true).filter(|_| booty(drawn) >= 3);
    let hangs: Fault = |situation, _| quiet_move(situation, false);
    for (fault, share, first) in
        [(spurns, 0.25, Some(Kind::MissedCapture)), (hangs, 0.04, Some(Kind::HangingMove)), (hangs, 0.0, None)]
    {
        let review = reviewer.review(simulate(&*model, fault, share), (&*model, &embedding)).unwrap().unwrap();
        assert_eq!(review.mistakes.own.first().map(|mistake| mistake.kind), first);
    }
}
