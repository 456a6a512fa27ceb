//! What every diagnostic is made of: curves that can be shown both as a plot and as a table.

use std::collections::BTreeMap;

use serde::Serialize;
use statrs::statistics::Statistics;

#[derive(Clone, Debug, Serialize)]
pub struct Diagnostic {
    pub id: &'static str,
    pub title: &'static str,
    pub definition: &'static str,
    /// What Regan reports, from other games, engines and depths.
    pub regan: &'static str,
    /// What these games show, or why they show nothing.
    pub ours: String,
    pub figures: Vec<Figure>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Figure {
    pub title: String,
    /// What the places are.
    pub across: &'static str,
    /// For places that are not numbers: the names of 0, 1, 2 and so on.
    pub categories: Vec<String>,
    /// After the point.
    pub digits: usize,
    pub look: Look,
    pub curves: Vec<Curve>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Look {
    Lines,
    Points,
    /// The curves have different units, and cannot share a plot.
    Table,
}

#[derive(Clone, Debug, Serialize)]
pub struct Curve {
    pub name: String,
    /// By place, ascending.
    pub points: Vec<(f64, Estimate)>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Estimate {
    pub value: f64,
    /// The standard error, with turns taken as independent.
    pub error: Option<f64>,
    pub count: Option<usize>,
}

impl Estimate {
    pub fn exact(value: f64) -> Self {
        Self { value, error: None, count: None }
    }

    /// `None` of no values.
    pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let values = Vec::from_iter(values);
        let error = Some(values.iter().std_dev() / (values.len() as f64).sqrt()).filter(|error| error.is_finite());
        (!values.is_empty()).then(|| Self { value: values.iter().mean(), error, count: Some(values.len()) })
    }

    /// In percent.
    pub fn share(cases: impl IntoIterator<Item = bool>) -> Option<Self> {
        Self::mean(cases.into_iter().map(percent))
    }
}

pub fn percent(case: bool) -> f64 {
    100.0 * f64::from(case)
}

/// As in `54.1 ± 1.2%`.
pub fn spelt(estimate: Option<Estimate>, digits: usize, unit: &str) -> String {
    let Some(Estimate { value, error, .. }) = estimate else { return "unknown".into() };
    format!("{value:.digits$}{}{unit}", error.map(|error| format!(" ± {error:.digits$}")).unwrap_or_default())
}

impl Curve {
    pub fn new(name: impl ToString, points: impl IntoIterator<Item = (f64, Estimate)>) -> Self {
        Self { name: name.to_string(), points: points.into_iter().collect() }
    }

    /// At the places 0, 1, 2 and so on.
    pub fn in_order(name: impl ToString, estimates: impl IntoIterator<Item = Option<Estimate>>) -> Self {
        Self::new(name, (0..).zip(estimates).filter_map(|(place, estimate)| Some((f64::from(place), estimate?))))
    }

    /// The mean of the values in each bin. Bin `k` is placed at `k * width`.
    pub fn binned(name: impl ToString, width: f64, values: impl IntoIterator<Item = (i32, f64)>) -> Self {
        let mut bins = BTreeMap::<i32, Vec<f64>>::new();
        values.into_iter().for_each(|(bin, value)| bins.entry(bin).or_default().push(value));
        Self::new(
            name,
            bins.into_iter().filter_map(|(bin, values)| Some((f64::from(bin) * width, Estimate::mean(values)?))),
        )
    }

    pub fn at(&self, place: f64) -> Option<Estimate> {
        self.points.iter().find(|(each, _)| *each == place).map(|&(_, estimate)| estimate)
    }
}

impl Figure {
    pub fn new(
        title: impl ToString,
        across: &'static str,
        digits: usize,
        curves: impl IntoIterator<Item = Curve>,
    ) -> Self {
        let curves = curves.into_iter().filter(|curve| !curve.points.is_empty()).collect();
        Self { title: title.to_string(), across, categories: Vec::new(), digits, look: Look::Lines, curves }
    }

    pub fn over(self, categories: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { categories: categories.into_iter().map(|name| name.to_string()).collect(), look: Look::Points, ..self }
    }

    pub fn shown_as(self, look: Look) -> Self {
        Self { look, ..self }
    }
}
