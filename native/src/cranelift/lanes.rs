//! Translates the ops that move lanes.

use cranelift_codegen::ir::{self as clif, Endianness, InstBuilder, MemFlagsData, types};
use tessir_dialects::vector;
use tessir_ir_core::{Op, Type};

use super::function::Translator;

impl Translator<'_> {
    /// Translates an op of `vector` whose result has the type `ty`, if it is known.
    pub(super) fn lane_op(&mut self, op: Op, operands: &[clif::Value], ty: clif::Type) -> Option<clif::Value> {
        let ir = self.ir;
        let is_mask = op.results(ir)[0].ty(ir).element_or_self(ir) == Type::I1;
        let mut as_lane = |number| if is_mask { self.builder.ins().bmask(types::I32, number) } else { number };
        if vector::Broadcast::cast(ir, op).is_some() {
            let lane = as_lane(operands[0]);
            Some(self.builder.ins().splat(ty, lane))
        } else if let Some(insert) = vector::Insert::cast(ir, op) {
            let lane = as_lane(operands[0]);
            Some(self.builder.ins().insertlane(operands[1], lane, insert.static_position(ir)[0] as u8))
        } else if let Some(extract) = vector::Extract::cast(ir, op) {
            let lane = self.builder.ins().extractlane(operands[0], extract.static_position(ir)[0] as u8);
            Some(if is_mask { self.builder.ins().icmp_imm_s(clif::condcodes::IntCC::NotEqual, lane, 0) } else { lane })
        } else {
            let shuffle = vector::Shuffle::cast(ir, op)?;
            Some(self.shuffle(operands[0], operands[1], shuffle.mask(ir), ty))
        }
    }

    /// Cranelift shuffles bytes.
    fn shuffle(&mut self, first: clif::Value, second: clif::Value, lanes: &[i64], ty: clif::Type) -> clif::Value {
        let size = ty.lane_type().bytes() as u8;
        let bytes: Vec<u8> = lanes.iter().flat_map(|&lane| (lane as u8 * size..).take(size.into())).collect();
        let mask = self.builder.func.dfg.immediates.push(bytes.into());
        let [first, second] = [first, second].map(|source| self.reinterpret(source, types::I8X16));
        let shuffled = self.builder.ins().shuffle(first, second, mask);
        self.reinterpret(shuffled, ty)
    }

    /// The bits of a vector, as lanes of another type.
    pub(super) fn reinterpret(&mut self, vector: clif::Value, ty: clif::Type) -> clif::Value {
        if self.type_of(vector) == ty {
            return vector;
        }
        self.builder.ins().bitcast(ty, MemFlagsData::new().with_endianness(Endianness::Little), vector)
    }
}
