//! Reading data that was written with another schema.
