//! What tells one series from another, in a plot and in the text around it.

use maud::{Markup, html};

#[derive(Clone, Copy)]
pub struct Look {
    /// As `0xRRGGBB`.
    pub colour: u32,
    pub shape: Shape,
    pub dashed: bool,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Circle,
    Square,
    Triangle,
    Diamond,
}

impl Shape {
    /// Of about the area of a circle of radius 1, with y downward. A circle has none.
    pub(super) fn corners(self) -> &'static [(f64, f64)] {
        match self {
            Self::Circle => &[],
            Self::Square => &[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
            Self::Triangle => &[(0.0, -1.3), (1.25, 0.9), (-1.25, 0.9)],
            Self::Diamond => &[(0.0, -1.3), (1.25, 0.0), (0.0, 1.3), (-1.25, 0.0)],
        }
    }
}

impl Look {
    pub const fn solid(colour: u32, shape: Shape) -> Self {
        Self { colour, shape, dashed: false }
    }

    /// The marker, then `name`.
    pub fn beside(self, name: &str) -> Markup {
        let corners = Vec::from_iter(self.shape.corners().iter().map(|(x, y)| format!("{x},{y}")));
        html! {
            span.keyed {
                svg.swatch viewBox="-1.3 -1.3 2.6 2.6" fill=(format!("#{:06x}", self.colour)) aria-hidden="true" {
                    @if corners.is_empty() { circle r="1" {} } @else { polygon points=(corners.join(" ")) {} }
                }
                (name)
            }
        }
    }
}

pub fn legend(entries: impl IntoIterator<Item = Markup>) -> Markup {
    html! { ul.legend { @for entry in entries { li { (entry) } } } }
}
