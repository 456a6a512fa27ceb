//! How far one implementation's results are from another's.

/// Each result is measured against its own largest value. Infinite if anything is missing, or not a number.
pub fn largest_difference(found: &[Vec<f32>], expected: &[Vec<f32>]) -> f32 {
    let largest = |values: &mut dyn Iterator<Item = f32>| {
        values.fold(0.0, |most: f32, value| if value.is_nan() { f32::INFINITY } else { most.max(value.abs()) })
    };
    if !found.iter().map(Vec::len).eq(expected.iter().map(Vec::len)) {
        return f32::INFINITY;
    }
    largest(&mut found.iter().zip(expected).map(|(found, expected)| {
        largest(&mut found.iter().zip(expected).map(|(a, b)| a - b)) / largest(&mut expected.iter().copied()).max(1e-6)
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_wrong_missing_or_undefined_value_is_noticed() {
        let expected = [vec![4.0, -2.0], vec![0.5]];
        assert_eq!(largest_difference(&expected, &expected), 0.0);
        assert_eq!(largest_difference(&[vec![4.0, -1.0], vec![0.5]], &expected), 0.25);
        for broken in [&[vec![f32::NAN, -2.0], vec![0.5]][..], &[vec![4.0, -2.0]], &[vec![4.0], vec![0.5]]] {
            assert_eq!(largest_difference(broken, &expected), f32::INFINITY);
        }
    }
}
