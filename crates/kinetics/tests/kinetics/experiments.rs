//! From a laboratory's file to its decay times.

use aimaci_kinetics::experiment::Experiment;
use aimaci_kinetics::inputs::*;
use aimaci_kinetics::model::Model;
use aimaci_kinetics::setup::Setup;
use aimaci_tables::Options;

use crate::{BC1, assert_refused, assert_within, with};

/// A half-life of 90 s.
const ROWS: &str = "0,8\n90,4\n180,2\n270,1\n360,0.5\n";

fn load(table: &str, keys: &str) -> anyhow::Result<Experiment> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("run.csv"), table).unwrap();
    let setup = Setup::parse(&format!("[[experiment]]\ndata = 'run.csv'\n{keys}"), folder.path())?;
    Experiment::load(&setup.experiments[0], 0, &Options::default())
}

#[test]
fn files_as_spreadsheets_save_them_give_the_same_times() {
    let minutes = "0;8\r\n1,5;4\r\n3;2\r\n4,5;1\r\n6;0,5\r\n";
    for (table, keys) in [
        (ROWS.to_owned(), ""),
        (format!("time (s),signal\n{ROWS}"), ""),
        (format!("Run 12\n\nt,signal\n\n{ROWS}450,\n\n"), ""),
        (format!("\u{feff}Zeit [min];Masse\r\n{minutes}"), ""),
        (format!("time_min;mass\r\n{minutes}"), ""),
        (minutes.to_owned(), "time_unit = 'min'"),
        ("signal,time\n0.5,360\n8,0\n2,180\n1,270\n4,90\n".to_owned(), ""),
        ("t,rh,y\n0,50,8\n90,50,4\n180,51,2\n270,50,1\n360,49,0.5\n".to_owned(), "amount = 'y'"),
    ] {
        let times = load(&table, keys).unwrap().times;
        assert_within(&[times[1].unwrap(), times[2].unwrap()], &[90.0, 90.0 * 10f64.log2()], 0.001);
        assert_eq!(times[0], None, "90 % was passed long before the first measurement");
    }
}

#[test]
fn what_cannot_be_read_is_named() {
    for (table, words) in [
        (format!("time (weeks),y\n{ROWS}"), "`weeks` is not us, ms, s"),
        ("t,a,b\n0,1,1\n1,2,2\n".to_owned(), "has the columns `t`, `a`, `b`"),
        (format!("-5,9\n{ROWS}"), "must be a time since the start"),
        (format!("{ROWS}450,low\n500,0.1\n"), "`low` is not a number"),
        ("0,8\n1,4\n1,4\n2,1\n".to_owned(), "4 or more times"),
        ("0,1\n1,2\n2,3\n3,4\n".to_owned(), "do not fall"),
        ("0,1\n1,1\n2,1\n3,1\n".to_owned(), "do not fall"),
    ] {
        assert_refused(load(&table, ""), words);
    }
}

#[test]
fn a_time_that_the_curve_does_not_reach_is_not_invented() {
    let times = load("0,10\n1,9\n2,8\n3,7\n4,6\n4.7,5.3\n", "").unwrap().times;
    assert_within(&[times[0].unwrap(), times[1].unwrap()], &[1.0, 5.0], 0.001);
    assert_eq!(times[2], None);
}

#[test]
fn the_times_of_linear_and_of_diffusion_limited_decay_are_recovered() {
    for inputs in [BC1, with(BC1, &[(D_X, 1e-10), (D_Y, 1e-15)])] {
        let expected = Model::default().decay_times(&inputs).unwrap();
        let times: Vec<f64> =
            (0..=30).map(|index| expected[2] * (index as f64 / 30.0).powi(2)).collect();
        let curve = Model::default().snapshots(&inputs, &times).unwrap();
        let table: String =
            curve.iter().map(|at| format!("{:e},{:e}\n", at.time, at.remaining)).collect();
        assert_within(&load(&table, "").unwrap().times.map(Option::unwrap), &expected, 0.1);
    }
}

#[test]
fn a_fast_loss_before_a_slow_one_is_followed_or_left_out() {
    let table = |power: i32| -> String {
        let row = |time: f64| {
            format!("{time:e},{:e}\n", 0.3 * (-time).exp() + 0.7 * (-time / 20.0).exp())
        };
        (0..=40).map(|index| row(60.0 * (f64::from(index) / 40.0).powi(power))).collect()
    };
    let expected = [0.347, 6.744, 38.92];
    assert_within(&load(&table(2), "").unwrap().times.map(Option::unwrap), &expected, 0.15);
    assert_eq!(load(&table(1), "").unwrap().times[0], None, "no point is near 90 %");
}
