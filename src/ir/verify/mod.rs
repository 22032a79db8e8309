//! The verifier. What passes is well typed, has sound control flow, and defines each value before it uses it.

mod constants;
mod flow;
mod intrinsics;
mod operations;

use super::{
    Attribute, Attributes, Body, Constant, Def, Function, FunctionType, Global, GlobalId, GlobalKind, Linkage, Module,
    Type, Value,
};
use crate::support::arena::{Arena, Set};
use crate::support::diagnostic::{Error, Result};

/// What is wrong, and the instruction that it is wrong with, if there is one.
pub(super) struct Fault {
    pub value: Option<Value>,
    pub message: String,
}

impl From<String> for Fault {
    fn from(message: String) -> Self {
        Self { value: None, message }
    }
}

type Check<T = ()> = Result<T, String>;

macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)+).into());
        }
    };
}
use require;

struct Verifier<'a> {
    module: &'a Module,
    /// The named types that are known to have a size.
    sized: Set<Type>,
}

impl Module {
    pub(super) fn verify(&self) -> Result<(), (GlobalId, Fault)> {
        let mut verifier = Verifier::new(self);
        self.globals.iter().try_for_each(|(id, global)| verifier.global(global).map_err(|fault| (id, fault)))?;
        verifier.alias_chains()
    }

    /// Checks a body that a pass has made for a function of this module. The error shows the instruction.
    pub(crate) fn verify_body(&self, signature: &FunctionType, body: &Body) -> Result<()> {
        Verifier::new(self).body(signature, body).map_err(|fault| self.explain(body, fault))
    }

    fn explain(&self, body: &Body, fault: Fault) -> Error {
        match fault.value {
            Some(value) => Error::new(format!("{}: {}", fault.message, self.value_text(body, value))),
            None => Error::new(fault.message),
        }
    }
}

impl<'a> Verifier<'a> {
    fn new(module: &'a Module) -> Self {
        Self { module, sized: Set::default() }
    }

    fn global(&mut self, global: &Global) -> Result<(), Fault> {
        global.details.operands.iter().try_for_each(|(_, ty, constant)| self.constant(ty, constant))?;
        let is_declaration = match &global.kind {
            GlobalKind::Variable { ty, initializer: Some(initializer), .. } => {
                self.require_sized(ty)?;
                self.constant(ty, initializer)?;
                false
            }
            GlobalKind::Variable { .. } => true,
            GlobalKind::Alias { target, .. } | GlobalKind::IFunc { resolver: target, .. } => {
                self.constant(&Type::Ptr(global.address_space), target)?;
                false
            }
            GlobalKind::Function(function) => {
                self.function(global, function)?;
                function.body.is_none()
            }
        };
        match global.linkage {
            Linkage::External => {}
            Linkage::ExternWeak => {
                require!(is_declaration, "only a declaration can be `extern_weak`");
            }
            _ => {
                require!(!is_declaration, "a declaration must be `external` or `extern_weak`");
            }
        }
        Ok(())
    }

    fn function(&mut self, global: &Global, function: &Function) -> Result<(), Fault> {
        function
            .param_attributes
            .iter()
            .zip(&function.signature.params)
            .try_for_each(|(own, ty)| self.attributes(own, ty))?;
        if let Some(name) = global.intrinsic() {
            require!(function.body.is_none(), "an intrinsic cannot be defined");
            return Ok(intrinsics::check_declaration(name, &function.signature)?);
        }
        for ty in &function.signature.params {
            require!(!ty.is("label") && !ty.is("metadata"), "only an intrinsic can take {ty}");
        }
        function.body.as_ref().map_or(Ok(()), |body| self.body(&function.signature, body))
    }

    /// Checks those attributes of a parameter or an argument that change how it is passed.
    fn attributes(&mut self, attributes: &Attributes, ty: &Type) -> Check {
        for attribute in &attributes.0 {
            if let Attribute::Typed(name, pointee) = attribute
                && **name != *"elementtype"
            {
                require!(matches!(ty, Type::Ptr(_)), "`{name}` applies to a pointer, not to {ty}");
                self.require_sized(pointee)?;
            }
        }
        Ok(())
    }

    fn body(&mut self, signature: &FunctionType, body: &Body) -> Result<(), Fault> {
        let params = body.params.iter().map(|&param| body.ty(param));
        require!(params.eq(&signature.params), "the parameters do not fit {signature}");
        flow::check_blocks(body)?;
        let mut checked = Arena::filled(false, body.values.len());
        for &value in body.blocks.values().flat_map(|block| &block.insts) {
            let at = |message| Fault { value: Some(value), message };
            for &arg in &body.inst(value).args {
                if let Def::Constant(constant) = &body.values[arg].def
                    && !std::mem::replace(&mut checked[arg], true)
                {
                    self.constant(body.ty(arg), constant).map_err(at)?;
                }
            }
            self.instruction(body, value, &signature.result).map_err(at)?;
        }
        flow::check_uses(body)
    }

    fn is_sized(&mut self, ty: &Type) -> bool {
        match ty {
            Type::Int(_) | Type::Float(_) | Type::Ptr(_) | Type::Vector(_) => true,
            Type::Array(array) => self.is_sized(&array.element),
            Type::Named(_) if self.sized.contains(ty) => true,
            Type::Struct(_) | Type::Named(_) => {
                let is_sized = ty.as_struct().is_some_and(|body| body.fields.iter().all(|field| self.is_sized(field)));
                if is_sized && matches!(ty, Type::Named(_)) {
                    self.sized.insert(ty.clone());
                }
                is_sized
            }
            Type::Other(spelling) => spelling.starts_with("target") || ty.is("x86_amx"),
            Type::Void | Type::Function(_) => false,
        }
    }

    fn require_sized(&mut self, ty: &Type) -> Check {
        require!(self.is_sized(ty), "{ty} has no size");
        Ok(())
    }

    /// Checks that no alias leads back to itself, so that following aliases ends.
    fn alias_chains(&self) -> Result<(), (GlobalId, Fault)> {
        let globals = &self.module.globals;
        let (mut on_path, mut done) = (Arena::filled(false, globals.len()), Arena::filled(false, globals.len()));
        let mut pending: Vec<_> = globals.keys().rev().map(|id| (id, false)).collect();
        while let Some((id, is_leaving)) = pending.pop() {
            let GlobalKind::Alias { target, .. } = &globals[id].kind else { continue };
            if is_leaving || done[id] {
                done[id] = true;
            } else if std::mem::replace(&mut on_path[id], true) {
                return Err((id, "this alias leads back to itself".to_string().into()));
            } else {
                pending.push((id, true));
                let mut parts = vec![target];
                while let Some(part) = parts.pop() {
                    match part {
                        Constant::Global(next) => pending.push((*next, false)),
                        Constant::Expr(expr) => parts.extend(expr.args.iter().map(|arg| &arg.1)),
                        Constant::Aggregate(members) => parts.extend(members.iter()),
                        Constant::Splat(lane) => parts.push(lane),
                        _ => {}
                    }
                }
            }
        }
        Ok(())
    }
}
