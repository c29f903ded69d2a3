//! Reading and writing records.

use std::path::{Path, PathBuf};

use aimaci::species::Bins;
use aimaci_records::{CellFile, Content, Records, Source, Writer};

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/data").join(name)
}

fn read_all(path: &Path) -> Records {
    let source = Source::open(&[path]).unwrap();
    source.read(0..source.len()).unwrap()
}

fn write(path: &Path, records: &Records, content: Content, regimes: &[&str]) {
    let mut writer = Writer::create(path, records.bins, content, regimes, "a test").unwrap();
    writer.append(records).unwrap();
    writer.finish().unwrap();
}

fn open_error(path: &Path) -> String {
    format!("{:#}", Source::open(&[path]).err().expect("an error"))
}

fn numbered(bins: Bins, cells: usize) -> Records {
    let mut records = Records::zeros(bins, cells);
    records.dt = (1..=cells).map(|dt| dt as f32).collect();
    for (index, value) in
        records.met.iter_mut().chain(&mut records.state).chain(&mut records.next).enumerate()
    {
        *value = index as f32;
    }
    records
}

#[test]
fn unfinished_cells_are_left_out() {
    let records = read_all(&data("parcels_3600s.nc"));
    assert_eq!((records.len(), records.left_out.unfinished), (338, 32));
    assert!(records.dt.iter().all(|&dt| dt == 3600.0));
    assert!(records.regime.iter().all(Option::is_some));
    assert!(records.state.is_standard_layout());
}

#[test]
fn a_stated_step_limit_replaces_the_stock_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("raised.nc");
    std::fs::copy(data("parcels_3600s.nc"), &path).unwrap();
    let mut file = netcdf::append(&path).unwrap();
    file.redef().unwrap();
    file.add_attribute("solver_step_limit", 5000).unwrap();
    file.close().unwrap();
    assert_eq!(read_all(&path).len(), 370);
}

#[test]
fn written_records_read_back() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("records.nc");
    for bins in [Bins::Four, Bins::Eight] {
        let mut records = numbered(bins, 50);
        records.regime[3] = Some(1);
        write(&path, &records, Content::Labelled, &["haze", "sea"]);
        assert_eq!(read_all(&path), records);
    }
}

#[test]
fn cells_with_missing_values_are_left_out() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("records.nc");
    let mut records = numbered(Bins::Four, 5);
    (records.met[[0, 0]], records.next[[7, 2]], records.dt[4]) = (f32::NAN, 9.969_21e36, 0.0);
    write(&path, &records, Content::Labelled, &[]);
    let read = read_all(&path);
    assert_eq!((read.dt, read.left_out.missing), (vec![2.0, 4.0], 3));
}

#[test]
fn inputs_alone_are_cells_but_not_records() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("inputs.nc");
    write(&path, &numbered(Bins::Four, 5), Content::Inputs, &[]);
    assert_eq!(CellFile::open(&path).unwrap().grid().cell_count(), 5);
    assert!(open_error(&path).contains("so4_a01_next"));
}

#[test]
fn an_unfinished_writer_leaves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("records.nc");
    let mut writer = Writer::create(&path, Bins::Four, Content::Labelled, &[], "").unwrap();
    writer.append(&numbered(Bins::Four, 5)).unwrap();
    drop(writer);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn folders_and_patterns_join_files_of_both_formats() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name| folder.path().join(name);
    write(&at("a.nc"), &numbered(Bins::Four, 10), Content::Labelled, &["haze"]);
    std::fs::copy(data("format-1.aimrec"), at("b.aimrec")).unwrap();
    std::fs::copy(data("parcels_3600s.nc"), at("c.nc")).unwrap();
    std::fs::write(at("notes.txt"), "not records").unwrap();

    let source = Source::open(&[folder.path().to_owned(), at("*.nc")]).unwrap();
    assert_eq!((source.len(), source.regimes().len()), (10 + 3 + 370, 11));
    let whole = source.read(0..source.len()).unwrap();
    let pieces = source.ranges(7).into_iter().map(|range| source.read(range).unwrap());
    assert_eq!(Records::concatenate(Bins::Four, pieces.collect()), whole);
    let mut streamed = Vec::new();
    source
        .for_each(|records| {
            streamed.push(records);
            Ok(())
        })
        .unwrap();
    assert_eq!(Records::concatenate(Bins::Four, streamed), whole);

    assert!(open_error(&at("*.cdf")).contains("no such file"));
    write(&at("d.nc"), &numbered(Bins::Eight, 1), Content::Labelled, &[]);
    assert!(open_error(folder.path()).contains("d.nc has 8 bins"));
}

#[test]
fn a_folder_of_domains_gives_the_records_of_all() {
    let folder = tempfile::tempdir().unwrap();
    assert!(open_error(folder.path()).contains("holds no file"));
    for domain in ["d01", "d02"].map(|name| folder.path().join(name)) {
        std::fs::create_dir(&domain).unwrap();
        std::fs::copy(data("format-1.aimrec"), domain.join("rank-00000.aimrec")).unwrap();
    }
    assert_eq!(read_all(folder.path()).len(), 2 * 3);
}

#[test]
fn a_newer_format_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("newer.nc");
    write(&path, &numbered(Bins::Four, 1), Content::Labelled, &[]);
    netcdf::append(&path).unwrap().add_attribute("aimaci_format_version", 2).unwrap();
    assert!(open_error(&path).contains("format version 2"));
}
