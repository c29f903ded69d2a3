//! The filter's update, and what each method may see.

use aimaci_co::baselines::baselines;
use aimaci_co::{Case, Field, filter};

use crate::support::{assert_near, assert_refused, parse, small_case, with_other_secrets};

fn run(case: &Case, arguments: &str) -> [Field; 2] {
    filter::run(case, &parse(arguments), || ()).unwrap()
}

#[test]
fn the_papers_filter_weighs_each_observed_cell_and_leaves_the_others() {
    let case = small_case();
    let [analysis, control] = run(&case, "--errors diagonal --observation-error 0.3");
    // On the first day the control is the filter's forecast.
    let (used, mut expected) = (case.used(), control.values.row(0).to_owned());
    for (&cell, &observed) in
        used.cells.iter().zip(used.values.row(0)).filter(|(_, observed)| !observed.is_nan())
    {
        let (model, observation) = ((0.5 * expected[cell]).powi(2), (0.3 * observed).powi(2));
        expected[cell] += model / (model + observation) * (observed - expected[cell]);
    }
    assert_ne!(expected, control.values.row(0));
    analysis
        .values
        .row(0)
        .iter()
        .zip(expected)
        .for_each(|(&found, expected)| assert_near(found, expected.into(), 0.01));
}

#[test]
fn no_method_sees_what_is_kept_from_it() {
    let case = small_case();
    let all = |case: &Case| {
        [&run(case, "")[..], &run(case, "--sources climatology"), &baselines(case).unwrap()]
            .concat()
    };
    let fields = all(&case);
    assert_eq!(fields, all(&with_other_secrets(&case, false)));
    for (field, other) in fields.iter().zip(all(&with_other_secrets(&case, true))) {
        assert_eq!(*field != other, field.assimilates, "{}", field.name);
    }
}

#[test]
fn an_inventory_that_is_too_low_throughout_does_not_bias_the_filter() {
    let mut case = small_case();
    let [expected, _] = run(&case, "");
    case.predictors.iter_mut().find(|predictor| predictor.name == "emissions").unwrap().values /=
        4.0;
    let [found, _] = run(&case, "");
    // The first days' memory of their start is not in proportion to the emissions.
    (found.values / expected.values).iter().for_each(|&ratio| assert_near(ratio, 1.0, 0.03));
}

#[test]
fn the_filter_names_what_it_cannot_use() {
    let refuses = |name: &str, change: fn(&mut aimaci_co::Predictor), words| {
        let mut case = small_case();
        change(case.predictors.iter_mut().find(|predictor| predictor.name == name).unwrap());
        assert_refused(filter::run(&case, &parse(""), || ()), words);
    };
    refuses("v", |wind| wind.name = "north".into(), "needs a predictor named v");
    refuses("u", |wind| wind.unit = "knots".into(), "is in knots, not m/s");
    refuses("u", |wind| wind.values[[9, 3]] = -999.0, "exceeds 100 m/s");
    refuses("emissions", |flux| flux.unit = "t/month".into(), "not kg m-2 s-1");
    refuses("emissions", |flux| flux.values *= 1e3, "check that they are in kg m-2 s-1");
}
