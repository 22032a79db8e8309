//! Takes a module and a target, and returns what the module's attributes, flags and triple ask of the back end: for
//! each function its [`Settings`] and its subtarget.
//!
//! [`table`] has all that LLVM 22's back ends act on. What it does not honour or call harmless is refused by name here,
//! so no later stage looks at a function attribute to decide whether it may go on.

mod settings;
mod table;
mod triple;
mod uses;

use std::borrow::Cow;
use std::sync::OnceLock;

pub(crate) use settings::{FramePointer, Guard, Objective, Protector, Settings};
use table::{Place, Treatment};
use triple::Triple;

use crate::codegen::emit::Files;
use crate::ir::{Attributes, Body, Function, Global, GlobalId, MetadataNode, Module};
use crate::support::arena::{OrderedMap, Set};
use crate::support::diagnostic::{Error, Result};
use crate::target::{Conditions, Subtarget, Target};

/// A module that asks for nothing, outside its functions, that the target cannot do.
pub(crate) struct Unit<'a> {
    pub module: Cow<'a, Module>,
    pub target: &'a Target,
    /// The module flags, with their values as text.
    flags: OrderedMap<String, String>,
    triple: Triple,
    /// What holds for every function.
    conditions: Conditions,
    address_taken: OnceLock<Set<GlobalId>>,
    defines_macros: OnceLock<bool>,
    /// The numbers of its source files.
    pub files: Files,
}

/// The values with which an attribute or a flag asks for nothing.
fn is_off(value: &str) -> bool {
    matches!(value, "false" | "0" | "none" | "skip" | "xray-never")
}

impl<'a> Unit<'a> {
    pub fn new(module: Cow<'a, Module>, target: &'a Target) -> Result<Self> {
        let triple = Triple::parse(module.triple.as_deref().unwrap_or_default())?;
        let flag = |node: &MetadataNode| {
            let (name, value) = (node.operand(1)?.string()?, node.operand(2)?);
            let number = || value.signed().map(|number| number.to_string());
            Some((name.into_owned(), value.string().map(Cow::into_owned).or_else(number).unwrap_or_default()))
        };
        let flags = module.metadata.list("llvm.module.flags").filter_map(flag).collect();
        let (conditions, address_taken, defines_macros) = Default::default();
        let files = Files::of(&module);
        let mut unit = Self { module, target, flags, triple, conditions, address_taken, defines_macros, files };
        for (name, value) in &unit.flags {
            unit.admit(Place::Module, name, value)?;
            if !is_off(value) {
                target.note(&mut unit.conditions, &format!("module {name}"), value);
            }
        }
        for name in unit.module.metadata.named.keys().filter(|name| name.starts_with("llvm.")) {
            if unit.module.metadata.list(name).next().is_some() {
                unit.admit(Place::NamedMetadata, name, "")?;
            }
        }
        for global in unit.module.globals.values() {
            unit.admit_global(global).map_err(|error| Error::new(format!("in @{}: {error}", global.display_name())))?;
        }
        unit.subtarget()?;
        Ok(unit)
    }

    /// The target as the module flags make it, for what is written outside any function.
    pub fn subtarget(&self) -> Result<Subtarget<'a>> {
        self.target.subtarget(&self.conditions)
    }

    /// What a function that has a body asks for.
    pub fn function(&self, id: GlobalId) -> Result<(Settings, Subtarget<'a>)> {
        let function = self.module.globals[id].as_function().expect("only functions have settings");
        let body = function.body.as_ref().expect("only definitions have settings");
        let mut attributes: OrderedMap<&str, &str> = self.module.pairs(&function.attributes).collect();
        self.inherit_branch_protection(&mut attributes);
        let calls = self.survey_calls(body)?;
        if calls.binds_eagerly {
            attributes.insert("nonlazybind", "");
        }
        let mut conditions = self.conditions.clone();
        if body.values.values().any(|value| value.ty.has_vector()) {
            self.target.note_vectors(&mut conditions);
        }
        function.convention.iter().for_each(|name| self.target.note(&mut conditions, name, ""));
        for (&name, &value) in &attributes {
            self.admit(Place::Function, name, value)?;
            if name == "target-features" {
                self.target.note_features(&mut conditions, value);
            } else if !is_off(value) {
                self.target.note(&mut conditions, name, value);
            }
        }
        Ok((Settings::new(self, id, &attributes, &calls)?, self.target.subtarget(&conditions)?))
    }

    /// Up to LLVM 18 a module flag of 1 stands for the attributes of each function that has none of its own.
    fn inherit_branch_protection(&self, attributes: &mut OrderedMap<&str, &str>) {
        let is_set = |name| self.flag(name) == Some("1");
        for name in ["branch-target-enforcement", "branch-protection-pauth-lr"] {
            if is_set(name) {
                attributes.entry(name).or_insert("");
            }
        }
        if is_set("sign-return-address") {
            let scope = if is_set("sign-return-address-all") { "all" } else { "non-leaf" };
            let key = if is_set("sign-return-address-with-bkey") { "b_key" } else { "a_key" };
            attributes.entry("sign-return-address").or_insert(scope);
            attributes.entry("sign-return-address-key").or_insert(key);
        }
    }

    fn flag(&self, name: &str) -> Option<&str> {
        self.flags.get(name).map(String::as_str)
    }

    /// Refuses what the table refuses, and what it leaves to a description that does not speak of it.
    fn admit(&self, place: Place, name: &str, value: &str) -> Result<()> {
        let shown = || match value {
            "" | "true" => format!("{} `{name}`", place.noun()),
            _ => format!("{} `{name}={value}`", place.noun()),
        };
        match table::treatment(place, name, value) {
            _ if is_off(value) => Ok(()),
            Some(Treatment::Refused) => Err(Error::new(format!("{} is not supported", shown()))),
            Some(Treatment::Described(_)) if !self.target.describes(&place.condition(name), value) => {
                Err(Error::new(format!("{} is not supported by the target {}", shown(), self.target.name)))
            }
            _ => Ok(()),
        }
    }

    fn admit_global(&self, global: &Global) -> Result<()> {
        let details = &global.details;
        for property in &details.properties {
            let (name, value) = property.split_once(' ').unwrap_or((property, ""));
            self.admit(Place::Global, name, value.trim_matches('"'))?;
        }
        details.metadata.iter().try_for_each(|it| self.admit(Place::Global, &format!("!{}", it.kind), ""))?;
        details.operands.iter().try_for_each(|(keyword, ..)| self.admit(Place::Global, keyword, ""))?;
        self.module.pairs(&details.attributes).try_for_each(|(name, value)| self.admit(Place::Global, name, value))?;
        let kind = global.comdat.as_ref().and_then(|name| self.module.comdats.get(name));
        kind.map_or(Ok(()), |kind| self.admit(Place::Global, "comdat", kind))?;
        if global.thread_local.is_some() && self.triple.emulates_tls {
            return Err(Error::new("emulated thread-local storage, which the triple asks for, is not supported"));
        }
        Ok(())
    }

    fn survey_calls(&self, body: &Body) -> Result<Calls> {
        let (module, mut calls) = (&*self.module, Calls::default());
        // Most calls of a function share a few lists.
        let mut seen: Set<&Attributes> = Set::default();
        for inst in body.blocks.values().flat_map(|block| &block.insts).map(|&value| body.inst(value)) {
            if inst.metadata.has("pcsections") {
                self.admit(Place::Global, "!pcsections", "")?;
            }
            let Some(site) = inst.opcode.call_site() else { continue };
            calls.has_assembly |= site.asm.is_some();
            let callee = uses::callee(module, body, inst);
            let lists = [&site.attributes].into_iter().chain(callee.map(|(_, function)| &function.attributes));
            for (name, value) in lists.filter(|list| seen.insert(list)).flat_map(|list| module.pairs(list)) {
                match name {
                    "nomerge" | "noduplicate" => calls.keeps_apart = true,
                    "nonlazybind" => calls.binds_eagerly = true,
                    "dontcall-error" => {
                        let callee = callee.map(|(global, _)| global.display_name()).unwrap_or_default();
                        return Err(Error::new(format!("a call of @{callee}, which is marked `{name}`: {value}")));
                    }
                    _ => self.admit(Place::Call, name, value)?,
                }
            }
            let is_unchecked = || module.attribute(&site.attributes, "nocf_check").is_some();
            if callee.is_none() && self.flag("cf-protection-branch").is_some_and(|on| !is_off(on)) && is_unchecked() {
                return Err(Error::new("an indirect call with the attribute `nocf_check` is not supported"));
            }
        }
        Ok(calls)
    }

    /// Whether an indirect call may lead to a function.
    fn may_be_called_indirectly(&self, id: GlobalId) -> bool {
        !self.module.globals[id].is_private()
            || self.address_taken.get_or_init(|| uses::address_taken(&self.module)).contains(&id)
    }

    fn defines_macros(&self) -> bool {
        *self.defines_macros.get_or_init(|| uses::defines_macros(&self.module))
    }
}

/// What the attributes of a function's calls, and of their callees, ask of it.
#[derive(Default)]
struct Calls {
    keeps_apart: bool,
    binds_eagerly: bool,
    has_assembly: bool,
}

type Callee<'a> = (&'a Global, &'a Function);
