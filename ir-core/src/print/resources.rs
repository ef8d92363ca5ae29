//! Writes the `{-# ... #-}` section that holds a file's resources.

use hashbrown::HashMap;

use super::Printer;
use crate::Resource;

/// The resources named so far.
#[derive(Default)]
pub(super) struct Resources {
    /// Each with its key, in order of first use.
    keyed: Vec<(Resource, String)>,
    positions: HashMap<Resource, usize>,
    /// The keys in use, each with the last suffix that a namesake tried.
    suffixes: HashMap<String, u32>,
}

impl Resources {
    fn add(&mut self, resource: Resource, name: &str) -> String {
        let mut key = name.to_owned();
        while self.suffixes.contains_key(&key) {
            let suffix = self.suffixes.entry_ref(name).or_default();
            *suffix += 1;
            key = format!("{name}_{suffix}");
        }
        self.suffixes.insert(key.clone(), 0);
        self.positions.insert(resource, self.keyed.len());
        self.keyed.push((resource, key.clone()));
        key
    }
}

impl Printer<'_> {
    /// Writes a resource's key: its name, with a suffix if another resource has that name.
    pub(super) fn resource(&mut self, resource: Resource) -> &mut Self {
        let key = match self.resources.positions.get(&resource) {
            Some(&position) => self.resources.keyed[position].1.clone(),
            None => self.resources.add(resource, resource.name(self.cx)),
        };
        self.keyword_or_string(&key)
    }

    /// Writes the section, unless it would be empty.
    pub(super) fn resource_section(&mut self) {
        let (cx, keyed, external) = (self.cx, std::mem::take(&mut self.resources.keyed), &self.ir.external_resources);
        let blobs: Vec<_> =
            keyed.iter().filter_map(|(resource, key)| Some((key.as_str(), resource.blob(cx)?))).collect();
        if blobs.is_empty() && external.is_empty() {
            return;
        }
        self.text("\n{-#");
        if !blobs.is_empty() {
            self.text("\n  dialect_resources: ").keyed_lines(1, [("builtin", blobs)], |p, blobs| {
                p.keyed_lines(2, blobs, |p, blob| {
                    p.text("\"0x").hexadecimal(&blob.alignment().to_le_bytes()).hexadecimal(blob.bytes()).text("\"")
                })
            });
            self.text(if external.is_empty() { "" } else { "," });
        }
        if !external.is_empty() {
            let tools = external.iter().map(|(tool, entries)| (tool.as_str(cx), entries));
            self.text("\n  external_resources: ").keyed_lines(1, tools, |p, entries| {
                p.keyed_lines(2, entries.iter().map(|&(key, value)| (key.as_str(cx), value)), Self::attr)
            });
        }
        self.text("\n#-}\n");
    }

    /// Writes `{key: value, ...}` with a line for each entry, given the `depth` of the line that it starts on.
    fn keyed_lines<'k, T>(
        &mut self,
        depth: usize,
        entries: impl IntoIterator<Item = (&'k str, T)>,
        write: impl Fn(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        let (indent, mut before) = ("  ".repeat(depth), "{\n");
        for (key, value) in entries {
            write(self.text(before).text(&indent).text("  ").keyword_or_string(key).text(": "), value);
            before = ",\n";
        }
        self.text("\n").text(&indent).text("}")
    }
}
