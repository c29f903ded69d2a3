//! Training from records to a model that the library runs.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use aimaci::model::{Architecture, Model};
use aimaci::{Device, Engine, Options, Outcome, Scheme, Solver};
use aimaci_records::{Content, Source, Writer};
use aimaci_train::{Progress, Recipe, Settings, train};

const PARCELS: &str = "../../tests/data/parcels_3600s.nc";

fn settings(output: &Path, recipe: Recipe, from: Option<Model>) -> Settings {
    let mut settings = Settings::new(vec![PARCELS.into()], output.to_owned(), recipe, from);
    (settings.samples, settings.batch) = (6000, 64);
    if settings.from.is_none() {
        settings.architecture = Architecture { width: 12, heads: 2, hidden: 24 };
    }
    settings
}

/// The summed error in the volatile gases, as a share of their change.
fn gas_error(model: &Path, engine: Engine) -> f32 {
    let source = Source::open(&[PARCELS]).unwrap();
    let cells = source.read(0..source.len()).unwrap();
    let scheme = Scheme::new(&Options {
        model: Some(model.to_owned()),
        engine,
        solver: Solver::Emulator,
        ..Options::default()
    })
    .unwrap();
    let mut ours = cells.state.clone();
    scheme.step(3600.0, cells.met.as_slice().unwrap(), ours.as_slice_mut().unwrap(), None).unwrap();
    let distance = |state: &ndarray::Array2<f32>| {
        (&cells.next - state).slice(ndarray::s![1..4, ..]).abs().sum()
    };
    distance(&ours) / distance(&cells.state)
}

#[test]
fn training_and_fine_tuning_improve_on_the_first_guess() {
    let folder = tempfile::tempdir().unwrap();
    let [guess, trained, tuned] =
        ["guess", "trained", "tuned"].map(|name| folder.path().join(name));
    let on_training_cells =
        |settings| Settings { validation: vec![PARCELS.into()], samples: 30_000, ..settings };
    train(&Settings { samples: 1, ..settings(&guess, Recipe::Budget, None) }, |_| ()).unwrap();
    let first =
        train(&on_training_cells(settings(&trained, Recipe::Budget, None)), |_| ()).unwrap();
    assert!(gas_error(&trained, Engine::Native) < 0.8 * gas_error(&guess, Engine::Native));

    let from = Model::named(Some(&trained)).unwrap();
    let second =
        train(&on_training_cells(settings(&tuned, Recipe::Budget, Some(from))), |_| ()).unwrap();
    assert!(second.best_loss < first.best_loss);
}

#[test]
fn fine_tuning_takes_in_new_air_and_keeps_the_old_answers() {
    let folder = tempfile::tempdir().unwrap();
    let [few, narrow, widened] =
        ["few.nc", "narrow", "widened"].map(|name| folder.path().join(name));
    let source = Source::open(&[PARCELS]).unwrap();
    let mut cells = source.read(0..30).unwrap();
    cells.regime.fill(None);
    let mut writer = Writer::create(&few, cells.bins, Content::Labelled, &[], "test").unwrap();
    writer.append(&cells).unwrap();
    writer.finish().unwrap();
    // With no limit on the expected error, only the ranges hand cells over.
    let on_few =
        |settings| Settings { validation: vec![few.clone()], error_limit: 1e9, ..settings };
    let first = train(
        &on_few(Settings {
            records: vec![few.clone()],
            samples: 600,
            ..settings(&narrow, Recipe::Budget, None)
        }),
        |_| (),
    )
    .unwrap();
    let from = Some(Model::named(Some(&narrow)).unwrap());
    let second =
        train(&on_few(Settings { samples: 1, ..settings(&widened, Recipe::Budget, from) }), |_| ())
            .unwrap();
    assert!((second.first_loss / first.best_loss - 1.0).abs() < 1e-3);

    let solved = |model: &Path| {
        let mut cells = source.read(0..source.len()).unwrap();
        let scheme =
            Scheme::new(&Options { model: Some(model.to_owned()), ..Options::default() }).unwrap();
        let report = scheme.step(
            3600.0,
            cells.met.as_slice().unwrap(),
            cells.state.as_slice_mut().unwrap(),
            None,
        );
        report.unwrap().count(Outcome::Solved)
    };
    assert!(solved(&narrow) > 100);
    assert_eq!(solved(&widened), 0);
}

#[test]
fn a_killed_run_resumes_to_the_same_model() {
    let folder = tempfile::tempdir().unwrap();
    let [whole, killed] = ["whole", "killed"].map(|name| Settings {
        patience: 100,
        ..settings(&folder.path().join(name), Recipe::Budget, None)
    });
    train(&whole, |_| ()).unwrap();
    let kill =
        |progress: Progress| assert!(!matches!(progress, Progress::Trained(3000..)), "killed");
    assert!(catch_unwind(AssertUnwindSafe(|| train(&killed, kill))).is_err());
    assert!(!killed.output.exists());

    let other_run = train(&Settings { seed: 1, ..killed.clone() }, |_| ()).unwrap_err();
    assert!(format!("{other_run:#}").contains("belongs to another run"));
    let mut resumed_at = 0;
    train(&killed, |progress| {
        if let Progress::Resumed(samples) = progress {
            resumed_at = samples
        }
    })
    .unwrap();
    assert!((2000..3000).contains(&resumed_at));
    assert_eq!(
        Model::named(Some(&killed.output)).unwrap(),
        Model::named(Some(&whole.output)).unwrap()
    );
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
}

#[test]
fn training_stops_when_validation_no_longer_gains() {
    let folder = tempfile::tempdir().unwrap();
    let settings = Settings {
        rate: 0.5,
        patience: 2,
        ..settings(&folder.path().join("model"), Recipe::Paper, None)
    };
    let summary = train(&settings, |_| ()).unwrap();
    assert!(summary.stopped_early && summary.best_loss <= summary.first_loss);
}

#[test]
fn the_papers_recipe_gives_a_network_that_the_library_runs() {
    let folder = tempfile::tempdir().unwrap();
    let [untrained, trained] = ["untrained.pt", "trained.pt"].map(|name| folder.path().join(name));
    train(&Settings { samples: 1, ..settings(&untrained, Recipe::Paper, None) }, |_| ()).unwrap();
    let summary = train(
        &Settings { samples: 30_000, rate: 0.01, ..settings(&trained, Recipe::Paper, None) },
        |_| (),
    )
    .unwrap();
    assert!(summary.best_loss < 0.5 * summary.first_loss);
    let engine = Engine::Torch(Device::Cpu);
    assert!(gas_error(&trained, engine) < 0.8 * gas_error(&untrained, engine));
}

#[test]
fn the_records_are_never_overwritten() {
    let error = train(&settings(Path::new(PARCELS), Recipe::Budget, None), |_| ()).unwrap_err();
    assert!(error.to_string().contains("parcels_3600s.nc"));
}
