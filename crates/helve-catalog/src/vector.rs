//! Directions in the word table's space, in the two forms that a cosine is taken between.

const DIMENSIONS: usize = 160;
const HALF: usize = DIMENSIONS / 2;

/// What a nibble holds for zero.
const ZERO: u8 = 8;

/// The step between nibbles, as a share of a vector's spread. This one loses the least.
const STEP: f32 = 0.36;

/// A unit vector as it is stored. Byte `i` holds dimension `i` in its low half and
/// `i + 80` in its high half; then comes the `f32` that scales them to length one.
pub(crate) type Packed = [u8; HALF + 4];

fn split(packed: &Packed) -> (&[u8; HALF], f32) {
    let (nibbles, scale) = packed.split_first_chunk().expect("a packed vector is longer");
    (nibbles, scale.try_into().map_or(0.0, f32::from_le_bytes))
}

/// A weighted sum of vectors.
#[derive(Clone, Debug)]
pub(crate) struct Sum([f32; DIMENSIONS]);

/// A unit vector, ready to be compared with many stored ones.
#[derive(Debug)]
pub(crate) struct Probe {
    steps: [i16; DIMENSIONS],
    /// The product with a vector of zeros, as they are stored.
    offset: i32,
}

impl Default for Sum {
    fn default() -> Self {
        Self([0.0; DIMENSIONS])
    }
}

impl Sum {
    pub(crate) fn add(&mut self, packed: &Packed, weight: f32) {
        let (nibbles, scale) = split(packed);
        let value = |nibble: u8| (f32::from(nibble) - f32::from(ZERO)) * scale * weight;
        let (low, high) = self.0.split_at_mut(HALF);
        for ((byte, low), high) in nibbles.iter().zip(low).zip(high) {
            *low += value(byte & 15);
            *high += value(byte >> 4);
        }
    }

    /// Adds the direction of `other`, at the length `weight`.
    pub(crate) fn add_direction(&mut self, other: &Self, weight: f32) {
        self.0.iter_mut().zip(other.scaled(weight)).for_each(|(own, other)| *own += other);
    }

    fn length(&self) -> f32 {
        self.0.iter().map(|value| value * value).sum::<f32>().sqrt()
    }

    /// At a given length, unless it is zero.
    fn scaled(&self, length: f32) -> [f32; DIMENSIONS] {
        let factor = length / self.length().max(1e-9);
        self.0.map(|value| value * factor)
    }

    pub(crate) fn pack(&self) -> Packed {
        let spread = (DIMENSIONS as f32).sqrt() / STEP;
        let steps = Self(self.scaled(spread).map(|value| value.round().clamp(-7.0, 7.0)));
        let nibble = |at: usize| (steps.0[at] + f32::from(ZERO)) as u8;
        let scale = (1.0 / steps.length().max(1.0)).to_le_bytes();
        std::array::from_fn(|at| match at.checked_sub(HALF) {
            None => nibble(at) | nibble(at + HALF) << 4,
            Some(at) => scale[at],
        })
    }

    pub(crate) fn probe(&self) -> Probe {
        let steps = self.scaled(f32::from(i16::MAX)).map(|value| value as i16);
        Probe { steps, offset: steps.iter().map(|&step| i32::from(step) * i32::from(ZERO)).sum() }
    }
}

impl Probe {
    pub(crate) fn cosine(&self, packed: &Packed) -> f32 {
        let (nibbles, scale) = split(packed);
        let (low, high) = self.steps.split_at(HALF);
        // In this form the compiler makes 16-bit multiply-adds of it.
        let product = |steps: &[i16], nibbles: [i16; HALF]| -> i32 {
            steps.iter().zip(nibbles).map(|(&a, b)| i32::from(a) * i32::from(b)).sum()
        };
        let sum = product(low, nibbles.map(|byte| i16::from(byte & 15)))
            + product(high, nibbles.map(|byte| i16::from(byte >> 4)));
        (sum - self.offset) as f32 * scale / f32::from(i16::MAX)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_packed_cosine_is_near_the_true_one(
            a in prop::array::uniform::<_, DIMENSIONS>(-1f32..1.0),
            noise in prop::array::uniform::<_, DIMENSIONS>(-1f32..1.0),
            likeness in -2f32..2.0,
        ) {
            let (a, b) = (Sum(a), Sum(std::array::from_fn(|at| noise[at] + likeness * a[at])));
            let exact: f32 = a.scaled(1.0).iter().zip(b.scaled(1.0)).map(|(a, b)| a * b).sum();
            prop_assert!((a.probe().cosine(&b.pack()) - exact).abs() < 0.05);
        }
    }

    #[test]
    fn nothing_is_near_nothing() {
        assert_eq!(Sum([1.0; DIMENSIONS]).probe().cosine(&Sum::default().pack()), 0.0);
        assert_eq!(Sum::default().probe().cosine(&Sum([1.0; DIMENSIONS]).pack()), 0.0);
    }
}
