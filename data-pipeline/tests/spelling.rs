//! Random games, written in random legal spellings, must come back as they were.

use playlike_chess::Clock;
use playlike_core::seed::Seed;
use playlike_data::pgn::parse_games;
use playlike_data::{Game, Rules};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_chacha::ChaCha8Rng;
use shakmaty::san::SanPlus;
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Color, Move, Position, Role};

const NAMES: [&str; 6] = ["Ann", "O'Neil, {J}; 1-0", "The \"Rook\"] Man", "C:\\chess\\", "Müller (NED)", "[x] 100%"];
const ASIDES: [&str; 12] = [
    "{ good }",
    "{a\n\nb ( ; \"c\" 1-0}",
    "{ from\n[Event \"Other\"]\n1. d4 }",
    "{[%eval #-4] [%emt 0:0:4]}",
    "; to the line's end { ( 0-1\n",
    "\n% escaped e4 {\n",
    "$14",
    "!?",
    "+-",
    "()",
    "(1. Zz9 {)} (2... -- $1) 1/2-1/2)",
    "({[%clk 9:09:09]})",
];

#[derive(Debug, PartialEq)]
struct Facts {
    names: [String; 2],
    ratings: [u16; 2],
    date: u32,
    result: &'static str,
    moves: Vec<Move>,
    clocks: Vec<Option<Clock>>,
}

impl Facts {
    fn random(rng: &mut ChaCha8Rng) -> Self {
        let (mut position, mut moves) = (Chess::default(), Vec::new());
        for _ in 0..rng.random_range(12..200) {
            // Random play seldom castles or promotes.
            let appeal = |played: &Move| {
                if played.is_castle() || played.is_en_passant() {
                    50
                } else {
                    1 + 2 * u8::from(played.role() == Role::Pawn)
                }
            };
            let Ok(&played) = position.legal_moves().choose_weighted(rng, |played| u32::from(appeal(played))) else {
                break;
            };
            position.play_unchecked(played);
            moves.push(played);
        }
        if moves.len() < 12 {
            return Self::random(rng);
        }
        let clocked = if rng.random() { moves.len() } else { 0 };
        Self {
            names: [(); 2].map(|()| NAMES.choose(rng).unwrap().to_string()),
            ratings: [(); 2].map(|()| rng.random_range(400..3300)),
            date: rng.random_range(1850..2100) * 10_000 + rng.random_range(1..=12) * 100 + rng.random_range(1..=28),
            result: ["1-0", "0-1", "1/2-1/2", "*"].choose(rng).unwrap(),
            clocks: (0..clocked).map(|_| Some(Clock(100 * rng.random_range(301..80_000)))).collect(),
            moves,
        }
    }

    fn of(game: Game) -> Self {
        Self {
            names: [game.players.white, game.players.black],
            ratings: [game.ratings.white.0, game.ratings.black.0],
            date: game.played_at.date,
            result: game.result.map_or("*", |result| result.as_str()),
            moves: game.moves,
            clocks: game.clocks,
        }
    }

    fn tags(&self, rng: &mut ChaCha8Rng) -> String {
        let (year, month, day) = (self.date / 10_000, self.date / 100 % 100, self.date % 100);
        let month_name = &"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * month as usize - 3..][..3];
        let dates = [
            format!("{year}.{month:02}.{day:02}"),
            format!("{year}-{month}-{day}"),
            format!("{year}{month:02}{day:02}"),
            format!("{day:02}.{month:02}.{year}"),
            format!("{month_name} {day}, {year}"),
        ];
        let mut tags = [
            ("Event", "?".into()),
            ("White", self.names[0].clone()),
            ("Black", self.names[1].clone()),
            ("WhiteElo", self.ratings[0].to_string()),
            ("BlackElo", self.ratings[1].to_string()),
            (*["Date", "UTCDate"].choose(rng).unwrap(), dates.choose(rng).unwrap().clone()),
            ("Result", self.result.into()),
        ];
        tags.shuffle(rng);
        let tag = |(name, value): (&str, String)| {
            let [a, b, c, d] = [(); 4].map(|()| *["", "", " ", "\t", "\n", "\n\n"].choose(rng).unwrap());
            format!("[{a}{name}{b}\"{}\"{c}]{d}", value.replace('\\', "\\\\").replace('"', "\\\""))
        };
        tags.map(tag).concat()
    }

    fn movetext(&self, rng: &mut ChaCha8Rng) -> Vec<String> {
        let (mut position, mut tokens) = (Chess::default(), Vec::new());
        for (ply, &played) in self.moves.iter().enumerate() {
            let dots = if position.turn() == Color::White { [".", ".", ""] } else { ["...", ". ...", "…"] };
            tokens
                .extend(rng.random::<bool>().then(|| format!("{}{}", position.fullmoves(), dots.choose(rng).unwrap())));
            tokens.push(spell(played, &position, rng));
            position.play_unchecked(played);
            let mut notes = Vec::from_iter(rng.random_ratio(1, 5).then(|| ASIDES.choose(rng).unwrap().to_string()));
            notes.extend(self.clocks.get(ply).map(|clock| spell_clock(clock.unwrap(), rng)));
            notes.shuffle(rng);
            tokens.extend(notes);
        }
        tokens.push(if rng.random() { self.result.replace("1/2", "½") } else { self.result.into() });
        tokens
    }
}

fn spell(played: Move, position: &Chess, rng: &mut ChaCha8Rng) -> String {
    let (san, uci) =
        (SanPlus::from_move(position.clone(), played).to_string(), UciMove::from_standard(played).to_string());
    let piece = if played.role() == Role::Pawn { String::new() } else { played.role().upper_char().into() };
    let figurines = "KQRBN".chars().zip(["♔", "♕", "♖", "♗", "♞"]);
    let spellings = [
        san.replace(['+', '#', '='], ""),
        san.replace('x', ""),
        san.replace('O', "0") + "?!",
        san.clone() + if played.is_en_passant() { " e.p." } else { "" },
        figurines.fold(san.clone(), |san, (letter, figurine)| san.replace(letter, figurine)),
        format!(
            "{piece}{}{}{}{}",
            &uci[..2],
            if played.is_capture() { 'x' } else { '-' },
            &uci[2..4],
            uci[4..].to_uppercase()
        ),
        uci,
        san,
    ];
    spellings.choose(rng).unwrap().clone()
}

fn spell_clock(Clock(left): Clock, rng: &mut ChaCha8Rng) -> String {
    let (minutes, seconds, tenths) = (left / 60_000, left / 1000 % 60, left / 100 % 10);
    let tenths = if tenths == 0 { String::new() } else { format!(".{tenths}") };
    match rng.random_range(0..3) {
        0 => format!("{{ [%clk {}:{:02}:{seconds:02}{tenths}] }}", minutes / 60, minutes % 60),
        1 => format!("{{[%eval 0.2][%clk\n{minutes}:{seconds:02}{tenths}] fast}}"),
        _ => format!("{{[%clk {:02}:{}:{seconds}{tenths}]}}", minutes / 60, minutes % 60),
    }
}

/// With no space at all, where the tokens allow it.
fn join(tokens: &[String], rng: &mut ChaCha8Rng) -> String {
    tokens.iter().fold(String::new(), |text, token| {
        let needs_none = text.ends_with(['}', ')']) || token.starts_with(['{', '(', '$', ';']);
        let gaps = ["", " ", " ", "  ", "\t", "\n", "\n\n", "\u{a0}"];
        text + gaps[rng.random_range(usize::from(!needs_none)..gaps.len())] + token
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn games_come_back_from_any_spelling(seed: u64, count in 1_usize..5, line_end in "\n|\r\n|\r") {
        let rng = &mut Seed(seed).rng();
        let games = Vec::from_iter((0..count).map(|_| Facts::random(rng)));
        let mut text = String::new();
        for game in &games {
            text += ["", " ", "\n", "\n\n\u{feff}", "\n\nGame 2\n", "\n; note\n"].choose(rng).unwrap();
            text += &(game.tags(rng) + &join(&game.movetext(rng), rng));
        }
        let read = parse_games(&text.replace('\n', &line_end), &Rules::default()).unwrap();
        let read = Vec::from_iter(read.into_iter().map(|game| game.map(Facts::of)));
        prop_assert!(read == Vec::from_iter(games.into_iter().map(Ok)), "{:?}\n{text}", read.iter().find(|game| game.is_err()));
    }

    #[test]
    fn a_lost_or_garbled_move_never_gives_another_game(seed: u64, lost in 1_usize..4, garbage in "|[SLTD]f3|Nf|9e|\\}|\\{|\\(|%|\\*|�") {
        let rng = &mut Seed(seed).rng();
        let game = Facts::random(rng);
        let mut position = Chess::default();
        let mut moves = Vec::from_iter(game.moves.iter().map(|&played| SanPlus::from_move_and_play_unchecked(&mut position, played).to_string()));
        // Nothing can show that the very last moves are missing.
        let first = rng.random_range(0..moves.len() - lost - 2);
        moves[first..first + lost].fill(garbage);
        let numbered = moves.chunks(2).zip(1..).map(|(pair, number)| format!("{number}. {} ", pair.join(" ")));
        let text = game.tags(rng) + &String::from_iter(numbered) + game.result;
        let read = parse_games(&text, &Rules::default()).unwrap();
        prop_assert!(!read.is_empty() && read.iter().all(Result::is_err), "{text}");
    }
}
