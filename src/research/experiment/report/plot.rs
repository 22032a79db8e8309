//! Plots as SVG that needs no style sheet, so that it looks the same in the report and in a paper.

use super::table::escape;

/// Okabe and Ito's colours, which colour-blind readers can tell apart, and then more for long legends.
const COLOURS: [&str; 15] = [
    "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#f0e442", "#333333", "#882255", "#999999",
    "#332288", "#999933", "#44aa99", "#ddcc77", "#aa4499",
];
const GREY: &str = "#999999";
const GRID: &str = "#e4e4e4";

/// About the width of a character.
const LETTER: f64 = 6.6;

/// The edges of the area within the axes.
const TOP: f64 = 34.0;
const LEFT: f64 = 66.0;

fn colour(index: usize) -> &'static str {
    COLOURS[index % COLOURS.len()]
}

/// Maps an interval of values to one of coordinates.
fn scale([low, high]: [f64; 2], [start, end]: [f64; 2]) -> impl Fn(f64) -> f64 {
    move |value| start + (value - low) / (high - low) * (end - start)
}

fn range(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], value| [low.min(value), high.max(value)])
}

/// Round values with their labels, of which the first is at most `low` and the last at least `high`.
fn ticks([low, high]: [f64; 2]) -> Vec<(f64, String)> {
    let rough = (high - low).max(1e-3) / 5.0;
    let power = 10f64.powf(rough.log10().floor());
    let step = [1.0, 2.0, 5.0].map(|digit| digit * power).into_iter().find(|&it| it >= rough).unwrap_or(10.0 * power);
    let decimals = (-step.log10()).ceil().max(0.0) as usize;
    let first = (low / step).floor() as i64;
    let values = (first..=((high / step).ceil() as i64).max(first + 1)).map(|index| index as f64 * step);
    values.map(|value| (value, format!("{value:.decimals$}"))).collect()
}

fn ends(ticks: &[(f64, String)]) -> [f64; 2] {
    range(ticks.iter().map(|tick| tick.0))
}

fn widest<'a>(texts: impl Iterator<Item = &'a str>) -> f64 {
    texts.map(|text| text.chars().count()).max().unwrap_or(0) as f64 * LETTER
}

#[derive(Default)]
struct Canvas(String);

impl Canvas {
    fn text(&mut self, [x, y]: [f64; 2], anchor: &str, text: &str) {
        self.0 += &format!("<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\">{}</text>\n", escape(text));
    }

    fn upright_text(&mut self, [x, y]: [f64; 2], text: &str) {
        self.0 += &format!("<g transform=\"rotate(-90 {x} {y})\">");
        self.text([x, y], "middle", text);
        self.0 += "</g>\n";
    }

    fn line(&mut self, [x, y]: [f64; 2], [to_x, to_y]: [f64; 2], colour: &str) {
        self.0 += &format!("<path d=\"M{x:.1} {y:.1}L{to_x:.1} {to_y:.1}\" stroke=\"{colour}\"/>\n");
    }

    fn dot(&mut self, [x, y]: [f64; 2], colour: &str, tip: &str) {
        let place = format!("cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"3\"");
        self.0 +=
            &format!("<circle {place} fill=\"{colour}\" opacity=\".65\"><title>{}</title></circle>\n", escape(tip));
    }

    fn bar(&mut self, [x, y]: [f64; 2], [width, height]: [f64; 2], colour: &str, tip: &str) {
        let place = format!("x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height}\"");
        self.0 += &format!("<rect {place} fill=\"{colour}\"><title>{}</title></rect>\n", escape(tip));
    }

    fn key(&mut self, [x, y]: [f64; 2], colour: &str, name: &str) {
        self.bar([x, y - 9.0], [10.0, 10.0], colour, name);
        self.text([x + 15.0, y], "start", name);
    }

    fn finish(self, title: &str, [width, height]: [f64; 2]) -> String {
        let (width, title) = (width.max(widest([title].into_iter()) * 1.15 + 24.0).ceil(), escape(title));
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" role=\"img\" aria-label=\"{title}\" font-family=\"sans-serif\" \
             font-size=\"12\" fill=\"#222\">\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n\
             <text x=\"12\" y=\"20\" font-weight=\"bold\">{title}</text>\n{}</svg>\n",
            self.0
        )
    }
}

/// A dot for each name, with its first value upwards and its second to the right. Both axes are logarithmic, and a
/// value of zero is drawn on the axis.
pub(super) fn scatter(title: &str, [upwards, across]: [&str; 2], points: &[(String, [f64; 2])]) -> String {
    const SIDE: f64 = 290.0;
    let [low, high] = range(points.iter().flat_map(|point| point.1).filter(|&value| value > 0.0).map(f64::log10));
    let low = if low.is_finite() { low.floor() } else { 0.0 };
    let high = high.ceil().max(low + 1.0);
    let (x, y) = (scale([low, high], [LEFT, LEFT + SIDE]), scale([low, high], [TOP + SIDE, TOP]));
    let mut canvas = Canvas::default();
    for power in (low as i32..=high as i32).step_by(((high - low) / 6.0).ceil() as usize) {
        let label = if power.abs() < 5 { 10f64.powi(power).to_string() } else { format!("1e{power}") };
        let (x, y) = (x(power.into()), y(power.into()));
        canvas.line([x, TOP], [x, TOP + SIDE], GRID);
        canvas.line([LEFT, y], [LEFT + SIDE, y], GRID);
        canvas.text([x, TOP + SIDE + 16.0], "middle", &label);
        canvas.text([LEFT - 6.0, y + 4.0], "end", &label);
    }
    canvas.line([LEFT, TOP + SIDE], [LEFT + SIDE, TOP], GREY);
    let kinds = [("equal", GREY), ("higher", colour(1)), ("lower", colour(0))];
    let kind_of = |[own, other]: [f64; 2]| usize::from(own > other) + 2 * usize::from(own < other);
    for (kind, (_, colour)) in kinds.iter().enumerate() {
        for (name, [own, other]) in points.iter().filter(|point| kind_of(point.1) == kind) {
            let place = [x(other.log10().max(low)), y(own.log10().max(low))];
            canvas.dot(place, colour, &format!("{name}: {own} against {other}"));
        }
    }
    for (kind, (name, colour)) in kinds.iter().enumerate() {
        let count = points.iter().filter(|point| kind_of(point.1) == kind).count();
        canvas.key([LEFT + 10.0, TOP + 18.0 + 16.0 * kind as f64], colour, &format!("{count} {name}"));
    }
    canvas.text([LEFT + SIDE / 2.0, TOP + SIDE + 34.0], "middle", across);
    canvas.upright_text([18.0, TOP + SIDE / 2.0], upwards);
    canvas.finish(title, [LEFT + SIDE + 24.0, TOP + SIDE + 46.0])
}

/// A name, and a value for each of a plot's steps or parts.
pub(super) type Series = (String, Vec<Option<f64>>);

/// A line for each series, over evenly spaced steps.
pub(super) fn lines(title: &str, [upwards, across]: [&str; 2], steps: &[&str], series: &[Series]) -> String {
    let width = (steps.len() as f64 * (widest(steps.iter().copied()) + 12.0)).max(360.0);
    let height = (16.0 * series.len() as f64).max(220.0);
    let ticks = ticks(range(series.iter().flat_map(|(_, values)| values.iter().flatten().copied())));
    let x = scale([-0.5, steps.len() as f64 - 0.5], [LEFT, LEFT + width]);
    let y = scale(ends(&ticks), [TOP + height, TOP + 6.0]);
    let mut canvas = Canvas::default();
    for (value, label) in &ticks {
        canvas.line([LEFT, y(*value)], [LEFT + width, y(*value)], GRID);
        canvas.text([LEFT - 6.0, y(*value) + 4.0], "end", label);
    }
    for (index, step) in steps.iter().enumerate() {
        canvas.text([x(index as f64), TOP + height + 16.0], "middle", step);
    }
    for (index, (name, values)) in series.iter().enumerate() {
        let mut last = None;
        for (step, value) in values.iter().enumerate().filter_map(|(step, value)| Some((step, (*value)?))) {
            let place = [x(step as f64), y(value)];
            canvas.line(last.replace(place).unwrap_or(place), place, colour(index));
            canvas.dot(place, colour(index), &format!("{name}, {}: {value:.4}", steps[step]));
        }
        canvas.key([LEFT + width + 14.0, TOP + 14.0 + 16.0 * index as f64], colour(index), name);
    }
    canvas.text([LEFT + width / 2.0, TOP + height + 34.0], "middle", across);
    canvas.upright_text([18.0, TOP + height / 2.0], upwards);
    canvas.finish(title, [LEFT + width + 44.0 + widest(series.iter().map(|it| &*it.0)), TOP + height + 46.0])
}

/// A bar for each series, made of its parts.
pub(super) fn stacked(title: &str, unit: &str, parts: &[&str], series: &[Series]) -> String {
    const WIDTH: f64 = 520.0;
    const PITCH: f64 = 24.0;
    let (left, bottom) = (widest(series.iter().map(|it| &*it.0)) + 24.0, TOP + PITCH * series.len() as f64);
    let ticks = ticks([0.0, range(series.iter().map(|(_, values)| values.iter().flatten().sum()))[1]]);
    let x = scale(ends(&ticks), [left, left + WIDTH]);
    let mut canvas = Canvas::default();
    for (value, label) in &ticks {
        canvas.line([x(*value), TOP], [x(*value), bottom], GRID);
        canvas.text([x(*value), bottom + 14.0], "middle", label);
    }
    for (index, (name, values)) in series.iter().enumerate() {
        let (top, mut sum) = (TOP + PITCH * index as f64 + 3.0, 0.0);
        canvas.text([left - 8.0, top + 13.0], "end", name);
        for (part, value) in values.iter().map(|value| value.unwrap_or(0.0)).enumerate() {
            let tip = format!("{}: {value:.3} {unit}", parts[part]);
            canvas.bar([x(sum), top], [x(value) - left, PITCH - 6.0], colour(part), &tip);
            sum += value;
        }
    }
    canvas.text([left + WIDTH / 2.0, bottom + 32.0], "middle", unit);
    for (index, part) in parts.iter().enumerate() {
        canvas.key([left + 88.0 * (index % 6) as f64, bottom + 54.0 + 18.0 * (index / 6) as f64], colour(index), part);
    }
    canvas.finish(title, [left + WIDTH + 24.0, bottom + 48.0 + 18.0 * parts.len().div_ceil(6) as f64])
}

/// A group for each series, with a bar for each kind. A negative value points to the left.
pub(super) fn bars(title: &str, unit: &str, kinds: &[&str], series: &[Series]) -> String {
    const WIDTH: f64 = 480.0;
    const BAR: f64 = 14.0;
    let pitch = BAR * (kinds.len() + 1) as f64;
    let (left, bottom) = (widest(series.iter().map(|it| &*it.0)) + 24.0, TOP + pitch * series.len() as f64);
    let ticks = ticks(range(series.iter().flat_map(|(_, values)| values.iter().flatten().copied()).chain([0.0])));
    let x = scale(ends(&ticks), [left, left + WIDTH]);
    let mut canvas = Canvas::default();
    for (value, label) in &ticks {
        canvas.line([x(*value), TOP], [x(*value), bottom], if *value == 0.0 { GREY } else { GRID });
        canvas.text([x(*value), bottom + 14.0], "middle", label);
    }
    for (index, (name, values)) in series.iter().enumerate() {
        let top = TOP + pitch * index as f64 + BAR / 2.0;
        canvas.text([left - 8.0, top + (pitch - BAR) / 2.0 + 4.0], "end", name);
        for (kind, value) in values.iter().enumerate().filter_map(|(kind, value)| Some((kind, (*value)?))) {
            let ([start, end], y) = ([value.min(0.0), value.max(0.0)].map(&x), top + BAR * kind as f64);
            canvas.bar([start, y], [end - start, BAR - 2.0], colour(kind), &format!("{name}, {}", kinds[kind]));
            canvas.text([end + 4.0, y + 10.0], "start", &format!("{value:.2}"));
        }
    }
    canvas.text([left + WIDTH / 2.0, bottom + 32.0], "middle", unit);
    for (kind, name) in kinds.iter().enumerate() {
        canvas.key([left + 120.0 * kind as f64, bottom + 54.0], colour(kind), name);
    }
    canvas.finish(title, [left + WIDTH + 48.0, bottom + 66.0])
}
