//! Mapping a host's species by name.

use std::ffi::c_char;

use super::arguments::{array, create, reclaim, text};
use super::status::guarded;
use crate::host::{Inert, SpeciesMap};

const MOST_NAMES: usize = 100_000;
const MOST_INERT: usize = 100;

/// Which of a host's species the scheme works on. Threads, schemes and recorders may share one.
pub struct aimaci_species_map(pub(super) SpeciesMap);

/// A further species of every bin that takes up room but does not react.
#[repr(C)]
pub struct aimaci_inert_species {
    /// "dust" stands for dust_a01, dust_a02 and so on, in ug/kg.
    pub name: *const c_char,
    /// g/cm3.
    pub density: f64,
}

/// Maps a host's species from their names, in any case and order. NULL and unknown names are skipped.
/// `inert` may be NULL if `n_inert` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aimaci_species_map_init(
    names: *const *const c_char,
    n_names: usize,
    inert: *const aimaci_inert_species,
    n_inert: usize,
    map: *mut *mut aimaci_species_map,
) -> i32 {
    let make = || {
        let names = unsafe { array(names, n_names, MOST_NAMES, "names") }?;
        let inert = unsafe { array(inert, n_inert, MOST_INERT, "inert") }?;
        let pointers = names.iter().copied().chain(inert.iter().map(|species| species.name));
        let texts: Vec<_> = pointers.map(|name| unsafe { text(name) }).collect();
        let texts: Vec<&str> = texts.iter().map(AsRef::as_ref).collect();
        let (names, inert_names) = texts.split_at(n_names);
        let inert = inert_names.iter().zip(inert);
        let inert: Vec<_> =
            inert.map(|(name, species)| Inert { name, density: species.density }).collect();
        Ok(aimaci_species_map(SpeciesMap::new(names, &inert)?))
    };
    guarded("aimaci_species_map_init", || unsafe { create(map, make) })
}

/// The number of size bins that the names showed; 0 for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aimaci_species_map_n_bins(map: *const aimaci_species_map) -> i32 {
    unsafe { map.as_ref() }.map_or(0, |map| map.0.bins().count() as i32)
}

/// Frees a map. NULL is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aimaci_species_map_free(map: *mut aimaci_species_map) {
    drop(unsafe { reclaim(map) });
}
