//! Multiphase kinetics: KM-SUB, its surrogates and fit ensembles.
