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

    /// Writes the section, unless no resource that was used has contents.
    pub(super) fn resource_section(&mut self) {
        let (cx, keyed) = (self.cx, std::mem::take(&mut self.resources.keyed));
        let mut before = "\n{-#\n  dialect_resources: {\n    builtin: {\n      ";
        let mut after = "";
        for (key, blob) in keyed.iter().filter_map(|(resource, key)| Some((key, resource.blob(cx)?))) {
            self.text(before).keyword_or_string(key).text(": \"0x");
            self.hexadecimal(&blob.alignment().to_le_bytes()).hexadecimal(blob.bytes()).text("\"");
            (before, after) = (",\n      ", "\n    }\n  }\n#-}\n");
        }
        self.text(after);
    }
}
