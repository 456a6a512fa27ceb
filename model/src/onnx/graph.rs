//! Building an ONNX graph by writing arithmetic.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::{Add, Div, Mul, Sub};

use playlike_nn::Weights;

use super::proto::{self, Attribute, FLOAT, INT64, Node, Port, int, ints};

/// The logit of a move that is not legal.
pub const RULED_OUT: f32 = -1e9;

pub struct Graph {
    weights: Weights,
    built: RefCell<proto::Graph>,
    names: RefCell<Vec<String>>,
    /// The weights that are in the graph already.
    placed: RefCell<HashMap<String, usize>>,
}

/// A tensor in a graph.
#[derive(Clone, Copy)]
pub struct Value<'g> {
    pub graph: &'g Graph,
    place: usize,
}

impl Graph {
    pub fn new(weights: Weights) -> Self {
        let built = proto::Graph { name: "playlike".into(), ..Default::default() }.into();
        Self { weights, built, names: Default::default(), placed: Default::default() }
    }

    pub fn finish(self) -> proto::Graph {
        self.built.into_inner()
    }

    fn value(&self, name: Option<&str>) -> Value<'_> {
        let mut names = self.names.borrow_mut();
        let place = names.len();
        names.push(name.map_or(format!("t{place}"), String::from));
        Value { graph: self, place }
    }

    /// See [`Port::new`].
    pub fn input(&self, name: &str, kind: i32, dimensions: &str) -> Value<'_> {
        self.built.borrow_mut().input.push(Port::new(name, kind, dimensions));
        self.value(Some(name))
    }

    fn constant(&self, name: Option<&str>, data_type: i32, shape: &[usize], bytes: &[u8]) -> Value<'_> {
        let (value, dims) = (self.value(name), shape.iter().map(|&size| size as i64).collect());
        let tensor = proto::Tensor { dims, data_type, name: value.name(), raw_data: bytes.into() };
        self.built.borrow_mut().initializer.push(tensor);
        value
    }

    pub fn float(&self, value: f32) -> Value<'_> {
        self.constant(None, FLOAT, &[], &value.to_le_bytes())
    }

    pub fn floats(&self, values: &[f32]) -> Value<'_> {
        self.constant(None, FLOAT, &[values.len()], bytemuck::cast_slice(values))
    }

    pub fn integers(&self, values: &[i64]) -> Value<'_> {
        self.constant(None, INT64, &[values.len()], bytemuck::cast_slice(values))
    }

    fn optional_weight(&self, layer: &str, part: &str) -> Option<Value<'_>> {
        let (name, array) = self.weights.0.get_key_value(&format!("{layer}.{part}"))?;
        let place = || self.constant(Some(name), FLOAT, &array.shape, bytemuck::cast_slice(&array.values)).place;
        Some(Value { graph: self, place: *self.placed.borrow_mut().entry(name.clone()).or_insert_with(place) })
    }

    pub fn weight(&self, layer: &str, part: &str) -> Value<'_> {
        self.optional_weight(layer, part).expect("the graph follows the network's architecture")
    }

    /// The names of `prefix.0`, `prefix.1` and so on, as far as they have the weight `part`.
    pub fn blocks(&self, prefix: &str, part: &str) -> Vec<String> {
        let names = (0_usize..).map(|number| format!("{prefix}.{number}"));
        names.take_while(|block| self.weights.0.contains_key(&format!("{block}.{part}"))).collect()
    }
}

impl<'g> Value<'g> {
    fn name(self) -> String {
        self.graph.names.borrow()[self.place].clone()
    }

    fn node(self, operator: &str, others: &[Self], attributes: &[Attribute], outputs: &[Self]) {
        let input = [self].iter().chain(others).map(|each| each.name()).collect();
        let output = outputs.iter().map(|each| each.name()).collect();
        let node = Node { input, output, op_type: operator.into(), attribute: attributes.into() };
        self.graph.built.borrow_mut().node.push(node);
    }

    pub fn with(self, operator: &str, others: &[Self], attributes: &[Attribute]) -> Self {
        let output = self.graph.value(None);
        self.node(operator, others, attributes, &[output]);
        output
    }

    pub fn apply(self, operator: &str) -> Self {
        self.with(operator, &[], &[])
    }

    pub fn output(self, name: &str, dimensions: &str) {
        self.node("Identity", &[], &[], &[self.graph.value(Some(name))]);
        self.graph.built.borrow_mut().output.push(Port::new(name, FLOAT, dimensions));
    }

    /// A 0 keeps that axis's size, and a -1 takes what is left.
    pub fn reshape(self, shape: &[i64]) -> Self {
        self.with("Reshape", &[self.graph.integers(shape)], &[])
    }

    pub fn permute(self, axes: &[i64]) -> Self {
        self.with("Transpose", &[], &[ints("perm", axes)])
    }

    pub fn unsqueeze(self, axis: i64) -> Self {
        self.with("Unsqueeze", &[self.graph.integers(&[axis])], &[])
    }

    /// Along the last axis.
    pub fn narrow(self, start: usize, length: usize) -> Self {
        let bounds = [start as i64, (start + length) as i64, -1].map(|bound| self.graph.integers(&[bound]));
        self.with("Slice", &bounds, &[])
    }

    /// Along the last axis.
    pub fn join(parts: &[Self]) -> Self {
        parts[0].with("Concat", &parts[1..], &[int("axis", -1)])
    }

    /// Keeps the axis, with a size of 1.
    pub fn sum(self, axis: i64) -> Self {
        self.with("ReduceSum", &[self.graph.integers(&[axis])], &[])
    }

    pub fn mean(self, axes: &[i64]) -> Self {
        self.with("ReduceMean", &[], &[ints("axes", axes), int("keepdims", 0)])
    }

    pub fn clamp(self, low: f32, high: f32) -> Self {
        self.with("Clip", &[low, high].map(|bound| self.graph.float(bound)), &[])
    }

    pub fn matmul(self, other: Self) -> Self {
        self.with("MatMul", &[other], &[])
    }

    /// From `[B, N, ...]` and `[B, K]` places, `[B, K, ...]`.
    pub fn pick(self, places: Self) -> Self {
        self.with("GatherND", &[places.unsqueeze(2)], &[int("batch_dims", 1)])
    }

    /// `[B, N]`, with the `[B, K]` values written at the `[B, K]` places.
    pub fn place(self, places: Self, values: Self) -> Self {
        self.with("ScatterElements", &[places, values], &[int("axis", 1)])
    }

    /// Of `[B, N]`, the places of each row's largest `count`, or of all N.
    pub fn largest(self, count: usize) -> Self {
        let count = self.apply("Shape").narrow(1, 1).with("Min", &[self.graph.integers(&[count as i64])], &[]);
        let outputs = [(); 2].map(|()| self.graph.value(None));
        self.node("TopK", &[count], &[], &outputs);
        outputs[1]
    }

    pub fn linear(self, layer: &str) -> Self {
        let product = self.matmul(self.graph.weight(layer, "weight"));
        self.graph.optional_weight(layer, "bias").map_or(product, |bias| product + bias)
    }

    pub fn conv3x3(self, layer: &str) -> Self {
        let weights = [self.graph.weight(layer, "weight")].into_iter().chain(self.graph.optional_weight(layer, "bias"));
        self.with("Conv", &Vec::from_iter(weights), &[ints("pads", &[1; 4])])
    }

    /// This and batch norm have our epsilon by default.
    pub fn layer_norm(self, layer: &str) -> Self {
        self.with("LayerNormalization", &["gamma", "beta"].map(|part| self.graph.weight(layer, part)), &[])
    }

    pub fn batch_norm(self, layer: &str) -> Self {
        let parts = ["gamma", "beta", "running_mean", "running_var"];
        self.with("BatchNormalization", &parts.map(|part| self.graph.weight(layer, part)), &[])
    }

    pub fn gelu(self) -> Self {
        self * ((self / std::f32::consts::SQRT_2).apply("Erf") + 1.0) / 2.0
    }
}

macro_rules! arithmetic {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Value<'_> {
            type Output = Self;
            fn $method(self, other: Self) -> Self {
                self.with(stringify!($operator), &[other], &[])
            }
        }

        impl $operator<f32> for Value<'_> {
            type Output = Self;
            fn $method(self, other: f32) -> Self {
                self.$method(self.graph.float(other))
            }
        }
    )*};
}

arithmetic!(Add add, Sub sub, Mul mul, Div div);
