//! The kinds of air, their shares of the records, and what is typical of each.

use crate::dice::Dice;
use crate::mixture::Amounts;

/// A kind of air. `regime as usize` is its position in [`Regime::NAMES`].
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Regime {
    UrbanHaze,
    Rural,
    Marine,
    PollutedCoast,
    Dust,
    Smoke,
    FreeTroposphere,
    UpperTroposphere,
    SulfatePlume,
    Polar,
    /// The first hours and days of a model that starts with gases and no aerosol.
    ColdStart,
    /// Aerosol that formed from gases alone, as in a model without primary emissions.
    Secondary,
    /// Natural air that lacks some of its components or bins.
    Sparse,
    /// Natural air that is being mixed with its neighbours, in any weather.
    Transported,
    /// Every value multiplied by a factor of its own, some by zero.
    Scrambled,
    /// Ions in no particular balance, as when observations are spread over assumed sizes.
    Unbalanced,
    /// Air moved at once into unrelated weather.
    Displaced,
    /// Far more or far less of everything.
    Extreme,
}

use Regime::*;

/// The natural regimes and their shares among themselves.
const NATURAL: [(Regime, f64); 10] = [
    (UrbanHaze, 0.18),
    (Rural, 0.14),
    (Marine, 0.11),
    (PollutedCoast, 0.12),
    (Dust, 0.09),
    (Smoke, 0.06),
    (FreeTroposphere, 0.14),
    (UpperTroposphere, 0.07),
    (SulfatePlume, 0.04),
    (Polar, 0.05),
];

impl Regime {
    /// The names by which record files know the regimes.
    pub const NAMES: [&str; 18] = [
        "urban_haze",
        "rural",
        "marine",
        "polluted_coast",
        "dust",
        "smoke",
        "free_troposphere",
        "upper_troposphere",
        "sulfate_plume",
        "polar",
        "cold_start",
        "secondary",
        "sparse",
        "transported",
        "scrambled",
        "unbalanced",
        "displaced",
        "extreme",
    ];

    /// The ten regimes of the real atmosphere.
    pub fn natural() -> [Regime; 10] {
        NATURAL.map(|(regime, _)| regime)
    }

    /// Whether this is air of the real atmosphere, rather than what only a model would hold.
    pub fn is_natural(self) -> bool {
        (self as usize) < NATURAL.len()
    }

    pub(crate) fn draw_natural(dice: &mut Dice) -> Regime {
        dice.pick(&NATURAL)
    }

    /// The regime of a parcel. Cold starts are few because each gives more records.
    pub(crate) fn draw(dice: &mut Dice) -> Regime {
        let natural = Regime::draw_natural(dice);
        dice.pick(&[
            (natural, 0.68),
            (ColdStart, 0.055),
            (Secondary, 0.115),
            (Sparse, 0.09),
            (Transported, 0.08),
        ])
    }

    /// What is typical of a natural regime; `None` for the others.
    pub(crate) fn typical(self) -> Option<Typical> {
        // [sulfate, nitrate, HCl, ammonium, MSA, sea salt, dust, combustion], hPa, K, humidity,
        // Aitken share.
        type Row = (Amounts, [f64; 2], [f64; 2], f64, f64);
        #[rustfmt::skip]
        const TABLE: [Row; NATURAL.len()] = [
            ([6.6, 12.0, 0.4, 7.4, 0.005, 0.19, 12.0, 11.0], [820.0, 1045.0], [252.0, 314.0], 0.62, 0.08),
            ([2.2, 3.0, 0.12, 2.1, 0.004, 0.14, 3.2, 3.2], [720.0, 1040.0], [248.0, 314.0], 0.65, 0.25),
            ([0.7, 0.74, 0.1, 0.39, 0.036, 2.7, 0.8, 0.8], [820.0, 1040.0], [264.0, 308.0], 0.8, 0.3),
            ([3.5, 5.1, 0.3, 2.4, 0.038, 1.9, 3.9, 4.2], [820.0, 1040.0], [262.0, 310.0], 0.76, 0.18),
            ([1.2, 2.1, 0.1, 0.8, 0.004, 0.13, 94.0, 1.3], [570.0, 1030.0], [248.0, 320.0], 0.34, 0.25),
            ([1.7, 4.0, 0.3, 3.4, 0.004, 0.07, 4.7, 28.0], [570.0, 1020.0], [254.0, 312.0], 0.47, 0.1),
            ([0.26, 0.39, 0.02, 0.094, 0.0015, 0.02, 1.0, 0.23], [330.0, 820.0], [220.0, 288.0], 0.43, 0.65),
            ([0.022, 0.15, 0.006, 0.003, 0.0007, 3e-4, 0.02, 0.011], [40.0, 360.0], [190.0, 242.0], 0.24, 0.93),
            ([16.0, 2.3, 0.45, 0.56, 0.004, 0.12, 2.7, 1.0], [430.0, 1020.0], [234.0, 304.0], 0.55, 0.22),
            ([0.3, 0.28, 0.02, 0.14, 0.019, 0.16, 0.33, 0.3], [630.0, 1035.0], [218.0, 274.0], 0.75, 0.4),
        ];
        let &(amounts, hectopascals, temperature, humidity, aitken_share) =
            TABLE.get(self as usize)?;
        Some(Typical { amounts, hectopascals, temperature, humidity, aitken_share })
    }
}

/// The middle of a natural regime.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Typical {
    /// The median of each [`component`](crate::mixture::component), µg/kg.
    pub amounts: Amounts,
    /// The range of pressure.
    pub hectopascals: [f64; 2],
    /// The range of the mean temperature, K.
    pub temperature: [f64; 2],
    /// The mean relative humidity.
    pub humidity: f64,
    /// The share of the sulfate that sits in newly formed particles.
    pub aitken_share: f64,
}
