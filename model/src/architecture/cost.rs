//! What a network of given sizes costs, and the limit on that.

use playlike_chess::{MoveIndex, SideInfo};
use playlike_nn::{TransformerSizes, within_limit};

use super::{Architecture, Tokenisation};

impl Architecture {
    /// Refuses sizes that could not be built, before any memory is taken.
    pub fn check(&self) -> Result<(), String> {
        self.backbone_config().check()?;
        if (self.conditions || self.wdl) && self.tokens != Tokenisation::Squares {
            return Err("`conditions` and `wdl` need `tokens = \"squares\"`".into());
        }
        let heads = self.transformer.width.wide() * (self.value_hidden.wide() + self.channels() as u128);
        let transformer = self.transformer.matrix_entries(2 * self.embedding.wide());
        within_limit(self.backbone().multiplications / 64 + heads + transformer + self.entries_for_a_move())
    }

    /// The multiplications of one position's forward pass, with each convolution done directly. Those of
    /// a frozen backbone are left out.
    pub fn multiplications(&self) -> u128 {
        let (tokens, patch) = (self.patches().0 as u128, self.patches().1 as u128);
        let TransformerSizes { width, blocks, heads, head_width, .. } = self.transformer;
        let inner = blocks.wide() * heads.wide() * head_width.wide();
        let per_token = patch * width.wide() + self.transformer.matrix_entries(0) + 2 * tokens * inner;
        let policy = match self.tokens {
            Tokenisation::Channels => width.wide() * (MoveIndex::COUNT + SideInfo::COUNT) as u128,
            Tokenisation::Squares => 64 * self.entries_for_a_move(),
        };
        self.backbone().multiplications
            + tokens * per_token
            + 2 * self.embedding.wide() * inner
            + width.wide() * self.value_hidden.wide()
            + policy
    }

    /// Of the matrices of the from-square by to-square policy.
    fn entries_for_a_move(&self) -> u128 {
        let (hidden, features) = (self.policy_hidden.wide(), self.features_of_a_move() as u128);
        let entries =
            (hidden + features) * (hidden + self.embedding.wide()) + 2 * self.transformer.width.wide() * hidden;
        if self.tokens == Tokenisation::Squares { entries } else { 0 }
    }

    /// At least this many numbers are kept from one position's forward pass for its backward pass.
    pub fn activations(&self) -> u128 {
        let policy = if self.tokens == Tokenisation::Squares { 6 * 64 * self.policy_hidden.wide() } else { 0 };
        self.backbone().activations + self.patches().0 as u128 * self.transformer.activations() + policy
    }
}
