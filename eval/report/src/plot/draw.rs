//! Drawing a [`Plot`] with plotters.
//!
//! plotters rounds to whole units, which makes lines ragged, so a unit here is about a third of a
//! pixel on the screen.

use std::io;

use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::axis::{Axis, shortened};
use super::{Across, Guide, Marks, Plot, Point, Series};

type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<io::Error>>;
type Pixel = (i32, i32);

const PLOT_SIZE: (u32, u32) = (1320, 900);
const MAP_SIZE: (u32, u32) = (1800, 1300);
const FONT: (&str, u32) = ("sans-serif", 48);
const LETTER_WIDTH: usize = 25;
const LONGEST_LABEL: usize = 16;
const INK: RGBColor = RGBColor(0x1c, 0x23, 0x30);
const MUTED: RGBColor = RGBColor(0x5a, 0x63, 0x72);
const RULE: RGBColor = RGBColor(0xe4, 0xe7, 0xec);

/// `plot` must have a point, and only finite ones.
pub fn svg(plot: &Plot) -> String {
    let size = if matches!(plot.across, Across::Map) { MAP_SIZE } else { PLOT_SIZE };
    let mut svg = String::new();
    draw(plot, SVGBackend::with_string(&mut svg, size).into_drawing_area()).expect("writing to a string cannot fail");
    svg
}

fn axes(plot: &Plot) -> (Axis, Axis) {
    let points = || plot.series.iter().flat_map(|series| &series.points);
    let (guide_x, guide_y): (&[f64], &[f64]) = match plot.guide {
        None => (&[], &[]),
        Some(Guide::Zero) => (&[], &[0.0]),
        Some(Guide::Diagonal) => (&[0.0, 100.0], &[0.0, 100.0]),
    };
    let across = match &plot.across {
        Across::Categories(_, names) => Axis::of_categories(names),
        Across::Numbers(_) | Across::Map => Axis::around(points().map(|point| point.x).chain(guide_x.iter().copied())),
    };
    let heights = points().flat_map(|point| point.whisker.into_iter().flatten().chain([point.y]));
    (across, Axis::around(heights.chain(guide_y.iter().copied())))
}

fn draw(plot: &Plot, canvas: Canvas) -> Drawn {
    let (across, up) = axes(plot);
    let title = match &plot.across {
        Across::Numbers(title) => Some(title.to_string()),
        Across::Categories(title, _) => Some(shortened(title, 44)),
        Across::Map => None,
    };
    let mut frame = ChartBuilder::on(&canvas);
    frame.margin_top(24).margin_right(50);
    if title.is_some() {
        frame.x_label_area_size(130).y_label_area_size((40 + LETTER_WIDTH * up.longest_label()) as u32);
    }
    let mut chart = frame.build_cartesian_2d(across, up)?;
    if let Some(title) = title {
        let mut mesh = chart.configure_mesh();
        mesh.disable_x_mesh().bold_line_style(RULE.stroke_width(3)).axis_style(MUTED.stroke_width(2));
        mesh.set_all_tick_mark_size(10).label_style(FONT.into_font().color(&MUTED)).x_desc(title).draw()?;
    }

    let pixel = |x: f64, y: f64| chart.backend_coord(&(x, y));
    let guide = plot.guide.map(|guide| match guide {
        Guide::Zero => [pixel(chart.x_range().start, 0.0), pixel(chart.x_range().end, 0.0)],
        Guide::Diagonal => [pixel(0.0, 0.0), pixel(100.0, 100.0)],
    });
    if let Some(ends) = guide {
        canvas.draw(&PathElement::new(ends, MUTED.stroke_width(3)))?;
    }
    for series in &plot.series {
        draw_series(&canvas, series, &pixel)?;
    }
    draw_labels(&canvas, &plot.labels, &pixel)?;
    canvas.present()
}

fn draw_series(canvas: &Canvas, Series { look, marks, points }: &Series, pixel: &dyn Fn(f64, f64) -> Pixel) -> Drawn {
    let [_, red, green, blue] = look.colour.to_be_bytes();
    let colour = RGBColor(red, green, blue);
    let centres = Vec::from_iter(points.iter().map(|point| pixel(point.x, point.y)));

    if matches!(marks, Marks::Line | Marks::LineAndMarkers) {
        let stroke = colour.stroke_width(4);
        if look.dashed {
            canvas.draw(&DashedPathElement::new(centres.iter().copied(), 18, 14, stroke))?;
        } else {
            canvas.draw(&PathElement::new(centres.clone(), stroke))?;
        }
    }
    for point in points {
        if let Some(ends) = point.whisker {
            canvas.draw(&PathElement::new(ends.map(|y| pixel(point.x, y)), colour.mix(0.6).stroke_width(4)))?;
        }
    }
    let (radius, fill) = match marks {
        Marks::Line if centres.len() > 1 => return Ok(()),
        Marks::Specks => (8.0, colour.mix(0.45).filled()),
        _ => (12.0, colour.filled()),
    };
    for (x, y) in centres {
        let corner = |&(dx, dy): &(f64, f64)| (x + (radius * dx).round() as i32, y + (radius * dy).round() as i32);
        match look.shape.corners() {
            [] => canvas.draw(&Circle::new((x, y), radius as i32, fill))?,
            corners => canvas.draw(&Polygon::new(Vec::from_iter(corners.iter().map(corner)), fill))?,
        }
    }
    Ok(())
}

/// Each goes above its point, inside the canvas. One that would cover another is left out.
fn draw_labels(canvas: &Canvas, labels: &[(Point, String)], pixel: &dyn Fn(f64, f64) -> Pixel) -> Drawn {
    const HEIGHT: i32 = 40;
    let canvas_width = canvas.dim_in_pixel().0 as i32;
    let style = (FONT.0, HEIGHT).into_font().color(&INK).pos(Pos::new(HPos::Center, VPos::Center));
    let mut taken: Vec<(Pixel, i32)> = Vec::new();
    for (point, label) in labels {
        let (label, (x, y)) = (shortened(label, LONGEST_LABEL), pixel(point.x, point.y));
        let reach = HEIGHT / 4 * label.chars().count() as i32;
        let (x, y) = (x.clamp(reach, canvas_width - reach), y - HEIGHT);
        if taken
            .iter()
            .all(|&(other, other_reach)| (x - other.0).abs() > reach + other_reach || (y - other.1).abs() > HEIGHT)
        {
            taken.push(((x, y), reach));
            canvas.draw(&Text::new(label, (x, y), &style))?;
        }
    }
    Ok(())
}
