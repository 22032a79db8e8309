//! Writes an instance of a pattern as a function in LLVM's text.

use super::instance::Instance;
use crate::ir::{Args, Body, Constant, Inst, Module, Op, Opcode, Piece, Type, Value, Verbatim};
use crate::opt::{constant_of, instruction};
use crate::rewrite::node::{Kind, Node, Terms, Ty};
use crate::support::arena::Key;

impl Instance {
    /// The definition of a function that returns the term, or makes its stores. Its phis join two ways from its entry.
    pub fn function(&self, name: &str) -> String {
        let (dag, setting) = (&self.dag, self.dag.setting());
        let nodes = || (0..dag.len()).map(|id| dag.node(id.into()));
        let (mut body, mut params) = (Body::default(), Vec::new());
        let mut param = |body: &mut Body, ty: Type| {
            let name = format!("x{}", params.len() + 1);
            params.push(format!("{ty} noundef %{name}"));
            let value = body.add_param(ty);
            body.values[value].name = Some(name.into());
            value
        };
        let has_phi = nodes().any(|node| node.kind == Kind::Op(Op::Phi));
        let blocks: Vec<_> = (0..if has_phi { 3 } else { 1 }).map(|_| body.add_block()).collect();
        let (entry, last) = (blocks[0], blocks[blocks.len() - 1]);
        let (mut values, mut count) = (Vec::<Value>::new(), 0);
        for (id, node) in nodes().enumerate() {
            let ty = setting.to_type(node.ty);
            values.push(match node.kind {
                Kind::Op(op) => {
                    let args =
                        node.args.iter().filter(|&&arg| dag.facts(arg).ty != Ty::MEMORY).map(|arg| values[arg.index()]);
                    let inst = match op {
                        Op::Phi => Inst::new(Opcode::Phi, args).with_blocks(blocks[..2].iter().copied()),
                        Op::MemSet | Op::MemCpy => call(&body, node, args.collect()),
                        _ => instruction(&body, node, args.collect()),
                    };
                    let value =
                        body.append(if dag.earliest(id.into()).block == entry { entry } else { last }, ty, inst);
                    count += usize::from(node.ty != Ty::MEMORY);
                    body.values[value].name = (node.ty != Ty::MEMORY).then(|| format!("t{count}").into());
                    value
                }
                Kind::Leaf if node.ty == Ty::MEMORY => Value::default(),
                Kind::Leaf => param(&mut body, ty),
                Kind::Undef => body.constant(ty, Constant::Undef),
                Kind::Vector => {
                    let lanes: Vec<_> = node.args.iter().map(|&lane| dag.node(lane).as_constant()).collect();
                    constant_of(&mut body, &ty, &lanes)
                }
                _ => constant_of(&mut body, &ty, &[node.as_constant()]),
            });
        }
        if has_phi {
            let condition = param(&mut body, Type::BOOL);
            body.append(entry, Type::Void, Inst::new(Opcode::Branch, [condition]).with_blocks([blocks[1], last]));
            body.append(blocks[1], Type::Void, Inst::new(Opcode::Jump, []).with_blocks([last]));
            let mut insts = std::mem::take(&mut body.blocks[last].insts);
            insts.sort_by_key(|&value| body.inst(value).opcode != Opcode::Phi);
            body.blocks[last].insts = insts;
        }
        let result = setting.to_type(dag.node(self.root).ty);
        body.append(
            last,
            Type::Void,
            Inst::new(Opcode::Ret, (result != Type::Void).then(|| values[self.root.index()])),
        );
        let text = Module::default().body_text(&body);
        let (_, blocks) = text.split_once(')').expect("a body starts with its parameters");
        format!("define {result} @{name}({}){blocks}", params.join(", "))
    }
}

/// The call that a `memset` or a `memcpy` is. Its alignment is left out.
fn call(body: &Body, node: &Node, mut args: Args) -> Inst {
    args.pop();
    let callee = if node.kind == Kind::Op(Op::MemSet) { "memset.p0" } else { "memmove.p0.p0" };
    let mut pieces = vec![Piece::Text(format!("call void @llvm.{callee}.{}(", body.ty(args[2])).into())];
    for (index, &arg) in (0..).zip(&args) {
        pieces.extend([Piece::Text(format!("{} ", body.ty(arg)).into()), Piece::Arg(index), Piece::Text(", ".into())]);
    }
    pieces.push(Piece::Text("i1 false)".into()));
    Inst::new(Opcode::Other(Verbatim { name: "call".into(), is_terminator: false, pieces }.into()), args)
}
