//! Maps that have no bound, and so borrow.

use core::fmt;

use super::codec::{Form, Plain, Step, Value, ValueReader, ValueWriter};
use super::containers::BLOCK;
use super::{Array, Iter};

/// A map with no `maxItems`: its entries in order, held as an [`Array`] holds its items.
///
/// ```
/// use avrolet::record::Map;
///
/// let limits: Map<'_, &str, i32> = Map::new(&[("low", 3), ("high", 9)]);
/// assert_eq!(limits.get("high"), Some(9));
/// ```
pub struct Map<'a, K, V, F = Plain>(Array<'a, (K, V), F>);

impl<'a, K, V, F> Map<'a, K, V, F> {
    /// A map of the caller's entries.
    pub const fn new(entries: &'a [(K, V)]) -> Self {
        Self(Array::new(entries))
    }

    /// The number of entries, with any repeated keys.
    pub const fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no entries.
    pub const fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The entries, by value.
    pub const fn iter(&self) -> Iter<'a, (K, V), F> {
        self.0.iter()
    }
}

impl<'a, K: AsRef<str>, V, F: Form> Map<'a, K, V, F>
where
    (K, V): Value<'a> + Clone,
{
    /// The value of `key`. If the key is repeated, the last one counts. It reads every entry.
    pub fn get(&self, key: &str) -> Option<V> {
        self.iter().filter(|entry| entry.0.as_ref() == key).last().map(|entry| entry.1)
    }
}

impl<'a, K, V, G: Form> Value<'a> for Map<'a, K, V, G>
where
    (K, V): Value<'a> + Clone,
{
    const HAS_FIELDS: bool = <(K, V)>::HAS_FIELDS;
    const RESERVED: usize = BLOCK;

    #[inline]
    fn blank() -> Self {
        Self::default()
    }

    #[inline]
    fn write<F: Form>(&self, out: &mut impl ValueWriter) -> Step {
        self.0.write::<Plain>(out)
    }

    #[inline]
    fn read<F: Form>(&mut self, input: &mut impl ValueReader<'a>) -> Step {
        self.0.read::<Plain>(input)
    }
}

impl<'a, K, V, F: Form> IntoIterator for &Map<'a, K, V, F>
where
    (K, V): Value<'a> + Clone,
{
    type Item = (K, V);
    type IntoIter = Iter<'a, (K, V), F>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, K, V, F> From<&'a [(K, V)]> for Map<'a, K, V, F> {
    fn from(entries: &'a [(K, V)]) -> Self {
        Self::new(entries)
    }
}

impl<K, V, F> Default for Map<'_, K, V, F> {
    fn default() -> Self {
        Self::new(&[])
    }
}

impl<K, V, F> Copy for Map<'_, K, V, F> {}

impl<K, V, F> Clone for Map<'_, K, V, F> {
    fn clone(&self) -> Self {
        *self
    }
}

/// Two maps are equal if they have the same entries in the same order.
impl<'a, K, V, F> PartialEq for Map<'a, K, V, F>
where
    Array<'a, (K, V), F>: PartialEq,
{
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<'a, K, V, F> Eq for Map<'a, K, V, F> where Array<'a, (K, V), F>: Eq {}

impl<'a, K: fmt::Debug, V: fmt::Debug, F: Form> fmt::Debug for Map<'a, K, V, F>
where
    (K, V): Value<'a> + Clone,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self).finish()
    }
}

#[cfg(feature = "defmt")]
impl<'a, K, V, F> defmt::Format for Map<'a, K, V, F>
where
    Array<'a, (K, V), F>: defmt::Format,
{
    fn format(&self, f: defmt::Formatter<'_>) {
        self.0.format(f);
    }
}
