//! Line tables, by which a debugger or a profiler shows the place of the op that an instruction comes from.

use hashbrown::HashMap;
use tessir_ir_core::{Attr, Ident, Ir, Op};

use super::metadata::{Metadata, Node};
use super::types::quoted;

const SOURCE_LINES: &str = "tessir.source_lines";

/// Makes the LLVM IR of `module`, and so clang's machine code, tell the place of each op.
pub fn request_source_lines(ir: &mut Ir, module: Op) {
    ir.set_attr(module, SOURCE_LINES, Attr::UNIT);
}

/// The debug information of a module.
pub(super) struct Lines {
    unit: Node,
    signature: Node,
    /// What relative file names start from, in quotes.
    folder: String,
    files: HashMap<Ident, Node>,
    /// The function that is being written, unless it has no place in the source.
    function: Option<Subprogram>,
}

struct Subprogram {
    node: Node,
    /// The scope of its ops that come from each file.
    scopes: HashMap<Ident, Node>,
}

impl Lines {
    /// `None` unless `module` asks for lines.
    pub(super) fn new(ir: &Ir, module: Op, metadata: &mut Metadata) -> Option<Self> {
        module.attr(ir, SOURCE_LINES)?;
        let folder = quoted(std::env::current_dir().unwrap_or_default().as_os_str().as_encoded_bytes());
        let first = module.walk(ir).skip(1).find_map(|op| op.location(ir).position(ir));
        let file = metadata.add(file(first.map_or("<unknown>", |position| position.file().as_str(ir)), &folder));
        let unit = metadata.add(format_args!(
            "distinct !DICompileUnit(language: DW_LANG_C, file: {file}, producer: \"tessir\", isOptimized: true, \
             emissionKind: LineTablesOnly, splitDebugInlining: false, debugInfoForProfiling: true)"
        ));
        let version = metadata.add("!{i32 2, !\"Debug Info Version\", i32 3}");
        metadata.name("llvm.dbg.cu", unit);
        metadata.name("llvm.module.flags", version);
        let signature = metadata.add("!DISubroutineType(types: !{})");
        Some(Self { unit, signature, folder, files: HashMap::new(), function: None })
    }

    /// Starts on the body of `function`, and gives the node to attach to its definition.
    pub(super) fn enter(&mut self, ir: &Ir, function: Op, metadata: &mut Metadata) -> Option<Node> {
        self.function = None;
        let position = function.walk(ir).find_map(|op| op.location(ir).position(ir))?;
        let name = quoted(function.symbol_name(ir).unwrap_or_default().as_bytes());
        let file = self.file(ir, position.file(), metadata);
        let line = position.line();
        let Self { unit, signature, .. } = self;
        let node = metadata.add(format_args!(
            "distinct !DISubprogram(name: {name}, file: {file}, line: {line}, scopeLine: {line}, type: {signature}, \
             spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: {unit})"
        ));
        self.function = Some(Subprogram { node, scopes: HashMap::from([(position.file(), node)]) });
        Some(node)
    }

    /// The node to attach to the instructions of `op`, which is in the function that was entered last.
    pub(super) fn locate(&mut self, ir: &Ir, op: Op, metadata: &mut Metadata) -> Option<String> {
        let parent = self.function.as_ref()?.node;
        // A call that may be inlined needs a location even if it has no place, and line 0 says so.
        let Some(position) = op.location(ir).position(ir) else {
            return Some(format!("!DILocation(line: 0, scope: {parent})"));
        };
        let file = self.file(ir, position.file(), metadata);
        let scope = self.function.as_mut()?.scopes.entry(position.file()).or_insert_with(|| {
            metadata.add(format_args!("!DILexicalBlockFile(scope: {parent}, file: {file}, discriminator: 0)"))
        });
        // LLVM has 16 bits for a column.
        let column = u16::try_from(position.column()).unwrap_or(0);
        Some(format!("!DILocation(line: {}, column: {column}, scope: {scope})", position.line()))
    }

    fn file(&mut self, ir: &Ir, name: Ident, metadata: &mut Metadata) -> Node {
        *self.files.entry(name).or_insert_with(|| metadata.add(file(name.as_str(ir), &self.folder)))
    }
}

fn file(name: &str, folder: &str) -> String {
    format!("!DIFile(filename: {}, directory: {folder})", quoted(name.as_bytes()))
}
