//! Finds legal operations that nothing selects, by compiling one small function for each with no rules to help.

use super::Findings;
use crate::driver::Options;
use crate::ir::Module;
use crate::rewrite::node::{Scalar, Ty};
use crate::rewrite::rules::RuleSet;
use crate::support::arena::{Key, Set};
use crate::support::diagnostic::Source;
use crate::target::Target;

/// What the probes may name.
const DECLARATIONS: &str = "
@near = dso_local global i64 0
@far = external global i64
@own = thread_local(initialexec) global i64 0
@any = thread_local global i64 0
declare dso_local void @inside()
declare void @outside()
declare void @llvm.trap()
declare ptr @llvm.frameaddress.p0(i32)
declare ptr @llvm.returnaddress(i32)
";

/// The rest of a function that has the parameters `ptr %p` and `i32 %n`. Every program may need these.
const REQUIRED: &[&str] = &[
    "store ptr @near, ptr %p",
    "store ptr @far, ptr %p",
    "%slot = alloca i32  store ptr %slot, ptr %p",
    "call void @inside()",
    "call void @outside()",
    "call void %p()",
    "tail call void @inside()",
    "tail call void @outside()",
    "tail call void %p()",
    "switch i32 %n, label %e [ i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d  i32 4, label %f ]
     a: store i32 1, ptr %p  ret void  b: store i32 7, ptr %p  ret void  c: store i8 3, ptr %p  ret void
     d: store i16 4, ptr %p  ret void  f: call void %p()  ret void  e:",
];

const OPTIONAL: &[(&str, &str)] = &[
    ("traps", "call void @llvm.trap()"),
    ("fences", "fence seq_cst"),
    ("dynamic allocas", "%space = alloca i32, i32 %n  store ptr %space, ptr %p"),
    ("thread-local variables", "store ptr @own, ptr %p  store volatile ptr @any, ptr %p"),
    ("frame addresses", "%frame = call ptr @llvm.frameaddress.p0(i32 0)  store ptr %frame, ptr %p"),
    ("return addresses", "%back = call ptr @llvm.returnaddress(i32 0)  store ptr %back, ptr %p"),
];

const INTEGER: &str = "add,sub,mul,and,or,xor,shl,lshr,ashr,udiv,sdiv,urem,srem";
const INTEGER_TESTS: &str = "icmp eq,icmp ne,icmp ult,icmp ule,icmp slt,icmp sle";
const FLOAT: &str = "fadd,fsub,fmul,fdiv";
const FLOAT_TESTS: &str = "fcmp oeq,fcmp one,fcmp olt,fcmp ole,fcmp ord,fcmp ueq,fcmp une,fcmp ult,fcmp ule,fcmp uno";

struct Probe {
    /// What it tries, as the IR says it.
    what: String,
    function: String,
    scalar: Scalar,
}

/// Returns the optional features that the target lacks.
pub(super) fn check(target: &Target, findings: &mut Findings) -> Vec<&'static str> {
    let options = Options { jobs: 1, ..Options::with_rules(RuleSet::default()) };
    let failure = |function: &str| {
        let module = Module::parse(&Source::new("probe", [DECLARATIONS, function].concat())).expect("probes are valid");
        let message = module.compile(target, &options).err()?.to_string();
        Some(message.trim_start_matches("in function @probe: ").to_owned())
    };
    let mut probes = operations(target);
    probes.extend(REQUIRED.iter().map(|body| Probe {
        what: body.split(['[', '\n']).next().unwrap_or(body).split("  ").next().unwrap_or(body).trim().into(),
        function: procedure(body),
        scalar: target.word(),
    }));
    let (mut seen, mut lists) = (Set::default(), vec![String::new(); target.reg_classes.len()]);
    for probe in &probes {
        if let Some(failure) = failure(&probe.function).filter(|failure| seen.insert(failure.clone())) {
            let reg_class = target.reg_class_for(Ty::scalar(probe.scalar)).unwrap_or_default();
            lists[reg_class.index()] += &format!("\n  `{}`: {failure}", probe.what);
        }
    }
    for (reg_class, list) in target.reg_classes.values().zip(lists).filter(|(_, list)| !list.is_empty()) {
        let message = format!("nothing selects some legal operations on what `{}` holds", reg_class.name);
        findings.0.insert((reg_class.origin.clone(), "coverage"), (message, list));
    }
    OPTIONAL.iter().filter(|(_, body)| failure(&procedure(body)).is_some()).map(|(name, _)| *name).collect()
}

fn procedure(body: &str) -> String {
    format!("define void @probe(ptr %p, i32 %n) {{ {body}  ret void }}")
}

fn operations(target: &Target) -> Vec<Probe> {
    let word = target.word().bits();
    let integers = [64, 32, 16, 8, 1].into_iter().filter(|&bits| u32::from(bits) <= word).map(Scalar::Int);
    let floats = target.reg_classes.values().flat_map(|reg_class| &reg_class.holds).map(|ty| ty.scalar);
    let floats = floats.filter(|scalar| matches!(scalar, Scalar::Float(_)) && (32..=word).contains(&scalar.bits()));
    let scalars: Vec<Scalar> = integers.chain(floats).collect();
    let mut probes = Vec::new();
    for &scalar in &scalars {
        let (ty, is_float) = (Ty::scalar(scalar).to_type(), matches!(scalar, Scalar::Float(_)));
        let mut add = |what: String, result: &dyn std::fmt::Display, body: String| {
            let function =
                format!("define {result} @probe({ty} %a, {ty} %b, i1 %c, ptr %p) {{ {body}  ret {result} %r }}");
            probes.push(Probe { what, function, scalar });
        };
        let (arithmetic, tests) = if is_float { (FLOAT, FLOAT_TESTS) } else { (INTEGER, INTEGER_TESTS) };
        for op in arithmetic.split(',') {
            add(format!("{op} {ty}"), &ty, format!("%r = {op} {ty} %a, %b"));
        }
        for op in tests.split(',') {
            add(format!("{op} {ty}"), &"i1", format!("%r = {op} {ty} %a, %b"));
            let branch =
                format!("%t = {op} {ty} %a, %b  br i1 %t, label %y, label %n  y: ret {ty} %a  n: %r = freeze {ty} %b");
            add(format!("br ({op} {ty})"), &ty, branch);
        }
        add(format!("select {ty}"), &ty, format!("%r = select i1 %c, {ty} %a, {ty} %b"));
        add(format!("load {ty}"), &ty, format!("%r = load {ty}, ptr %p"));
        add(format!("store {ty}"), &ty, format!("store {ty} %a, ptr %p  %r = freeze {ty} %b"));
        let constant = if is_float {
            "0x400921FB60000000".into()
        } else {
            (0x5A3C_96E1_A5C3_691Fu64 >> (64 - scalar.bits())).to_string()
        };
        add(format!("{ty} {constant}"), &ty, format!("ret {ty} {constant}  n: %r = freeze {ty} %b"));
        for &other in scalars.iter().filter(|&&other| other != scalar) {
            let to = Ty::scalar(other).to_type();
            let conversions: &[&str] = match (is_float, matches!(other, Scalar::Float(_)), scalar.bits() < other.bits())
            {
                (false, false, true) => &["zext", "sext"],
                (false, false, false) => &["trunc"],
                (true, true, true) => &["fpext"],
                (true, true, false) => &["fptrunc"],
                (true, false, _) => &["fptosi", "fptoui"],
                (false, true, _) => &["sitofp", "uitofp"],
            };
            for op in conversions.iter().chain((scalar.bits() == other.bits()).then_some(&"bitcast")) {
                add(format!("{op} {ty} to {to}"), &to, format!("%r = {op} {ty} %a to {to}"));
            }
        }
    }
    probes
}
