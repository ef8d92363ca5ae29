//! Writes an op's attributes.

use smallvec::SmallVec;

use crate::define::UnregisteredSlot;
use crate::ir::SEGMENT_SIZES;
use crate::{Attr, Op, Printer, Type};

type Entries<'a> = SmallVec<[(&'a str, Attr); 8]>;

impl Printer<'_> {
    /// Writes ` {name = value}` with the op's attributes but for the `elided` and defaults; nothing if none is left.
    #[inline]
    pub fn attr_dict(&mut self, op: impl Into<Op>, elided: &[&str]) -> &mut Self {
        self.remaining_attrs(" {", op.into(), elided)
    }

    /// Like [`Printer::attr_dict`], with ` attributes` before the brace.
    pub fn attr_dict_with_keyword(&mut self, op: impl Into<Op>, elided: &[&str]) -> &mut Self {
        self.remaining_attrs(" attributes {", op.into(), elided)
    }

    #[inline]
    fn remaining_attrs(&mut self, open: &str, op: Op, elided: &[&str]) -> &mut Self {
        let mut declared = op.def(self.ir).attributes.iter().zip(op.properties(self.ir));
        let may_have_any = declared.any(|(attribute, stored)| stored.is_some() && !elided.contains(&attribute.name))
            || !op.discardable_attrs(self.ir).is_empty();
        if may_have_any { self.sorted_attrs(open, op, elided) } else { self }
    }

    fn sorted_attrs(&mut self, open: &str, op: Op, elided: &[&str]) -> &mut Self {
        let ir = self.ir;
        let mut entries = Entries::new();
        for (attribute, &stored) in op.def(ir).attributes.iter().zip(op.properties(ir)) {
            if let Some(attr) = stored
                && !elided.contains(&attribute.name)
                && stored != attribute.default(ir)
            {
                entries.push((attribute.name, attr));
            }
        }
        let discardable = op.discardable_attrs(ir).iter().map(|&(name, attr)| (name.as_str(ir), attr));
        entries.extend(discardable.filter(|(name, _)| !elided.contains(name)));
        entries.sort_unstable_by_key(|&(name, _)| name);
        self.entries(open, entries.into_iter(), "}")
    }

    /// Writes the ` <{...}>` of generic form.
    pub(super) fn properties(&mut self, op: Op) -> &mut Self {
        let ir = self.ir;
        if !op.is_registered(ir) {
            return match op.property(ir, UnregisteredSlot::Properties as usize) {
                Some(properties) => self.text(" <").attr(properties).text(">"),
                None => self,
            };
        }
        let declared = op.def(ir).attributes.iter().zip(op.properties(ir));
        let mut entries: Entries = declared
            .filter_map(|(attribute, stored)| Some((attribute.name, stored.or_else(|| attribute.filled_default(ir))?)))
            .collect();
        let sizes: SmallVec<[i64; 8]> = op.operand_group_sizes(ir).map(|size| size as i64).collect();
        if !sizes.is_empty() {
            entries.push((SEGMENT_SIZES, ir.dense_array_attr(Type::I32, &sizes)));
        }
        entries.sort_unstable_by_key(|&(name, _)| name);
        self.entries(" <{", entries.into_iter(), "}>")
    }

    /// Writes `name = value` for each entry, between `open` and `close`; nothing if there is no entry.
    #[inline]
    pub fn entries<'n>(
        &mut self,
        open: &str,
        entries: impl ExactSizeIterator<Item = (&'n str, Attr)>,
        close: &str,
    ) -> &mut Self {
        if entries.len() == 0 {
            return self;
        }
        self.text(open).separated(entries, |p, (name, attr)| p.named_attr(name, attr)).text(close)
    }
}
