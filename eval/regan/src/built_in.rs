//! The calibrations that ship with playlike, by the name of their engine.

pub struct BuiltIn {
    version: f64,
    pub json: &'static str,
}

const BUILT_IN: [BuiltIn; 2] = [
    BuiltIn { version: 15.1, json: include_str!("../../../checkpoints/regan/stockfish-15.1.json") },
    BuiltIn { version: 17.1, json: include_str!("../../../checkpoints/regan/stockfish-17.1.json") },
];

/// How far an IPR moves, in rating points, when the calibration is another version's. `docs/regan-results.md` has
/// the measurements. Before 15.1, Stockfish's centipawns were on another scale.
const OTHER_VERSION: f64 = 200.0;
const OTHER_SCALE: f64 = 600.0;

/// From an `id name`. A development build has a date in place of a number, and counts as the latest.
fn stockfish_version(engine: &str) -> Option<f64> {
    let number = engine.strip_prefix("Stockfish ")?.split(' ').next()?;
    Some(number.parse().ok().filter(|version| (1.0..100.0).contains(version)).unwrap_or(100.0))
}

/// That of the nearest version of Stockfish, or for any other engine, the first.
pub fn nearest(engine: &str) -> &'static BuiltIn {
    let distance = |each: &BuiltIn| (each.version - stockfish_version(engine).unwrap_or(0.0)).abs();
    BUILT_IN.iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).expect("there are some")
}

/// What an IPR's range gains each way, if [`nearest`] stands in for this engine's own. `None` if it cannot.
pub fn allowance(engine: &str) -> Option<f64> {
    stockfish_version(engine).map(|version| if version < BUILT_IN[0].version { OTHER_SCALE } else { OTHER_VERSION })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_stockfish_gets_the_nearest_version() {
        for (engine, version, widening) in [
            ("Stockfish 11 64 POPCNT", 15.1, Some(OTHER_SCALE)),
            ("Stockfish 16", 15.1, Some(OTHER_VERSION)),
            ("Stockfish 17", 17.1, Some(OTHER_VERSION)),
            ("Stockfish 18", 17.1, Some(OTHER_VERSION)),
            ("Stockfish dev-20250913-adfddd2c", 17.1, Some(OTHER_VERSION)),
            ("Fairy-Stockfish 14", 15.1, None),
        ] {
            assert_eq!((nearest(engine).version, allowance(engine)), (version, widening), "{engine}");
        }
    }
}
