//! Finds the id of a `%name`.
//!
//! A long function has more names than the cache holds, so a plain hash table would miss it for each new name. But
//! generated names come in series, such as `%sum120` to `%sum129`, and those share one entry here.

use hashbrown::HashMap;

use crate::id::define_id;

/// `%123` up to this is found by its number, with no hashing.
const NUMBERED_NAMES: usize = 1 << 22;

define_id! {
    /// The text of a `%name`, whichever value it stands for.
    pub(super) NameId
}

#[derive(Default)]
pub(super) struct NameTable<'a> {
    by_number: Vec<Option<NameId>>,
    /// Short names by their series, and then by their last digit.
    by_series: HashMap<u128, [Option<NameId>; 10]>,
    by_text: HashMap<&'a str, Option<NameId>>,
}

impl<'a> NameTable<'a> {
    /// Where the id of `text`, which starts with `%`, is kept.
    #[inline]
    pub(super) fn slot(&mut self, text: &'a str) -> &mut Option<NameId> {
        let name = &text[1..];
        if let Some(number) = as_small_number(name) {
            if self.by_number.len() <= number {
                self.by_number.resize(number + 1, None);
            }
            &mut self.by_number[number]
        } else if name.len() <= size_of::<u128>() {
            let (series, digit) = split_last_digit(name.as_bytes());
            &mut self.by_series.entry(series).or_default()[usize::from(digit)]
        } else {
            self.by_text.entry(name).or_default()
        }
    }
}

/// `%7` and `%07` are different names, so only the first counts as a number.
#[inline]
fn as_small_number(name: &str) -> Option<usize> {
    if !matches!(name.as_bytes(), [b'1'..=b'9', ..] | b"0") {
        return None;
    }
    name.parse().ok().filter(|&number| number < NUMBERED_NAMES)
}

/// The bytes of `name` with `0` in place of the last digit, and that digit: `q10_init` and 7 for `q17_init`.
#[inline]
fn split_last_digit(name: &[u8]) -> (u128, u8) {
    let packed = name.iter().fold(0, |packed, &byte| packed << 8 | u128::from(byte));
    let Some(position) = name.iter().rposition(u8::is_ascii_digit) else { return (packed, 0) };
    let digit = name[position] - b'0';
    let bits_after = 8 * (name.len() - 1 - position);
    (packed - (u128::from(digit) << bits_after), digit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn similar_names_have_slots_of_their_own() {
        let names = "%0 %00 %7 %07 %70 %99999990 %99999991 %a %a0 %a1 %a01 %a10 %a0b %a1b %a1b1 %a0b1 \
                     %sixteen_letters0 %sixteen_letters1 %_sixteen_letters0 %_sixteen_letters1";
        let mut table = NameTable::default();
        for (index, name) in names.split(' ').enumerate() {
            assert_eq!(table.slot(name).replace(NameId::from_index(index)), None, "{name}");
        }
        for (index, name) in names.split(' ').enumerate() {
            assert_eq!(*table.slot(name), Some(NameId::from_index(index)), "{name}");
        }
    }
}
