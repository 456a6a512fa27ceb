use playlike_chess::{Decision, GameId, MoveIndex, Planes, Prediction, SideInfo, Situation};

/// A position with all of its labels, kept as bits until it becomes a tensor.
#[derive(Clone, Debug, PartialEq)]
pub struct Example {
    pub situation: Situation,
    pub planes: Planes,
    /// Embedding rows for the mover's and the opponent's slot. The rating bins come before the prototypes.
    pub slots: [u32; 2],
    pub played: MoveIndex,
    pub side_info: SideInfo,
    pub outcome: Option<i8>,
    /// What a teacher predicts here, if a stage has asked one.
    pub teacher: Option<Prediction>,
    pub game: GameId,
    pub ply: u16,
}

impl Example {
    pub fn new(decision: &Decision, slots: [u32; 2]) -> Self {
        let position = &decision.situation.position;
        Self {
            situation: decision.situation.clone(),
            planes: Planes::new(position),
            slots,
            played: decision.move_index(),
            side_info: SideInfo::new(position, decision.played),
            outcome: decision.outcome,
            teacher: None,
            game: decision.game,
            ply: decision.ply,
        }
    }
}
