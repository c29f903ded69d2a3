//! What a model says about itself.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Architecture;
use crate::Error;
use crate::species::{Bins, N_MET};
use crate::step::LONGEST_STEP;

/// The newest version of the model format, and the one that is written.
pub const FORMAT_VERSION: u32 = 1;

/// A model's description: JSON in a safetensors header, or an extra file in a TorchScript archive.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Card {
    /// See [`FORMAT_VERSION`].
    pub format_version: u32,
    /// What the network computes.
    #[serde(flatten)]
    pub form: Form,
    /// The size bins.
    #[serde(default)]
    pub bins: Bins,
    /// The shortest and the longest step that it was trained on, s.
    pub dt_range: [f64; 2],
    /// The state's columns. A user's own network may leave these three out.
    #[serde(default)]
    pub species: Vec<String>,
    /// Their units.
    #[serde(default)]
    pub units: Vec<String>,
    /// Dry diameters, µm.
    #[serde(default)]
    pub bin_edges: Vec<f64>,
    /// Where it came from, as free text by topic.
    #[serde(default)]
    pub provenance: BTreeMap<String, String>,
}

/// What a network computes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "form", rename_all = "lowercase")]
pub enum Form {
    /// Transfers between our features and the budget head.
    Budget {
        /// The network's sizes.
        architecture: Architecture,
        /// Cells whose estimated error is larger are not trusted.
        error_limit: f64,
    },
    /// The new state from meteorology and state, each min-max scaled: the published AIMACI.
    Direct {
        /// What maps to 0 in each input, meteorology first.
        input_min: Vec<f64>,
        /// What maps to 1.
        input_max: Vec<f64>,
        /// What 0 stands for in each output.
        output_min: Vec<f64>,
        /// What 1 stands for.
        output_max: Vec<f64>,
    },
}

impl Form {
    /// Whether every family is conserved, whatever the weights.
    pub fn conserves(&self) -> bool {
        matches!(self, Form::Budget { .. })
    }
}

impl Card {
    /// A card in the newest format, without provenance.
    pub fn new(form: Form, bins: Bins, dt_range: [f64; 2]) -> Card {
        Card {
            format_version: FORMAT_VERSION,
            form,
            bins,
            dt_range,
            species: bins.names(),
            units: (0..bins.n_state()).map(|column| Bins::unit(column).to_owned()).collect(),
            bin_edges: (0..=bins.count()).map(|bin| bins.edge(bin)).collect(),
            provenance: BTreeMap::new(),
        }
    }

    pub(crate) fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a card has only string keys")
    }

    #[cfg(feature = "torch")]
    pub(crate) fn from_json(text: &str) -> Result<Card, Error> {
        let card: Card = super::CONTAINER.parse_card(text)?;
        card.check()?;
        Ok(card)
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let require = |holds: bool, complaint: &str| {
            if holds { Ok(()) } else { Err(Error::Model(format!("the model's {complaint}"))) }
        };
        let [shortest, longest] = self.dt_range;
        // A step of 30 days in parts under a second would not end in any useful time.
        let ordered =
            0.0 < shortest && shortest <= longest && (1.0..=LONGEST_STEP).contains(&longest);
        require(
            ordered,
            "dt_range must be the shortest and the longest step, the latter from 1 s to 30 days",
        )?;
        let ours = Card::new(self.form.clone(), self.bins, self.dt_range);
        require(
            self.species.is_empty() || self.species == ours.species,
            "species are not MOSAIC's, in order",
        )?;
        require(
            self.units.is_empty() || self.units == ours.units,
            "units are not ppmv, ug kg-1 and kg-1",
        )?;
        require(
            self.bin_edges.is_empty() || self.bin_edges == ours.bin_edges,
            "bin edges are not MOSAIC's",
        )?;
        match &self.form {
            Form::Budget { architecture, error_limit } => {
                require(*error_limit > 0.0, "error_limit must be above zero")?;
                architecture.check()
            }
            Form::Direct { input_min, input_max, output_min, output_max } => {
                require(shortest == longest, "dt_range must give its one step length twice")?;
                let n_state = self.bins.n_state();
                for (side, low, high, len) in [
                    ("input", input_min, input_max, N_MET + n_state),
                    ("output", output_min, output_max, n_state),
                ] {
                    require(
                        low.len() == len && high.len() == len,
                        &format!("{side}_min and {side}_max need {len} values each"),
                    )?;
                    require(
                        low.iter().zip(high).all(|(low, high)| low <= high),
                        &format!("{side}_min exceeds its {side}_max"),
                    )?;
                }
                Ok(())
            }
        }
    }
}
