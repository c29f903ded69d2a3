//! From tables and grids to a case.

use aimaci_co::{Case, Period};
use aimaci_tables::Date;

use crate::support::{Folder, assert_near, assert_refused};

const LIST: &str = "code,名称,经度,纬度\nA,北京,116.3,40.0\nB,通州,116.4,40.1\nC,天津,117.5,39.0\n";
const NAMES: [&str; 3] = ["A", "B", "C"];
const PLACES: [&str; 3] = ["116.3,40.0", "116.4,40.1", "117.5,39.0"];
const SPLIT: &str = "--stations @list.csv --test-from 2018-09-10 --hold-out 0";

fn dates() -> impl Iterator<Item = Date> {
    "2018-08-01..2018-09-15".parse::<Period>().unwrap().dates()
}

fn rows(header: &str, row: impl Fn(Date) -> String) -> String {
    format!("{header}\n{}", String::from_iter(dates().map(row)))
}

/// The three stations report 1, 2 and 3 mg/m³ every day.
fn long(header: &str, row: impl Fn(Date, usize, f64) -> String) -> String {
    rows(header, |date| {
        (0..3).map(|station| row(date, station, station as f64 + 1.0) + "\n").collect()
    })
}

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("list.csv", LIST);
    folder.write("co.csv", &rows("date,A,B,C", |date| format!("{date},1,2,3\n")));
    folder
}

fn with(folder: &Folder, arguments: &str) -> anyhow::Result<(Case, Vec<String>)> {
    folder.prepare(&format!("@co.csv --unit mg/m3 {SPLIT} {arguments}"))
}

#[test]
fn stations_are_averaged_by_cell_at_the_days_reference_temperature() {
    let (case, _) = with(&folder(), "").unwrap();
    let used = case.used();
    assert_eq!(
        Vec::from_iter(used.cells.iter().map(|&cell| case.grid.centre(cell))),
        [[117.5, 39.0], [116.25, 40.0]]
    );
    assert_near(used.values[[30, 1]] / 1.5, 800.2, 0.05);
    assert_near(used.values[[31, 1]] / 1.5, 873.4, 0.06);
    let (fixed, _) = with(&folder(), "--reference-temperature 293.15").unwrap();
    assert_near(fixed.co[[0, 0]], 858.8, 0.05);
}

#[test]
fn every_layout_reads_the_same() {
    let folder = folder();
    let expected = with(&folder, "").unwrap().0.used().values;
    let days = String::from_iter(dates().map(|date| format!(",{date}")));
    let by_day =
        String::from_iter((0..3).map(|station| {
            format!("{}{}\n", NAMES[station], format!(",{}", station + 1).repeat(46))
        }));
    for (table, arguments) in [
        (long("date,station,CO (mg/m3)", |date, at, co| format!("{date},{},{co}", NAMES[at])), ""),
        (
            long("Date;Site;NO2;CO [µg/m³]", |date, at, co| {
                format!("{date};{};NA;{}", NAMES[at], co * 1e3)
            }),
            "",
        ),
        (
            long("time,lon,lat,x,y", |date, at, co| {
                format!(
                    "{date} 01:00,{0},7,{1}\n{date} 13:00,{0},7,{2}",
                    PLACES[at],
                    co - 0.5,
                    co + 0.5
                )
            }),
            ":y --unit mg/m3",
        ),
        (
            long("date,site,parameter,value,unit", |date, at, co| {
                format!("{date},{0},co,{co},mg/m3\n{date},{0},o3,40,ppb", NAMES[at])
            }),
            "",
        ),
        (
            long("year,month,day,station,x", |date, at, co| {
                format!("{},{},{co}", date.to_string().replace('-', ","), NAMES[at])
            }),
            " --unit mg/m3",
        ),
        (
            rows("一氧化碳日均值\n\n日期,北京,通州,天津,别处", |date| {
                format!("{},1,2,3,4\n", date.to_string().replace('-', "/"))
            }),
            " --unit mg/m3",
        ),
        (
            rows("date,hour,type,A,B,C", |date| {
                format!("{0},0,AQI,9,9,9\n{0},0,CO,1,2,3\n", date.to_string().replace('-', ""))
            }),
            " --unit mg/m3",
        ),
        (format!("station{days}\n{by_day}"), " --unit mg/m3"),
        (format!("code{days}\n{by_day}"), " --unit mg/m3"),
    ] {
        folder.write("other.csv", &table);
        let found =
            folder.prepare(&format!("@other.csv{arguments} {SPLIT}")).unwrap().0.used().values;
        assert_eq!(found.dim(), expected.dim());
        assert!((found - &expected).iter().all(|error| error.abs() < 0.01), "{table}");
    }
}

#[test]
fn numbered_stations_are_not_taken_for_row_numbers() {
    let folder = folder();
    folder.write("list.csv", "row,station,lon,lat\n1,2,116,40\n2,1,110,30\n");
    folder.write("co.csv", &rows("date,station,co", |date| format!("{date},1,1\n{date},2,2\n")));
    assert_eq!(with(&folder, "").unwrap().0.stations[0].place, [110.0, 30.0]);
}

#[test]
fn impossible_values_are_dropped_before_cells_are_averaged() {
    let folder = folder();
    folder.write("co.csv", &rows("date,A,B,C", |date| format!("{date},1,7.6,0\n")));
    let (case, warnings) = with(&folder, "").unwrap();
    assert_eq!(case.stations.len(), 1);
    assert_near(case.used().values[[0, 0]], 800.2, 0.05);
    assert!(warnings[0].contains("46 daily means above 6000 ppb"), "{warnings:?}");
}

#[test]
fn mistakes_are_named() {
    let folder = folder();
    folder.write(
        "two.csv",
        &long("date,station,a (ppm),b", |date, at, co| format!("{date},{},{co},1", NAMES[at])),
    );
    folder.write(
        "gap.csv",
        &rows("date,A", |date| {
            format!("{date},{}\n", if date.to_string().contains("08-2") { "" } else { "1" })
        }),
    );
    for (arguments, words) in [
        ("@co.csv", "give --unit"),
        ("@co.csv --unit ug/m3", "check the unit"),
        ("@two.csv", "could be any of a (ppm), b"),
        ("@two.csv:a --unit mg/m3", "--unit differs from the table's ppm"),
        ("@co.csv --unit ppm --until 2018-09-01", "the test period cannot begin"),
        ("@co.csv --unit ppm --from 2018-09-01", "30 observed days"),
        ("@co.csv --unit ppm --bounds 0,10,0,10", "no station lies on the grid"),
        ("@co.csv --unit ppm --bounds 0,359,-80,80 --resolution 0.1", "past the limit"),
        ("@co.csv --unit ppm -p rain=@gap.csv", "lacks 2018-08-20..2018-08-29"),
    ] {
        assert_refused(folder.prepare(&format!("{arguments} {SPLIT}")), words);
    }
    folder.write("list.csv", &format!("{LIST}A,别处,100,30\n"));
    assert_refused(with(&folder, ""), "line 5");
}

#[test]
fn a_station_predictor_keeps_its_values_and_its_history() {
    let folder = folder();
    let day = |date: Date| (date - dates().next().unwrap()).num_days();
    // The high station fails on some days, which must not move its cell to the other's level.
    let high = |date| if day(date) == 22 { String::new() } else { (700 + day(date)).to_string() };
    folder.write(
        "p.csv",
        &rows("date,A,C", |date| format!("{date},{},{}\n", 1000 + day(date), high(date))),
    );
    let (case, warnings) = with(&folder, "-p pressure=@p.csv").unwrap();
    assert!(warnings[0].contains("cover only 2018-08-05..2018-09-15"), "{warnings:?}");
    let at =
        |row: usize, place| case.predictors[0].values[[row, case.grid.cell_at(place).unwrap()]];
    assert_near(at(0, [116.3, 40.0]), 1000.0, 0.01);
    assert_near(at(45, [117.5, 39.0]), 745.0, 0.01);
    assert_near(at(22, [117.5, 39.0]), 722.0, 0.1);
}

/// Writes `x = lon + 10 lat + 100 record`, packed and in chunks, with these dimensions in order.
fn write_grid(folder: &Folder, axes: [(&str, &str, Vec<f64>); 3]) {
    let mut file = netcdf::create(folder.path("x.nc")).unwrap();
    let mut values = vec![0.0];
    for (name, unit, positions) in &axes {
        file.add_dimension(name, positions.len()).unwrap();
        let mut axis = file.add_variable::<f64>(name, &[name]).unwrap();
        axis.put_attribute("units", *unit).unwrap();
        axis.put_values(positions, ..).unwrap();
        let term = |(record, position): (usize, &f64)| match *unit {
            "degrees_east" => position.rem_euclid(360.0),
            "degrees_north" => 10.0 * position,
            _ => 100.0 * record as f64,
        };
        values = values
            .iter()
            .flat_map(|sum| positions.iter().enumerate().map(move |at| sum + term(at)))
            .collect();
    }
    let mut variable = file.add_variable::<i32>("x", &axes.each_ref().map(|axis| axis.0)).unwrap();
    variable.set_chunking(&axes.each_ref().map(|axis| axis.2.len().min(7))).unwrap();
    variable.put_attribute("scale_factor", 0.001).unwrap();
    variable
        .put_values(&Vec::from_iter(values.iter().map(|value| (1e3 * value).round() as i32)), ..)
        .unwrap();
}

#[test]
fn grids_of_any_spacing_order_and_cadence_are_brought_onto_ours() {
    let folder = folder();
    let steps = |first: f64, step: f64, count: u32| {
        Vec::from_iter((0..count).map(|index| first + step * f64::from(index)))
    };
    let check = |arguments: &str, records: [f64; 2]| {
        let (case, _) = with(&folder, &format!("-p weather=@x.nc {arguments}")).unwrap();
        for cell in 0..case.grid.cells() {
            let [lon, lat] = case.grid.centre(cell);
            // These rows are 28 July and 1 August.
            for (row, record) in [0, 4].into_iter().zip(records) {
                assert_near(
                    case.predictors[0].values[[row, cell]],
                    lon + 10.0 * lat + 100.0 * record,
                    0.01,
                );
            }
        }
    };
    let twice_daily = ("valid_time", "hours since 2018-07-27 00:00:00", steps(6.0, 12.0, 110));
    let (coarse_lat, fine_lat) = (
        ("latitude", "degrees_north", steps(44.0, -2.0, 5)),
        ("y", "degrees_north", steps(38.0, 0.125, 25)),
    );
    write_grid(
        &folder,
        [twice_daily, coarse_lat.clone(), ("longitude", "degrees_east", steps(-250.0, 2.5, 6))],
    );
    check("", [2.5, 10.5]);
    check("--utc-offset 8", [1.5, 9.5]);
    assert_refused(
        with(&folder, "-p weather=@x.nc --bounds 100,120,38,41"),
        "do not reach the grid's 100",
    );
    assert_refused(with(&folder, "-p weather=@x.nc:y2"), "choose from x");

    let monthly = ("time", "days since 2018-7-1", vec![0.0, 31.0, 62.0]);
    write_grid(&folder, [("lon", "degrees_east", steps(115.0, 0.125, 32)), fine_lat, monthly]);
    check("", [0.0, 1.0]);
    check("--utc-offset -5", [0.0, 1.0]);
    std::fs::copy(folder.path("x.nc"), folder.path("x2.nc")).unwrap();
    assert_refused(with(&folder, "-p weather=@x*.nc"), "two records have the time 2018-07-01");
}

#[test]
fn a_rehearsal_has_neither_the_test_period_nor_the_held_out_cells() {
    let folder = Folder::new();
    let station = |date, index: usize| format!("{date},{},30,{}\n", 100 + index, 500 + index);
    folder.write(
        "co.csv",
        &rows("date,lon,lat,co (ppb)", |date| (0..40).map(|index| station(date, index)).collect()),
    );
    let case = |arguments: &str| {
        folder.prepare(&format!("@co.csv --test-from 2018-09-10 {arguments}")).unwrap().0
    };
    let (real, rehearsal) = (case(""), case("--rehearsal"));
    assert_eq!(real.held_out().cells.len(), 4);
    assert_eq!(real.split(), case("").split());
    assert_ne!(real.split(), case("--seed 1").split());

    assert_eq!((rehearsal.period, rehearsal.training_days()), (real.periods()[0], 32));
    let mut cells = [rehearsal.used().cells, rehearsal.held_out().cells].concat();
    cells.sort_unstable();
    assert_eq!(cells, real.used().cells);
}
