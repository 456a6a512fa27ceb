//! The operations that have fast paths, and the switch that turns those off.

use std::fmt;
use std::sync::LazyLock;

use serde::de::{IntoDeserializer, value};
use serde::{Deserialize, Serialize};

/// Lists the operations that must not take their fast path, or says `all`.
pub const SWITCH: &str = "PLAYLIKE_DISABLE";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    Convolution,
    Linear,
    BatchNorm,
    LayerNorm,
    Gelu,
    /// With the residual sum that follows it.
    Dropout,
    Attention,
    /// Of players' embeddings, and of tokens' positions.
    Lookup,
    MovePolicy,
    CrossEntropy,
    BinaryCrossEntropy,
    GradientNorm,
    Adamw,
    /// How calls into NVIDIA's libraries are kept in order with the kernels around them.
    LibraryOrdering,
    /// How ranks sum their gradients.
    AllReduce,
    /// Where a frozen tower's outputs wait while the matcher or an embedding is trained on them.
    ResidentFeatures,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Implementation {
    /// Burn's own operations.
    Stock,
    /// playlike's own kernels.
    Fused,
    Cudnn,
    /// CubeCL's convolution on tensor cores, or its direct one where they cannot be used.
    ImplicitGemm,
    Cublaslt,
    Events,
    Synchronize,
    Nccl,
    Mpi,
    Device,
    Host,
}

impl Operation {
    pub const ALL: [Self; 16] = [
        Self::Convolution,
        Self::Linear,
        Self::BatchNorm,
        Self::LayerNorm,
        Self::Gelu,
        Self::Dropout,
        Self::Attention,
        Self::Lookup,
        Self::MovePolicy,
        Self::CrossEntropy,
        Self::BinaryCrossEntropy,
        Self::GradientNorm,
        Self::Adamw,
        Self::LibraryOrdering,
        Self::AllReduce,
        Self::ResidentFeatures,
    ];

    /// What is left when no fast path can be used.
    pub(super) fn fallback(self) -> Implementation {
        match self {
            Self::LibraryOrdering => Implementation::Synchronize,
            Self::AllReduce => Implementation::Mpi,
            Self::ResidentFeatures => Implementation::Host,
            _ => Implementation::Stock,
        }
    }

    pub fn is_disabled(self) -> bool {
        disabled().is_ok_and(|disabled| disabled.contains(&self))
    }
}

/// The operations that [`SWITCH`] names, or what is wrong with it.
pub fn disabled() -> Result<&'static [Operation], &'static str> {
    static DISABLED: LazyLock<Result<Vec<Operation>, String>> =
        LazyLock::new(|| parse_switch(&std::env::var_os(SWITCH).unwrap_or_default().to_string_lossy()));
    DISABLED.as_deref().map_err(String::as_str)
}

fn parse_switch(text: &str) -> Result<Vec<Operation>, String> {
    let named = |name: &str| match name.to_lowercase().replace('-', "_") {
        name if name == "all" => Ok(Operation::ALL.to_vec()),
        name => Operation::deserialize(name.into_deserializer()).map(|operation| vec![operation]),
    };
    let lists: Result<Vec<_>, value::Error> =
        text.split([',', ' ']).filter(|name| !name.is_empty()).map(named).collect();
    lists.map(|lists| lists.concat()).map_err(|error| format!("{SWITCH}: {error}, or `all`"))
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Implementation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_switch_takes_names_as_people_type_them_and_refuses_others() {
        assert_eq!(parse_switch(""), Ok(Vec::new()));
        assert_eq!(parse_switch("Batch-Norm, gelu,"), Ok(vec![Operation::BatchNorm, Operation::Gelu]));
        assert_eq!(parse_switch("all"), Ok(Operation::ALL.to_vec()));
        let refusal = parse_switch("gelu,cudnn").unwrap_err();
        assert!(refusal.contains("`cudnn`") && refusal.contains("`convolution`"), "{refusal}");
    }
}
