//! Pairs a bin's ions into electrolytes, after Zaveri et al. (2005, 2008). Amounts are in µmol/kg.

use crate::cell::Bin;
use crate::real::Real;
use crate::species::aerosol::{CA, CL, CO3, MSA, NA, NH4, NO3, SO4};
use crate::species::{MOLAR_MASS, N_IONS};

/// Amounts of the ions, indexed by [`aerosol`](crate::species::aerosol).
pub type Ions<R> = [R; N_IONS];
/// Amounts of the soluble electrolytes, indexed by [`salt`].
pub type Electrolytes<R> = [R; N_ELECTROLYTES];

/// The number of soluble electrolytes.
pub const N_ELECTROLYTES: usize = 19;
/// An amount too small to matter, whose square `f32` can still hold.
pub const TRACE: f64 = 1e-18;

/// Positions among the electrolytes.
#[allow(missing_docs)]
pub mod salt {
    pub const NH4NO3: usize = 0;
    pub const NH4CL: usize = 1;
    pub const NANO3: usize = 2;
    pub const NACL: usize = 3;
    pub const CA_NITRATE: usize = 4;
    pub const CA_CHLORIDE: usize = 5;
    pub const NH4_SULFATE: usize = 6;
    pub const NA_SULFATE: usize = 7;
    pub const HNO3: usize = 8;
    pub const HCL: usize = 9;
    pub const H2SO4: usize = 10;
    pub const NH4HSO4: usize = 11;
    /// (NH4)3H(SO4)2.
    pub const LETOVICITE: usize = 12;
    pub const NAHSO4: usize = 13;
    /// Na3H(SO4)2.
    pub const NA_SESQUISULFATE: usize = 14;
    pub const NH4_MSA: usize = 15;
    pub const NA_MSA: usize = 16;
    pub const CA_MSA: usize = 17;
    pub const MSA_ACID: usize = 18;
}

/// The ions of a bin.
#[inline(always)]
pub fn ions<R: Real>(bin: &Bin<R>) -> Ions<R> {
    let mut ions = [R::of(0.0); N_IONS];
    for ion in 0..N_IONS {
        ions[ion] = bin[ion] * (1.0 / MOLAR_MASS[ion]);
    }
    ions
}

/// The calcium that no strong acid has claimed, and so the carbonate that a bin holds.
#[inline(always)]
pub fn calcite<R: Real>(ions: &Ions<R>) -> R {
    let spare_chloride = (ions[CL] - ions[NA]).at_least(0.0);
    (ions[CA] - ions[SO4] - (ions[MSA] + ions[NO3] + spare_chloride) * 0.5).at_least(0.0)
}

/// The charge of the anions less that of the cations, carbonate aside: the acid in a bin.
#[inline(always)]
pub fn free_acid<R: Real>(ions: &Ions<R>) -> R {
    (ions[SO4] - ions[CA]) * 2.0 + ions[MSA] + ions[NO3] + ions[CL] - ions[NA] - ions[NH4]
}

/// The ions that can dissolve: all but CaSO4, CaCO3 and the ammonium that has no anion.
///
/// Sodium that has no anion is given chloride, so that it takes up water as sea salt does.
#[inline(always)]
pub fn soluble<R: Real>(ions: &Ions<R>) -> Ions<R> {
    let gypsum = ions[CA].min(ions[SO4]);
    let mut soluble = *ions;
    soluble[SO4] = ions[SO4] - gypsum;
    soluble[CA] = (ions[CA] - gypsum - calcite(ions)).at_least(0.0);
    soluble[CO3] = R::of(0.0);
    soluble[NH4] = R::of(0.0);
    let room = free_acid(&soluble);
    soluble[NH4] = ions[NH4].min(room.at_least(0.0));
    soluble[CL] = ions[CL] - room.at_most(0.0);
    soluble
}

/// Where [`soluble`] ions hold too few cations to neutralise their sulfate and MSA.
#[inline(always)]
pub fn is_sulfate_rich<R: Real>(soluble: &Ions<R>) -> R::Mask {
    let cations = soluble[NH4] + soluble[NA] + soluble[CA] * 2.0;
    // The margin keeps rounding from making a neutral sulfate acidic.
    cations.below((soluble[SO4] * 2.0 + soluble[MSA]) * 0.99995)
}

/// The acid, bisulfate, sesquisulfate and neutral sulfate that up to two cations per sulfate make.
#[inline(always)]
fn sulfates<R: Real>(cations: R, sulfate: R) -> [R; 4] {
    let neutral = cations * 2.0 - sulfate * 3.0;
    [
        (sulfate - cations).at_least(0.0),
        cations.min(-neutral).at_least(0.0),
        (cations - sulfate).min(sulfate * 2.0 - cations).at_least(0.0),
        neutral.at_least(0.0),
    ]
}

/// The electrolytes of a solution of [`soluble`] ions, in which no ion prefers a partner.
#[inline(always)]
pub fn in_solution<R: Real>(soluble: &Ions<R>) -> Electrolytes<R> {
    let zero = R::of(0.0);
    let rich = is_sulfate_rich(soluble);
    let alkali = soluble[NH4] + soluble[NA];
    let cations = alkali + soluble[CA] * 2.0;

    // Sulfate-poor: each anion is shared among the cations by their charge.
    let protons = free_acid(soluble).at_least(0.0);
    let per_charge = R::select(rich, zero, (cations + protons).at_least(TRACE).recip());
    let (ammonium, sodium) = (soluble[NH4] * per_charge, soluble[NA] * per_charge);
    let calcium = soluble[CA] * per_charge;
    let acid = R::select(rich, R::of(1.0), protons * per_charge);

    // Sulfate-rich: MSA is neutralised first, and the other acids not at all.
    let per_alkali = R::select(rich, alkali.at_least(TRACE).recip(), zero);
    let (rich_ammonium, rich_sodium) = (soluble[NH4] * per_alkali, soluble[NA] * per_alkali);
    let calcium_msa = R::select(rich, soluble[CA], soluble[MSA] * calcium);
    let alkali_msa = alkali.min(soluble[MSA]);
    let [sulfuric, bisulfate, sesquisulfate, neutral] = sulfates(alkali - alkali_msa, soluble[SO4]);

    let mut amounts = [zero; N_ELECTROLYTES];
    amounts[salt::NH4NO3] = soluble[NO3] * ammonium;
    amounts[salt::NH4CL] = soluble[CL] * ammonium;
    amounts[salt::NANO3] = soluble[NO3] * sodium;
    amounts[salt::NACL] = soluble[CL] * sodium;
    amounts[salt::CA_NITRATE] = soluble[NO3] * calcium;
    amounts[salt::CA_CHLORIDE] = soluble[CL] * calcium;
    amounts[salt::NH4_SULFATE] = soluble[SO4].fma(ammonium, neutral * rich_ammonium);
    amounts[salt::NA_SULFATE] = soluble[SO4].fma(sodium, neutral * rich_sodium);
    amounts[salt::HNO3] = soluble[NO3] * acid;
    amounts[salt::HCL] = soluble[CL] * acid;
    amounts[salt::H2SO4] = R::select(rich, sulfuric, zero);
    amounts[salt::NH4HSO4] = bisulfate * rich_ammonium;
    amounts[salt::LETOVICITE] = sesquisulfate * rich_ammonium;
    amounts[salt::NAHSO4] = bisulfate * rich_sodium;
    amounts[salt::NA_SESQUISULFATE] = sesquisulfate * rich_sodium;
    amounts[salt::NH4_MSA] = soluble[MSA].fma(ammonium, alkali_msa * rich_ammonium);
    amounts[salt::NA_MSA] = soluble[MSA].fma(sodium, alkali_msa * rich_sodium);
    amounts[salt::CA_MSA] = calcium_msa;
    let unpaired_msa = (soluble[MSA] - alkali_msa - soluble[CA] * 2.0).at_least(0.0);
    amounts[salt::MSA_ACID] = R::select(rich, unpaired_msa, soluble[MSA] * acid);
    amounts
}

/// Takes as much of a salt as two stocks of charge allow.
#[inline(always)]
fn pair<R: Real>(cation: &mut R, anion: &mut R) -> R {
    let charge = cation.min(*anion);
    *cation = *cation - charge;
    *anion = *anion - charge;
    charge
}

/// The salts that [`soluble`] ions dry to: the least volatile acid takes the least volatile base.
#[inline(always)]
pub fn as_crystals<R: Real>(soluble: &Ions<R>) -> Electrolytes<R> {
    let [sulfate, mut nitrate, mut chloride, mut msa, _, mut ammonium, mut sodium, calcium] =
        *soluble;
    let mut calcium = calcium * 2.0;
    let mut amounts = [R::of(0.0); N_ELECTROLYTES];
    amounts[salt::CA_MSA] = pair(&mut calcium, &mut msa) * 0.5;
    amounts[salt::NA_MSA] = pair(&mut sodium, &mut msa);
    amounts[salt::NH4_MSA] = pair(&mut ammonium, &mut msa);
    amounts[salt::MSA_ACID] = msa;

    let neutral = (sodium + ammonium - sulfate).at_least(0.0).min(sodium * 0.5).min(sulfate);
    let mut sulfate = sulfate - neutral;
    sodium = sodium - neutral * 2.0;
    amounts[salt::NA_SULFATE] = neutral;
    amounts[salt::NAHSO4] = pair(&mut sodium, &mut sulfate);
    let bound = pair(&mut ammonium, &mut (sulfate * 2.0));
    let [sulfuric, bisulfate, letovicite, neutral] = sulfates(bound, sulfate);
    amounts[salt::H2SO4] = sulfuric;
    amounts[salt::NH4HSO4] = bisulfate;
    amounts[salt::LETOVICITE] = letovicite;
    amounts[salt::NH4_SULFATE] = neutral;

    amounts[salt::CA_NITRATE] = pair(&mut calcium, &mut nitrate) * 0.5;
    amounts[salt::NANO3] = pair(&mut sodium, &mut nitrate);
    amounts[salt::NACL] = pair(&mut sodium, &mut chloride);
    amounts[salt::CA_CHLORIDE] = pair(&mut calcium, &mut chloride) * 0.5;
    amounts[salt::NH4NO3] = pair(&mut ammonium, &mut nitrate);
    amounts[salt::NH4CL] = pair(&mut ammonium, &mut chloride);
    amounts[salt::HNO3] = nitrate;
    amounts[salt::HCL] = chloride;
    amounts
}

/// The sum of the products of two lists.
#[inline(always)]
pub fn dot<R: Real, const N: usize>(left: &[R; N], right: &[R; N]) -> R {
    // Three sums side by side, since one long chain would stall the processor.
    const { assert!(N >= 3) };
    let mut sums = [left[0] * right[0], left[1] * right[1], left[2] * right[2]];
    for index in 3..N {
        sums[index % 3] = left[index].fma(right[index], sums[index % 3]);
    }
    sums[0] + sums[1] + sums[2]
}
