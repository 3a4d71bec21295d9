//! Messages and frames for byte streams and packet radios.
