//! The humidity below which a mixture of salts is wholly solid (Zaveri, Easter and Peters 2005).

use super::electrolytes::Electrolytes;
use super::electrolytes::salt::*;
use crate::real::{Real, unrolled};

/// The mutual deliquescence humidity of any mixture with calcium nitrate or chloride.
const WITH_CALCIUM: f64 = 0.1;
/// A humidity that no air reaches.
const WITHOUT_SALTS: f64 = 2.0;
/// The leading electrolytes, among which are all that belong to a mixture.
const N_DECIDING: usize = NAHSO4 + 1;

/// Mutual deliquescence humidities in per cent, as polynomials in temperature; largest sets first.
#[rustfmt::skip]
const MIXTURES: [(&[usize], [f64; 4]); 43] = [
    (&[NA_SULFATE, NH4_SULFATE, NH4NO3, NH4CL], [2307.579403, -25.43136774, 0.098064728, -0.000128301]),
    (&[NA_SULFATE, NANO3, NH4NO3, NH4CL], [2152.104877, -23.74998008, 0.092256654, -0.000121953]),
    (&[NA_SULFATE, NANO3, NACL, NH4CL], [1205.645615, -12.71353459, 0.048803922, -6.41899e-05]),
    (&[NH4_SULFATE, NH4NO3, NH4CL], [2912.082599, -31.8894185, 0.121185849, -0.0001556534623]),
    (&[NANO3, NH4NO3, NH4CL], [1467.165935, -16.01166196, 0.063505582, -8.66722e-05]),
    (&[NANO3, NACL, NH4CL], [1115.892468, -11.76936534, 0.045577399, -6.05779e-05]),
    (&[NA_SULFATE, NH4NO3, NH4CL], [2199.36914, -24.11926569, 0.092932361, -0.000121774]),
    (&[NA_SULFATE, NH4_SULFATE, NH4CL], [386.5150675, -2.4632138, 0.006139319, -4.98796e-06]),
    (&[NA_SULFATE, NH4_SULFATE, NH4NO3], [3101.538491, -34.19978105, 0.130118605, -0.000166873]),
    (&[NA_SULFATE, NACL, NH4CL], [188.3914345, -0.631345031, 0.000622807, 4.47196e-07]),
    (&[NA_SULFATE, NANO3, NH4CL], [1516.782768, -15.7922661, 0.058942209, -7.5301e-05]),
    (&[NA_SULFATE, NANO3, NH4NO3], [1739.963163, -19.06576022, 0.07454963, -9.94302e-05]),
    (&[NA_SULFATE, NANO3, NACL], [221.9976265, -1.311331272, 0.004406089, -5.88235e-06]),
    (&[NA_SULFATE, NH4_SULFATE, LETOVICITE], [41.7619047, 1.303872053, -0.007647908, 1.17845e-05]),
    (&[NA_SULFATE, LETOVICITE, NH4HSO4], [-369.7142842, 5.512878771, -0.02301948, 3.0303e-05]),
    (&[NA_SULFATE, NAHSO4, NH4HSO4], [-735.4285689, 8.885521857, -0.033488456, 4.12458e-05]),
    (&[NH4NO3, NH4CL], [1761.176886, -19.29811062, 0.075676987, -0.00010116959]),
    (&[NH4_SULFATE, NH4CL], [122.1074303, 0.429692122, -0.003928277, 6.43275e-06]),
    (&[NH4_SULFATE, NH4NO3], [2424.634678, -26.54031307, 0.101625387, -0.000131544547798]),
    (&[NACL, NH4CL], [172.2596493, -0.511006195, 0.000427244597, 4.12797e-07]),
    (&[NANO3, NH4CL], [1596.184935, -16.37945565, 0.060281218, -7.6161e-05]),
    (&[NANO3, NH4NO3], [1916.072988, -20.85594868, 0.081140141, -0.000107954274796]),
    (&[NANO3, NACL], [158.447059, -0.628167358, 0.002014448, -3.13037e-06]),
    (&[NA_SULFATE, NH4CL], [269.5432407, -1.319963885, 0.002592363, -1.44479e-06]),
    (&[NA_SULFATE, NH4NO3], [2841.334784, -31.1889487, 0.118809274, -0.000153007]),
    (&[NA_SULFATE, NH4_SULFATE], [395.0051604, -2.521101657, 0.006139319, -4.43756e-06]),
    (&[NA_SULFATE, NACL], [291.8309602, -1.828912974, 0.005053148, -4.57516e-06]),
    (&[NA_SULFATE, NANO3], [-167.1252839, 2.969828002, -0.010637255, 1.13175e-05]),
    (&[NH4HSO4, LETOVICITE], [-493.6190458, 6.747053851, -0.026955267, 3.45118e-05]),
    (&[NH4_SULFATE, LETOVICITE], [53.37874093, 1.01368249, -0.005887513, 8.94393e-06]),
    (&[NA_SULFATE, NAHSO4], [206.619047, -1.342735684, 0.003197691, -1.93603e-06]),
    (&[NA_SULFATE, LETOVICITE], [41.7619047, 1.303872053, -0.007647908, 1.17845e-05]),
    (&[NA_SULFATE, NH4HSO4], [-369.7142842, 5.512878771, -0.02301948, 3.0303e-05]),
    (&[NAHSO4, NH4HSO4], [-162.8095232, 2.399326592, -0.009336219, 1.17845e-05]),
    (&[NH4CL], [-58.00268351, 2.031077573, -0.008281218, 1.00447e-05]),
    (&[NH4NO3], [1039.137773, -11.47847095, 0.047702786, -6.77675e-05]),
    (&[NH4_SULFATE], [115.8366357, 0.491881663, -0.00422807, 7.29274e-06]),
    (&[NACL], [253.2424151, -1.429957864, 0.003727554, -3.13037e-06]),
    (&[NANO3], [-372.4306506, 5.3955633, -0.019804438, 2.25662e-05]),
    (&[NA_SULFATE], [286.1271416, -1.670787758, 0.004431373, -3.57757e-06]),
    (&[NH4HSO4], [-493.6190458, 6.747053851, -0.026955267, 3.45118e-05]),
    (&[LETOVICITE], [53.37874093, 1.01368249, -0.005887513, 8.94393e-06]),
    (&[NAHSO4], [206.619047, -1.342735684, 0.003197691, -1.93603e-06]),
];

/// Which mixtures of salts hold some liquid in the air of one cell.
#[derive(Clone, Copy)]
pub struct Deliquescence<R> {
    humidities: [R; MIXTURES.len()],
    activity: R,
}

impl<R: Real> Deliquescence<R> {
    /// At a temperature in K and a water activity.
    #[inline(always)]
    pub fn at(temperature: R, activity: R) -> Self {
        let mut humidities = [activity; MIXTURES.len()];
        unrolled!(index < MIXTURES.len(), {
            let [constant, linear, square, cube] = MIXTURES[index].1;
            // WRF-Chem adds one per cent to the fits.
            let fit = [(constant + 1.0) / 100.0, linear / 100.0, square / 100.0, cube / 100.0];
            humidities[index] = temperature.polynomial(&fit);
        });
        Deliquescence { humidities, activity }
    }

    /// The mutual deliquescence humidity of the salts that exceed `trace`; above one if none does.
    #[inline(always)]
    pub fn humidity(&self, crystals: &Electrolytes<R>, trace: R) -> R {
        let never = trace.below(trace);
        let mut present = [never; N_DECIDING];
        unrolled!(salt < N_DECIDING, {
            present[salt] = crystals[salt].above(trace);
        });
        // The largest mixture that is present comes last, and so decides.
        let mut humidity = R::of(WITHOUT_SALTS);
        unrolled!(from_end < MIXTURES.len(), {
            let index = MIXTURES.len() - 1 - from_end;
            let [first, second, third, fourth] = MEMBERS[index];
            let found = present[first] & present[second] & present[third] & present[fourth];
            humidity = R::select(found, self.humidities[index], humidity);
        });
        R::select(present[CA_NITRATE] | present[CA_CHLORIDE], R::of(WITH_CALCIUM), humidity)
    }

    /// Where the salts that exceed `trace` are above their mutual deliquescence humidity.
    #[inline(always)]
    pub fn begins(&self, crystals: &Electrolytes<R>, trace: R) -> R::Mask {
        !self.activity.below(self.humidity(crystals, trace))
    }
}

/// The salts of each mixture, with the last repeated to make four.
const MEMBERS: [[usize; 4]; MIXTURES.len()] = {
    let mut members = [[0; 4]; MIXTURES.len()];
    let mut entry = 0;
    while entry < 4 * MIXTURES.len() {
        let (salts, place) = (MIXTURES[entry / 4].0, entry % 4);
        members[entry / 4][place] =
            salts[if place < salts.len() { place } else { salts.len() - 1 }];
        entry += 1;
    }
    members
};
