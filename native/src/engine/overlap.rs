//! Whether arguments have elements in common.
//!
//! A memref whose strides the code cannot take is copied in, and copied back after the call. That is only the same as
//! working in place if none of its elements is written under another name meanwhile. The tests are exact, as two
//! columns of a matrix interleave and yet share nothing.

use std::ops::Range;

use super::Argument;

impl Argument<'_> {
    /// The addresses from the lowest element to the end of the highest one. There must be an element.
    pub(super) fn byte_range(&self) -> Range<usize> {
        let size = self.element().size();
        let first = self.as_ptr() as usize;
        let mut range = first..first + size;
        for (&count, &stride) in self.shape().iter().zip(self.strides()) {
            let reach = (count - 1) * stride.unsigned_abs() * size;
            if stride < 0 {
                range.start -= reach;
            } else {
                range.end += reach;
            }
        }
        range
    }

    /// Whether two of its subscripts name one element.
    pub(super) fn repeats_elements(&self) -> bool {
        !self.has_nested_strides() && self.sorted_addresses().windows(2).any(|pair| pair[0] == pair[1])
    }

    /// Whether one of its elements has a byte in common with one of `other`.
    pub(super) fn shares_elements_with(&self, other: &Argument) -> bool {
        if self.shape().contains(&0) || other.shape().contains(&0) {
            return false;
        }
        let own_range = self.byte_range();
        let other_range = other.byte_range();
        if own_range.end <= other_range.start || other_range.end <= own_range.start {
            return false;
        }
        let starts = self.sorted_addresses();
        other.addresses().map(|address| address as usize).any(|address| {
            let next = starts.partition_point(|&start| start + self.element().size() <= address);
            starts.get(next).is_some_and(|&start| start < address + other.element().size())
        })
    }

    /// Whether each stride steps over all that the smaller ones reach, as those of any slice or transpose do.
    fn has_nested_strides(&self) -> bool {
        let dimensions = self.strides().iter().map(|stride| stride.unsigned_abs()).zip(self.shape().iter().copied());
        let mut dimensions: Vec<(usize, usize)> = dimensions.filter(|&(_, count)| count > 1).collect();
        dimensions.sort_unstable();
        let mut reach = 0_usize;
        for (stride, count) in dimensions {
            if stride <= reach {
                return false;
            }
            reach = reach.saturating_add(stride.saturating_mul(count - 1));
        }
        true
    }

    fn sorted_addresses(&self) -> Vec<usize> {
        let mut addresses: Vec<usize> = self.addresses().map(|address| address as usize).collect();
        addresses.sort_unstable();
        addresses
    }
}
