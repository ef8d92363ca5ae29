//! Reads what starts with `#` or `!`: aliases, and the attributes and types of dialects.

use crate::parse::aliases::Aliasable;
use crate::parse::{Mark, Parser, continues_keyword, starts_keyword};
use crate::{Attr, AttrKind, Dialect, EnumDef, EnumStorage, Result, Type, TypeKind};

/// `#dialect.body` or `#dialect<body>`, or the same with `!`.
#[derive(Clone, Copy)]
struct DialectSymbol<'a> {
    dialect: &'a str,
    body: &'a str,
    body_start: Mark,
}

impl DialectSymbol<'_> {
    fn mnemonic(&self) -> &str {
        let body = self.body.trim_start();
        &body[..body.bytes().take_while(|&byte| continues_keyword(byte)).count()]
    }

    /// The body as it is kept. It may span lines, and is the same however the file ends them.
    fn stored_body(&self) -> Box<str> {
        self.body.replace("\r\n", "\n").into()
    }
}

impl<'a> Parser<'a> {
    /// Reads a case of an enumeration, or a list of flags, with nothing around it.
    pub fn enum_value(&mut self, def: &EnumDef) -> Result<u64> {
        let mut value = self.enum_case(def)?;
        while def.separator.is_some_and(|separator| self.eat(separator.trim())) {
            value |= self.enum_case(def)?;
        }
        Ok(value)
    }

    fn enum_case(&mut self, def: &EnumDef) -> Result<u64> {
        let start = self.mark();
        let keyword = match self.byte(0) {
            b'"' => self.quoted_name()?.as_str(self.cx),
            _ => self.optional_keyword().ok_or_else(|| self.error_here("expected valid keyword or string"))?,
        };
        def.value_of(keyword).ok_or_else(|| {
            let cases: Vec<_> = def.cases.iter().map(|&(case, _)| case).collect();
            self.error_at(start, format!("expected '{keyword}' to be one of: {}", cases.join(", ")))
        })
    }

    pub(in crate::parse) fn dialect_type(&mut self) -> Result<Type> {
        self.alias_or(|p, symbol| {
            p.require_known::<Type>(symbol, |dialect| &dialect.types)?;
            Ok(p.cx.intern_type(TypeKind::Opaque { dialect: p.cx.ident(symbol.dialect), body: symbol.stored_body() }))
        })
    }

    pub(super) fn dialect_attr(&mut self, ty: Option<Type>) -> Result<Attr> {
        self.alias_or(|p, symbol| {
            if let Some(def) = p.enum_named_by(symbol) {
                return p.reread_as_enum(symbol, def);
            }
            p.require_known::<Attr>(symbol, |dialect| &dialect.attributes)?;
            let ty = p.attr_type(ty, Type::NONE)?;
            Ok(p.cx.intern_attr(AttrKind::Opaque {
                dialect: p.cx.ident(symbol.dialect),
                body: symbol.stored_body(),
                ty,
            }))
        })
    }

    /// Reads an alias, or a dialect's symbol that `convert` then makes sense of.
    fn alias_or<T: Aliasable>(&mut self, convert: impl FnOnce(&mut Self, DialectSymbol<'a>) -> Result<T>) -> Result<T> {
        let start = self.mark();
        let name = self.prefixed_name()?;
        let name_end = self.token_end;
        let has_brackets = self.cursor == name_end && self.byte(0) == b'<';
        if has_brackets {
            self.skip_dialect_body()?;
        }
        let (dialect, body) = match name[1..].split_once('.') {
            Some((dialect, _)) => (dialect, start.0 + dialect.len() + 2..self.token_end),
            None if has_brackets => (&name[1..], name_end + 1..self.token_end - 1),
            None => return self.resolve_alias(name, start),
        };
        if !dialect.bytes().next().is_some_and(starts_keyword) || dialect.contains('-') {
            return Err(self.error_at(start, format!("invalid dialect namespace '\"{dialect}\"'")));
        }
        let symbol = DialectSymbol { dialect, body_start: Mark(body.start), body: &self.text[body] };
        self.inside(|p| convert(p, symbol))
    }

    /// Takes `<...>`, in which brackets balance outside strings and `->` is no bracket.
    fn skip_dialect_body(&mut self) -> Result {
        let bytes = self.text.as_bytes();
        let mut open = vec![b'<'];
        let mut at = self.cursor + 1;
        while let Some(&innermost) = open.last() {
            match (innermost, bytes.get(at)) {
                (_, Some(b'"')) => {
                    self.cursor = at;
                    self.string()?;
                    at = self.token_end - 1;
                }
                (_, Some(b'-')) if bytes.get(at + 1) == Some(&b'>') => at += 1,
                (_, Some(&byte @ (b'<' | b'[' | b'(' | b'{'))) => open.push(byte),
                (b'<', Some(b'>')) | (b'[', Some(b']')) | (b'(', Some(b')')) | (b'{', Some(b'}')) => _ = open.pop(),
                (_, None | Some(b'>' | b']' | b')' | b'}')) => {
                    let bracket = char::from(innermost);
                    return Err(self.error_here(format!("unbalanced '{bracket}' character in pretty dialect name")));
                }
                _ => {}
            }
            at += 1;
        }
        self.cursor = at;
        self.skip(0);
        Ok(())
    }

    fn enum_named_by(&self, symbol: DialectSymbol) -> Option<&'static EnumDef> {
        self.cx.registry().dialect(symbol.dialect)?.enums.iter().copied().find(|def| {
            matches!(def.storage, EnumStorage::Angled(_, name) | EnumStorage::Spaced(_, name) if name == symbol.mnemonic())
        })
    }

    fn reread_as_enum(&mut self, symbol: DialectSymbol, def: &'static EnumDef) -> Result<Attr> {
        let next_token = self.cursor;
        let symbol_end = self.token_end;
        self.cursor = symbol.body_start.0;
        self.skip(0);
        let value = match def.storage {
            EnumStorage::Angled(_, mnemonic) => self.angled(mnemonic, |p| p.enum_value(def))?,
            _ => self.keyword().and_then(|_| self.enum_value(def))?,
        };
        if self.token_end != symbol.body_start.0 + symbol.body.trim_end().len() {
            return Err(self.error_here("unexpected text at the end of the attribute"));
        }
        self.cursor = next_token;
        self.token_end = symbol_end;
        Ok(def.encode(self.cx, value))
    }

    /// What a partial dialect lacks passes through like all of an unknown one.
    fn require_known<T: Aliasable>(&self, symbol: DialectSymbol, mnemonics: fn(&Dialect) -> &[&str]) -> Result {
        let noun = T::NOUN;
        let name = symbol.dialect;
        let mnemonic = symbol.mnemonic();
        let complaint = match self.cx.registry().dialect(name) {
            _ if name == "builtin" => format!("dialect 'builtin' provides no {noun} parsing hook"),
            Some(dialect) if mnemonics(dialect).contains(&mnemonic) => return Ok(()),
            known if self.allow_unregistered && known.is_none_or(|dialect| dialect.is_partial) => return Ok(()),
            Some(_) => format!("unknown {noun} `{mnemonic}` in dialect `{name}`"),
            None => format!(
                "{noun} created with unregistered dialect '{name}'. If this is intended, use --allow-unregistered-dialect"
            ),
        };
        Err(self.error_at(symbol.body_start, complaint))
    }
}
