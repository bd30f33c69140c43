//! Many short lists in two allocations.

use std::ops::Index;

/// One list for each key in `0..len`.
pub(crate) struct Lists {
    starts: Vec<u32>,
    values: Vec<u32>,
}

impl Lists {
    /// Groups `(key, value)` pairs by key, keeping their order.
    pub fn group(key_count: usize, pairs: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        // Shifted by one, so that filling a list moves its cursor to where the next one starts.
        let mut starts = vec![0; key_count + 2];
        pairs.clone().for_each(|(key, _)| starts[key as usize + 2] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut values = vec![0; total as usize];
        pairs.for_each(|(key, value)| {
            let cursor = &mut starts[key as usize + 1];
            values[*cursor as usize] = value;
            *cursor += 1;
        });
        starts.pop();
        Self { starts, values }
    }

    /// Groups the indexes of `keys` by the key found there.
    pub fn indexes_by(key_count: usize, keys: impl Iterator<Item = u32> + Clone) -> Self {
        Self::group(key_count, keys.enumerate().map(|(index, key)| (key, index as u32)))
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Every list, end to end.
    pub fn values(&self) -> &[u32] {
        &self.values
    }

    pub fn list_mut(&mut self, key: usize) -> &mut [u32] {
        &mut self.values[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}

impl Index<usize> for Lists {
    type Output = [u32];

    #[inline]
    fn index(&self, key: usize) -> &[u32] {
        &self.values[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}
