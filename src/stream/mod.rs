//! The resumable, table-driven encoder and decoder.
