//! Seeded random schemas and values.
