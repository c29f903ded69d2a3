//! Sparse polynomial chaos expansions and their Sobol' indices.
