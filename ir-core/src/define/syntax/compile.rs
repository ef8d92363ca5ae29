//! Reads a syntax string.

use super::{Element, Selection, Syntax};
use crate::OpDef;
use crate::define::{Group, Inference, Property, TypeSource, UnitAttr, same};

type Result<T> = std::result::Result<T, String>;

impl Syntax {
    pub(in crate::define) fn compile(def: &OpDef, text: &'static str, rules: &[Inference]) -> Result<Self> {
        let mut compiler = Compiler {
            def,
            rest: text.trim_start(),
            wants_space: true,
            follows_punctuation: false,
            anchor: None,
            typed: Vec::new(),
            elided: Vec::new(),
        };
        let elements = compiler.elements()?;
        if !compiler.rest.is_empty() {
            return Err(compiler.unexpected());
        }
        Ok(Self { elements, inferences: order_inferences(def, rules, compiler.typed)?, elided: compiler.elided })
    }
}

struct Compiler<'a> {
    def: &'a OpDef,
    rest: &'static str,
    /// With `follows_punctuation`, the state from which MLIR decides on spaces. It ignores which groups are printed.
    wants_space: bool,
    follows_punctuation: bool,
    anchor: Option<Element>,
    typed: Vec<Group>,
    elided: Vec<&'static str>,
}

impl Compiler<'_> {
    fn eat(&mut self, token: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(token) else { return false };
        self.rest = rest.trim_start();
        true
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn unexpected(&self) -> String {
        format!("the syntax makes no sense at {:?}", self.rest)
    }

    fn elements(&mut self) -> Result<Vec<Element>> {
        let mut elements = Vec::new();
        while !self.rest.is_empty() && !self.rest.starts_with(')') {
            if let Some((token, rest)) = self.rest.strip_prefix('`').and_then(|rest| rest.split_once('`')) {
                self.rest = rest.trim_start();
                self.literal(token, &mut elements);
            } else if self.eat("attr-dict") {
                elements.push(if self.eat("-with-keyword") { Element::AttrDictWithKeyword } else { Element::AttrDict });
                self.follows_punctuation = false;
            } else if self.eat("(") {
                elements.push(self.optional_group()?);
            } else {
                let element = self.part()?;
                if self.eat("^") {
                    self.anchor = Some(element.clone());
                }
                if !matches!(element, Element::Flag(_)) {
                    if self.wants_space || !self.follows_punctuation {
                        elements.push(Element::Space);
                    }
                    self.wants_space = true;
                    self.follows_punctuation = false;
                }
                elements.push(element);
            }
        }
        Ok(elements)
    }

    fn literal(&mut self, token: &'static str, elements: &mut Vec<Element>) {
        if token.trim().is_empty() {
            if token == " " {
                elements.push(Element::Space);
            }
            self.wants_space = false;
            self.follows_punctuation = token.is_empty();
            return;
        }
        let unspaced = if self.follows_punctuation { ">)}]," } else { "<>(){}[]," };
        let is_unspaced = token.len() == 1 && unspaced.contains(token);
        if self.wants_space && !is_unspaced {
            elements.push(Element::Space);
        }
        elements.push(Element::Literal(token));
        self.wants_space = !matches!(token, "<" | "(" | "{" | "[");
        self.follows_punctuation = !token.starts_with(|first: char| first == '_' || first.is_ascii_alphabetic());
    }

    fn optional_group(&mut self) -> Result<Element> {
        let outer_anchor = self.anchor.take();
        let present = self.elements()?;
        self.expect(")")?;
        let anchor = std::mem::replace(&mut self.anchor, outer_anchor).ok_or("an optional group needs a `^`")?;
        let mut absent = Vec::new();
        if self.eat(":") {
            self.expect("(")?;
            absent = self.elements()?;
            self.expect(")")?;
        }
        self.expect("?")?;
        Ok(Element::Optional { anchor: Box::new(anchor), present, absent })
    }

    fn part(&mut self) -> Result<Element> {
        let element = if self.eat("type(") {
            Element::Types(self.typed_group()?)
        } else if self.eat("functional-type(") {
            let inputs = self.selection()?;
            self.expect(",")?;
            Element::FunctionalType(inputs, self.selection()?)
        } else if self.eat("mixed(") {
            let first = self.variable()?;
            self.expect(",")?;
            match (first, self.variable()?) {
                (Element::Operands(dynamic), Element::Attribute(fixed)) => Element::Mixed { dynamic, fixed },
                _ => return Err("`mixed` takes operands and an attribute".into()),
            }
        } else {
            return self.variable();
        };
        self.expect(")")?;
        Ok(element)
    }

    fn name(&mut self) -> Result<&'static str> {
        self.expect("$")?;
        let length = self.rest.find(|next: char| next != '_' && !next.is_ascii_alphanumeric());
        let (name, rest) = self.rest.split_at(length.unwrap_or(self.rest.len()));
        self.rest = rest.trim_start();
        Ok(name)
    }

    fn variable(&mut self) -> Result<Element> {
        let def = self.def;
        let name = self.name()?;
        if let Some(slot) = def.attribute_slot(name) {
            self.elided.push(name);
            let is_flag = def.attributes[slot].summary == UnitAttr::SUMMARY;
            return Ok(if is_flag { Element::Flag(slot) } else { Element::Attribute(slot) });
        }
        let operands = def.operands.iter().position(|group| group.name == name).map(Element::Operands);
        let regions = def.regions.iter().position(|region| region.name == name).map(Element::Regions);
        let successors = def.successors.iter().position(|&(other, _)| other == name).map(Element::Successors);
        operands.or(regions).or(successors).ok_or_else(|| format!("no part is called `{name}`"))
    }

    fn typed_group(&mut self) -> Result<Group> {
        let name = self.name()?;
        let group = Group::named(self.def, name).ok_or_else(|| format!("no values are called `{name}`"))?;
        self.typed.push(group);
        Ok(group)
    }

    fn selection(&mut self) -> Result<Selection> {
        if self.eat("operands") {
            self.typed.extend((0..self.def.operands.len()).map(Group::Operand));
            Ok(Selection::Operands)
        } else if self.eat("results") {
            self.typed.extend((0..self.def.results.len()).map(Group::Result));
            Ok(Selection::Results)
        } else {
            self.typed_group().map(Selection::Group)
        }
    }
}

/// Picks a way to find the type of each group that is not among `typed`.
fn order_inferences(def: &OpDef, rules: &[Inference], mut typed: Vec<Group>) -> Result<Vec<Inference>> {
    let fixed = Group::all(def).filter_map(|target| {
        Some(Inference { target, source: TypeSource::Fixed(target.def(def).only?), derive: same })
    });
    let reversed = rules.iter().filter_map(|rule| match rule.source {
        TypeSource::Group(target) if rule.target.def(def).rule?.name == "same" => {
            Some(Inference { target, source: TypeSource::Group(rule.target), derive: same })
        }
        _ => None,
    });
    let candidates: Vec<_> = rules.iter().copied().chain(fixed).chain(reversed).collect();
    let is_ready = |typed: &[Group], inference: &Inference| {
        !typed.contains(&inference.target)
            && !matches!(inference.source, TypeSource::Group(source) if !typed.contains(&source))
    };
    let mut ordered = Vec::new();
    while let Some(&inference) = candidates.iter().find(|inference| is_ready(&typed, inference)) {
        typed.push(inference.target);
        ordered.push(inference);
    }
    match Group::all(def).find(|group| !typed.contains(group)) {
        Some(group) => Err(format!("the syntax does not tell the type of `{}`", group.def(def).name)),
        None => Ok(ordered),
    }
}
