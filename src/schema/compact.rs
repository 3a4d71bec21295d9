//! The compact form of a table, for postcard or any other serde format that lends its bytes.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Schema;

const VERSION: u8 = 1;

#[derive(Serialize, Deserialize)]
struct Compact<'a> {
    version: u8,
    root: u16,
    #[serde(serialize_with = "as_bytes")]
    rows: &'a [u8],
    #[serde(serialize_with = "as_bytes")]
    pool: &'a [u8],
    /// Some damage leaves a table that is well formed but describes another schema. This catches it.
    crc32: [u8; 4],
}

fn as_bytes<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

fn checksum(schema: &Schema<'_>) -> [u8; 4] {
    let mut digest = crate::bytes::CRC32.digest();
    for part in [&schema.id.to_le_bytes(), schema.rows.as_flattened(), schema.pool] {
        digest.update(part);
    }
    digest.finalize().to_le_bytes()
}

impl Serialize for Schema<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (rows, crc32) = (self.rows.as_flattened(), checksum(self));
        Compact { version: VERSION, root: self.id, rows, pool: self.pool, crc32 }
            .serialize(serializer)
    }
}

/// The table borrows from the input, and is checked before it is returned.
impl<'de: 'a, 'a> Deserialize<'de> for Schema<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let compact = Compact::deserialize(deserializer)?;
        if compact.version != VERSION {
            return Err(D::Error::custom("the table has an unknown format version"));
        }
        let (rows, partial_row) = compact.rows.as_chunks();
        let schema = Schema::from_parts(rows, compact.pool, compact.root);
        if !partial_row.is_empty() || checksum(&schema) != compact.crc32 {
            return Err(D::Error::custom("the table is damaged"));
        }
        schema.validate().map_err(D::Error::custom)?;
        Ok(schema)
    }
}

#[cfg(feature = "postcard")]
impl<'a> Schema<'a> {
    /// The size of the [compact form](Self::to_compact).
    pub fn compact_size(&self) -> usize {
        use crate::invariant::Invariant;
        postcard::serialized_size(self).or_broken()
    }

    /// Writes the table in compact form, to deliver it to a device that has no parser.
    pub fn to_compact<'b>(&self, buf: &'b mut [u8]) -> Result<&'b [u8], crate::Error> {
        match postcard::to_slice(self, buf) {
            Ok(bytes) => Ok(bytes),
            Err(_) => Err(crate::Error::too_small(self.compact_size())),
        }
    }

    /// Checks a table in compact form and uses it in place.
    pub fn from_compact(bytes: &'a [u8]) -> Result<Self, crate::Error> {
        postcard::from_bytes(bytes).map_err(|_| crate::Error::new(crate::ErrorKind::Table, 0))
    }
}
