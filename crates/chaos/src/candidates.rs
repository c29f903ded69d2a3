//! The terms that are offered to the regression at each degree.
//!
//! Ten inputs have 184,756 terms up to degree 10, and nearly all are useless. A term tends to matter
//! only if its parents, the terms just below it, do. So the candidates grow from the terms in use,
//! and the regression favours those with large parents.

use std::collections::BTreeMap;

use crate::design::{Degrees, total_degree};
use crate::expansion::Term;

/// Candidates for each term in use, and the fewest in all.
const GROWTH: usize = 3;
const FEWEST: usize = 1000;
/// Every term is offered up to the degree at which there would be more than this, and up to degree
/// 2 if there is room.
const MOST_COMPLETE: usize = 500;
/// What a term passes to one that is two degrees above it, as symmetry often skips a degree. Such
/// terms are many, so they get less towards a place in the offer than towards their weight.
const SKIPPING_RANK: f64 = 0.1;
const SKIPPING_WEIGHT: f64 = 0.6;
/// What a term in use keeps for itself, so that one without parents holds its place.
const OWN_SHARE: f64 = 0.5;
/// Each refusal lowers a term's rank by this factor, so that others get their turn.
const REFUSAL: f64 = 0.5;

/// Terms, the constant among them, with the weight that each has in the regression.
pub type Offer = BTreeMap<Degrees, f64>;

pub struct Candidates {
    /// The highest degree of each input.
    highest: Vec<u8>,
    most: usize,
    refusals: BTreeMap<Degrees, i32>,
}

impl Candidates {
    pub fn new(highest: Vec<u8>, most: usize) -> Candidates {
        Candidates { highest, most, refusals: BTreeMap::new() }
    }

    /// The terms in use and the most promising others up to `degree`. `noise` is the standard
    /// error of a coefficient.
    pub fn offer(&mut self, in_use: &[Term], degree: usize, noise: f64) -> Offer {
        let mut ranked = Vec::from_iter(self.inherited(in_use, degree, SKIPPING_RANK));
        for (term, rank) in &mut ranked {
            *rank *= REFUSAL.powi(self.refusals.get(term).copied().unwrap_or(0));
        }
        ranked.sort_by(|first, second| second.1.total_cmp(&first.1));
        let mut weights = self.inherited(in_use, degree, SKIPPING_WEIGHT);
        for term in in_use {
            let weight = weights.entry(term.degrees.clone()).or_default();
            *weight = weight.max(OWN_SHARE * term.coefficient.abs().sqrt());
        }

        let simplest = self.simplest(degree);
        let wanted = (GROWTH * in_use.len()).max(FEWEST).max(simplest.len() * 5 / 4).min(self.most);
        let certain = in_use.iter().map(|term| term.degrees.clone()).chain(simplest);
        let mut offer = Offer::new();
        let least_weight = 0.2 * noise.sqrt();
        for term in certain.chain(ranked.into_iter().map(|pair| pair.0)) {
            if offer.len() == wanted {
                break;
            }
            let weight = weights.get(&term).copied().unwrap_or(0.0).max(least_weight);
            offer.insert(term, weight);
        }
        offer.keys().for_each(|term| *self.refusals.entry(term.clone()).or_default() += 1);
        self.refusals.extend(in_use.iter().map(|term| (term.degrees.clone(), 1)));
        offer
    }

    /// The children of the terms in use, each with the mean root size of its parents.
    fn inherited(&self, in_use: &[Term], degree: usize, skipping: f64) -> BTreeMap<Degrees, f64> {
        let mut children = BTreeMap::new();
        for term in in_use {
            let is_constant = total_degree(&term.degrees) == 0;
            let size = if is_constant { 1.0 } else { term.coefficient.abs().sqrt() };
            for input in 0..self.highest.len() {
                for (by, share) in [(1, 1.0), (2, skipping)] {
                    if let Some(child) = self.raised(&term.degrees, input, by, degree) {
                        let parents = child.iter().filter(|&&degree| degree > 0).count();
                        *children.entry(child).or_default() += share * size / parents as f64;
                    }
                }
            }
        }
        children
    }

    /// All terms of low degree, and then those in one input: neither need a parent.
    fn simplest(&self, degree: usize) -> Vec<Degrees> {
        let (inputs, constant) = (self.highest.len(), vec![0; self.highest.len()]);
        let (mut terms, mut layer) = (Vec::new(), vec![constant.clone()]);
        for layer_degree in 0..=degree {
            let room = if layer_degree <= 2 { self.most * 4 / 5 } else { MOST_COMPLETE };
            if terms.len() + layer.len() > room {
                break;
            }
            // Raising only the last input in use and those after it makes each term once.
            let children = layer.iter().flat_map(|term| {
                let last = term.iter().rposition(|&degree| degree > 0).unwrap_or(0);
                (last..inputs).filter_map(move |input| self.raised(term, input, 1, degree))
            });
            let next = children.collect();
            terms.append(&mut std::mem::replace(&mut layer, next));
        }
        for by in 1..=degree as u8 {
            terms.extend((0..inputs).filter_map(|input| self.raised(&constant, input, by, degree)));
        }
        terms
    }

    fn raised(&self, term: &Degrees, input: usize, by: u8, degree: usize) -> Option<Degrees> {
        let mut raised = term.clone();
        raised[input] += by;
        (raised[input] <= self.highest[input] && total_degree(&raised) <= degree).then_some(raised)
    }
}
