//! Files of format version 1 stay readable. tests/data/README.md says how they were made.

use std::path::Path;

use aimaci_co::{Case, read_fields};

use crate::support::{Folder, SMALL_CASE, assert_near, assert_refused, small_case};

const FIELDS: &str = "tests/data/fields-format-1.nc";

#[test]
fn a_stored_case_reads_as_it_was_written() {
    let case = small_case();
    assert_eq!(
        (case.grid.size, case.period.to_string(), case.training_days()),
        ([5, 4], "2017-01-05..2017-02-23".into(), 40)
    );
    assert_eq!(case.summary().predictors, ["u", "v", "temperature", "emissions"]);
    assert_eq!(case.stations[0].name, "S07");
    assert_near(case.co[[0, 0]], 1.719 * 800.2, 0.1);
}

#[test]
fn several_threads_may_read_one_case() {
    let read = || (0..20).for_each(|_| assert_eq!(small_case().stations[0].name, "S07"));
    std::thread::scope(|scope| [read; 4].map(|read| drop(scope.spawn(read))));
}

#[test]
fn fields_are_scored_only_on_their_own_case() {
    let mut case = small_case();
    assert_eq!(read_fields(Path::new(FIELDS), &case).unwrap()[0].name, "network");
    case.stations.iter_mut().for_each(|station| station.held_out = !station.held_out);
    assert_refused(read_fields(Path::new(FIELDS), &case), "another case");
    assert_refused(read_fields(Path::new(SMALL_CASE), &case), "holds no CO fields");
}

#[test]
fn a_newer_or_altered_case_is_refused() {
    let folder = Folder::new();
    for (attribute, value, words) in
        [("aimaci_co_format_version", 2, "format version 2"), ("history_days", 0, "history")]
    {
        let path = folder.path(attribute);
        std::fs::write(&path, std::fs::read(SMALL_CASE).unwrap()).unwrap();
        netcdf::append(&path).unwrap().add_attribute(attribute, value).unwrap();
        assert_refused(Case::load(&path), words);
    }
}

#[cfg(feature = "torch")]
#[test]
fn a_stored_network_gives_its_stored_field() {
    let case = small_case();
    let model =
        aimaci_co::network::Model::load(Path::new("tests/data/network-format-1.safetensors"))
            .unwrap();
    let found = model.predict(&case, crate::support::parse(""), |_| ()).unwrap().values;
    let expected = &read_fields(Path::new(FIELDS), &case).unwrap()[0].values;
    found
        .iter()
        .zip(expected)
        .for_each(|(&found, &expected)| assert_near(found / expected, 1.0, 1e-4));
}
