//! Pictures of fields against time: one panel a field, over one time axis.

mod axis;
mod trace;

use anyhow::{Context, Result, anyhow};
use plotters::coord::Shift;
use plotters::prelude::*;

use self::axis::Axis;
pub use self::axis::Scale;
use self::trace::Shape;
pub use self::trace::Trace;
use crate::report::printable;

const FONT: (&str, u32) = ("sans-serif", 15);
const COLOURS: [RGBColor; 4] =
    [RGBColor(0, 104, 170), RGBColor(200, 85, 0), RGBColor(0, 135, 95), RGBColor(150, 70, 150)];
const GAP: RGBColor = RGBColor(250, 215, 215);
const GRID: RGBColor = RGBColor(228, 228, 228);
/// The height of the time axis's labels and caption.
const FOOT: u32 = 48;
/// Values are cut to this, so that the distance between two is finite.
const HUGE: f64 = 1e300;

/// A picture that is ready to draw.
pub struct Plot {
    size: (u32, u32),
    axis: Axis,
    caption: String,
    panels: Vec<(String, Shape)>,
}

impl Plot {
    /// Lays out named traces against the field `time`. There must be at least one point.
    pub fn new(
        mut traces: Vec<(String, Trace)>,
        (time, scale): (&str, Scale),
        (width, panel_height): (u32, u32),
    ) -> Result<Self> {
        let size = (width, panel_height * traces.len() as u32 + FOOT);
        let spans = traces.iter_mut().filter_map(|(_, trace)| trace.span());
        let span = spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let span = span.context("there is no value to plot")?;
        let column = span.1.abs_diff(span.0) / u64::from(size.0);
        let axis = Axis::new(span, scale, (u64::from(size.0) / 140).max(2));
        let panels =
            traces.into_iter().map(|(name, trace)| (printable(&name), trace.shape(column)));
        Ok(Self { size, caption: axis.caption(&printable(time)), axis, panels: panels.collect() })
    }

    /// The picture as an SVG file.
    pub fn svg(&self) -> Result<Vec<u8>> {
        let mut svg = String::new();
        self.draw(&SVGBackend::with_string(&mut svg, self.size).into_drawing_area())?;
        Ok(svg.into_bytes())
    }

    /// The picture as a PNG file.
    pub fn png(&self) -> Result<Vec<u8>> {
        let (width, height) = self.size;
        let mut pixels = vec![0; width as usize * height as usize * 3];
        self.draw(&BitMapBackend::with_buffer(&mut pixels, self.size).into_drawing_area())?;
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, width, height);
        encoder.set_color(png::ColorType::Rgb);
        encoder.write_header()?.write_image_data(&pixels)?;
        Ok(file)
    }

    fn draw<B: DrawingBackend<ErrorType: 'static>>(
        &self,
        page: &DrawingArea<B, Shift>,
    ) -> Result<()> {
        // The font is built in, so that a picture is the same on a machine that has none.
        plotters::style::register_font(FONT.0, FontStyle::Normal, dejavu::sans::regular())
            .map_err(|_| anyhow!("the built-in font is damaged"))?;
        page.fill(&WHITE)?;
        let count = self.panels.len() as u32;
        let breaks: Vec<u32> = (1..count).map(|i| i * (self.size.1 - FOOT) / count).collect();
        let areas = page.split_by_breakpoints([0u32; 0], breaks);
        for (i, (area, (name, shape))) in areas.iter().zip(&self.panels).enumerate() {
            let colour = COLOURS[i % COLOURS.len()];
            let (y_axis, factor) =
                value_axis(shape, (u64::from(area.dim_in_pixel().1) / 24).clamp(3, 6));
            let place = |&(at, value): &(i64, f64)| {
                (at, (value.clamp(-HUGE, HUGE) * factor).round() as i64)
            };
            let mut chart = ChartBuilder::on(area)
                .margin_top(10)
                .margin_left(6)
                .margin_right(44)
                .x_label_area_size(if i + 1 == areas.len() { FOOT } else { 0 })
                .y_label_area_size(84)
                .build_cartesian_2d(self.axis.clone(), y_axis.clone())?;
            let values = chart.y_range();
            let shade = |&(start, end): &(i64, i64)| {
                Rectangle::new([(start, values.start), (end, values.end)], GAP.filled())
            };
            chart
                .configure_mesh()
                .light_line_style(TRANSPARENT)
                .bold_line_style(GRID)
                .label_style(FONT)
                .y_label_formatter(&|&at| y_axis.label(at))
                .x_label_formatter(&|&at| self.axis.label(at))
                .y_desc(name)
                .x_desc(&self.caption)
                .draw()?;
            chart.draw_series(shape.gaps.iter().map(shade))?;
            // The outline keeps a gap of less than a pixel in sight.
            let edge = |&(at, _): &(i64, i64)| {
                PathElement::new([(at, values.start), (at, values.end)], GAP)
            };
            chart.draw_series(shape.gaps.iter().map(edge))?;
            let line = |points: &Vec<_>| {
                PathElement::new(points.iter().map(place).collect::<Vec<_>>(), colour)
            };
            chart.draw_series(shape.lines.iter().map(line))?;
            // A line that is too short to see gets a dot.
            let stubs = shape.lines.iter().filter(|points| points.len() <= 4).flatten();
            chart.draw_series(stubs.map(|point| Circle::new(place(point), 2, colour.filled())))?;
        }
        Ok(page.present()?)
    }
}

/// The vertical axis, with a margin, and the factor that turns a value into a place on it.
fn value_axis(shape: &Shape, marks: u64) -> (Axis, f64) {
    let values = || shape.lines.iter().flatten().map(|point| point.1.clamp(-HUGE, HUGE));
    let low = values().reduce(f64::min).unwrap_or(0.0);
    let high = values().reduce(f64::max).unwrap_or(0.0);
    let margin = if high > low { (high - low) / 16.0 } else { 1.0 };
    let margin = margin.max(low.abs().max(high.abs()) * 1e-9).max(1e-200);
    let factor = 10f64.powi(3 - margin.log10().floor() as i32);
    let span = (((low - margin) * factor) as i64, ((high + margin) * factor) as i64);
    (Axis::new(span, Scale::Number(factor), marks), factor)
}
