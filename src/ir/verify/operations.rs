//! Checks the types of each instruction and constant expression.

use smallvec::SmallVec;

use super::{Check, Verifier, intrinsics, require};
use crate::ir::keywords::{FLAGS, allowed_flags};
use crate::ir::{
    Access, Body, CallSite, Clause, Constant, Effect, Family, Flags, Inst, Op, Opcode, Ordering, Piece, Signature,
    Type, Value,
};
use crate::support::arena::Set;

#[derive(Clone, Copy)]
pub(super) struct Operand<'a> {
    pub ty: &'a Type,
    pub constant: Option<&'a Constant>,
}

pub(super) fn is_of(family: Family, ty: &Type) -> bool {
    matches!(
        (family, ty.scalar()),
        (Family::Any, _)
            | (Family::Int | Family::IntOrPtr, Type::Int(_))
            | (Family::Ptr | Family::IntOrPtr, Type::Ptr(_))
            | (Family::Float, Type::Float(_))
    )
}

/// The number of lanes and whether it scales. A scalar has none.
pub(super) fn shape(ty: &Type) -> Option<(u32, bool)> {
    match ty {
        Type::Vector(vector) => Some((vector.lanes, vector.scalable)),
        _ => None,
    }
}

fn misfit(name: &str, ty: &Type, args: &[Operand<'_>]) -> String {
    let types: Vec<_> = args.iter().map(|arg| arg.ty.to_string()).collect();
    let result = if *ty == Type::Void { String::new() } else { format!(" and give {ty}") };
    format!("`{name}` cannot take ({}){result}", types.join(", "))
}

/// The integer that a constant is, or has in every lane.
fn uniform(constant: &Constant) -> Option<u128> {
    match constant {
        Constant::Bits(bits) => Some(*bits),
        Constant::Zero => Some(0),
        Constant::Splat(lane) => uniform(lane),
        Constant::Aggregate(lanes) if lanes.iter().all(|lane| *lane == lanes[0]) => uniform(lanes.first()?),
        _ => None,
    }
}

fn is_mask(mask: &Constant, lanes: u32, scalable: bool) -> bool {
    match mask {
        Constant::Zero | Constant::Undef | Constant::Poison => true,
        Constant::Bits(lane) => *lane < if scalable { 1 } else { 2 * u128::from(lanes) },
        Constant::Splat(lane) => is_mask(lane, lanes, scalable),
        Constant::Aggregate(members) => members.iter().all(|lane| is_mask(lane, lanes, scalable)),
        _ => false,
    }
}

impl Verifier<'_> {
    fn check_flags(&self, opcode: &Opcode, flags: Flags, ty: &Type) -> Check {
        let stray = if flags.is_empty() { Flags::empty() } else { flags - allowed_flags(opcode, ty) };
        let word = || FLAGS.iter().rev().find(|entry| entry.1.intersects(stray)).map_or("this flag", |entry| entry.0);
        require!(stray.is_empty(), "`{}` does not apply to this `{}`", word(), opcode.mnemonic());
        Ok(())
    }

    /// Checks what can be either an instruction or a constant expression.
    pub(super) fn operation(&mut self, opcode: &Opcode, flags: Flags, ty: &Type, args: &[Operand<'_>]) -> Check {
        self.check_flags(opcode, flags, ty)?;
        let fits = match (opcode, args) {
            (Opcode::Op(op), _) => args.len() == op.arity() && self.op_fits(*op, ty, args)?,
            (Opcode::Gep(source), [base, indices @ ..]) => {
                self.gep_indices(source, indices)?;
                let mut shapes = args.iter().filter_map(|arg| shape(arg.ty));
                is_of(Family::Ptr, base.ty)
                    && ty.scalar() == base.ty.scalar()
                    && shape(ty) == shapes.clone().next()
                    && shapes.all(|lanes| Some(lanes) == shape(ty))
            }
            (Opcode::AddrSpaceCast, [from]) => {
                is_of(Family::Ptr, from.ty) && is_of(Family::Ptr, ty) && shape(from.ty) == shape(ty) && from.ty != ty
            }
            (Opcode::ExtractValue(path), [whole]) => !path.is_empty() && whole.ty.member_at(path) == Some(ty),
            (Opcode::InsertValue(path), [whole, part]) => {
                require!(!path.is_empty() && ty.member_at(path).is_some(), "{ty} has no such member");
                whole.ty == ty && ty.member_at(path) == Some(part.ty)
            }
            _ => false,
        };
        if fits { Ok(()) } else { Err(misfit(opcode.mnemonic(), ty, args)) }
    }

    fn op_fits(&self, op: Op, ty: &Type, args: &[Operand<'_>]) -> Check<bool> {
        let is_spelled = op.effect() != Effect::Ordered && !matches!(op, Op::UMulHigh | Op::SMulHigh);
        require!(is_spelled, "`{}` belongs in legalized functions only", op.name());

        let (first, last) = (args[0].ty, args[args.len() - 1].ty);
        let width = |ty: &Type| self.module.layout.bits(ty.scalar());
        let same_lanes = shape(first) == shape(ty);
        Ok(match op.signature() {
            Signature::Same(family, _) => {
                is_of(family, ty) && args.iter().all(|arg| arg.ty == ty) && (op != Op::BSwap || width(ty) % 16 == 0)
            }
            Signature::Test(family) => {
                is_of(family, first) && first == last && same_lanes && *ty.scalar() == Type::BOOL
            }
            Signature::ThreeWay => {
                is_of(Family::Int, first) && first == last && same_lanes && matches!(ty.scalar(), Type::Int(2..))
            }
            Signature::Convert(from, to) => {
                let widths_fit = match op {
                    Op::Trunc | Op::FpTrunc => width(first) > width(ty),
                    Op::ZExt | Op::SExt | Op::FpExt => width(first) < width(ty),
                    _ => true,
                };
                is_of(from, first) && is_of(to, ty) && same_lanes && widths_fit
            }
            Signature::Select => {
                *first.scalar() == Type::BOOL
                    && (same_lanes || shape(first).is_none())
                    && args[1].ty == ty
                    && last == ty
            }
            Signature::Address(_) => is_of(Family::Ptr, ty) && first == ty && is_of(Family::Int, last),
            Signature::Free(_) => self.free_op_fits(op, ty, args)?,
        })
    }

    fn free_op_fits(&self, op: Op, ty: &Type, args: &[Operand<'_>]) -> Check<bool> {
        let (first, last) = (args[0].ty, args[args.len() - 1]);
        Ok(match (op, first) {
            (Op::Freeze, _) => first == ty,
            (Op::ThreadLocal, _) => first == ty && matches!(ty, Type::Ptr(_)),
            (Op::IsFpClass, _) => is_of(Family::Float, first) && last.constant.is_some(),
            (_, Type::Vector(vector)) if op.reduces_with().is_some() => vector.element == *ty,
            (Op::BitCast, _) => self.can_bitcast(first, ty),
            (Op::ExtractElement, Type::Vector(vector)) => vector.element == *ty && matches!(last.ty, Type::Int(_)),
            (Op::InsertElement, Type::Vector(vector)) => {
                first == ty && vector.element == *args[1].ty && matches!(last.ty, Type::Int(_))
            }
            (Op::ShuffleVector, Type::Vector(vector)) => {
                let is_valid = last.constant.is_some_and(|mask| is_mask(mask, vector.lanes, vector.scalable));
                require!(is_valid, "a shuffle's mask must be a constant that names lanes of its operands");
                first == args[1].ty
                    && *last.ty.scalar() == Type::Int(32)
                    && shape(last.ty).is_some_and(|mask| mask.1 == vector.scalable)
                    && *ty == last.ty.with_scalar(vector.element.clone())
            }
            _ => false,
        })
    }

    fn can_bitcast(&self, from: &Type, to: &Type) -> bool {
        let lanes = |ty| shape(ty).unwrap_or((1, false));
        let size = |ty: &Type| match ty.scalar() {
            Type::Int(_) | Type::Float(_) => {
                Some((self.module.layout.bits(ty), shape(ty).is_some_and(|shape| shape.1)))
            }
            _ => ty.is("x86_amx").then_some((8192, false)),
        };
        if is_of(Family::Ptr, from) {
            from.scalar() == to.scalar() && lanes(from) == lanes(to)
        } else {
            size(from).is_some() && size(from) == size(to)
        }
    }

    fn gep_indices(&mut self, source: &Type, indices: &[Operand<'_>]) -> Check {
        if !indices.is_empty() {
            self.require_sized(source)?;
        }
        let mut ty = source;
        for (position, index) in indices.iter().enumerate() {
            require!(is_of(Family::Int, index.ty), "an index is an integer, not {}", index.ty);
            ty = match (position, ty.as_struct()) {
                (0, _) => source,
                (_, Some(body)) => {
                    let field = index.constant.and_then(uniform).filter(|_| *index.ty.scalar() == Type::Int(32));
                    let field = field.and_then(|field| body.fields.get(usize::try_from(field).ok()?));
                    field.ok_or_else(|| format!("an index into {ty} is an i32 constant below {}", body.fields.len()))?
                }
                _ => ty.member(0).ok_or_else(|| format!("{ty} has no members to index"))?,
            };
        }
        Ok(())
    }

    /// `returns` is the function's result type, unless the body is legalized.
    pub(super) fn instruction(&mut self, body: &Body, value: Value, returns: &Type) -> Check {
        let (inst, ty) = (body.inst(value), body.ty(value));
        let args = inst.args.iter().map(|&arg| Operand { ty: body.ty(arg), constant: body.as_constant(arg) });
        let args: SmallVec<[_; 8]> = args.collect();
        let is_void = *ty == Type::Void;
        let is_address = |arg: &Operand<'_>| matches!(arg.ty, Type::Ptr(_));
        let fits = match (&inst.opcode, &args[..], inst.blocks.len()) {
            (
                Opcode::Op(_)
                | Opcode::Gep(_)
                | Opcode::AddrSpaceCast
                | Opcode::ExtractValue(_)
                | Opcode::InsertValue(_),
                _,
                0,
            ) => {
                return self.operation(&inst.opcode, inst.flags, ty, &args);
            }
            (Opcode::Phi, _, edges) => !is_void && args.len() == edges && args.iter().all(|arg| arg.ty == ty),
            (Opcode::LandingPad { is_cleanup, clauses }, _, 0) => {
                require!(*is_cleanup || !clauses.is_empty(), "a `landingpad` needs a clause or `cleanup`");
                let fits = |(clause, arg): (&Clause, &Operand<'_>)| {
                    arg.constant.is_some()
                        && if *clause == Clause::Catch { is_address(arg) } else { matches!(arg.ty, Type::Array(_)) }
                };
                clauses.len() == args.len() && clauses.iter().zip(&args).all(fits)
            }
            (Opcode::Call(site), [callee, rest @ ..], 0)
            | (Opcode::Invoke(site), [callee, rest @ ..], 2)
            | (Opcode::CallBr(site), [callee, rest @ ..], 1..) => {
                is_address(callee) && self.call(body, inst, site, rest).map(|()| site.signature.result == *ty)?
            }
            (Opcode::Alloca { ty: element, .. }, [count], 0) => {
                self.require_sized(element)?;
                matches!(count.ty, Type::Int(_)) && matches!(ty, Type::Ptr(_))
            }
            (Opcode::Load(access), [address], 0) => {
                is_address(address) && self.access(access, ty, [Ordering::Release, Ordering::AcqRel]).map(|()| true)?
            }
            (Opcode::Store(access), [stored, address], 0) => {
                is_address(address)
                    && self.access(access, stored.ty, [Ordering::Acquire, Ordering::AcqRel]).map(|()| is_void)?
            }
            (Opcode::AtomicRmw(operation, access), [address, operand], 0) if is_address(address) => {
                self.access(access, ty, [Ordering::Unordered])?;
                let is_float = operation.starts_with('f');
                operand.ty == ty
                    && (*operation == "xchg"
                        || if is_float { is_of(Family::Float, ty) } else { matches!(ty, Type::Int(_)) })
            }
            (Opcode::CmpXchg { access, failure, .. }, [address, old, new], 0) if is_address(address) => {
                self.access(access, old.ty, [Ordering::Unordered])?;
                let may_fail_so = matches!(failure, Ordering::Monotonic | Ordering::Acquire | Ordering::SeqCst);
                require!(may_fail_so, "a `cmpxchg` cannot fail with this ordering");
                matches!(old.ty, Type::Int(_) | Type::Ptr(_))
                    && old.ty == new.ty
                    && *ty == Type::structure(vec![old.ty.clone(), Type::BOOL])
            }
            (Opcode::Fence(access), [], 0) => {
                let orders = !matches!(access.ordering, None | Some(Ordering::Unordered | Ordering::Monotonic));
                require!(orders, "a fence must acquire or release");
                is_void
            }
            (Opcode::VaArg, [list], 0) => is_address(list) && self.require_sized(ty).map(|()| true)?,
            (Opcode::Debug(text) | Opcode::Other(text), _, edges) => text.pieces.iter().all(|piece| match *piece {
                Piece::Text(_) => true,
                Piece::Arg(index) => (index as usize) < args.len(),
                Piece::Block(index) => (index as usize) < edges,
            }),
            _ => is_void && self.terminator_fits(inst, &args, returns)?,
        };
        if fits {
            self.check_flags(&inst.opcode, inst.flags, ty)
        } else {
            Err(misfit(inst.opcode.mnemonic(), ty, &args))
        }
    }

    fn terminator_fits(&self, inst: &Inst, args: &[Operand<'_>], returns: &Type) -> Check<bool> {
        Ok(match (&inst.opcode, args, inst.blocks.len()) {
            (Opcode::Jump, [], 1) | (Opcode::Unreachable, [], 0) | (Opcode::Resume, [_], 0) => true,
            (Opcode::Branch, [condition], 2) => *condition.ty == Type::BOOL,
            (Opcode::IndirectBr, [address], _) => matches!(address.ty, Type::Ptr(_)),

            (Opcode::Switch, [value, cases @ ..], edges) if matches!(value.ty, Type::Int(_)) => {
                let mut seen = Set::default();
                for case in cases {
                    let is_integer = matches!(case.constant, Some(Constant::Bits(_) | Constant::Wide(_)));
                    require!(is_integer && case.ty == value.ty, "each case must be an {} constant", value.ty);
                    require!(seen.insert(case.constant), "this `switch` has a case twice");
                }
                edges == args.len()
            }
            (Opcode::Ret, _, 0) => {
                let given = args.first().map_or(&Type::Void, |arg| arg.ty);
                require!(given == returns, "the function returns {returns}, not {given}");
                args.len() <= 1
            }
            _ => false,
        })
    }

    fn access<const N: usize>(&mut self, access: &Access, ty: &Type, forbidden: [Ordering; N]) -> Check {
        self.require_sized(ty)?;
        if let Some(ordering) = access.ordering {
            require!(!forbidden.contains(&ordering), "this access cannot have this ordering");
            let bits = self.module.layout.bits(ty);
            let is_plain = is_of(Family::IntOrPtr, ty) || is_of(Family::Float, ty);
            require!(is_plain && bits >= 8 && bits.is_power_of_two(), "{ty} cannot be accessed atomically");
        }
        Ok(())
    }

    fn call(&mut self, body: &Body, inst: &Inst, site: &CallSite, rest: &[Operand<'_>]) -> Check {
        let bundled: usize = site.bundles.iter().map(|bundle| bundle.1 as usize).sum();
        require!(rest.len() == site.arg_attributes.len() + bundled, "a call needs attributes for each argument");
        let args = &rest[..site.arg_attributes.len()];
        require!(site.signature.accepts(args.iter().map(|arg| arg.ty)), "the arguments do not fit {}", site.signature);
        site.arg_attributes.iter().zip(args).try_for_each(|(attributes, arg)| self.attributes(attributes, arg.ty))?;
        let callee = self.module.callee(body, inst);
        match callee.and_then(|callee| callee.intrinsic().zip(callee.as_function())) {
            Some((name, function)) => {
                require!(function.signature == site.signature, "`llvm.{name}` is declared as {}", function.signature);
                intrinsics::check_call(name, &site.signature, args)
            }
            None => {
                let result = &site.signature.result;
                let mut types = args.iter().map(|arg| arg.ty).chain([result]);
                require!(!types.any(|ty| ty.is("metadata") || ty.is("label")), "only an intrinsic can take metadata");
                Ok(())
            }
        }
    }
}
