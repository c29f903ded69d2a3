//! Expansions of functions whose indices are known.

use std::f64::consts::PI;

use aimaci_chaos::{Expansion, Input, Scale, Settings, Surrogate, r_squared};
use aimaci_tables::{Options, Table};
use anyhow::Result;

/// Even samples of inputs x1, x2, ... and a function of them.
fn sample(
    count: usize,
    samples: usize,
    seed: u64,
    ends: [f64; 2],
    function: impl Fn(&[f64]) -> f64,
) -> (Vec<Input>, Vec<Vec<f64>>, Vec<f64>) {
    let ([low, high], mut random) = (ends, fastrand::Rng::with_seed(seed));
    let input = |index| Input { name: format!("x{index}"), scale: Scale::Linear, low, high };
    let mut draw = || low + (high - low) * random.f64();
    let columns: Vec<Vec<f64>> =
        (0..count).map(|_| (0..samples).map(|_| draw()).collect()).collect();
    let at = |row: usize| function(&Vec::from_iter(columns.iter().map(|column| column[row])));
    let output = (0..samples).map(at).collect();
    ((1..=count).map(input).collect(), columns, output)
}

fn fit(
    count: usize,
    samples: usize,
    ends: [f64; 2],
    function: impl Fn(&[f64]) -> f64,
) -> Expansion {
    let (inputs, columns, output) = sample(count, samples, 1, ends, function);
    Expansion::fit(&inputs, &columns, &output, &Settings::default()).unwrap()
}

#[track_caller]
fn assert_near(values: &[f64], expected: &[f64], tolerance: f64) {
    let near =
        values.iter().zip(expected).all(|(value, expected)| (value - expected).abs() < tolerance);
    assert!(near && values.len() == expected.len(), "{values:?} is not {expected:?}");
}

#[test]
fn ishigami_s_indices_are_right() -> Result<()> {
    let ishigami = |x: &[f64]| x[0].sin() * (1.0 + 0.1 * x[2].powi(4)) + 7.0 * x[1].sin().powi(2);
    let expansion = fit(3, 200, [-PI, PI], ishigami);
    let indices = expansion.indices();
    assert_near(&indices.first, &[0.313905, 0.442411, 0.0], 1e-6);
    assert_near(&indices.total, &[0.557589, 0.442411, 0.243684], 1e-6);
    let (one, other, share) = indices.second[0];
    assert_eq!((one, other), (0, 2));
    assert_near(&[share, indices.mean], &[0.243684, 3.5], 1e-5);

    // At x3 = 2 it is 2.6 sin x1 + 7 sin² x2.
    let (first, second) = (2.6 * 2.6 / 2.0, 49.0 / 8.0);
    let fixed = expansion.fixing(&[("X3", 2.0)])?.indices();
    assert_eq!(fixed.names, ["x1", "x2"]);
    assert_near(&fixed.total, &[first / (first + second), second / (first + second)], 1e-5);
    assert_near(&[fixed.variance], &[first + second], 1e-4);
    for wrong in
        [&[("x3", 4.0)][..], &[("x4", 0.0)], &[("x1", 0.0), ("x1", 1.0)], &[("x1", f64::NAN)]]
    {
        assert!(expansion.fixing(wrong).is_err(), "{wrong:?}");
    }
    Ok(())
}

#[test]
fn a_function_with_kinks_is_fitted_and_honestly_scored() {
    const DAMPING: [f64; 8] = [1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 500.0];
    let sobol_g = |x: &[f64]| -> f64 {
        x.iter().zip(DAMPING).map(|(x, a)| ((4.0 * x - 2.0).abs() + a) / (1.0 + a)).product()
    };
    let expansion = fit(8, 1000, [0.0, 1.0], sobol_g);
    let parts = DAMPING.map(|a| 1.0 / (3.0 * (1.0 + a) * (1.0 + a)));
    let variance = parts.iter().map(|part| 1.0 + part).product::<f64>() - 1.0;
    assert_near(&expansion.indices().first, &parts.map(|part| part / variance), 0.003);

    let (_, columns, truth) = sample(8, 2000, 2, [0.0, 1.0], sobol_g);
    let error = 1.0 - r_squared(&expansion.predict(&columns), &truth);
    let claimed = 1.0 - expansion.quality().held_out_r2.unwrap();
    assert!(error < 0.003 && (0.5..2.0).contains(&(claimed / error)), "{error} {claimed}");
}

#[test]
fn interactions_without_main_effects_are_found() {
    let triple = fit(10, 300, [-1.0, 1.0], |x| x[0] * x[4] * x[9]);
    assert_eq!((triple.terms(), triple.degree()), (2, 3));
    let pair = fit(60, 400, [-1.0, 1.0], |x| x[7] * x[55] + 0.1 * x[1]).indices();
    assert_near(
        &[pair.total[7], pair.total[55], pair.total[1]],
        &[100.0 / 103.0, 100.0 / 103.0, 3.0 / 103.0],
        1e-9,
    );
}

#[test]
fn noise_is_not_taken_for_a_model() {
    let noise = fit(10, 300, [0.0, 1.0], |x| (x.iter().sum::<f64>() * 1e9).sin());
    assert!(noise.quality().held_out_r2.unwrap() < 0.1, "{:?}", noise.quality());
}

#[test]
fn many_samples_give_the_error_of_their_noise() {
    // The sine acts as noise of variance 0.005, beside a variance of 1/3.
    let noisy = fit(2, 6000, [-1.0, 1.0], |x| x[0] + 0.1 * ((x[0] + x[1]) * 1e9).sin());
    assert_near(&[noisy.quality().leave_one_out_error], &[0.005 / (0.005 + 1.0 / 3.0)], 5e-4);
    assert_near(&noisy.indices().first, &[1.0, 0.0], 1e-3);
    let exact = fit(2, 6000, [-1.0, 1.0], |x| x[0] * x[1].powi(3));
    assert_eq!((exact.terms(), exact.degree()), (3, 4));
}

#[test]
fn inputs_with_few_levels_get_few_degrees() -> Result<()> {
    let (inputs, mut columns, _) = sample(2, 100, 1, [-1.0, 1.0], |_| 0.0);
    columns[0].iter_mut().for_each(|value| *value = value.round());
    let output: Vec<f64> =
        (0..100).map(|row| columns[0][row].powi(2) + columns[1][row].exp()).collect();
    let expansion = Expansion::fit(&inputs, &columns, &output, &Settings::default())?;
    assert_near(&expansion.predict(&[vec![0.5], vec![0.0]]), &[1.25], 1e-5);
    Ok(())
}

/// The file holds log10 y = 1 + 2 a + a log10 b, for a in [-1, 1] and b in [0.01, 100].
#[test]
fn format_1_is_read() -> Result<()> {
    let file = include_str!("data/expansion-format-1.json");
    let table = Table::parse("t", b"b,a\n10,0.5\n0.01,-1\n1,2\n", &Options::default())?;
    let surrogate = Surrogate::from_json(file.as_bytes())?;
    let prediction = surrogate.predict(&table)?;
    assert_near(&prediction.outputs[0][..2], &[10f64.powf(2.5), 10.0], 1e-9);
    assert!(prediction.outside == 1 && prediction.outputs[0][2].is_nan());
    let value = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
    assert_eq!(value(&surrogate.to_json()?), value(file));

    for (from, to, message) in [
        ("\"version\": 1", "\"version\": 2", "format version 2"),
        ("polynomial chaos", "other", "not an expansion"),
        ("[1, 1]", "[1, 0]", "stands twice"),
        ("[1, 1]", "[1]", "one degree for each input"),
        ("[1, 1]", "[1, 200]", "past degree"),
        ("0.01", "-1.0", "log scale"),
    ] {
        let error = Surrogate::from_json(file.replace(from, to).as_bytes()).unwrap_err();
        assert!(format!("{error:#}").contains(message), "{error:#}");
    }
    Ok(())
}
