//! What is there before `main` runs and after it returns: globals, constants, constructors and destructors.

use std::io::Write;

use super::datum::{check_size, member_types};
use super::machine::Machine;
use super::memory::{Byte, Kind, encode, member_offsets};
use super::{Datum, Outcome, Stop, unsupported};
use crate::ir::{Constant, GlobalId, GlobalKind, Linkage, Module, Type};

impl<'a> Machine<'a> {
    /// Lays out and initializes the module's globals. What the program prints goes to `output`.
    pub fn new(module: &'a Module, output: &'a mut dyn Write) -> Outcome<Self> {
        let mut machine = Self::empty(module, output);
        for (id, global) in module.globals.iter() {
            let is_absent = global.linkage == Linkage::ExternWeak;
            let (size, align, kind) = match &global.kind {
                GlobalKind::Variable { ty, initializer: Some(_), .. } => {
                    (module.layout.size(ty), module.layout.align(ty), Kind::Variable)
                }
                GlobalKind::Variable { .. } if matches!(&*global.name, b"stdout" | b"stderr") => {
                    (16, 16, Kind::Variable)
                }
                GlobalKind::Variable { .. } => (0, 1, Kind::External),
                GlobalKind::Function(_) => (0, 1, Kind::Function(id)),
                _ => continue,
            };
            let align = global.align.unwrap_or(align);
            machine.addresses[id] =
                Some(Datum::Bits(if is_absent { 0 } else { machine.memory.allocate(size, align, kind)?.into() }));
        }
        module.globals.keys().try_for_each(|id| machine.resolve_alias(id))?;
        module.globals.keys().try_for_each(|id| machine.initialize(id))?;
        Ok(machine)
    }

    /// Resolves the aliases that this one leads through first, without recursion.
    fn resolve_alias(&mut self, id: GlobalId) -> Outcome<()> {
        let module = self.module;
        let mut pending = vec![id];
        while let Some(&id) = pending.last() {
            let GlobalKind::Alias { target, .. } = &module.globals[id].kind else { break };
            let mut base = target;
            while let Constant::Expr(expr) = base {
                base = &expr.args[0].1;
            }
            match base {
                Constant::Global(next) if self.addresses[*next].is_none() => pending.push(*next),
                _ => {
                    self.addresses[id] = Some(self.constant(&Type::Ptr(module.globals[id].address_space), target)?);
                    pending.pop();
                }
            }
        }
        Ok(())
    }

    fn initialize(&mut self, id: GlobalId) -> Outcome<()> {
        let module = self.module;
        let GlobalKind::Variable { ty, is_constant, initializer } = &module.globals[id].kind else { return Ok(()) };
        let address = self.addresses[id].as_ref().map_or(0, Datum::low_bits) as u64;
        let Some(object) = self.memory.object(address).filter(|object| object.kind == Kind::Variable) else {
            return Ok(());
        };
        let mut bytes = std::mem::take(&mut object.bytes);
        bytes.fill(0.into());
        match initializer {
            Some(initializer) => self.write_constant(ty, initializer, &mut bytes)?,
            // A stream is known by the address of its variable.
            None => encode(&module.layout, &Type::PTR, &Datum::Bits(address.into()), &mut bytes),
        }
        let object = self.memory.object(address).expect("globals are never released");
        (object.bytes, object.kind) = (bytes, if *is_constant { Kind::Constant } else { Kind::Variable });
        Ok(())
    }

    /// Fills zeroed bytes without making a value of a large array.
    fn write_constant(&mut self, ty: &Type, constant: &Constant, bytes: &mut [Byte]) -> Outcome<()> {
        let layout = &self.module.layout;
        match constant {
            Constant::Zero => {}
            Constant::Undef => bytes[..layout.store_size(ty) as usize].fill(Byte::UNDEF),
            Constant::Poison => bytes[..layout.store_size(ty) as usize].fill(Byte::POISON),
            Constant::Bytes(text) => bytes.iter_mut().zip(text.iter()).for_each(|(byte, &bits)| *byte = bits.into()),
            Constant::Aggregate(members) if !matches!(ty, Type::Vector(_)) => {
                for ((start, ty), member) in member_offsets(layout, ty).zip(members.iter()) {
                    self.write_constant(ty, member, &mut bytes[start..])?;
                }
            }
            _ => encode(layout, ty, &self.constant(ty, constant)?, bytes),
        }
        Ok(())
    }

    pub fn constant(&mut self, ty: &Type, constant: &Constant) -> Outcome {
        let module = self.module;
        check_size(ty)?;
        match constant {
            Constant::Bits(bits) => Ok(Datum::Bits(*bits)),
            Constant::Wide(bits) => Ok(Datum::Wide(bits.clone())),
            Constant::Zero | Constant::Undef | Constant::Poison => Datum::filled(&module.layout, ty, constant),
            Constant::Global(id) if self.addresses[*id].is_some() => {
                Ok(self.addresses[*id].clone().unwrap_or(Datum::Poison))
            }
            Constant::BlockAddress(function, name) => self.label(*function, name),
            Constant::Aggregate(members) => {
                members.iter().zip(member_types(ty)).map(|(member, ty)| self.constant(ty, member)).collect()
            }
            Constant::Splat(lane) => member_types(ty).map(|ty| self.constant(ty, lane)).collect(),
            Constant::Bytes(text) => Ok(text.iter().map(|&byte| Datum::Bits(byte.into())).collect()),
            Constant::Expr(expr) => {
                let args = expr.args.iter().map(|(ty, arg)| Ok((ty, self.constant(ty, arg)?)));
                let args = args.collect::<Outcome<Vec<_>>>()?;
                self.operation(&expr.opcode, expr.flags, &args, ty)
            }
            _ => unsupported(format!("the constant {}", module.constant_text(ty, constant))),
        }
    }

    fn label(&mut self, function: GlobalId, name: &str) -> Outcome {
        let body = self.module.globals[function].as_function().and_then(|function| function.body.as_ref());
        let block = body.and_then(|body| body.blocks.iter().find(|(_, data)| data.name.as_deref() == Some(name)));
        let Some((block, _)) = block else { return Ok(Datum::Bits(1)) };
        if !self.labels.contains_key(&(function, block)) {
            self.labels.insert((function, block), self.memory.allocate(0, 1, Kind::Label(function, block))?);
        }
        Ok(Datum::Bits(self.labels[&(function, block)].into()))
    }

    pub fn find(&self, name: &str) -> Option<GlobalId> {
        self.module.globals.iter().find(|(_, global)| global.name == name.as_bytes()).map(|(id, _)| id)
    }

    /// Runs the constructors, `main` and the destructors, and gives the exit status.
    pub fn run_main(&mut self, arguments: &[String]) -> Outcome<u8> {
        let module = self.module;
        let main = self.find("main").and_then(|id| Some((id, module.globals[id].as_function()?)));
        let Some((id, main)) = main.filter(|(_, main)| main.body.is_some()) else {
            return unsupported("a module that does not define @main");
        };
        let params = &main.signature.params[..];
        if !matches!(
            params,
            [] | [Type::Int(32)] | [Type::Int(32), Type::Ptr(_)] | [Type::Int(32), Type::Ptr(_), Type::Ptr(_)]
        ) {
            return unsupported(format!("a @main of type {}", main.signature));
        }
        let args = [Datum::Bits(arguments.len() as u128), self.string_list(arguments)?, self.string_list(&[])?];
        let status = self.run_list("llvm.global_ctors", false).and_then(|()| self.call(id, &args[..params.len()]));
        let status = match status {
            Ok(status) => status.require("the result of @main")? as u8,
            Err(Stop::Exit(status)) if !self.has_aborted => status,
            Err(stop) => return Err(stop),
        };
        self.run_list("llvm.global_dtors", true)?;
        Ok(status)
    }

    fn string_list(&mut self, strings: &[String]) -> Outcome {
        let mut pointers = Vec::new();
        for string in strings {
            let address = self.memory.allocate(string.len() as u64 + 1, 1, Kind::Variable)?;
            self.write_string(address, string.as_bytes())?;
            pointers.push(Datum::Bits(address.into()));
        }
        let ty = Type::array(Type::PTR, strings.len() as u64 + 1);
        let list = self.memory.allocate(self.module.layout.size(&ty), 1, Kind::Variable)?;
        self.store(list, &ty, &pointers.into_iter().chain([Datum::Bits(0)]).collect())?;
        Ok(Datum::Bits(list.into()))
    }

    /// Calls the functions in a list of constructors or destructors, by priority.
    fn run_list(&mut self, name: &str, is_reversed: bool) -> Outcome<()> {
        let kind = self.find(name).map(|id| &self.module.globals[id].kind);
        let Some(GlobalKind::Variable { ty, initializer: Some(list), .. }) = kind else { return Ok(()) };
        let mut entries = self.constant(ty, list)?.members().to_vec();
        entries.sort_by_key(|entry| entry.members().first().map(Datum::low_bits));
        if is_reversed {
            entries.reverse();
        }
        for function in entries.iter().filter_map(|entry| entry.members().get(1)) {
            self.call_pointer(function, &[])?;
        }
        Ok(())
    }
}
