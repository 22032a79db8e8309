//! What only a body that a pass has changed can show.

use crate::ir::{Body, Flags, GlobalKind, Inst, Module, Op, Opcode, Type};
use crate::support::diagnostic::Source;

/// Changes the first function, and gives the module's text, which must be valid.
fn changed(text: &str, change: impl FnOnce(&mut Body)) -> String {
    let mut module = Module::parse(&Source::new("test", text)).unwrap();
    let GlobalKind::Function(function) = &mut module.globals.values_mut().next().unwrap().kind else { panic!() };
    change(function.body.as_mut().unwrap());
    let text = module.to_string();
    Module::parse(&Source::new("written", &text)).unwrap_or_else(|error| panic!("{error}"));
    text
}

#[test]
fn operations_become_calls_that_are_declared_once() {
    let text = changed("define void @f(i8 %x) { ret void } declare i8 @llvm.smax.i8(i8, i8)", |body| {
        let (x, entry) = (body.params[0], body.entry());
        for (op, ty) in [(Op::SMax, 8), (Op::Abs, 8), (Op::Abs, 8), (Op::SCmp, 2), (Op::UMulOverflow, 1)] {
            let inst = Inst::new(Opcode::Op(op), vec![x; op.arity()]).with_flags(Flags::EDGE_POISON);
            body.append(entry, Type::Int(ty), inst);
        }
        body.blocks[entry].insts.rotate_left(1);
    });
    assert!(text.contains("%2 = call i8 @llvm.abs.i8(i8 %x, i1 true)"));
    assert!(text.contains("declare i2 @llvm.scmp.i2.i8(i8, i8)"));
    assert!(text.contains("%6 = extractvalue { i8, i1 } %5, 1"));
    assert_eq!(text.matches("declare").count(), 4);
}

#[test]
fn clashing_names_get_a_suffix_that_is_free() {
    let text = changed("define i8 @f(i8 %x, i8 %x.1) { %y = add i8 %x, %x.1 ret i8 %y }", |body| {
        let sum = body.blocks[body.entry()].insts[0];
        body.values[sum].name = Some("x".into());
    });
    assert!(text.contains("%x.2 = add i8 %x, %x.1"));
}

#[test]
fn a_debug_record_outlives_its_value() {
    let text = changed("define void @f() { %y = add i8 1, 1 #dbg_value(i8 %y, !{}, !{}, !{}) ret void }", |body| {
        let entry = body.entry();
        body.blocks[entry].insts.remove(0);
    });
    assert!(text.contains("#dbg_value(i8 poison, !{}"));
}
