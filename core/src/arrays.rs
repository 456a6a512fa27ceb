//! Arrays on their way to another program.

/// The last axis varies fastest.
pub struct NamedArray {
    pub name: &'static str,
    pub shape: Vec<usize>,
    pub values: Values,
}

pub enum Values {
    F32(Vec<f32>),
    I64(Vec<i64>),
    U64(Vec<u64>),
    Bool(Vec<bool>),
}

macro_rules! values_from {
    ($($variant:ident: $item:ty),*) => {
        $(impl From<Vec<$item>> for Values {
            fn from(values: Vec<$item>) -> Self {
                Self::$variant(values)
            }
        })*
    };
}

values_from!(F32: f32, I64: i64, U64: u64, Bool: bool);

impl Values {
    pub fn count(&self) -> usize {
        match self {
            Self::F32(values) => values.len(),
            Self::I64(values) => values.len(),
            Self::U64(values) => values.len(),
            Self::Bool(values) => values.len(),
        }
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::F32(values) => bytemuck::cast_slice(values),
            Self::I64(values) => bytemuck::cast_slice(values),
            Self::U64(values) => bytemuck::cast_slice(values),
            Self::Bool(values) => bytemuck::cast_slice(values),
        }
    }
}
