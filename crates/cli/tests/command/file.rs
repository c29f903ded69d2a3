//! A NetCDF file in memory, to be changed and saved again.

use std::path::Path;

use ndarray::{ArrayD, IxDyn};
use netcdf::types::{FloatType, IntType, NcVariableType};
use netcdf::{AttributeValue, Options};

#[derive(Clone, Copy, Debug)]
pub enum Format {
    Classic,
    LongOffsets,
    LongData,
    Netcdf4,
    Netcdf4Classic,
    Netcdf4BigEndian,
}

pub const FLOAT: NcVariableType = NcVariableType::Float(FloatType::F32);
pub const DOUBLE: NcVariableType = NcVariableType::Float(FloatType::F64);
pub const SHORT: NcVariableType = NcVariableType::Int(IntType::I16);

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: String,
    pub dimensions: Vec<String>,
    pub values: ArrayD<f64>,
    pub kind: NcVariableType,
    pub attributes: Vec<(String, AttributeValue)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct File {
    pub variables: Vec<Variable>,
    pub attributes: Vec<(String, AttributeValue)>,
}

impl Variable {
    pub fn set(&mut self, name: &str, value: impl Into<AttributeValue>) {
        self.attributes.retain(|attribute| attribute.0 != name);
        self.attributes.push((name.to_owned(), value.into()));
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.attributes.iter().find(|attribute| attribute.0 == name)?.1.clone().try_into().ok()
    }

    pub fn has_unit(&self, unit: &str) -> bool {
        self.attributes.contains(&("units".to_owned(), unit.into()))
    }
}

pub fn fixture(name: &str) -> String {
    format!("{}/../../tests/data/{name}", env!("CARGO_MANIFEST_DIR"))
}

impl File {
    /// 370 records from MOSAIC.
    pub fn records() -> File {
        File::load(fixture("parcels_3600s.nc"))
    }

    /// The first of those records on a grid.
    pub fn gridded(axes: &[(&str, usize)]) -> File {
        let (names, shape): (Vec<_>, Vec<_>) =
            axes.iter().map(|&(name, length)| (name.to_owned(), length)).unzip();
        File::records().each(|variable| {
            if variable.values.ndim() == 1 {
                let values =
                    variable.values.iter().copied().cycle().take(shape.iter().product()).collect();
                variable.values = ArrayD::from_shape_vec(shape.clone(), values).unwrap();
                variable.dimensions = names.clone();
            }
        })
    }

    pub fn load(path: impl AsRef<Path>) -> File {
        // Opening a file this way stops HDF5 from printing its diagnostics on this thread.
        aimaci_records::CellFile::open(fixture("parcels_3600s.nc").as_ref()).unwrap();
        let file = netcdf::open(path).unwrap();
        let pair = |attribute: netcdf::Attribute| {
            (attribute.name().to_owned(), attribute.value().unwrap())
        };
        let load = |variable: netcdf::Variable| {
            let (dimensions, shape): (_, Vec<_>) =
                variable.dimensions().iter().map(|axis| (axis.name(), axis.len())).unzip();
            Variable {
                name: variable.name(),
                dimensions,
                values: ArrayD::from_shape_vec(shape, variable.get_values(..).unwrap()).unwrap(),
                kind: variable.vartype(),
                attributes: variable.attributes().map(pair).collect(),
            }
        };
        File {
            variables: file.variables().map(load).collect(),
            attributes: file.attributes().map(pair).collect(),
        }
    }

    /// NetCDF-4 is compressed, and a dimension `Time` is unlimited.
    pub fn save(&self, path: &Path, format: Format) {
        let options = match format {
            Format::Classic => Options::empty(),
            Format::LongOffsets => Options::_64BIT_OFFSET,
            Format::LongData => Options::_64BIT_DATA,
            Format::Netcdf4 | Format::Netcdf4BigEndian => Options::NETCDF4,
            Format::Netcdf4Classic => Options::NETCDF4 | Options::CLASSIC,
        };
        let compressed = options.contains(Options::NETCDF4);
        let mut file = netcdf::create_with(path, options).unwrap();
        for (name, value) in &self.attributes {
            file.add_attribute(name, value.clone()).unwrap();
        }
        for variable in &self.variables {
            for (name, &length) in variable.dimensions.iter().zip(variable.values.shape()) {
                if file.dimension(name).is_none() {
                    file.add_dimension(name, if name == "Time" { 0 } else { length }).unwrap();
                }
            }
            let dimensions: Vec<&str> = variable.dimensions.iter().map(String::as_str).collect();
            let mut saved =
                file.add_variable_with_type(&variable.name, &dimensions, &variable.kind).unwrap();
            if let Format::Netcdf4BigEndian = format {
                saved.set_endianness(netcdf::Endianness::Big).unwrap();
            }
            if compressed && !dimensions.is_empty() {
                saved.set_compression(1, true).unwrap();
            }
            for (name, value) in &variable.attributes {
                saved.put_attribute(name, value.clone()).unwrap();
            }
        }
        file.enddef().unwrap();
        for variable in &self.variables {
            let extents: Vec<_> = variable.values.shape().iter().map(|&length| 0..length).collect();
            let values: Vec<f64> = variable.values.iter().copied().collect();
            file.variable_mut(&variable.name).unwrap().put_values(&values, extents).unwrap();
        }
        file.close().unwrap();
    }

    pub fn get(&self, name: &str) -> &Variable {
        self.variables.iter().find(|variable| variable.name == name).expect(name)
    }

    pub fn each(mut self, change: impl FnMut(&mut Variable)) -> File {
        self.variables.iter_mut().for_each(change);
        self
    }

    pub fn change(self, name: &str, change: impl Fn(&mut Variable)) -> File {
        self.get(name);
        self.each(|variable| {
            if variable.name == name {
                change(variable)
            }
        })
    }

    pub fn without(mut self, unwanted: impl Fn(&str) -> bool) -> File {
        self.variables.retain(|variable| !unwanted(&variable.name));
        self
    }

    /// Adds or replaces a variable in double precision.
    pub fn with(
        self,
        name: &str,
        axes: &[(&str, usize)],
        unit: &str,
        values: impl IntoIterator<Item = f64>,
    ) -> File {
        let (dimensions, shape): (_, Vec<_>) =
            axes.iter().map(|&(name, length)| (name.to_owned(), length)).unzip();
        let values = ArrayD::from_shape_vec(IxDyn(&shape), values.into_iter().collect()).unwrap();
        let attributes = vec![("units".to_owned(), unit.into())];
        let mut file = self.without(|other| other == name);
        file.variables.push(Variable {
            name: name.to_owned(),
            dimensions,
            values,
            kind: DOUBLE,
            attributes,
        });
        file
    }

    pub fn values(&self, name: &str) -> Vec<f64> {
        self.get(name).values.iter().copied().collect()
    }
}
