//! Repeatable pseudo-random numbers.

/// A linear congruential generator with a fixed seed.
#[derive(Default)]
pub(crate) struct Random(u64);

impl Random {
    fn next(&mut self) -> u32 {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 32) as u32
    }

    /// A number in `-1.0..1.0`.
    pub fn signed_unit(&mut self) -> f64 {
        f64::from(self.next()) / f64::from(1_u32 << 31) - 1.0
    }

    /// The numbers `0..count`, shuffled.
    pub fn permutation(&mut self, count: usize) -> Vec<u32> {
        let mut numbers: Vec<u32> = (0..count as u32).collect();
        for last in 1..count {
            let other = (u64::from(self.next()) * (last as u64 + 1)) >> 32;
            numbers.swap(last, other as usize);
        }
        numbers
    }
}
