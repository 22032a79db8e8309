//! Everything at a module's top level.

use super::body::Scope;
use super::lexer::Token;
use super::{Name, Parser, Positions};
use crate::ir::keywords::{LINKAGES, TLS_MODELS, VISIBILITIES};
use crate::ir::literal::unescape;
use crate::ir::{
    Attachment, Attribute, Constant, DataLayout, Function, FunctionType, Global, GlobalId, GlobalKind, Linkage,
    TlsModel, Type,
};
use crate::support::diagnostic::{Result, Span};

/// What a global is until its definition is read.
fn placeholder(name: &Name<'_>) -> Global {
    let kind = GlobalKind::Variable { ty: Type::Void, is_constant: false, initializer: None };
    match name {
        Name::Number(number) => Global { is_numbered: true, ..Global::new(number.to_string(), kind) },
        Name::Text(bytes) => Global::new(&**bytes, kind),
    }
}

impl<'a> Parser<'a> {
    /// Numbers the globals in the order of their definitions.
    pub(super) fn announce_globals(&mut self, names: &[Span]) -> Result<()> {
        let mut next = 0;
        for span in names {
            let mut name = Name::new(&self.source.text[span.start + 1..span.end]);
            // An empty name is no name, so its global takes the next number.
            if matches!(&name, Name::Text(text) if text.is_empty()) {
                name = Name::Number(next);
                self.unnamed.insert(span.start, next);
            }
            if let Name::Number(number) = name {
                next = number + 1;
            }
            let id = self.add_global(placeholder(&name), span.start);
            if self.globals.insert(name, id).is_some() {
                return Err(self.defined_twice(span.clone()));
            }
        }
        Ok(())
    }

    fn add_global(&mut self, global: Global, position: usize) -> GlobalId {
        self.positions.push(Positions { name: position, ..Positions::default() });
        self.module.globals.push(global)
    }

    pub(super) fn global_reference(&mut self) -> Result<GlobalId> {
        let (name, span) = self.name(Token::Global)?;
        Ok(self.globals.get(&name).copied().unwrap_or_else(|| {
            self.undefined_global.get_or_insert(span);
            GlobalId::default()
        }))
    }

    /// Declares an intrinsic that the text only calls, as LLVM 21 and later do.
    pub(super) fn implicit_intrinsic(&mut self, name: Name<'a>, signature: &FunctionType, position: usize) -> GlobalId {
        let key = (name, signature.clone());
        if let Some(&id) = self.implicit_intrinsics.get(&key) {
            return id;
        }
        let mut global = placeholder(&key.0);
        global.kind = GlobalKind::Function(Box::new(Function::declaration(signature.clone())));
        global.address_space = self.module.layout.program_space;
        global.details.is_implicit = true;
        let id = self.add_global(global, position);
        self.implicit_intrinsics.insert(key, id);
        id
    }

    pub(super) fn entity(&mut self) -> Result<()> {
        match (self.token, self.word()) {
            (Token::Global, _) => self.variable_or_alias(),
            (Token::Local, _) => self.type_definition().map(drop),
            (Token::Comdat, _) => self.comdat_definition(),
            (Token::MetadataName | Token::MetadataNumber, _) => self.metadata_definition(),
            (Token::Summary, _) => self.summary_entry(),
            (_, "define" | "declare") => self.function(),
            (_, "uselistorder" | "uselistorder_bb") => self.skip_use_list_order(),
            _ if self.eat_word("attributes") => self.attribute_group(),
            _ if self.eat_word("target") => self.target(),
            _ if self.eat_word("source_filename") => {
                self.expect(Token::Equals)?;
                self.string().map(|name| self.module.source_filename = Some(name))
            }
            _ if self.eat_word("module") => {
                self.expect_word("asm")?;
                self.string().map(|line| self.module.asm.push(line))
            }
            _ => Err(self.expected("a definition or a declaration")),
        }
    }

    fn target(&mut self) -> Result<()> {
        let which =
            self.eat_one_of(&["triple", "datalayout"]).ok_or_else(|| self.expected("`triple` or `datalayout`"))?;
        self.expect(Token::Equals)?;
        let start = self.start();
        let text = String::from_utf8_lossy(&self.string()?).into_owned();
        if which == "triple" {
            self.module.triple = Some(text);
        } else {
            self.module.layout = DataLayout::parse(&text)
                .map_err(|part| self.error_since(start, format!("`{part}` is not valid in a data layout")))?;
            self.module.layout_text = Some(text);
        }
        Ok(())
    }

    /// Glair has no use lists, and any change to a function would make their order wrong, so these are dropped.
    pub(super) fn skip_use_list_order(&mut self) -> Result<()> {
        loop {
            match self.token {
                Token::End | Token::Invalid => return Err(self.expected("a list of indices")),
                Token::OpenParen | Token::OpenBrace => self.skip_group()?,
                Token::Comma => {
                    self.advance();
                    if self.token == Token::OpenBrace {
                        return self.skip_group();
                    }
                }
                _ => _ = self.advance(),
            }
        }
    }

    fn comdat_name(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(&unescape(&self.expect(Token::Comdat)?[1..])).into_owned())
    }

    fn comdat_definition(&mut self) -> Result<()> {
        let span = self.span();
        let name = self.comdat_name()?;
        self.expect(Token::Equals)?;
        self.expect_word("comdat")?;
        let kind = self.eat_one_of(&["any", "exactmatch", "largest", "nodeduplicate", "samesize"]);
        let kind = kind.ok_or_else(|| self.expected("a selection kind such as `any`"))?;
        match self.module.comdats.insert(name, kind.into()) {
            Some(_) => Err(self.defined_twice(span)),
            None => Ok(()),
        }
    }

    /// Reads the name in a definition.
    fn defined_global(&mut self) -> Result<(GlobalId, Name<'a>)> {
        let (name, span) = self.name(Token::Global)?;
        let name = self.unnamed.get(&span.start).map_or(name, |&number| Name::Number(number));
        match self.globals.get(&name) {
            Some(&id) if self.positions[id].name == span.start => Ok((id, name)),
            _ if self.token == Token::Invalid => Err(self.source.error(self.span(), "a name with this needs quotes")),
            _ => Err(self.source.error(span, "a bracket before this definition is not closed")),
        }
    }

    /// Reads the keywords from linkage to DLL storage, and says whether they mark a variable as a declaration.
    fn linkage(&mut self, global: &mut Global) -> bool {
        let linkage = self.eat_keyword(LINKAGES);
        global.linkage = linkage.unwrap_or_default();
        global.dso_local = self.eat_one_of(&["dso_local", "dso_preemptable"]) == Some("dso_local");
        self.eat_word("default");
        global.visibility = self.eat_keyword(VISIBILITIES).unwrap_or_default();
        global.details.dll_storage = self.eat_one_of(&["dllimport", "dllexport"]);
        matches!(linkage, Some(Linkage::External | Linkage::ExternWeak))
    }

    fn unnamed_addr(&mut self, global: &mut Global) {
        global.unnamed_addr = self.eat_word("unnamed_addr");
        global.details.local_unnamed_addr = self.eat_word("local_unnamed_addr");
    }

    fn variable_or_alias(&mut self) -> Result<()> {
        let (id, name) = self.defined_global()?;
        let mut global = placeholder(&name);
        self.expect(Token::Equals)?;
        let is_declaration = self.linkage(&mut global);
        if self.eat_word("thread_local") {
            let model =
                |parser: &mut Self| parser.eat_keyword(TLS_MODELS).ok_or_else(|| parser.expected("a TLS model"));
            let has_model = self.token == Token::OpenParen;
            global.thread_local = Some(if has_model { self.parenthesized(model)? } else { TlsModel::GeneralDynamic });
        }
        self.unnamed_addr(&mut global);
        global.address_space = self.address_space()?.unwrap_or_default();
        global.details.externally_initialized = self.eat_word("externally_initialized");
        global.kind = match self.eat_one_of(&["global", "constant", "alias", "ifunc"]) {
            Some(keyword @ ("global" | "constant")) => {
                let ty = self.ty()?;
                let initializer = if is_declaration { None } else { Some(self.constant(&ty)?) };
                GlobalKind::Variable { ty, is_constant: keyword == "constant", initializer }
            }
            Some(keyword) => {
                let ty = self.any_type()?;
                self.expect(Token::Comma)?;
                let target;
                (global.address_space, target) = self.aliasee()?;
                if keyword == "alias" {
                    GlobalKind::Alias { ty, target }
                } else {
                    GlobalKind::IFunc { ty, resolver: target }
                }
            }
            None => return Err(self.expected("`global`, `constant`, `alias` or `ifunc`")),
        };
        let mut attachments = Vec::new();
        while self.eat(Token::Comma) {
            if !self.property(&mut global, &mut attachments)? {
                return Err(self.expected("a property such as `align` or `section`"));
            }
        }
        global.details.metadata = attachments.into_iter().collect();
        global.details.attributes = self.attributes()?;
        self.module.globals[id] = global;
        Ok(())
    }

    /// The address space and the value of an alias's target. An expression there has no type before it.
    fn aliasee(&mut self) -> Result<(u32, Constant)> {
        let start = self.start();
        let is_bare = matches!(self.word(), "bitcast" | "getelementptr" | "addrspacecast" | "inttoptr");
        match if is_bare { self.expression()? } else { self.typed_constant()? } {
            (Type::Ptr(space), target) => Ok((space, target)),
            _ => Err(self.error_since(start, "this must be a pointer")),
        }
    }

    /// Reads one of the things that may follow an initializer or a function's attributes, if there is one.
    fn property(&mut self, global: &mut Global, attachments: &mut Vec<Attachment>) -> Result<bool> {
        let (start, span) = (self.start(), self.span());
        if self.token == Token::MetadataName {
            attachments.push(self.attachment()?);
        } else if self.eat_word("section") {
            global.section = Some(self.string()?).filter(|name| !name.is_empty());
        } else if self.eat_word("align") {
            global.align = Some(self.alignment()?);
        } else if self.eat_word("comdat") {
            let is_named = self.token == Token::OpenParen;
            let name = if is_named { self.parenthesized(Self::comdat_name)? } else { global.display_name() };
            self.comdat_uses.entry(name.clone()).or_insert(span.start..self.consumed);
            global.comdat = Some(name);
        } else if let Some(keyword) = self.eat_one_of(&["prefix", "prologue", "personality"]) {
            let (ty, constant) = self.typed_constant()?;
            global.details.operands.push((keyword, ty, constant));
        } else if self.eat_one_of(&["partition", "code_model", "gc"]).is_some() {
            self.expect(Token::String)?;
            global.details.properties.push(self.text_between(start, self.consumed));
        } else if self.word().starts_with("sanitize_") || self.word().starts_with("no_sanitize_") {
            global.details.properties.push(self.advance().into());
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn function(&mut self) -> Result<()> {
        let is_definition = self.advance() == "define";
        let (mut global, mut attachments) = (placeholder(&Name::Number(0)), Vec::new());
        while !is_definition && self.token == Token::MetadataName {
            attachments.push(self.attachment()?);
        }
        self.linkage(&mut global);
        let (convention, result_attributes, result) = (self.convention()?, self.attributes()?, self.result_type()?);
        let (id, name) = self.defined_global()?;
        Global { name: global.name, is_numbered: global.is_numbered, .. } = placeholder(&name);
        self.scope = Scope::default();
        let (params, variadic) = self.parameter_list(|parser| {
            let (ty, attributes) = (parser.ty()?, parser.attributes()?);
            parser.parameter(&ty)?;
            Ok((ty, attributes))
        })?;
        let (params, param_attributes) = params.into_iter().unzip();
        self.unnamed_addr(&mut global);
        global.address_space = self.address_space()?.unwrap_or(self.module.layout.program_space);
        let mut attributes = self.attributes()?;
        global.align = attributes.align();
        attributes.0.retain(|attribute| !matches!(attribute, Attribute::Align(_)));
        // Metadata after a declaration starts the next entity.
        while (is_definition || self.token != Token::MetadataName) && self.property(&mut global, &mut attachments)? {}
        global.details.metadata = attachments.into_iter().collect();
        let body = if is_definition { Some(self.body(id)?) } else { None };
        let signature = FunctionType { result, params, variadic };
        let function = Function { signature, convention, result_attributes, param_attributes, attributes, body };
        global.kind = GlobalKind::Function(Box::new(function));
        self.module.globals[id] = global;
        Ok(())
    }

    fn result_type(&mut self) -> Result<Type> {
        let start = self.start();
        let ty = self.any_type()?;
        if matches!(ty, Type::Function(_)) || ty.is("label") || ty.is("metadata") {
            return Err(self.error_since(start, format!("a function cannot return {ty}")));
        }
        Ok(ty)
    }
}
