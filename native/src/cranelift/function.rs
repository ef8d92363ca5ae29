//! Translates a function: its blocks, branches, calls and memory accesses.

use cranelift_codegen::ir::{
    self as clif, BlockArg, ExtFuncData, ExternalName, InstBuilder, MemFlagsData, StackSlotData, StackSlotKind,
    TrapCode, UserExternalName,
};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Switch};
use cranelift_module::FuncId;
use hashbrown::HashMap;
use smallvec::SmallVec;
use tessir_dialects::func::{self, Func};
use tessir_dialects::{cf, core, ub};
use tessir_ir_core::{Block, Ir, Op, Result, Value};

use super::arithmetic::bits_of;
use super::symbols::{Place, Symbols, imported};
use super::types::{POINTER, function_signature, register_type, signature};

/// The core promises no alignment that an instruction could rely on, and no access traps.
const ACCESS: MemFlagsData = MemFlagsData::new().with_notrap();
const STACK_ALIGNMENT: u64 = 16;
/// Cranelift's offsets into a frame have 32 bits, which spilled values need too.
const MAX_SLOT_BYTES: u64 = 1 << 30;

pub(super) type Registers = SmallVec<[clif::Value; 4]>;

pub(super) struct Translator<'a> {
    pub(super) ir: &'a Ir,
    pub(super) builder: FunctionBuilder<'a>,
    symbols: &'a Symbols<'a>,
    convention: CallConv,
    values: HashMap<Value, clif::Value>,
    blocks: HashMap<Block, clif::Block>,
    callees: HashMap<FuncId, clif::FuncRef>,
    slot_bytes: u64,
}

pub(super) fn translate(
    ir: &Ir,
    isa: &dyn TargetIsa,
    symbols: &Symbols,
    function: Func,
    translated: &mut clif::Function,
) -> Result {
    let convention = isa.default_call_conv();
    translated.signature = function_signature(ir, function, convention)?;
    let mut scratch = FunctionBuilderContext::new();
    let mut t = Translator {
        ir,
        builder: FunctionBuilder::new(translated, &mut scratch),
        symbols,
        convention,
        values: HashMap::new(),
        blocks: HashMap::new(),
        callees: HashMap::new(),
        slot_bytes: 0,
    };
    let blocks = function.body(ir).reverse_post_order(ir);
    for &block in &blocks {
        t.declare_block(function, block)?;
    }
    for block in blocks {
        t.builder.switch_to_block(t.blocks[&block]);
        block.ops(ir).try_for_each(|op| t.translate_op(op))?;
    }
    t.builder.seal_all_blocks();
    t.builder.finalize(isa.frontend_config());
    Ok(())
}

impl Translator<'_> {
    pub(super) fn value(&self, value: Value) -> clif::Value {
        self.values[&value]
    }

    fn registers(&self, values: &[Value]) -> Registers {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn block_arguments(&self, values: &[Value]) -> Vec<BlockArg> {
        values.iter().map(|&value| self.value(value).into()).collect()
    }

    fn declare_block(&mut self, function: Func, block: Block) -> Result {
        let translated = self.builder.create_block();
        for &argument in block.arguments(self.ir) {
            let ty = register_type(self.ir, *function, argument.ty(self.ir))?;
            self.values.insert(argument, self.builder.append_block_param(translated, ty));
        }
        let never_returns = block.last_op(self.ir).is_some_and(|last| last.def(self.ir) == ub::Unreachable::DEF);
        if never_returns && !block.is_entry(self.ir) {
            self.builder.set_cold_block(translated);
        }
        self.blocks.insert(block, translated);
        Ok(())
    }

    fn translate_op(&mut self, op: Op) -> Result {
        let ir = self.ir;
        let operands = self.registers(op.operands(ir));
        if let Some(call) = self.call(op, &operands)? {
            self.values.extend(op.results(ir).iter().copied().zip(self.builder.inst_results(call).iter().copied()));
            return Ok(());
        }
        let unknown = || op.error(ir, "cannot be compiled by Cranelift: no pass lowers it to the core");
        let &[result] = op.results(ir) else { return self.statement(op, &operands).ok_or_else(unknown) };
        let ty = register_type(ir, op, result.ty(ir))?;
        let translated = self.memory_op(op, &operands, ty)?;
        let translated = translated.or_else(|| self.lane_op(op, &operands, ty));
        let translated = translated.or_else(|| self.arithmetic_op(op, &operands, ty));
        self.values.insert(result, translated.ok_or_else(unknown)?);
        Ok(())
    }

    /// Translates an op without results, if it is known.
    fn statement(&mut self, op: Op, operands: &[clif::Value]) -> Option<()> {
        let ir = self.ir;
        let def = op.def(ir);
        if let Some(store) = core::Store::cast(ir, op) {
            if store.is_atomic(ir) {
                self.builder.ins().atomic_store(ACCESS, operands[0], operands[1])
            } else {
                self.builder.ins().store(ACCESS, operands[0], operands[1], 0)
            };
        } else if let Some(jump) = cf::Br::cast(ir, op) {
            self.jump(jump.destination(ir), jump.arguments(ir));
        } else if let Some(branch) = cf::CondBr::cast(ir, op) {
            let [on_true, on_false] = [branch.on_true(ir), branch.on_false(ir)].map(|block| self.blocks[&block]);
            let true_arguments = self.block_arguments(branch.true_arguments(ir));
            let false_arguments = self.block_arguments(branch.false_arguments(ir));
            self.builder.ins().brif(operands[0], on_true, &true_arguments, on_false, &false_arguments);
        } else if let Some(switch) = cf::Switch::cast(ir, op) {
            self.switch(switch);
        } else if def == func::Return::DEF {
            self.builder.ins().return_(operands);
        } else if def == ub::Unreachable::DEF {
            self.builder.ins().trap(TrapCode::unwrap_user(1));
        } else if def != core::Prefetch::DEF && def != core::AssumeAligned::DEF {
            return None;
        }
        Some(())
    }

    fn jump(&mut self, block: Block, arguments: &[Value]) {
        let arguments = self.block_arguments(arguments);
        self.builder.ins().jump(self.blocks[&block], &arguments);
    }

    /// Cranelift's cases take no arguments, so each goes through a block that passes them.
    fn switch(&mut self, switch: cf::Switch) {
        let ir = self.ir;
        let otherwise = self.builder.create_block();
        let mut edges = vec![(otherwise, switch.default(ir), switch.default_arguments(ir))];
        let mut table = Switch::new();
        for (key, block, arguments) in switch.cases(ir) {
            let edge = self.builder.create_block();
            table.set_entry(bits_of(&key.into()), edge);
            edges.push((edge, block, arguments));
        }
        let flag = self.value(switch.flag(ir));
        table.emit(&mut self.builder, flag, otherwise);
        for (edge, block, arguments) in edges {
            self.builder.switch_to_block(edge);
            self.jump(block, arguments);
        }
    }

    /// Translates `op` if it is a call.
    fn call(&mut self, op: Op, operands: &[clif::Value]) -> Result<Option<clif::Inst>> {
        let ir = self.ir;
        let by_types =
            |arguments| signature(ir, op, &ir.types_of(arguments), &ir.types_of(op.results(ir)), self.convention);
        let (address, signature, arguments) = if let Some(call) = func::Call::cast(ir, op) {
            let name = call.callee(ir).as_str(ir);
            match self.symbols.place(ir, op, name)? {
                Place::Function(id) => {
                    let callee = self.callee(id, name)?;
                    return Ok(Some(self.builder.ins().call(callee, operands)));
                }
                place => (self.address(place, name)?, self.signature_of(name)?, operands),
            }
        } else if let Some(call) = core::CallC::cast(ir, op) {
            let signature = by_types(call.arguments(ir))?;
            let name = &*String::from_utf8_lossy(call.callee(ir));
            (self.address(imported(ir, op, name)?, name)?, signature, operands)
        } else if let Some(call) = core::CallIndirect::cast(ir, op) {
            (operands[0], by_types(call.arguments(ir))?, &operands[1..])
        } else {
            return Ok(None);
        };
        let signature = self.builder.import_signature(signature);
        Ok(Some(self.builder.ins().call_indirect(signature, address, arguments)))
    }

    fn signature_of(&self, name: &str) -> Result<clif::Signature> {
        let function = self.symbols.function(name).expect("a valid module declares what it calls");
        function_signature(self.ir, function, self.convention)
    }

    fn callee(&mut self, id: FuncId, name: &str) -> Result<clif::FuncRef> {
        if let Some(&known) = self.callees.get(&id) {
            return Ok(known);
        }
        let signature = self.signature_of(name)?;
        let signature = self.builder.import_signature(signature);
        let name = self.builder.func.declare_imported_user_function(UserExternalName::new(0, id.as_u32()));
        let data = ExtFuncData { name: ExternalName::user(name), signature, colocated: false, patchable: false };
        let callee = self.builder.import_function(data);
        self.callees.insert(id, callee);
        Ok(callee)
    }

    fn address(&mut self, place: Place, name: &str) -> Result<clif::Value> {
        Ok(match place {
            Place::Address(address) => self.builder.ins().iconst(POINTER, address as i64),
            Place::Function(id) => {
                let callee = self.callee(id, name)?;
                self.builder.ins().func_addr(POINTER, callee)
            }
        })
    }

    /// Translates an op of the `core` dialect that has a result, if it is known.
    fn memory_op(&mut self, op: Op, operands: &[clif::Value], ty: clif::Type) -> Result<Option<clif::Value>> {
        let ir = self.ir;
        let def = op.def(ir);
        Ok(Some(if let Some(offset) = core::Offset::cast(ir, op) {
            self.offset(offset, operands[0], operands[1])
        } else if let Some(load) = core::Load::cast(ir, op) {
            if load.is_atomic(ir) {
                self.builder.ins().atomic_load(ty, ACCESS, operands[0])
            } else {
                self.builder.ins().load(ty, ACCESS, operands[0], 0)
            }
        } else if let Some(slot) = core::Slot::cast(ir, op) {
            self.slot(slot)?
        } else if let Some(address) = core::AddressOf::cast(ir, op) {
            let name = address.symbol(ir).as_str(ir);
            self.address(self.symbols.place(ir, op, name)?, name)?
        } else if let Some(string) = core::CString::cast(ir, op) {
            self.builder.ins().iconst(POINTER, self.symbols.data.string_address(ir, string) as i64)
        } else if let Some(align) = core::AlignDown::cast(ir, op) {
            self.builder.ins().band_imm_s(operands[0], -align.alignment(ir))
        } else if def == core::CompareExchange::DEF {
            self.builder.ins().atomic_cas(ACCESS, operands[0], operands[1], operands[2])
        } else if def == core::Null::DEF {
            self.builder.ins().iconst(POINTER, 0)
        } else if def == core::ToInt::DEF || def == core::SpaceCast::DEF {
            operands[0]
        } else {
            return Ok(None);
        }))
    }

    /// Cranelift folds a constant or a shift into the address of an access, but not a product.
    fn offset(&mut self, offset: core::Offset, base: clif::Value, index: clif::Value) -> clif::Value {
        let scale = offset.scale(self.ir);
        if let Some(index) = offset.index(self.ir).constant_int(self.ir) {
            return self.builder.ins().iadd_imm_s(base, index.wrapping_mul(scale));
        }
        let bytes = self.multiply_by(index, scale);
        self.builder.ins().iadd(base, bytes)
    }

    fn slot(&mut self, slot: core::Slot) -> Result<clif::Value> {
        // The frame itself is aligned no further than the stack, so more takes rounding at run time.
        let alignment = slot.alignment(self.ir) as u64;
        let size = slot.size(self.ir) as u64 + alignment.saturating_sub(STACK_ALIGNMENT);
        self.slot_bytes = self.slot_bytes.saturating_add(size);
        let limit = format_args!("needs more than the {MAX_SLOT_BYTES} bytes of stack that a function may have");
        slot.require(self.ir, self.slot_bytes <= MAX_SLOT_BYTES, limit)?;
        let shift = alignment.min(STACK_ALIGNMENT).ilog2() as u8;
        let data = StackSlotData::new(StackSlotKind::ExplicitSlot, size as u32, shift);
        let slot = self.builder.create_sized_stack_slot(data);
        let start = self.builder.ins().stack_addr(POINTER, slot, 0);
        if alignment <= STACK_ALIGNMENT {
            return Ok(start);
        }
        let beyond = self.builder.ins().iadd_imm_s(start, alignment as i64 - 1);
        Ok(self.builder.ins().band_imm_s(beyond, -(alignment as i64)))
    }
}
