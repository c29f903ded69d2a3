//! Maps of a field and of stations, on one colour scale.

use maud::{Markup, html};

use crate::axis::Axis;
use crate::frame::{Figure, Frame, Span};
use crate::palette::{Colours, Palette};
use crate::stroke::legend;

const TALLEST: f64 = 440.0;

/// The shape of a set of stations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Marker {
    /// A dot with a thin edge.
    Circle,
    /// A square with a bold edge, which stands out among dots.
    Square,
}

impl Marker {
    fn at(self, x: f64, y: f64, fill: &str) -> Markup {
        html! { @match self {
            Marker::Circle => circle.station cx=(x) cy=(y) r="3.2" fill=(fill) {},
            Marker::Square => rect.station.square x=(format!("{:.1}", x - 3.5)) y=(format!("{:.1}", y - 3.5)) width="7" height="7" fill=(fill) {},
        } }
    }
}

/// A region in longitude and latitude, drawn with true distances along its middle.
pub struct Map {
    title: String,
    colours: Colours,
    longitudes: [f64; 2],
    latitudes: [f64; 2],
    field: Vec<f64>,
    field_width: usize,
    stations: Vec<Stations>,
}

struct Stations {
    name: String,
    marker: Marker,
    points: Vec<(f64, f64, f64)>,
}

impl Map {
    /// An empty map between its west and east edges, and its south and north edges, in degrees.
    pub fn new(
        title: impl Into<String>,
        scale: Axis,
        palette: Palette,
        longitudes: [f64; 2],
        latitudes: [f64; 2],
    ) -> Map {
        Map {
            title: title.into(),
            colours: Colours { scale, palette },
            longitudes,
            latitudes,
            field: Vec::new(),
            field_width: 0,
            stations: Vec::new(),
        }
    }

    /// Fills the map with a grid, given row by row from the south. NaN is left blank.
    pub fn field(self, values: &[f64], width: usize) -> Map {
        Map { field: values.to_vec(), field_width: width, ..self }
    }

    /// Adds stations, each a longitude, a latitude and a value. One with NaN is hollow, and one
    /// outside the map is left out.
    pub fn stations(
        mut self,
        name: impl Into<String>,
        marker: Marker,
        points: impl IntoIterator<Item = (f64, f64, f64)>,
    ) -> Map {
        self.stations.push(Stations { name: name.into(), marker, points: Vec::from_iter(points) });
        self
    }

    /// The finished map.
    pub fn draw(self) -> Figure {
        let ([west, east], [south, north]) = (self.longitudes, self.latitudes);
        let x = Axis::tight("longitude (°E)").between(west, east);
        let y = Axis::tight("latitude (°N)").between(south, north);
        let at_stations = self.stations.iter().flat_map(|set| &set.points).map(|point| point.2);
        let scale = self.colours.scale.fitted(self.field.iter().copied().chain(at_stations));
        let colours = Colours { scale, ..self.colours };

        let aspect = (north - south) / ((east - west) * ((south + north) / 2.0).to_radians().cos());
        let aspect = if aspect.is_finite() { aspect.clamp(0.1, 4.0) } else { 1.0 };
        let usual = Frame::new(Span::Half);
        let width = usual.width.min(TALLEST / aspect).round();
        let left = usual.left + ((usual.width - width) / 2.0).round();
        let frame = Frame { left, width, height: (width * aspect).round(), ..usual };

        let inside = |position: f64| (0.0..=1.0).contains(&position);
        let content = html! {
            (frame.labels_left(&y))
            (colours.grid(frame, &self.field, self.field_width))
            @for set in &self.stations { @for &(longitude, latitude, value) in &set.points {
                @let (across, up) = (x.position(longitude), y.position(latitude));
                @if inside(across) && inside(up) {
                    (set.marker.at(frame.x_at(across), frame.y_at(up), &colours.fill(value)))
                }
            } }
        };
        let entries =
            self.stations.iter().map(|set| (set.name.as_str(), set.marker.at(11.0, 4.0, "none")));
        frame.figure(&self.title, &x, content, html! { (colours.key(frame)) (legend(entries)) })
    }
}
