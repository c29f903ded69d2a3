//! The names and units of columns.

use crate::cell::is_among;

/// Enough to tell a row of units from a row of names. Any unit may stand in brackets.
const UNITS: &str = "ns us ms s sec secs second seconds min mins minute minutes h hr hrs hour hours \
    d day days nm um mm cm m km ng ug mg g kg l ml mol mmol molec molecules k c degc deg degree \
    degrees degrees_east degrees_north pa hpa kpa mbar bar atm torr ppm ppmv ppb ppbv ppt pptv a.u. \
    au arb. counts cps percent fraction unitless dimensionless yyyy-mm-dd utc w j hz v mv";

/// What stands above a column.
pub struct Heading {
    pub text: String,
    pub name: String,
    pub unit: Option<String>,
}

impl Heading {
    /// Parts `time (min)`, `time [min]` or `time/min`, unless a row of units gives `unit`.
    pub fn new(text: &str, unit: Option<&str>) -> Heading {
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let bracket = text.rmatch_indices(['(', '[', '（']).find_map(|(start, _)| {
            Some((&text[..start], unbracketed(&text[start..]).filter(|_| start > 0)?))
        });
        let slash = || text.split_once('/').filter(|(_, unit)| is_known_unit(unit));
        let (name, own_unit) = bracket.or_else(slash).unwrap_or((&text, ""));
        let unit = unit.map(|unit| unbracketed(unit).unwrap_or(unit));
        let unit = [unit.unwrap_or(""), own_unit.trim()].into_iter().find(|unit| !is_blank(unit));
        Heading { name: name.trim().to_owned(), unit: unit.map(str::to_owned), text: text.clone() }
    }

    /// How closely `wanted` names this column, if at all; 0 is closest.
    fn distance(&self, wanted: &str) -> Option<usize> {
        let folded = |text: &str| -> String {
            text.to_lowercase().chars().filter(|letter| !" _-".contains(*letter)).collect()
        };
        let spellings = [&self.text, &self.name];
        let exact = spellings.iter().position(|text| *text == wanted);
        exact
            .or_else(|| Some(2 + spellings.iter().position(|text| folded(text) == folded(wanted))?))
    }
}

/// The indices of the headings that `wanted` names most closely.
pub fn closest(headings: &[Heading], wanted: &str) -> Vec<usize> {
    let distances: Vec<_> =
        headings.iter().map(|heading| heading.distance(wanted.trim())).collect();
    let least = distances.iter().flatten().min().copied();
    (0..headings.len()).filter(|&index| least.is_some() && distances[index] == least).collect()
}

/// The index of the one heading that `wanted` names, by the rules for a table's columns.
pub fn find_name(headings: &[&str], wanted: &str) -> Option<usize> {
    let headings: Vec<Heading> = headings.iter().map(|text| Heading::new(text, None)).collect();
    if let [index] = closest(&headings, wanted)[..] { Some(index) } else { None }
}

fn is_blank(unit: &str) -> bool {
    matches!(unit, "" | "-" | "1")
}

/// The inside of one pair of brackets that spans the whole text.
fn unbracketed(text: &str) -> Option<&str> {
    let inside = text.strip_prefix(['(', '[', '（'])?.strip_suffix([')', ']', '）'])?;
    (inside.matches('(').count() == inside.matches(')').count()).then(|| inside.trim())
}

/// Whether the text is a product of known units and their powers, as in `µg/m³` or `cm3 s-1`.
fn is_known_unit(text: &str) -> bool {
    let known: Vec<&str> = UNITS.split_whitespace().collect();
    let plain = text.trim().replace(['µ', 'μ'], "u").replace('°', "deg ").replace('%', "percent");
    let mut factors =
        plain.split(['/', ' ', '*', '·']).filter(|factor| !is_blank(factor)).peekable();
    let is_power = |letter: char| letter.is_numeric() || "^-⁻".contains(letter);
    factors.peek().is_some()
        && factors.all(|factor| is_among(factor.trim_end_matches(is_power), &known))
}

/// Whether at least half of what a row holds is units. A dash is the unit of a pure number.
pub fn are_units(cells: &[String]) -> bool {
    let filled = || cells.iter().filter(|cell| !is_blank(cell));
    let units = filled().filter(|cell| unbracketed(cell).is_some() || is_known_unit(cell)).count();
    2 * units >= filled().count() && !filled().any(|cell| crate::number::is_number(cell))
}
