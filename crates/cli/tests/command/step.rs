//! `step` gives the same answer however the cells are saved.

use aimaci::species::MET_NAMES;
use aimaci::{Bins, Options, Scheme};

use crate::file::{DOUBLE, FLOAT, File, Format, SHORT};
use crate::workspace::{Workspace, stepped};

const CELLS: [(&str, usize); 1] = [("cell", 370)];
const WRF_AXES: [(&str, usize); 4] =
    [("Time", 2), ("bottom_top", 3), ("south_north", 5), ("west_east", 7)];

/// What the library makes of a file in its own names and units.
fn by_the_library(file: &File, dt: f64) -> File {
    let names = Bins::Four.names();
    let met: Vec<f64> = MET_NAMES.iter().flat_map(|name| file.values(name)).collect();
    let mut state: Vec<f64> = names.iter().flat_map(|name| file.values(name)).collect();
    Scheme::new(&Options::default()).unwrap().step(dt, &met, &mut state, None).unwrap();
    let columns = names.iter().zip(state.chunks(state.len() / names.len()));
    columns.fold(file.clone(), |file, (name, column)| {
        file.change(name, |variable| {
            variable
                .values
                .iter_mut()
                .zip(column)
                .for_each(|(old, new)| *old = f64::from(*new as f32))
        })
    })
}

/// Compares the variables of `found` to within a share of each one's largest value.
fn assert_agree(found: &File, expected: &File, tolerance: f64) {
    for variable in &found.variables {
        let expected = &expected.get(&variable.name).values;
        let largest = expected.fold(0f64, |largest, value| largest.max(value.abs()));
        let agree =
            (&variable.values - expected).iter().all(|error| error.abs() <= tolerance * largest);
        assert!(agree, "{} differs", variable.name);
    }
}

/// Checks that saving the cells another way and stepping them can be done in either order.
fn assert_commutes(file: &File, resave: impl Fn(File) -> File) {
    let found = stepped(&resave(file.clone()), Format::Classic, "");
    // Single precision, and a last bit of the input through the step.
    assert_agree(&found, &resave(by_the_library(file, 3600.0)), 1e-5);
}

#[test]
fn every_format_gives_the_librarys_bits_and_keeps_the_rest() {
    let file = File::records();
    let expected = by_the_library(&file, 3600.0);
    assert_ne!(expected, file);
    for format in [
        Format::Classic,
        Format::LongOffsets,
        Format::LongData,
        Format::Netcdf4,
        Format::Netcdf4Classic,
        Format::Netcdf4BigEndian,
    ] {
        assert!(stepped(&file, format, "") == expected, "{format:?}");
    }
    assert!(stepped(&file, Format::Classic, "--threads 3") == expected);
}

#[test]
fn big_endian_doubles_are_not_garbled() {
    let file = File::records().each(|variable| variable.kind = DOUBLE);
    assert!(stepped(&file, Format::Netcdf4BigEndian, "") == stepped(&file, Format::Classic, ""));
}

#[test]
fn precision_order_and_case_do_not_matter() {
    assert_commutes(&File::records(), |mut file| {
        file.variables.reverse();
        file.each(|variable| {
            variable.name.make_ascii_uppercase();
            variable.dimensions.fill("ncol".to_owned());
            variable.kind = DOUBLE;
        })
    });
}

#[test]
fn dimensions_may_come_in_any_order_or_be_left_out() {
    let axes = [("z", 3), ("y", 5), ("x", 7)];
    let by_level = [9e4, 8e4, 7e4];
    let file = File::gridded(&axes).with(
        "pressure",
        &axes,
        "Pa",
        by_level.into_iter().flat_map(|pressure| [pressure; 35]),
    );
    assert_commutes(&file, |file| {
        file.with("pressure", &axes[..1], "Pa", by_level).each(|variable| {
            if variable.name.starts_with('n') || variable.name == "temperature" {
                variable.values = variable.values.clone().permuted_axes(vec![1, 2, 0]);
                variable.dimensions.rotate_left(1);
            }
        })
    });
}

#[test]
fn other_units_come_back_as_they_were_given() {
    let conversions = [
        ("K", "degC", 1.0, -273.15),
        ("Pa", "hPa", 0.01, 0.0),
        ("kg kg-1", "g/kg", 1e3, 0.0),
        ("ppmv", "ppbv", 1e3, 0.0),
        ("ug kg-1", "kg kg**-1", 1e-9, 0.0),
        ("s", "minutes", 1.0 / 60.0, 0.0),
    ];
    assert_commutes(&File::records(), |file| {
        let dry_density = &file.get("air_density").values / (&file.get("qvapor").values + 1.0);
        file.each(|variable| {
            variable.kind = DOUBLE;
            if let Some(&(_, unit, scale, offset)) =
                conversions.iter().find(|old| variable.has_unit(old.0))
            {
                variable.values = &variable.values * scale + offset;
                variable.set("units", unit);
            } else if variable.has_unit("kg-1") {
                variable.values = &variable.values * &dry_density * 1e-6;
                variable.set("units", "# cm-3");
            }
        })
    });
}

#[test]
fn each_cell_may_have_its_own_step() {
    let file = File::records();
    let varied = file.clone().with("dt", &CELLS, "s", [60.0, 600.0].into_iter().cycle().take(370));
    let found = stepped(&varied, Format::Classic, "").values("no3_a01");
    for (first, dt) in [(0, 60.0), (1, 600.0)] {
        let expected = by_the_library(&file, dt).values("no3_a01");
        assert!((first..370).step_by(2).all(|cell| found[cell] == expected[cell]));
    }
    assert_eq!(
        stepped(&varied, Format::Classic, "--dt 120").values("no3_a01"),
        by_the_library(&file, 120.0).values("no3_a01")
    );
}

#[test]
fn a_file_of_many_blocks_is_stepped_throughout() {
    let file = File::gridded(&[("Time", 2), ("y", 60), ("x", 370)])
        .without(|name| name.ends_with("_next"));
    let expected = by_the_library(&File::records(), 3600.0).values("nh3");
    assert!(
        stepped(&file, Format::Classic, "--threads 2")
            .values("nh3")
            .chunks(370)
            .all(|row| row == expected)
    );
}

#[test]
fn packed_species_are_repacked_to_hold_the_result() {
    let is_packed = |name: &str| ["hno3", "so4_a01", "water_a02"].contains(&name);
    let unpack = |file: File| {
        file.each(|variable| {
            if is_packed(&variable.name) {
                variable.values = &variable.values * variable.number("scale_factor").unwrap()
                    + variable.number("add_offset").unwrap();
            }
        })
    };
    // A tenth of the water, so that the result lies far outside the old packing.
    let packed =
        File::records().change("water_a02", |variable| variable.values *= 0.1).each(|variable| {
            if is_packed(&variable.name) {
                let scale =
                    variable.values.fold(0f64, |largest, &value| largest.max(value)) / 65_000.0;
                variable.values.mapv_inplace(|value| (value / scale).round() - 32_500.0);
                variable.kind = SHORT;
                variable.set("scale_factor", scale);
                variable.set("add_offset", scale * 32_500.0);
                variable.set("_FillValue", -9999i16);
            }
        });
    let expected = by_the_library(&unpack(packed.clone()), 3600.0);
    for format in [Format::Classic, Format::Netcdf4] {
        let found = unpack(stepped(&packed, format, ""));
        assert_agree(&found, &expected, 2.0 / 65_000.0);
        assert!(found.values("so4_a01").iter().all(|&value| value >= 0.0));
    }
}

/// The same cells as WRF-Chem would write them with `chem_opt=7`, and in the library's terms.
fn history() -> (File, File) {
    let lacking = |name: &str| ["msa", "co3", "ca_"].iter().any(|start| name.starts_with(start));
    let file = File::gridded(&WRF_AXES).without(|name| name.ends_with("_next"));
    let [temperature, pressure, _, qvapor] = MET_NAMES.map(|name| file.get(name).values.clone());
    let theta = &temperature * (1e5 / &pressure).powf(287.0 / 1004.5);
    let moistening = &qvapor * (461.6 / 287.0) + 1.0;
    let density = &pressure / (&temperature * &moistening * 287.0) * (&qvapor + 1.0);
    let plain = file.clone().with("air_density", &WRF_AXES, "kg m-3", density).each(|variable| {
        if lacking(&variable.name) {
            variable.values.fill(0.0);
        }
    });
    let history = file
        .without(|name| lacking(name) || name == "dt" || MET_NAMES.contains(&name))
        .with("T", &WRF_AXES, "K", &theta - 300.0)
        .with("THM", &WRF_AXES, "K", &theta * &moistening - 300.0)
        .with("P", &WRF_AXES, "Pa", &pressure - 5e4)
        .with("PB", &WRF_AXES, "Pa", [5e4; 210])
        .with("QVAPOR", &WRF_AXES, "kg kg-1", qvapor)
        .each(|variable| {
            for (old, new) in [("ug kg-1", "ug/kg-dryair"), ("kg-1", " /kg-dryair")] {
                if variable.has_unit(old) {
                    variable.set("units", new);
                }
            }
        });
    (history, by_the_library(&plain, 600.0))
}

#[test]
fn wrf_history_is_stepped_from_dry_or_moist_theta() {
    let (history, expected) = history();
    for file in [history.clone(), history.without(|name| name == "T")] {
        let found = stepped(&file, Format::LongOffsets, "--dt 600");
        assert_eq!(found.variables.len(), file.variables.len());
        assert_agree(&found.without(|name| name.starts_with(char::is_uppercase)), &expected, 1e-5);
    }
}

#[test]
fn other_mosaic_options_are_read() {
    let (history, expected) = history();
    let saprc = history.clone().change("sulf", |variable| variable.name = "h2so4".to_owned());
    let found = stepped(&saprc, Format::Classic, "--dt 600").without(|name| name != "so4_a01");
    assert_agree(&found, &expected, 1e-5);

    let cri = history.clone().with("msa", &WRF_AXES, "ppmv", [1e-6; 210]);
    assert_eq!(stepped(&cri, Format::Classic, "--dt 600").get("msa"), cri.get("msa"));

    let mozart = history.change("hcl", |variable| variable.name = "bigalk".to_owned()).with(
        "asoa1_a01",
        &WRF_AXES,
        "ug/kg-dryair",
        [0.1; 210],
    );
    let summary = Workspace::with(&mozart, Format::Classic).json("step in.nc -o out.nc --dt 600");
    assert_eq!(summary["absent_species"][0], "hcl");
    assert!(summary["warnings"][0].as_str().unwrap().contains("asoa1_a01"));
}

#[test]
fn eight_bins_need_a_scheme_that_has_them() {
    let mut file = File::records().without(|name| name.ends_with("_next"));
    for column in Bins::Four.n_state()..Bins::Eight.n_state() {
        file = file.with(&Bins::name(column), &CELLS, Bins::unit(column), [0.0; 370]);
    }
    Workspace::with(&file, Format::Classic).assert_refuses("step in.nc -o out.nc", "4 bins, not 8");
    assert!(
        stepped(&file, Format::Classic, "--solver reference")
            .values("so4_a07")
            .iter()
            .any(|&value| value > 0.0)
    );
}

#[test]
fn what_is_missing_or_unknown_is_named() {
    let (records, history) = (File::records, history().0);
    let lacking = |unwanted: &'static str| records().without(move |name| name == unwanted);
    let cases = [
        (lacking("nh3"), "nh3 is missing"),
        (lacking("hcl"), "hcl is missing"),
        (lacking("ca_a03"), "ca_a03 is missing"),
        (lacking("air_density"), "air_density is missing"),
        (lacking("dt"), "--dt"),
        (history.clone(), "--dt"),
        (history.without(|name| name == "PB"), "PB is missing"),
        (
            records().change("hno3", |variable| variable.set("units", "furlongs")),
            "hno3: the unit \"furlongs\" is unknown",
        ),
        (
            records().with("nh3", &[("other", 3)], "ppmv", [0.0; 3]),
            "nh3: its dimensions (other=3) do not fit",
        ),
        (records().with("nh3", &[], "ppmv", [0.0]), "nh3 lacks one of the cells' dimensions"),
        (
            records().change("bc_a01", |variable| variable.kind = SHORT),
            "bc_a01 holds whole numbers",
        ),
        (
            records().change("temperature", |variable| variable.values -= 273.15),
            "every cell was rejected",
        ),
    ];
    for (file, words) in cases {
        Workspace::with(&file, Format::Classic).assert_refuses("step in.nc -o out.nc", words);
    }
    let workspace = Workspace::with(&records(), Format::Classic);
    for dt in ["0", "-60", "nan", "inf", "soon"] {
        workspace.assert_refuses(&format!("step in.nc -o out.nc --dt {dt}"), "--dt");
    }
}

#[test]
fn bad_cells_stay_as_they_were_while_the_rest_advance() {
    let file = File::records()
        .change("temperature", |variable| variable.values[[9]] = 15.0)
        .change("nh3", |variable| variable.values[[20]] = f64::INFINITY)
        .change("oc_a02", |variable| variable.values[[30]] = f64::from(9.969_21e36f32))
        .change("no3_a01", |variable| {
            // This mark would pass as a slightly negative value.
            variable.values[[40]] = -1.0;
            variable.set("_FillValue", -1f32);
            variable.kind = FLOAT;
        })
        .change("nh3", |variable| variable.kind = DOUBLE);
    let workspace = Workspace::with(&file, Format::Classic);
    let output = workspace.run("step in.nc -o out.nc");
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(3));
    assert!(
        message.contains("4 of 370")
            && message.contains("cell=9")
            && message.contains("temperature is 15"),
        "{message}"
    );

    let (found, advanced) =
        (File::load(workspace.path("out.nc")), by_the_library(&File::records(), 3600.0));
    for name in Bins::Four.names() {
        for (cell, &value) in found.values(&name).iter().enumerate() {
            let expected = if [9, 20, 30, 40].contains(&cell) { &file } else { &advanced };
            assert_eq!(
                value as f32,
                expected.get(&name).values[[cell]] as f32,
                "{name} in cell {cell}"
            );
        }
    }
}
