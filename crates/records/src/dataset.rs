//! An open NetCDF file whose variables are found by name in any case.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use hdf5_metno_sys::h5e::{H5E_DEFAULT, H5Eset_auto2};
use netcdf::{Attribute, AttributeValue, Variable};

use crate::classic;
use crate::unwinding::catch_quietly;

/// The version of the record and replay layouts. A file without the attribute has version 1.
pub(crate) const FORMAT_VERSION: i32 = 1;
pub(crate) const FORMAT_VERSION_ATTRIBUTE: &str = "aimaci_format_version";

/// Bytes of decompressed chunks kept for each variable. The library's default of 16 MB would add
/// up to gigabytes over a cell's variables.
const CHUNK_CACHE_BYTES: usize = 1 << 18;
const CHUNK_CACHE_SLOTS: usize = 61;

/// An open NetCDF file.
pub struct Dataset {
    /// Where it lies.
    pub path: PathBuf,
    /// The library's handle.
    pub file: netcdf::File,
    /// The spellings in the file of each lower-case name.
    spellings: BTreeMap<String, Vec<String>>,
    /// Of each dimension. The library asks every variable for that of an unlimited one, each time.
    lengths: BTreeMap<String, usize>,
}

impl Dataset {
    /// Opens a file, unless it is damaged or cut short.
    pub fn open(path: &Path) -> Result<Dataset> {
        ensure!(path.metadata()?.is_file(), "this is not a regular file");
        classic::ensure_whole(std::fs::File::open(path)?)?;
        prepare_library();
        // The library would take a relative path that looks like a URL for one.
        let file = netcdf::open(std::path::absolute(path)?)
            .context("this is not a NetCDF file, or it is damaged, cut short or being written")?;
        let mut spellings = BTreeMap::<_, Vec<_>>::new();
        let (names, lengths) =
            catch_quietly(|| load_metadata(&file)).context("the file is damaged")?;
        for name in names {
            spellings.entry(name.to_lowercase()).or_default().push(name);
        }
        if let Some(version) = number(file.attribute(FORMAT_VERSION_ATTRIBUTE))? {
            ensure!(
                version <= FORMAT_VERSION.into(),
                "the file has format version {version}, but this aimaci reads up to {FORMAT_VERSION}"
            );
        }
        Ok(Dataset { path: path.to_owned(), file, spellings, lengths })
    }

    /// Whether there is such a variable.
    pub fn has(&self, name: &str) -> bool {
        self.spellings.contains_key(&name.to_lowercase())
    }

    /// The names of all variables, in lower case.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.spellings.keys().map(String::as_str)
    }

    /// The variable with exactly this name, or else the only one that differs from it in case.
    pub fn variable(&self, name: &str) -> Result<Variable<'_>> {
        prepare_library();
        let spelling = match self.spellings.get(&name.to_lowercase()).map(Vec::as_slice) {
            Some([only]) => only,
            Some(several) if !several.iter().any(|spelling| spelling == name) => {
                bail!("variable {name} could be any of {}", several.join(", "))
            }
            _ => name,
        };
        self.file.variable(spelling).with_context(|| format!("variable {name} is missing"))
    }

    /// The name and length of each dimension of a variable.
    pub fn dimensions(&self, variable: &Variable) -> (Vec<String>, Vec<usize>) {
        let length = |name: &String| self.lengths.get(name).copied().unwrap_or_default();
        let names: Vec<String> = variable.dimensions().iter().map(|axis| axis.name()).collect();
        let lengths = names.iter().map(length).collect();
        (names, lengths)
    }

    /// Fails with the names of all those variables that the file lacks.
    pub fn require(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
        let names = names.into_iter().map(|name| name.as_ref().to_owned());
        let missing: Vec<String> = names.filter(|name| !self.has(name)).collect();
        match &missing[..] {
            [] => Ok(()),
            [only] => bail!("variable {only} is missing"),
            _ => bail!("variables {} are missing", abridged(&missing)),
        }
    }
}

/// The variables' names and the dimensions' lengths. The library reads metadata on first use, so
/// all of it is touched here, where a failure is caught.
fn load_metadata(file: &netcdf::File) -> (Vec<String>, BTreeMap<String, usize>) {
    file.attribute(FORMAT_VERSION_ATTRIBUTE);
    let load = |variable: Variable| {
        variable.attribute("units");
        variable.vartype();
        variable.dimensions().iter().for_each(|axis| drop(axis.name()));
        variable.name()
    };
    let names = file.variables().map(load).collect();
    (names, file.dimensions().map(|axis| (axis.name(), axis.len())).collect())
}

/// A list of names that fits in a message.
pub fn abridged(names: &[String]) -> String {
    const SHOWN: usize = 12;
    match names.split_at_checked(SHOWN) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

/// Runs `work`, naming the file in its error.
pub fn in_file<T>(path: &Path, work: impl FnOnce() -> Result<T>) -> Result<T> {
    work().with_context(|| path.display().to_string())
}

/// Sets the chunk cache, and stops HDF5 from printing the failed look-ups that NetCDF makes as a
/// matter of course. NetCDF itself does the latter only for the first thread that calls it.
#[allow(unsafe_code)]
pub fn prepare_library() {
    thread_local! {
        static PREPARED: () = {
            let _library = netcdf_sys::libnetcdf_lock.lock();
            // SAFETY: the calls take plain numbers and no callback, and the library's lock is held.
            unsafe {
                netcdf_sys::nc_set_chunk_cache(CHUNK_CACHE_BYTES, CHUNK_CACHE_SLOTS, 0.75);
                H5Eset_auto2(H5E_DEFAULT, None, std::ptr::null_mut());
            }
        };
    }
    PREPARED.with(|_| ());
}

/// The text of an attribute, if it is there.
pub fn text(attribute: Option<Attribute>) -> Result<Option<String>> {
    let Some(attribute) = attribute else { return Ok(None) };
    Ok(Some(match attribute.value()? {
        AttributeValue::Str(text) => text,
        AttributeValue::Strs(texts) => texts.join(" "),
        // Some writers store the unit "1" as a number.
        _ => numbers(Some(attribute))?.iter().map(f64::to_string).collect::<Vec<_>>().join(" "),
    }))
}

/// The first number of an attribute, if it is there.
pub fn number(attribute: Option<Attribute>) -> Result<Option<f64>> {
    Ok(numbers(attribute)?.first().copied())
}

/// The numbers of an attribute; none if it is not there.
pub fn numbers(attribute: Option<Attribute>) -> Result<Vec<f64>> {
    fn widen<T: Into<f64>>(values: Vec<T>) -> Vec<f64> {
        values.into_iter().map(Into::into).collect()
    }
    let Some(attribute) = attribute else { return Ok(Vec::new()) };
    let not_numeric = || format!("attribute {} is not a number", attribute.name());
    Ok(match attribute.value()? {
        AttributeValue::Uchars(values) => widen(values),
        AttributeValue::Schars(values) => widen(values),
        AttributeValue::Ushorts(values) => widen(values),
        AttributeValue::Shorts(values) => widen(values),
        AttributeValue::Uints(values) => widen(values),
        AttributeValue::Ints(values) => widen(values),
        AttributeValue::Floats(values) => widen(values),
        AttributeValue::Doubles(values) => values,
        AttributeValue::Longlongs(values) => values.into_iter().map(|v| v as f64).collect(),
        AttributeValue::Ulonglongs(values) => values.into_iter().map(|v| v as f64).collect(),
        AttributeValue::Str(text) => vec![text.trim().parse().with_context(not_numeric)?],
        single => vec![f64::try_from(single).with_context(not_numeric)?],
    })
}
