//! Training, saving and predicting.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use aimaci_co::network::{Model, Summary, train};
use aimaci_co::{Case, Field, Grid, Period, Predictor, Station};
use aimaci_records::staged::Staged;
use aimaci_train::Progress;
use ndarray::Array2;

use crate::support::{Folder, assert_refused, parse, small_case, with_other_secrets};

fn trained(
    case: &Case,
    arguments: &str,
    path: &Path,
    report: impl FnMut(Progress, usize),
) -> Summary {
    train(case, &parse(arguments), parse(""), Staged::create(path).unwrap(), report).unwrap()
}

fn predicted(case: &Case, path: &Path) -> anyhow::Result<Field> {
    Model::load(path)?.predict(case, parse(""), |_| ())
}

#[test]
fn a_killed_run_on_other_secrets_gives_the_same_network() {
    let (folder, case, arguments) = (Folder::new(), small_case(), "--widths 4,4,4 --epochs 3");
    let [whole, killed] = ["whole", "killed"].map(|name| folder.path(name));
    let days = trained(&case, arguments, &whole, |_, _| ()).days;

    let other = with_other_secrets(&case, true);
    let kill = |progress: Progress, _| {
        assert!(!matches!(progress, Progress::Trained(done) if done > days), "killed")
    };
    assert!(catch_unwind(AssertUnwindSafe(|| trained(&other, arguments, &killed, kill))).is_err());
    let mut resumed = false;
    trained(&other, arguments, &killed, |progress, _| {
        resumed |= matches!(progress, Progress::Resumed(_))
    });
    assert!(resumed);

    // Nor does any observed CO enter a prediction.
    let mut blind = other;
    blind.co.fill(f32::NAN);
    assert_eq!(predicted(&case, &whole).unwrap(), predicted(&blind, &killed).unwrap());
    blind.predictors.remove(0);
    assert_refused(predicted(&blind, &whole), "needs predictor u");
}

#[test]
fn the_papers_shape_runs() {
    let grid = Grid { origin: [0.0, 0.0], step: [0.625, 0.5], size: [288, 144] };
    let period: Period = "2015-01-01..2015-01-03".parse().unwrap();
    let predictor = |index: usize| Predictor {
        name: format!("p{index}"),
        unit: String::new(),
        values: Array2::from_shape_fn((7, grid.cells()), |(day, cell)| {
            ((day * index + cell) as f32).sin()
        }),
    };
    let case = Case {
        grid,
        period,
        test_from: period.last,
        history: 5,
        stations: vec![Station { name: "Beijing".into(), place: [116.4, 39.9], held_out: false }],
        co: ndarray::array![[900.0], [1500.0], [700.0]],
        predictors: (0..8).map(predictor).collect(),
    };
    let folder = Folder::new();
    let path = folder.path("network");
    assert_eq!(
        trained(&case, "--recipe paper --epochs 1 --batch 1 --dropout 0", &path, |_, _| ())
            .channels,
        40
    );
    let field = predicted(&case, &path).unwrap();
    assert_eq!(field.values.dim(), (3, 144 * 288));
    assert!(field.values.iter().all(|co| (100.0..1e4).contains(co)));
}
