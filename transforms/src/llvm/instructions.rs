//! The instructions that many ops are made of.

use std::cmp::Ordering;
use std::fmt;

use tessir_ir_core::{Result, Value};

use super::Emitter;
use super::types::{I1, I32, I64, LlvmType, Operand, PTR, commas};

/// How an integer is widened.
#[derive(Clone, Copy)]
pub(super) enum Extension {
    Sign,
    Zero,
}

/// What is known of a sum or a product of indices. It displays as the flag that follows the opcode.
#[derive(Clone, Copy)]
pub(super) enum Overflow {
    Wraps,
    Impossible,
}

impl fmt::Display for Overflow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Wraps => "",
            Self::Impossible => " nsw",
        })
    }
}

impl Emitter<'_> {
    /// Calls a function of another library or an intrinsic, and declares it by the types of the call.
    pub fn call_external(&mut self, name: &str, result: LlvmType, arguments: &[Operand]) -> Operand {
        self.call_declared(name, "", result, arguments)
    }

    /// Like [`Emitter::call_external`], with the `attributes` that the function is known to have.
    pub(super) fn call_declared(
        &mut self,
        name: &str,
        attributes: &str,
        result: LlvmType,
        arguments: &[Operand],
    ) -> Operand {
        let callee = self.module.require(name, |name| {
            format!("declare {result} {name}({}){attributes}", commas(arguments.iter().map(Operand::ty)))
        });
        self.call(&callee, result, arguments)
    }

    /// What a call of type `void` returns must not be used.
    pub(super) fn call(&mut self, callee: &Operand, result: LlvmType, arguments: &[Operand]) -> Operand {
        let text = format!("call {result} {}({})", callee.text, commas(arguments));
        if result == LlvmType::Void {
            self.statement(text);
            return Operand::poison(result);
        }
        self.instruction(result, text)
    }

    /// Calls `llvm.NAME` for the type of the first argument, which is also that of the result.
    pub(super) fn intrinsic(&mut self, name: &str, arguments: &[Operand]) -> Operand {
        let ty = arguments[0].ty.clone();
        self.call_external(&format!("llvm.{name}.{}", ty.mangled()), ty, arguments)
    }

    pub(super) fn binary(&mut self, opcode: &str, lhs: &Operand, rhs: &Operand) -> Operand {
        self.instruction(lhs.ty.clone(), format_args!("{opcode} {lhs}, {}", rhs.text))
    }

    /// `test` is an opcode with its predicate, such as `icmp slt`.
    pub(super) fn compare(&mut self, test: &str, lhs: &Operand, rhs: &Operand) -> Operand {
        self.instruction(lhs.ty.with_lane(I1), format_args!("{test} {lhs}, {}", rhs.text))
    }

    pub(super) fn select(&mut self, condition: &Operand, on_true: &Operand, on_false: &Operand) -> Operand {
        if on_true == on_false {
            return on_true.clone();
        }
        self.instruction(on_true.ty.clone(), format_args!("select {condition}, {on_true}, {on_false}"))
    }

    /// Converts `value`, or each of its lanes, to the type `lane`.
    pub(super) fn convert(&mut self, opcode: &str, value: &Operand, lane: &LlvmType) -> Operand {
        let ty = value.ty.with_lane(lane.clone());
        if ty == value.ty {
            value.clone()
        } else {
            self.instruction(ty.clone(), format_args!("{opcode} {value} to {ty}"))
        }
    }

    pub(super) fn resize_int(&mut self, value: &Operand, width: u32, extension: Extension) -> Operand {
        let opcode = match (width.cmp(&value.ty.lane_bits()), extension) {
            (Ordering::Greater, Extension::Sign) => "sext",
            (Ordering::Greater, Extension::Zero) => "zext",
            _ => "trunc",
        };
        self.convert(opcode, value, &LlvmType::Int(width))
    }

    pub(super) fn resize_float(&mut self, value: &Operand, lane: &LlvmType) -> Operand {
        self.convert(if lane.lane_bits() > value.ty.lane_bits() { "fpext" } else { "fptrunc" }, value, lane)
    }

    /// The sum of two indices.
    pub(super) fn add_indices(&mut self, overflow: Overflow, lhs: &Operand, rhs: &Operand) -> Operand {
        match (lhs.as_int(), rhs.as_int()) {
            (Some(lhs), Some(rhs)) => Operand::index(lhs.wrapping_add(rhs)),
            (Some(0), _) => rhs.clone(),
            (_, Some(0)) => lhs.clone(),
            _ => self.binary(&format!("add{overflow}"), lhs, rhs),
        }
    }

    /// The product of two indices.
    pub(super) fn multiply_indices(&mut self, overflow: Overflow, lhs: &Operand, rhs: &Operand) -> Operand {
        match (lhs.as_int(), rhs.as_int()) {
            (Some(lhs), Some(rhs)) => Operand::index(lhs.wrapping_mul(rhs)),
            (Some(1), _) | (_, Some(0)) => rhs.clone(),
            (_, Some(1)) | (Some(0), _) => lhs.clone(),
            _ => self.binary(&format!("mul{overflow}"), lhs, rhs),
        }
    }

    pub(super) fn load(&mut self, ty: &LlvmType, address: &Operand) -> Operand {
        self.instruction(ty.clone(), format_args!("load {ty}, {address}, align {}", ty.alignment()))
    }

    pub(super) fn store(&mut self, value: &Operand, address: &Operand) {
        self.statement(format_args!("store {value}, {address}, align {}", value.ty.alignment()));
    }

    /// The address `count` values of type `ty` after `base`, which may be out of bounds. `count` may be a vector.
    pub(super) fn offset_pointer(&mut self, ty: &LlvmType, base: &Operand, count: &Operand) -> Operand {
        self.instruction(count.ty.with_lane(PTR), format_args!("getelementptr {ty}, {base}, {count}"))
    }

    /// The bytes that `count` values of type `ty` take. The target decides on padding, so LLVM works this out.
    pub(super) fn byte_count(&mut self, ty: &LlvmType, count: &Operand) -> Operand {
        if let (LlvmType::Int(_) | LlvmType::Float(_), bits @ (8 | 16 | 32 | 64)) = (ty, ty.lane_bits()) {
            return self.multiply_indices(Overflow::Wraps, count, &Operand::index((bits / 8).into()));
        }
        let end = self.offset_pointer(ty, &Operand::new(PTR, "null"), count);
        self.convert("ptrtoint", &end, &I64)
    }

    /// Copies between ranges that may overlap. LLVM makes that a `memcpy` where it sees that they do not.
    pub(super) fn move_bytes(&mut self, to: &Operand, from: &Operand, count: &Operand) {
        let arguments = [to.clone(), from.clone(), count.clone(), Operand::new(I1, false)];
        self.call_external("llvm.memmove.p0.p0.i64", LlvmType::Void, &arguments);
    }

    pub(super) fn extract_lane(&mut self, vector: &Operand, lane: &Operand) -> Operand {
        self.instruction(vector.ty.lane().clone(), format_args!("extractelement {vector}, {lane}"))
    }

    pub(super) fn insert_lane(&mut self, vector: &Operand, lane: &Operand, value: &Operand) -> Operand {
        self.instruction(vector.ty.clone(), format_args!("insertelement {vector}, {value}, {lane}"))
    }

    /// A vector of the lanes of `vector` at these positions.
    pub(super) fn shuffle(&mut self, vector: &Operand, lanes: impl IntoIterator<Item = i64>) -> Operand {
        let mask = Operand::vector(&lanes.into_iter().map(|lane| Operand::new(I32, lane)).collect::<Vec<_>>());
        let ty = mask.ty.with_lane(vector.ty.lane().clone());
        self.instruction(ty, format_args!("shufflevector {vector}, {} poison, {mask}", vector.ty))
    }

    pub(super) fn splat(&mut self, value: &Operand, lanes: usize) -> Operand {
        let empty = Operand::poison(LlvmType::Vector(1, value.ty.clone().into()));
        let single = self.insert_lane(&empty, &Operand::index(0), value);
        self.shuffle(&single, std::iter::repeat_n(0, lanes))
    }

    /// Applies a function of numbers to `operands`, lane by lane if they are vectors. The result is like the first.
    pub(super) fn for_each_lane(
        &mut self,
        operands: &[Operand],
        mut apply: impl FnMut(&mut Self, &[Operand]) -> Operand,
    ) -> Operand {
        let Some(lanes) = operands[0].ty.lanes() else { return apply(self, operands) };
        (0..lanes as i64).map(Operand::index).fold(Operand::poison(operands[0].ty.clone()), |vector, lane| {
            let numbers: Vec<_> = operands.iter().map(|operand| self.extract_lane(operand, &lane)).collect();
            let result = apply(self, &numbers);
            self.insert_lane(&vector, &lane, &result)
        })
    }

    /// Writes a loop whose `body` gets each index below `count`.
    pub(super) fn counted_loop(&mut self, count: &Operand, body: impl FnOnce(&mut Self, Operand)) {
        let (before, [header, inside, latch, exit]) = (self.current_label(), [(); 4].map(|()| self.new_label()));
        let next = self.new_register(I64).text;
        self.statement(format_args!("br label {header}"));
        self.start(header);
        let counter = self.instruction(I64, format_args!("phi i64 [ 0, {before} ], [ {next}, {latch} ]"));
        let continues = self.compare("icmp slt", &counter, count);
        self.statement(format_args!("br {continues}, label {inside}, label {exit}"));
        self.start(inside);
        body(self, counter.clone());
        self.statement(format_args!("br label {latch}"));
        self.start(latch);
        self.statement(format_args!("{next} = add nuw nsw {counter}, 1"));
        self.statement(format_args!("br label {header}"));
        self.start(exit);
    }

    /// The value of type `ty` that has these fields; the one field itself if `ty` is no struct.
    pub(super) fn pack(&mut self, ty: &LlvmType, parts: &[Operand]) -> Operand {
        if !matches!(ty, LlvmType::Struct(_)) {
            return parts[0].clone();
        }
        ty.fields().iter().zip(parts).fold(Operand::poison(ty.clone()), |whole, ((path, _), part)| {
            self.instruction(ty.clone(), format_args!("insertvalue {whole}, {part}{path}"))
        })
    }

    /// `value` as one LLVM value, even if it is a memref.
    pub(super) fn packed(&mut self, value: Value) -> Result<Operand> {
        let (ty, parts) = (self.lower_type(value.ty(self.ir))?, self.parts(value)?.to_vec());
        Ok(self.pack(&ty, &parts))
    }

    /// The fields of a struct; any other value itself.
    pub(super) fn unpack(&mut self, whole: &Operand) -> Vec<Operand> {
        if !matches!(whole.ty, LlvmType::Struct(_)) {
            return vec![whole.clone()];
        }
        let fields = whole.ty.fields().into_iter();
        fields.map(|(path, ty)| self.instruction(ty, format_args!("extractvalue {whole}{path}"))).collect()
    }
}
