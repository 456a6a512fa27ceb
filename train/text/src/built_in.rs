//! The model for authors that is inside the binary. Its base is not.

use playlike_llama::Adapter;

use crate::{AuthorsModel, TextError};

pub const DEFAULT_MODEL: &str = "smollm2-authors";

pub fn load() -> Result<AuthorsModel, TextError> {
    let adapter = Adapter::parse(
        include_str!("../../../checkpoints/smollm2-authors/adapter_config.json"),
        include_bytes!("../../../checkpoints/smollm2-authors/adapter_model.safetensors"),
        DEFAULT_MODEL.as_ref(),
    )?;
    let mut model = AuthorsModel::parse(
        adapter,
        include_bytes!("../../../checkpoints/smollm2-authors/authors.safetensors"),
        DEFAULT_MODEL.as_ref(),
    )?;
    model.about.license = Some(env!("CARGO_PKG_LICENSE").into());
    Ok(model)
}
