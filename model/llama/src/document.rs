//! A JSON file of settings, as Hugging Face's libraries write them.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::LlamaError;

/// Above the vocabulary and the widths of any released model.
const LARGEST_SIZE: usize = 1 << 22;

pub struct Document {
    pub path: PathBuf,
    pub keys: Map<String, Value>,
}

impl Document {
    pub fn read(path: &Path) -> Result<Self, LlamaError> {
        Self::parse(&playlike_core::text::read_text(path)?, path)
    }

    /// A key whose value is null counts as absent.
    pub fn parse(text: &str, path: &Path) -> Result<Self, LlamaError> {
        let mut keys: Map<_, _> = serde_json::from_str(text).map_err(|error| LlamaError::unreadable(path, error))?;
        keys.retain(|_, value| !value.is_null());
        Ok(Self { path: path.into(), keys })
    }

    /// The object at `key`, which is empty if there is none.
    pub fn table(&self, key: &str) -> Result<Self, LlamaError> {
        Ok(Self { path: self.path.clone(), keys: self.optional(key)?.unwrap_or_default() })
    }

    pub fn optional<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, LlamaError> {
        let value = self.keys.get(key).filter(|value| !value.is_null());
        value.map(T::deserialize).transpose().map_err(|error| self.damaged(format!("`{key}`: {error}")))
    }

    pub fn required<T: DeserializeOwned>(&self, key: &str) -> Result<T, LlamaError> {
        self.optional(key)?.ok_or_else(|| self.damaged(format!("it has no `{key}`")))
    }

    pub fn size(&self, key: &str) -> Result<usize, LlamaError> {
        let size = self.required(key)?;
        self.ensure((1..=LARGEST_SIZE).contains(&size), format!("`{key}` is not from 1 to {LARGEST_SIZE}"))?;
        Ok(size)
    }

    pub fn size_or(&self, key: &str, default: usize) -> Result<usize, LlamaError> {
        if self.keys.contains_key(key) { self.size(key) } else { Ok(default) }
    }

    pub fn positive(&self, key: &str, default: Option<f64>) -> Result<f64, LlamaError> {
        let number = self.optional(key)?.or(default).map_or_else(|| self.required(key), Ok)?;
        self.ensure(number > 0.0, format!("`{key}` is not above 0"))?;
        Ok(number)
    }

    /// Refuses any value of `key` but this one.
    pub fn only(&self, key: &str, implemented: impl Into<Value>) -> Result<(), LlamaError> {
        match (self.keys.get(key), implemented.into()) {
            (Some(value), implemented) if *value != implemented => {
                Err(self.refusal(key, format!("only {implemented}")))
            }
            _ => Ok(()),
        }
    }

    pub fn refusal(&self, key: &str, instead: impl std::fmt::Display) -> LlamaError {
        let value = self.keys.get(key).map(Value::to_string).unwrap_or_default();
        LlamaError::not_implemented(&self.path, format!("`{key}` = {value:.200}"), instead)
    }

    pub fn ensure(&self, holds: bool, otherwise: impl std::fmt::Display) -> Result<(), LlamaError> {
        if holds { Ok(()) } else { Err(self.damaged(otherwise)) }
    }

    fn damaged(&self, detail: impl std::fmt::Display) -> LlamaError {
        LlamaError::unreadable(&self.path, detail)
    }
}
