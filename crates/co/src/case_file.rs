//! A case as a NetCDF file. Its time axis begins with the history of the first day.

use std::path::Path;

use aimaci_records::dataset::{in_file, number, text};
use aimaci_records::staged::Staged;
use anyhow::{Context, Result, ensure};
use ndarray::{Array2, s};

use crate::calendar::{Period, parse_date};
use crate::case::{Case, Predictor, Station, check_size};
use crate::grid_file::{self, GridFile, put_maps};

const CONTENT: &str = "CO case";
const PREDICTOR_PREFIX: &str = "predictor_";

impl Case {
    /// Writes the case.
    pub fn save(&self, output: Staged) -> Result<()> {
        let lead = self.history - 1;
        grid_file::write(output, CONTENT, &self.grid, self.period.with_lead(lead), |file| {
            file.add_attribute("test_from", self.test_from.to_string())?;
            file.add_attribute("history_days", self.history as i32)?;
            file.add_dimension("station", self.stations.len())?;
            let mut names = file.add_string_variable("station_name", &["station"])?;
            for (index, station) in self.stations.iter().enumerate() {
                names.put_string(&station.name.replace('\0', " "), index)?;
            }
            for (axis, name, unit) in
                [(0, "station_lon", "degrees_east"), (1, "station_lat", "degrees_north")]
            {
                let mut variable = file.add_variable::<f64>(name, &["station"])?;
                variable.put_attribute("units", unit)?;
                variable.put_values(
                    &Vec::from_iter(self.stations.iter().map(|station| station.place[axis])),
                    ..,
                )?;
            }
            let held_out =
                Vec::from_iter(self.stations.iter().map(|station| u8::from(station.held_out)));
            file.add_variable::<u8>("held_out", &["station"])?.put_values(&held_out, ..)?;

            let mut co = file.add_variable::<f32>("co", &["time", "station"])?;
            co.set_fill_value(f32::NAN)?;
            co.put_attribute("units", "ppb")?;
            co.put_values(self.co.as_slice().expect("standard layout"), (lead.., ..))?;
            for Predictor { name, unit, values } in &self.predictors {
                put_maps(file, &format!("{PREDICTOR_PREFIX}{name}"), unit, values)?;
            }
            Ok(())
        })
    }

    /// Reads a case.
    pub fn load(path: &Path) -> Result<Case> {
        in_file(path, || {
            let file = GridFile::open(path, CONTENT, "`aimaci co prepare`")?;
            let GridFile { dataset, grid, period: with_lead, .. } = &file;
            let history = number(dataset.file.attribute("history_days"))?.unwrap_or(0.0) as usize;
            let count =
                dataset.file.dimension_len("station").context("dimension station is missing")?;
            let variables: Vec<_> = dataset
                .file
                .variables()
                .filter(|variable| variable.name().starts_with(PREDICTOR_PREFIX))
                .collect();
            check_size(grid, *with_lead, history, variables.len(), count)?;
            ensure!(history <= with_lead.days(), "the history is longer than the period");

            let (lon, lat) =
                (file.values("station_lon", &[count])?, file.values("station_lat", &[count])?);
            let (held_out, names) =
                (file.values::<u8>("held_out", &[count])?, dataset.variable("station_name")?);
            let station = |index: usize| {
                Ok(Station {
                    name: names.get_string(index)?,
                    place: [lon[index], lat[index]],
                    held_out: held_out[index] != 0,
                })
            };
            let predictor = |variable: &netcdf::Variable| {
                Ok(Predictor {
                    name: variable.name()[PREDICTOR_PREFIX.len()..].to_owned(),
                    unit: text(variable.attribute("units"))?.unwrap_or_default(),
                    values: file.maps(&variable.name())?,
                })
            };
            let shape = [with_lead.days(), count];
            let co = Array2::from_shape_vec(shape, file.values("co", &shape)?)?;
            let case = Case {
                grid: *grid,
                period: Period { first: with_lead.date(history - 1), ..*with_lead },
                test_from: parse_date(&file.text("test_from")?)?,
                history,
                stations: (0..count).map(station).collect::<Result<_>>()?,
                co: co.slice(s![history - 1.., ..]).to_owned(),
                predictors: variables.iter().map(predictor).collect::<Result<_>>()?,
            };
            case.check()?;
            Ok(case)
        })
    }
}
