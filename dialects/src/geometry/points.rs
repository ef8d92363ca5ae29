//! The points of a box, in row-major order.

/// The row-major position of `point` in a box.
pub fn flat_position(point: &[i64], sizes: &[i64]) -> i64 {
    point.iter().zip(sizes).fold(0, |position, (index, size)| position * size + index)
}

/// The points of a box, in row-major order.
pub fn points(sizes: &[i64]) -> impl Iterator<Item = Vec<i64>> + use<> {
    let sizes = sizes.to_vec();
    (0..sizes.iter().product()).map(move |mut position: i64| {
        let mut point = vec![0; sizes.len()];
        for (index, size) in point.iter_mut().zip(&sizes).rev() {
            *index = position % size;
            position /= size;
        }
        point
    })
}
