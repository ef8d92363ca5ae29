//! Writes graphs in DOT, the language of Graphviz.

/// The text of a directed graph. Labels are escaped, so they may hold any text.
pub(crate) struct Digraph(String);

impl Digraph {
    pub(crate) fn new(name: &str) -> Self {
        Self(format!("digraph \"{}\" {{\n  node [shape=box, fontname=monospace];\n", escape(name)))
    }

    /// Adds a node. Lines of `label` that end in a line break are flush left.
    pub(crate) fn node(&mut self, id: usize, label: &str) {
        self.0 += &format!("  n{id} [label=\"{}\"];\n", escape(label));
    }

    /// Adds an edge, which has no label if `label` is empty.
    pub(crate) fn edge(&mut self, from: usize, to: usize, label: &str) {
        let attributes = if label.is_empty() { String::new() } else { format!(" [label=\"{}\"]", escape(label)) };
        self.0 += &format!("  n{from} -> n{to}{attributes};\n");
    }

    /// Draws a titled frame around the nodes that `fill` adds. No two frames have one `id`.
    pub(crate) fn cluster(&mut self, id: usize, title: &str, fill: impl FnOnce(&mut Self)) {
        self.0 += &format!("  subgraph cluster{id} {{\n  label=\"{}\";\n", escape(title));
        fill(self);
        self.0 += "  }\n";
    }

    pub(crate) fn finish(self) -> String {
        self.0 + "}\n"
    }
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '"' | '\\' => escaped.extend(['\\', character]),
            '&' => escaped += "&amp;",
            '\n' => escaped += "\\l",
            _ if character.is_control() => escaped.push(char::REPLACEMENT_CHARACTER),
            _ => escaped.push(character),
        }
    }
    escaped
}
