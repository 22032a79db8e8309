//! Calls. An unknown one is an event that both sides must have alike: it may give anything, write anywhere, or not return.

use super::formula::{Sort, Term};
use super::function::Encoder;
use super::operations::Operand;
use super::run::{Encoded, Lane, Lanes, lane_types, unsupported};
use crate::ir::{Attribute, Attributes, CallSite, Flags, Inst, Module, Op, Opcode, Promises, Type};

/// The attributes that the encoding gives their whole meaning.
const ENCODED: &[&str] = &["noundef", "nonnull", "range", "nofpclass", "dereferenceable", "immarg"];

pub(super) struct Call<'a> {
    pub condition: Term,
    /// How many calls come before it.
    pub index: Term,
    pub name: String,
    /// All else that it must have in common with its counterpart.
    pub details: String,
    pub args: Vec<Operand<'a>>,
    /// How many writes to memory the encoder had met before it.
    pub writes: usize,
}

/// The attributes whose meaning the encoding leaves out, with those of groups, each as written.
pub(super) fn unencoded(module: &Module, attributes: &Attributes) -> Vec<String> {
    let groups = attributes.0.iter().filter_map(|attribute| match attribute {
        Attribute::Group(group) => module.attribute_groups.get(group),
        _ => None,
    });
    let is_left_out = |attribute: &&Attribute| match attribute {
        Attribute::Plain(name, _) => !ENCODED.contains(&&**name),
        other => matches!(other, Attribute::Typed(..)),
    };
    let all = groups.chain([attributes]).flat_map(|attributes| &attributes.0).filter(is_left_out);
    let mut texts: Vec<_> =
        all.map(|attribute| Attributes(vec![attribute.clone()]).to_string().trim().to_string()).collect();
    texts.sort();
    texts
}

impl<'a> Encoder<'a> {
    pub fn call(&mut self, inst: &'a Inst, site: &'a CallSite, ty: &'a Type) -> Encoded<Lanes> {
        let (module, callee) = (self.module, self.module.callee(self.body, inst));
        let (declared, intrinsic) = (callee.and_then(|callee| callee.as_function()), module.intrinsic(self.body, inst));
        if intrinsic == Some("experimental.noalias.scope.decl") {
            return Ok(Lanes::new());
        }
        let is_named = declared.is_some_and(|declared| declared.signature == site.signature) || site.asm.is_some();
        let mut args = self.operands(&inst.args[usize::from(is_named)..])?;
        let declared = declared.filter(|_| is_named);
        for (index, ((ty, lanes), own)) in
            args.iter_mut().skip(usize::from(!is_named)).zip(&site.arg_attributes).enumerate()
        {
            let all = declared.and_then(|declared| declared.param_attributes.get(index)).into_iter().chain([own]);
            let promises =
                all.fold(Promises::default(), |promises, attributes| promises.with_attributes(attributes, ty));
            *lanes = self.keep(&promises, ty, std::mem::take(lanes))?;
        }
        let known = match (module.as_any_op(self.body, inst), intrinsic.filter(|_| site.bundles.is_empty())) {
            (Some((op, flags, operands)), _) => Some(self.run.operation(op, flags, &args[..operands.len()], ty)?),
            (_, Some(name)) => self.intrinsic(name, inst, &args, ty)?,
            _ => None,
        };
        let lanes = known.map_or_else(|| self.unknown_call(inst, site, args, ty), Ok)?;
        let all = declared.map(|declared| &declared.result_attributes).into_iter().chain([&site.result_attributes]);
        let promises = all.fold(Promises::default(), |promises, attributes| promises.with_attributes(attributes, ty));
        self.keep(&promises.with_metadata(module, inst, ty), ty, lanes)
    }

    /// Applies a call's fast-math flags to one of its arguments or to its result.
    fn flagged(&self, flags: Flags, ty: &Type, lanes: &[Lane]) -> Encoded<Lanes> {
        lanes.iter().zip(lane_types(ty)?).map(|(&lane, ty)| self.run.float_flags(flags, lane, ty)).collect()
    }

    fn unknown_call(&mut self, inst: &Inst, site: &CallSite, mut args: Vec<Operand<'a>>, ty: &Type) -> Encoded<Lanes> {
        let (f, module, callee) = (self.run.f, self.module, self.module.callee(self.body, inst));
        let declared = callee.and_then(|callee| callee.as_function());
        let name = callee.map_or("an unnamed callee".into(), |callee| format!("@{}", callee.name.escape_ascii()));
        let lists = [&site.attributes, &site.result_attributes].into_iter().chain(&site.arg_attributes);
        let own: Vec<_> = lists.map(|attributes| unencoded(module, attributes)).collect();
        let lists =
            declared.into_iter().flat_map(|declared| declared.param_attributes.iter().chain([&declared.attributes]));
        let theirs: Vec<_> = lists.flat_map(|attributes| unencoded(module, attributes)).collect();
        let says_more = !theirs.is_empty() || own.iter().any(|list| !list.is_empty()) || !site.bundles.is_empty();
        if says_more
            || callee.is_some_and(|callee| callee.intrinsic().is_some())
            || declared.is_none_or(|own| own.body.is_some())
        {
            self.run.doubt(format!("what {name} does"));
        }
        let details =
            format!("{} {own:?} {theirs:?} {:?} {:?} {:?}", site.signature, site.convention, site.bundles, site.asm);
        for (ty, lanes) in &mut args {
            *lanes = self.flagged(inst.flags, ty, lanes)?;
        }
        let has = |name| {
            declared
                .into_iter()
                .map(|own| &own.attributes)
                .chain([&site.attributes])
                .find_map(|own| module.attribute(own, name))
        };
        let is_pure = (has("readnone").is_some() || has("memory") == Some("(none)"))
            && has("willreturn").and(has("nounwind")).is_some();
        let lanes = if is_pure {
            let terms: Vec<_> = args
                .iter()
                .flat_map(|arg| &arg.1)
                .flat_map(|lane| [f.ite(lane.poison, f.like(lane.bits, 0), lane.bits), lane.poison])
                .collect();
            self.run.undefined_if(f.unknown(&format!("{name} {details} is undefined"), &terms, Sort::Bool));
            self.inputs(&format!("{name} {details}"), &terms, ty)?
        } else {
            self.event(name, details, args, ty)?
        };
        self.run.undefined_if(f.bool(has("noreturn").is_some()));
        self.flagged(inst.flags, ty, &lanes)
    }

    /// An atomic or volatile access, or another instruction of which only its having an effect is encoded.
    pub fn opaque(&mut self, inst: &Inst, ty: &Type) -> Encoded<Lanes> {
        let (name, args) = (format!("a `{}`", inst.opcode.mnemonic()), self.operands(&inst.args)?);
        self.run.doubt("atomic and volatile accesses");
        let types: Vec<_> = args.iter().map(|arg| arg.0.to_string()).collect();
        let lanes = self.event(name, format!("{:?} {ty} {types:?}", inst.opcode), args, ty)?;
        if matches!(inst.opcode, Opcode::Load(_)) {
            return self.keep(&Promises::default().with_metadata(self.module, inst, ty), ty, lanes);
        }
        Ok(lanes)
    }

    fn inputs(&self, name: &str, args: &[Term], ty: &Type) -> Encoded<Lanes> {
        let input = |(index, ty)| self.run.input(&format!("{name} {index}"), args, self.run.width(ty), self.with_undef);
        Ok(lane_types(ty)?.into_iter().enumerate().map(input).collect())
    }

    fn event(&mut self, name: String, details: String, args: Vec<Operand<'a>>, ty: &Type) -> Encoded<Lanes> {
        let (f, index, condition) = (self.run.f, self.calls_made, self.run.reached);
        self.calls.push(Call { condition, index, name, details, args, writes: self.write_count() });
        self.calls_made = f.ite(condition, f.apply("bvadd", &[index, f.like(index, 1)]), index);
        self.run.reached = f.and(condition, f.unknown("call returns", &[index], Sort::Bool));
        self.inputs(&format!("result of type {ty}"), &[index], ty)
    }

    /// Nothing if the intrinsic is not known.
    fn intrinsic(&mut self, name: &str, inst: &Inst, args: &[Operand<'_>], ty: &Type) -> Encoded<Option<Lanes>> {
        let f = self.run.f;
        if let Some((op, test)) = Op::from_overflow_intrinsic(name) {
            let (ty, flags) = (args[0].0, Flags::empty());
            let sum = self.run.operation(op, flags, args, ty)?;
            return Ok(Some([sum, self.run.operation(test, flags, args, &ty.with_scalar(Type::BOOL))?].concat()));
        }
        if let Some(op) = Op::from_reduction(name) {
            let mut lanes = args.iter().flat_map(|arg| arg.1.iter().copied());
            let first = lanes.next().expect("a vector has lanes");
            return lanes
                .try_fold(first, |sum, lane| self.run.scalar(op, inst.flags, &[sum, lane], ty, ty))
                .map(|sum| Some(vec![sum]));
        }
        Ok(Some(match name {
            "assume" => {
                let holds = self.run.settle(args[0].1[0]);
                self.run.undefined_if(f.is(holds, 0));
                Lanes::new()
            }
            "sideeffect" | "donothing" => Lanes::new(),
            "expect" | "expect.with.probability" | "ssa.copy" => args[0].1.clone(),
            "lifetime.start" | "lifetime.end" => return unsupported("lifetime markers"),
            _ if args.is_empty() || lane_types(ty)?.len() != args[0].1.len() => return Ok(None),
            _ => {
                let lanes =
                    args.iter().map(|(ty, lanes)| self.flagged(inst.flags, ty, lanes)).collect::<Encoded<Vec<_>>>()?;
                let operands = |at: usize| {
                    lanes.iter().filter_map(|lanes| lanes.get(at).or(lanes.first()).copied()).collect::<Lanes>()
                };
                let results =
                    (0..lanes[0].len()).map(|at| self.lane_intrinsic(name, inst, &operands(at), args[0].0.scalar()));
                let Some(results) = results.collect::<Encoded<Option<Lanes>>>()? else { return Ok(None) };
                self.flagged(inst.flags, ty, &results)?
            }
        }))
    }

    fn lane_intrinsic(&mut self, name: &str, inst: &Inst, args: &[Lane], ty: &Type) -> Encoded<Option<Lane>> {
        let (f, first) = (self.run.f, args[0].bits);
        let result = match name {
            "sin" | "cos" | "exp" | "exp2" | "log" | "log2" | "log10" | "pow" | "powi" | "fmuladd" => {
                self.run.doubt(format!("what @llvm.{name} does"));
                let bits: Vec<_> = args.iter().map(|lane| lane.bits).collect();
                let loose = inst.flags - (Flags::NNAN | Flags::NINF | Flags::NSZ);
                self.run.defined(f.unknown(&format!("llvm.{name} {ty} {loose:?}"), &bits, f.sort(first)))
            }
            _ => return Ok(None),
        };
        Ok(Some(self.run.poison_if(result, f.any(args.iter().map(|lane| lane.poison)))))
    }
}
