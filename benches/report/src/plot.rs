//! Line plots, as SVG files beside the page.

use plotters::prelude::*;

use crate::page::DOCS_DIRECTORY;

/// Colours that colour-blind readers can distinguish.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(86, 180, 233),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(90, 90, 90),
];

pub struct Plot {
    pub file: &'static str,
    pub title: &'static str,
    pub axes: [&'static str; 2],
    /// Turns a position on the horizontal axis into its label.
    pub label: fn(&f64) -> String,
    pub lines: Vec<(String, Vec<(f64, f64)>)>,
}

/// Formats a label of an axis whose positions are logarithms.
pub fn format_power_of_ten(exponent: &f64) -> String {
    let is_integer = (exponent - exponent.round()).abs() < 1e-6;
    if is_integer {
        crate::page::format_count(10f64.powf(*exponent).round() as usize)
    } else {
        String::new()
    }
}

impl Plot {
    pub fn add_point(&mut self, line: &str, x: f64, y: f64) {
        match self.lines.iter_mut().find(|(name, _)| name == line) {
            Some((_, points)) => points.push((x, y)),
            None => self.lines.push((line.into(), vec![(x, y)])),
        }
    }

    /// Returns the Markdown that shows it.
    pub fn draw(self) -> String {
        let points = || self.lines.iter().flat_map(|(_, points)| points);
        let xs = points()
            .fold(f64::MAX..f64::MIN, |range, (x, _)| range.start.min(*x)..range.end.max(*x));
        // The legend overlaps the upper half of the left quarter.
        let legend_end = xs.start + (xs.end - xs.start) / 4.0;
        let height = |(x, y): &(f64, f64)| y * if *x < legend_end { 1.8 } else { 1.1 };
        let top = points().map(height).fold(0.0, f64::max);

        std::fs::create_dir_all(format!("{DOCS_DIRECTORY}/plots")).unwrap();
        let path = format!("{DOCS_DIRECTORY}/plots/{}.svg", self.file);
        let area = SVGBackend::new(&path, (760, 420)).into_drawing_area();
        area.fill(&WHITE).unwrap();
        let mut chart = ChartBuilder::on(&area)
            .caption(self.title, ("sans-serif", 20))
            .margin(12)
            .margin_right(30)
            .x_label_area_size(44)
            .y_label_area_size(52)
            .build_cartesian_2d(xs, 0.0..top)
            .unwrap();
        (chart.configure_mesh().max_light_lines(0).label_style(("sans-serif", 15)))
            .x_desc(self.axes[0])
            .y_desc(self.axes[1])
            .x_label_formatter(&self.label)
            .y_label_formatter(&|y| format!("{y:.0}"))
            .draw()
            .unwrap();
        for ((name, points), colour) in self.lines.into_iter().zip(COLOURS) {
            let style = colour.stroke_width(2);
            (chart.draw_series(LineSeries::new(points, style)).unwrap().label(name))
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
        }
        (chart.configure_series_labels().position(SeriesLabelPosition::UpperLeft))
            .background_style(WHITE.mix(0.9))
            .label_font(("sans-serif", 15))
            .draw()
            .unwrap();
        area.present().unwrap();
        format!("![{}](plots/{}.svg)\n\n", self.title, self.file)
    }
}
