//! Training, and the choice of size.

use aimaci_kinetics::Surrogate;
use aimaci_kinetics::samples::Score;
use aimaci_kinetics::training::{Settings, train};

use crate::surrogate::predicted;
use crate::{assert_refused, parsed, sampled};

#[test]
fn cross_validation_chooses_a_size_that_predicts_new_samples() {
    let ranges = "inputs = { radius = 1e-5, alpha = [0.01, 1] }";
    let setup = parsed(&format!("{ranges}\nconstants.temperature = 250"));
    let (samples, held_out) = (sampled(&setup, 1, 1000), sampled(&setup, 2, 200));
    let sizes = ["1x1", "2x12"].map(|size| size.parse().unwrap()).to_vec();
    let settings =
        Settings { sizes, folds: 2, target: 0.0, fold_updates: 150, updates: 300, seed: 0 };
    let (surrogate, trials) = train(&samples, &setup, &settings, &|| ()).unwrap();
    assert!(trials[1].score.mse < trials[0].score.mse / 2.0, "{trials:?}");
    let surrogate = Surrogate::from_bytes(&surrogate.to_bytes()).unwrap();
    assert_eq!(
        (surrogate.card().size, surrogate.card().ranges),
        (settings.sizes[1], setup.ranges())
    );
    let score = Score::new(&predicted(&surrogate, &held_out.inputs), &held_out.times);
    assert!(score.r2.iter().all(|&r2| r2 > 0.999), "{score:?}");

    let lenient = Settings { target: 1.0, fold_updates: 5, updates: 5, ..settings.clone() };
    assert_eq!(train(&samples, &setup, &lenient, &|| ()).unwrap().0.card().size, settings.sizes[0]);
    assert_refused(train(&samples, &parsed(""), &settings, &|| ()), "the samples have alpha from");
    assert_refused(train(&samples, &parsed(ranges), &settings, &|| ()), "other constants");
}
