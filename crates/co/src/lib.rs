//! CO fields from a learned model and from a Kalman filter.
