//! Lays scores out as tables and figures.

mod comparison;
mod figures;
mod grid;
mod records;
mod replay;

use aimaci_report::Table;
use aimaci_report::text::{count, number, percent, score};

use crate::drift::Drift;
use crate::moments::Fit;
use crate::stepping::Tally;

/// How much is gathered and shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detail {
    /// The main tables, for a terminal.
    Brief,
    /// Every table and figure, with explanations.
    Full,
}

/// The drift of each family.
pub fn drift_table(drift: &[Drift]) -> Table {
    let mut table = Table::new(["family", "net change / total", "worst cell"]);
    for family in drift {
        table.row(&family.family, [number(family.net), number(family.worst_cell)]);
    }
    table
}

/// Adds what became of the cells, and the time taken, to a table of facts.
pub fn tally_rows(facts: &mut Table, tally: &Tally) {
    let Tally { emulated, solved, rejected, flagged, seconds } = *tally;
    let outcomes =
        [(emulated, "emulated"), (solved, "solved"), (flagged, "flagged"), (rejected, "rejected")];
    let outcomes = outcomes
        .iter()
        .filter(|(cells, _)| *cells > 0)
        .map(|(cells, what)| format!("{} {what}", count(*cells)));
    facts.row("cells", [outcomes.collect::<Vec<_>>().join(", ")]);
    facts.row("handed over", [percent(tally.handed_over())]);
    facts.row(
        "time in the scheme",
        [format!("{} µs a cell", number(1e6 * seconds / tally.cells() as f64))],
    );
}

fn fit_cells(fit: &Fit) -> [String; 3] {
    [score(fit.r2), number(fit.rmse), percent(fit.nmb)]
}
