//! Activity coefficients by the multicomponent Taylor expansion method (MTEM) of Zaveri et al. (2005).
//!
//! At a fixed water activity, an electrolyte's log activity coefficient in a mixture is the mean of
//! those that it has in the pure solutions, weighted by their shares of the ions.

pub mod fits;

use super::electrolytes::{Electrolytes, TRACE, dot, salt};
use super::water::LOWEST_ACTIVITY;
use crate::real::{Real, unrolled};

/// The number of electrolytes that count as a medium: all but the methanesulfonates.
pub const N_MEDIA: usize = 15;
/// For each medium, a polynomial in water activity, constant term first.
pub type Fits = [[f64; 6]; N_MEDIA];
/// The fit for a medium that the electrolyte never meets.
const ABSENT: [f64; 6] = [0.0; 6];
/// The ions in a formula unit of each medium.
pub const ION_COUNT: [f64; N_MEDIA] =
    [2.0, 2.0, 2.0, 2.0, 3.0, 3.0, 3.0, 3.0, 2.0, 2.0, 3.0, 2.0, 5.0, 2.0, 5.0];

/// The fits for the natural logarithm of a product of activity coefficients, each to a power.
pub const fn product_of(factors: &[(&Fits, f64)]) -> Fits {
    let mut product = [ABSENT; N_MEDIA];
    let mut entry = 0;
    while entry < factors.len() * N_MEDIA * 6 {
        let (fits, power) = factors[entry / (N_MEDIA * 6)];
        let (medium, term) = (entry / 6 % N_MEDIA, entry % 6);
        product[medium][term] += fits[medium][term] * power * std::f64::consts::LN_10;
        entry += 1;
    }
    product
}

/// γ²(NH4NO3). In the acid sulfates, for which it has no fits, it follows from three that do.
pub const AMMONIUM_NITRATE: Fits = {
    let mut direct = product_of(&[(&fits::NH4NO3, 2.0)]);
    let indirect = product_of(&[(&fits::NH4HSO4, 2.0), (&fits::HNO3, 2.0), (&fits::H_HSO4, -2.0)]);
    let mut medium = salt::H2SO4;
    while medium < N_MEDIA {
        direct[medium] = indirect[medium];
        medium += 1;
    }
    direct
};
/// γ²(HNO3).
pub const NITRIC_ACID: Fits = product_of(&[(&fits::HNO3, 2.0)]);
/// γ²(HNO3) / γ²(HCl).
pub const NITRIC_OVER_HYDROCHLORIC: Fits = product_of(&[(&fits::HNO3, 2.0), (&fits::HCL, -2.0)]);
/// γ(NH4+) / γ(H+) in a sulfate-rich solution.
pub const AMMONIUM_OVER_PROTON: Fits = product_of(&[(&fits::NH4HSO4, 2.0), (&fits::H_HSO4, -2.0)]);
/// γ(HSO4-) / (γ(H+) γ(SO4--)) in a sulfate-rich solution.
pub const BISULFATE_DISSOCIATION: Fits = product_of(&[(&fits::H_HSO4, 2.0), (&fits::H2SO4, -3.0)]);

/// Each medium's share of the ions in a solution.
#[derive(Clone, Copy, Debug)]
pub struct Mixture<R>(pub [R; N_MEDIA]);

impl<R: Real> Mixture<R> {
    /// The mixture of electrolytes [`in_solution`](super::electrolytes::in_solution).
    #[inline(always)]
    pub fn of(dissolved: &Electrolytes<R>) -> Self {
        let mut shares = [R::of(0.0); N_MEDIA];
        let mut totals = [R::of(TRACE), R::of(0.0), R::of(0.0)];
        unrolled!(medium < N_MEDIA, {
            shares[medium] = dissolved[medium] * ION_COUNT[medium];
            totals[medium % 3] = totals[medium % 3] + shares[medium];
        });
        let per_ion = (totals[0] + totals[1] + totals[2]).recip();
        unrolled!(medium < N_MEDIA, {
            shares[medium] = shares[medium] * per_ion;
        });
        Mixture(shares)
    }
}

/// A [`product_of`] activity coefficients at one water activity, as its logarithm in each medium.
#[derive(Clone, Copy, Debug)]
pub struct Coefficient<R>(pub [R; N_MEDIA]);

impl<R: Real> Coefficient<R> {
    /// Evaluates the fits.
    #[inline(always)]
    pub fn at(activity: R, fits: &Fits) -> Self {
        let activity = activity.at_least(LOWEST_ACTIVITY);
        let mut logarithms = [R::of(0.0); N_MEDIA];
        unrolled!(medium < N_MEDIA, {
            if fits[medium][0] != 0.0 {
                logarithms[medium] = activity.polynomial(&fits[medium]);
            }
        });
        Coefficient(logarithms)
    }

    /// The natural logarithm of the product in a mixture.
    #[inline(always)]
    pub fn ln_in(&self, mixture: &Mixture<R>) -> R {
        dot(&self.0, &mixture.0)
    }

    /// The same, faster, for a sulfate-poor mixture, which lacks the media from H2SO4 on.
    #[inline(always)]
    pub fn ln_in_neutral(&self, mixture: &Mixture<R>) -> R {
        const MEDIA: usize = salt::H2SO4;
        let (logarithms, shares) = (self.0.first_chunk::<MEDIA>(), mixture.0.first_chunk());
        dot(logarithms.expect("fewer than all"), shares.expect("fewer than all"))
    }
}
