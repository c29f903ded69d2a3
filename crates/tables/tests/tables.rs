//! Files as people save them give the right values, or a message that names the cause.

use std::io::Write;

use aimaci_tables::{Cell, Date, DateOrder, Decimal, Options, Table, Writer};
use anyhow::Result;

fn parse(text: &str) -> Result<Table> {
    Table::parse("f.csv", text.as_bytes(), &Options::default())
}

fn all_numbers(table: Result<Table>) -> Result<Vec<Vec<f64>>> {
    table?.columns().map(|column| column.numbers()).collect()
}

fn day(year: i32, month: u32, day: u32) -> Date {
    Date::from_ymd_opt(year, month, day).unwrap()
}

#[test]
fn every_layout_of_a_curve_gives_its_values() {
    let named = [
        "time,signal\n0.5,4.07\n10,-3.5\n20,1200\n",
        "\u{feff}Time,Signal\r\n0.5,4.07\r\n10,-3.5\r\n20,1200",
        "time;signal\r0,5;4,07\r10;-3,5\r20;1.200\r",
        "sep=;\ntime;signal;\n0,5;4,07;\n;;\n10;−3,5;\n20;1\u{a0}200,0;\n;;\n",
        "time\tsignal\n0,5\t4,07\n  \n10\t-3,5\n20\t1,2E+03\n",
        "time\t\tsignal\n0.5\t\t4.07\n10\t-3.5\n20\t\t\t1200\n",
        "Oleic acid, run 3\n\n  time (s)   signal (a. u.)\n   0.5   4.07\n  10.0  -3.5\n  20.0  1.2D3\n",
        "time (s) signal\n0,5 4,07\n10 -3,5\n20 1200\n",
        "\"time\",\"signal\"\n\"0,5\",\"4,07\"\n\"10\",\"-3,5\"\n\"20\",\"1200\"\n",
        "time, signal\n0.5, \"4.07\"\n10, -3.5\n２０,\"1,200\"\n",
        "Operator,Lab 2\nTemperature,298\nDate,2024-01-31\n\ntime,signal\ns,a.u.\n0.5,4.07\n10,-3.5\n20,1200\n",
        "Decay,\n,\ntime,signal\n[s],\n0.5,4.07\n10,-3.5\n20,1200\nTotal,1200.57\nSource: our lab,\n",
        "time,signal\n-,-\n0.5,4.07\n10,-3.5\n20,1200\n",
        "# made by a script\n# time signal\n0.5 4.07\n# 5 9.9\n10 -3.5\n20 1200\n",
        "```\ntime|signal\n0.5|4.07\n10|-3.5\n20|1200\n```\n",
    ];
    let nameless = [
        "0.5, 4.07\n10, -3.5\n20, 1200\n",
        "0,5;4,07\n10,0;-3,5\n20,0;1200,0\n",
        "Ozonolysis of oleic acid\n0.5 4.07\n10 -3.5\n20 1200\n",
        "Run 3;\n0,5;4,07;\n10;-3,5;\n20;1200;\n",
    ];
    for text in named.iter().chain(&nameless) {
        let values = all_numbers(parse(text)).unwrap_or_else(|error| panic!("{text}: {error:#}"));
        assert_eq!(values, [[0.5, 10.0, 20.0], [4.07, -3.5, 1200.0]], "{text}");
        let table = parse(text).unwrap();
        let signal = table.find(&["signal"]).unwrap().map(|column| column.index());
        assert_eq!(signal, named.contains(text).then_some(1), "{text}");
    }
}

#[test]
fn faults_are_named_with_their_place() {
    for (text, message) in [
        ("", "holds no table"),
        ("t,y\n", "no rows of data"),
        ("t;y\n1;1,234\n2;2,345\n", "f.csv, line 2, column 2 (y): `1,234` may have a decimal mark"),
        ("t;y\n1;987\n2;1.234\n", "line 3, column 2 (y): `1.234` may have"),
        ("t\ty\n1\t987\n2\t1.234\n", "--decimal"),
        ("t;y\n1;1.5\n\n\n2;2,5\n", "line 5, column 2 (y): `2,5` has a decimal comma"),
        ("t,y\n0,5,4,07\n1,5,3,96\n", "line 1 has 2 names, but the rows below it have 4"),
        ("t,y\n0,4\n1,3,9\n2,3\n3,2\n", "line 3, `1,3,9`, has 3 cells where the table has 2"),
        ("t,y\n0,4\n1,3\n2,3\n3", "line 5, `3`, has 1 cells"),
        ("t,y\nca. 0,4\n1,3\n2,3\n", "line 2, column 1 (t): `ca. 0` is not a number"),
        ("O.5,4\n1,3\n2,3\n", "line 1, column 1: `O.5` is not a number"),
        ("t,y\n0,4\n#DIV/0!,3\n2,3\n", "line 3, column 1 (t): `#DIV/0!`"),
        ("t,y\n0,4\n1,1e999\n", "`1e999` is not a finite number"),
        ("t,y\n0,4\n1,-999\n", "--missing=-999"),
        ("t,y\n0,4\n1,3\nSecond run\n0,5\n1,2\n", "line 4, `Second run`, is not data"),
        ("t,y\n0,4\n1,3\nt,y\n0,5\n1,2\n", "line 4, column 1 (t): `t` is not a number"),
        ("t,y\n0,4\n1,\"3\n2,2\n3,1\n", "line 3 opens a quote"),
        ("t,y\n0,4\0\n", "line 2 is not UTF-8 text"),
    ] {
        let error = format!("{:#}", all_numbers(parse(text)).expect_err(text));
        assert!(error.contains(message), "{text}: {error}");
    }
}

#[test]
fn options_settle_what_is_ambiguous() -> Result<()> {
    let second = |text: &[u8], options| Table::parse("f", text, &options)?.column("2")?.numbers();
    let decimal = |mark| Options { decimal: Some(mark), ..Options::default() };
    assert_eq!(second(b"t;y\n1;1,234\n", decimal(Decimal::Comma))?, [1.234]);
    assert_eq!(second(b"t;y\n1;1,234\n", decimal(Decimal::Point))?, [1234.0]);
    assert_eq!(second(b"t;y\n0,5;1,234\n", Options::default())?, [1.234]);
    let missing = Options { missing: vec!["-999".into(), "<LOD".into()], ..Options::default() };
    let values = second(b"t,y\n1,-999.0\n2,<LOD\n3,NA\n4,\n5,#N/A\n6,7\n", missing)?;
    assert!(values[..5].iter().all(|value| value.is_nan()) && values[5] == 7.0);
    let header = Options { header_line: Some(1), ..Options::default() };
    assert_eq!(second(b"0,1\n5,6\n", header)?, [6.0]);

    let gbk = b"city,co\n\xb1\xb1\xbe\xa9,1.5\n";
    let error = format!("{:#}", second(gbk, Options::default()).unwrap_err());
    assert!(error.contains("line 2 is not UTF-8") && error.contains("--encoding"), "{error}");
    let options = Options { encoding: Some("gbk".into()), ..Options::default() };
    assert_eq!(Table::parse("f", gbk, &options)?.column("city")?.text(0), "北京");
    let utf16: Vec<u8> = "\u{feff}t\ty\n1\t2\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(second(&utf16, Options::default())?, [2.0]);
    Ok(())
}

#[test]
fn dates_are_read_in_any_clear_spelling() -> Result<()> {
    let dates = |first: &str, second: &str, date_order| {
        let text = format!("date;co\n{first};1\n{second};2\n");
        let options = Options { date_order, ..Options::default() };
        Table::parse("f", text.as_bytes(), &options)?.column("date")?.dates()
    };
    for (first, second) in [
        ("2015-03-04", "2015/3/31"),
        ("2015-03-04T23:00:00+08:00", "2015-03-31 00:00"),
        ("20150304", "2015033123"),
        ("2015年3月4日", "2015年03月31日 8时"),
        ("04.03.2015", "31.03.2015"),
        ("3/4/2015 1:00 PM", "3/31/2015"),
        ("4-Mar-15", "March 31, 2015"),
    ] {
        assert_eq!(dates(first, second, None)?, [day(2015, 3, 4), day(2015, 3, 31)], "{first}");
    }
    assert_eq!(dates("03/04/15", "03/05/15", Some(DateOrder::DayFirst))?[1], day(2015, 5, 3));
    for (first, second, message) in [
        ("03/04/2015", "03/05/2015", "line 2, column 1 (date): `03/04/2015` can be read as more"),
        ("15/03/04", "15/03/31", "--date-order"),
        ("13/04/2015", "04/13/2015", "line 3, column 1 (date): `04/13/2015` is no date, or"),
        ("2015-02-28", "2015-02-30", "`2015-02-30` is not a date"),
        ("42067", "42068", "count of days"),
    ] {
        let error = dates(first, second, None).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    Ok(())
}

#[test]
fn station_tables_keep_their_names() -> Result<()> {
    let table = parse("Station_Name,CO（mg/m³）,t/min\nSite 12,1,2\n7,,\n\"a, b\",3,4\n")?;
    let names: Vec<&str> = table.column("station name")?.texts().collect();
    assert_eq!(names, ["Site 12", "7", "a, b"]);
    assert_eq!(
        (table.column("co")?.unit(), table.column("t")?.unit()),
        (Some("mg/m³"), Some("min"))
    );
    assert_eq!(parse("station,co\nSite 12,1\n#7,2\nSite 13,5\n")?.column("1")?.text(1), "#7");

    let by_station = parse("date,1001,1002\n2015-03-01,1.5,2\n2015-03-02,,3\n")?;
    assert_eq!(by_station.column("1002")?.numbers()?, [2.0, 3.0]);
    let by_day = parse("city,2015/3/1,2015/3/2\n北京,1.5,2\n天津,,3\n")?;
    assert_eq!(by_day.heading_dates(1)?, [day(2015, 3, 1), day(2015, 3, 2)]);

    let alike = parse("k,K,x,x\n1,2,3,4\n")?;
    assert_eq!(alike.column("K")?.index(), 1);
    assert!(alike.column("x").is_err_and(|error| error.to_string().contains("columns 3 and 4")));
    assert!(alike.column("y").is_err_and(|error| error.to_string().contains("names `k`, `K`")));
    Ok(())
}

#[test]
fn written_tables_read_back_and_hold_no_formulas() -> Result<()> {
    let names = ["=1+1", "@SUM(A1)", "#3", "-x, \"y\"", "北京"];
    let values = [-1.234, 1e-20, 0.1 + 0.2, 5e15, 0.0];
    let mut writer = Writer::new(Vec::new(), ["+name", "value", "date"])?;
    for (name, value) in names.into_iter().zip(values) {
        writer.row([Cell::from(name), value.into(), day(2015, 3, 4).into()])?;
    }
    let bytes = writer.finish()?;
    assert!(bytes.starts_with(b"'+name,value,date\n'=1+1,-1.234,2015-03-04\n'@SUM(A1),1e-20,"));

    let folder = tempfile::tempdir()?;
    let path = folder.path().join("table.CSV.GZ");
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(&bytes)?;
    let packed = packer.finish()?;
    std::fs::write(&path, &packed)?;
    let table = Table::read(&path, &Options::default())?;
    assert!(table.column("+name")?.texts().eq(names));
    assert_eq!(table.column("value")?.numbers()?, values);

    std::fs::write(&path, &packed[..packed.len() - 9])?;
    assert!(Table::read(&path, &Options::default()).is_err());
    std::fs::File::create(&path)?.set_len(2 << 30)?;
    let refused = Table::read(&path, &Options::default());
    assert!(refused.is_err_and(|error| format!("{error:#}").contains("limit of 1 GiB")));
    Ok(())
}
