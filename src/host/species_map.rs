//! Where a host keeps each species, found once by name.

use super::HostError;
use crate::species::{BIN_NAMES, Bins, CONDENSED, GAS_NAMES, MAX_BINS, aerosol};
use crate::step::Column;
use crate::validity;

/// Without these the scheme has no meaning, so their absence is taken for a mistake.
const REQUIRED: [usize; 5] =
    [aerosol::SO4, aerosol::NO3, aerosol::NH4, aerosol::WATER, aerosol::NUM];

/// A further species of every bin that takes up room but does not react.
#[derive(Clone, Copy, Debug)]
pub struct Inert<'a> {
    /// `dust` stands for `dust_a01`, `dust_a02` and so on, in µg/kg.
    pub name: &'a str,
    /// g/cm³.
    pub density: f64,
}

/// Which of a host's species the scheme works on.
#[derive(Clone, Debug)]
pub struct SpeciesMap {
    bins: Bins,
    n_species: usize,
    /// The host's index of each state column. One that the host lacks counts as zero.
    state: Vec<Option<usize>>,
    /// The host's indices by tracer, then by bin.
    tracers: Vec<Vec<usize>>,
    densities: Vec<f64>,
}

impl SpeciesMap {
    /// Maps a host's species from their names, in any case and order. Other names are skipped.
    /// The host has 8 bins if it names `so4_a05`.
    pub fn new(names: &[&str], inert: &[Inert]) -> Result<SpeciesMap, HostError> {
        let table = Names(names);
        let has_fifth_bin = table.find(&Bins::name(Bins::column(4, aerosol::SO4)))?.is_some();
        let bins = if has_fifth_bin { Bins::Eight } else { Bins::Four };

        let mut state = vec![None; bins.n_state()];
        for (species, name) in BIN_NAMES.into_iter().enumerate() {
            let found = table.find_bins(name, bins, REQUIRED.contains(&species))?;
            for (bin, slot) in found.into_iter().enumerate() {
                state[Bins::column(bin, species)] = Some(slot);
            }
        }
        // A gas or an aerosol species without its partner would lose mass to it. Such a gas can
        // simply be left alone, but such an aerosol species is part of the particles.
        for (gas, species) in CONDENSED.into_iter().enumerate() {
            if state[Bins::column(0, species)].is_some() {
                state[gas] =
                    Some(table.find(GAS_NAMES[gas])?.ok_or_else(|| missing(GAS_NAMES[gas]))?);
            }
        }

        let mut tracers: Vec<Vec<usize>> = Vec::new();
        for &Inert { name, density } in inert {
            let found = table.find_bins(name.trim(), bins, true)?;
            if state.contains(&Some(found[0])) || tracers.contains(&found) {
                return Err(HostError::Usage(format!(
                    "the inert species {name} is already mapped"
                )));
            }
            validity::check_tracer_density(density)?;
            tracers.push(found);
        }
        let densities = inert.iter().map(|species| species.density).collect();
        Ok(SpeciesMap { bins, n_species: names.len(), state, tracers, densities })
    }

    /// The bins that the names showed.
    pub fn bins(&self) -> Bins {
        self.bins
    }

    /// How many species the host has, mapped or not.
    pub fn n_species(&self) -> usize {
        self.n_species
    }

    /// The densities of the further inert species, g/cm³.
    pub fn tracer_densities(&self) -> &[f64] {
        &self.densities
    }

    /// The host's index of a species, from zero, if it has that species.
    pub fn slot(&self, column: Column) -> Option<usize> {
        match column {
            Column::Met(_) => None,
            Column::State(index) => self.state[index],
            Column::Tracer { tracer, bin } => Some(self.tracers[tracer][bin]),
        }
    }
}

struct Names<'a>(&'a [&'a str]);

impl Names<'_> {
    fn find(&self, wanted: &str) -> Result<Option<usize>, HostError> {
        let mut slots =
            (0..self.0.len()).filter(|&slot| self.0[slot].trim().eq_ignore_ascii_case(wanted));
        match (slots.next(), slots.next()) {
            (first, None) => Ok(first),
            _ => Err(HostError::Usage(format!("the species {wanted} is named twice"))),
        }
    }

    /// The slots of a species in every bin, or none at all if it is absent and not required.
    fn find_bins(
        &self,
        species: &str,
        bins: Bins,
        required: bool,
    ) -> Result<Vec<usize>, HostError> {
        let (mut slots, mut absent) = (Vec::new(), None);
        for bin in 1..=MAX_BINS + 1 {
            let name = format!("{species}_a{bin:02}");
            match (self.find(&name)?, bin <= bins.count()) {
                (Some(slot), true) => slots.push(slot),
                (None, true) => absent = absent.or(Some(name)),
                (Some(_), false) => {
                    let count = bins.count();
                    return Err(HostError::Usage(format!(
                        "{name} is named, but there are {count} bins"
                    )));
                }
                (None, false) => {}
            }
        }
        match absent {
            Some(name) if required || !slots.is_empty() => Err(missing(&name)),
            _ => Ok(slots),
        }
    }
}

fn missing(name: &str) -> HostError {
    HostError::Usage(format!("the species {name} is missing from the names"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::species::gas;

    /// The map of the usual names, less those that start with one of `without`, and then `with`.
    fn map(without: &[&str], with: &[&str], inert: &[Inert]) -> Result<SpeciesMap, HostError> {
        let usual = Bins::Four.names();
        let kept = usual.iter().filter(|name| !without.iter().any(|start| name.starts_with(start)));
        let names: Vec<&str> = kept.map(String::as_str).chain(with.iter().copied()).collect();
        SpeciesMap::new(&names, inert)
    }

    #[test]
    fn names_match_in_any_case_and_others_are_skipped() {
        let map = map(&["sulf"], &["", "o3", "o3", " SULF  "], &[]).unwrap();
        assert_eq!(map.slot(Column::State(gas::H2SO4)), Some(63));
        assert_eq!((map.bins(), map.n_species()), (Bins::Four, 64));
    }

    #[test]
    fn a_gas_without_its_aerosol_is_left_alone() {
        assert_eq!(map(&["msa_a"], &[], &[]).unwrap().slot(Column::State(gas::MSA)), None);
    }

    #[test]
    fn mistakes_are_named() {
        let dust = ["dust_a01", "dust_a02", "dust_a03", "dust_a04"];
        let inert = |name, density| Inert { name, density };
        for (result, text) in [
            (map(&[], &["NH3"], &[]), "nh3 is named twice"),
            (map(&["num"], &[], &[]), "num_a01 is missing"),
            (map(&["ca_a03"], &[], &[]), "ca_a03 is missing"),
            (map(&["hcl"], &[], &[]), "hcl is missing"),
            (map(&[], &["so4_a05"], &[]), "so4_a06 is missing"),
            (map(&[], &["bc_a05"], &[]), "bc_a05 is named, but there are 4 bins"),
            (map(&[], &[], &[inert("dust", 2.6)]), "dust_a01 is missing"),
            (map(&[], &[], &[inert("oin", 2.6)]), "oin is already mapped"),
            (map(&[], &dust, &[inert("dust", 2.6), inert("Dust", 2.6)]), "Dust is already mapped"),
            (map(&[], &dust, &[inert("dust", 2600.0)]), "density is 2600"),
        ] {
            let message = result.unwrap_err().to_string();
            assert!(message.contains(text), "{message}");
        }
    }
}
