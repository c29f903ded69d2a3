//! Figures put values where they belong, and survive any text and any number.

use aimaci_report::{
    Axis, Bars, Figure, Lines, Map, Marker, Page, Palette, ScatterMatrix, Stroke, Table,
};

fn html(figures: impl IntoIterator<Item = Figure>) -> String {
    Page::default().figures(figures).to_html("")
}

fn every_figure(name: &str, values: &[f64]) -> Vec<Figure> {
    let pairs = || values.iter().map(|&value| (value, value));
    let rows = values.iter().map(|&value| [value; 2]);
    let map = Map::new(name, Axis::log(name), Palette::Sequential, [0.0, 9.0], [0.0, 9.0]);
    vec![
        Lines::new(name, Axis::dates(name), Axis::log(name))
            .series(name, Stroke::Solid, pairs())
            .wide()
            .draw(),
        Lines::new(name, Axis::tight(name), Axis::tight(name))
            .series(name, Stroke::Cloud, pairs())
            .diagonal()
            .draw(),
        Bars::new(name, Axis::linear(name), values.iter().map(|_| name))
            .series(name, values.to_vec())
            .draw(),
        ScatterMatrix::new(name, [Axis::log(name), Axis::tight(name)])
            .points(name, rows)
            .marked(name, values)
            .draw(),
        map.field(values, 1).stations(name, Marker::Square, pairs().map(|(x, y)| (x, y, y))).draw(),
    ]
}

#[test]
fn text_stays_text() {
    let name = "</svg><script>alert(1)</script>\x1b[2J";
    let mut table = Table::new([name]);
    table.row(name, [name.to_owned()]);
    let mut page = Page::default();
    page.section(name)
        .heading(name)
        .paragraph(name)
        .table(table)
        .figures(every_figure(name, &[1.0]));
    let html = page.to_html(name);
    assert!(!html.contains("<script") && html.contains("&lt;script&gt;"));
    assert!(!page.to_text().contains('\x1b'));
}

#[test]
fn odd_values_give_no_odd_coordinates() {
    for values in [&[][..], &[0.0], &[5.0, 5.0], &[f64::NAN, f64::INFINITY, -1.0, 1e300]] {
        let html = html(every_figure("x", values));
        assert!(!html.contains("NaN") && !html.contains("inf"), "{values:?}");
    }
}

#[test]
fn bars_run_from_zero() {
    let bars = Bars::new("", Axis::linear(""), ["a", "b"]).series("s", [-1.0, 3.0]);
    let html = html([bars.draw()]);
    // The frame begins at 56 and is 232 wide, so zero is at 114.
    assert!(html.contains(r#"x="56" y="11.5" width="58.0""#), "{html}");
    assert!(html.contains(r#"x="114" y="26.5" width="174.0""#), "{html}");
}

#[test]
fn a_map_has_north_up_and_true_proportions() {
    let map = Map::new("", Axis::linear(""), Palette::Sequential, [0.0, 40.0], [55.0, 65.0]);
    let stations = [(0.0, 65.0, 1.0), (50.0, 60.0, 1.0)];
    let html = html([map.stations("", Marker::Circle, stations).draw()]);
    assert!(html.contains(r#"width="542" height="271""#) && html.contains(r#"cx="56" cy="8""#));
    assert_eq!(html.matches("<circle").count(), 1);
}

#[test]
fn a_thinned_cloud_says_so() {
    let rows = (0..5000).map(|row| [f64::from(row); 2]);
    let matrix = ScatterMatrix::new("", [Axis::tight(""), Axis::tight("")]).points("fits", rows);
    assert!(html([matrix.draw()]).contains("fits (2,000 of 5,000 shown)"));
}
