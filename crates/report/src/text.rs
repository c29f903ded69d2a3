//! Numbers and users' text, made fit to show.

/// What stands for a number that is not defined.
const UNDEFINED: &str = "-";

/// Three significant digits.
pub fn number(value: f64) -> String {
    match value.abs() {
        size if size.is_nan() => UNDEFINED.to_owned(),
        0.0 => "0".to_owned(),
        size if (1e-3..1e5).contains(&size) => {
            let decimals = (2.0 - size.log10().floor()).max(0.0) as usize;
            format!("{value:.decimals$}")
        }
        _ => format!("{value:.2e}"),
    }
}

/// A share as a percentage with three significant digits.
pub fn percent(share: f64) -> String {
    if share.is_nan() { UNDEFINED.to_owned() } else { format!("{} %", number(100.0 * share)) }
}

/// Four decimals, for scores that are at best 0 or 1.
pub fn score(value: f64) -> String {
    if value.abs() < 100.0 { format!("{value:.4}") } else { number(value) }
}

/// A count with its thousands separated.
pub fn count(value: usize) -> String {
    match value / 1000 {
        0 => value.to_string(),
        thousands => format!("{},{:03}", count(thousands), value % 1000),
    }
}

/// The text with its control characters spelled out, so that a terminal does not obey them.
pub fn printable(text: &str) -> String {
    let spell = |letter: char| {
        if letter.is_control() { letter.escape_default().to_string() } else { letter.to_string() }
    };
    text.chars().map(spell).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_brief() {
        let shown = [0.0, 0.012345, -1.5, 12345.6, 1.234e-7, f64::NAN].map(number);
        assert_eq!(shown, ["0", "0.0123", "-1.50", "12346", "1.23e-7", "-"]);
        assert_eq!((percent(0.0302), count(7_020_300)), ("3.02 %".into(), "7,020,300".into()));
    }
}
