//! Constants that rules could not see into as leaves, and calls that constants settle.

use super::{Builder, member};
use crate::ir::{Constant, Flags, GlobalKind, Op, Opcode, Type, Value};
use crate::rewrite::analysis::Facts;
use crate::rewrite::analysis::alias::expression_offset;
use crate::rewrite::dataflow::GraphBuilder;
use crate::rewrite::node::{Id, Kind, Node, Scalar, Ty};
use crate::support::arena::Key;

/// The most fields of a constant tuple that is taken apart.
const MOST_FIELDS: u64 = 8;

impl<G: GraphBuilder> Builder<'_, G> {
    /// Gives each such constant in the graph a refinement that patterns can match.
    pub(super) fn open_constants(&mut self) {
        let mut next = 0;
        while next < self.body.values.len() {
            let value = Value::new(next);
            next += 1;
            let Some((constant, class)) = self.body.as_constant(value).zip(self.flow.built(value)) else { continue };
            if matches!(self.flow.graph.nodes(class)[0].kind, Kind::Leaf | Kind::Undef)
                && let Some(finer) = self.opened(value, &constant.clone())
            {
                self.flow.graph.refine(class, finer);
            }
        }
    }

    fn opened(&mut self, value: Value, constant: &Constant) -> Option<Id> {
        let (ty, module) = (self.ty(value), self.context.module);
        let number = |lane: &Constant| if let Constant::Bits(bits) = lane { Some(*bits) } else { None };
        let is_simple = |lane: &Constant| matches!(lane, Constant::Bits(_) | Constant::Undef | Constant::Poison);
        match (constant, ty.scalar) {
            (_, Scalar::Opaque) | (Constant::Undef, Scalar::Tuple(_)) => None,
            (_, Scalar::Tuple(_)) => {
                let (whole, fields) = (self.body.ty(value).clone(), self.flow.graph.setting().fields(ty));
                let mut tuple = (fields <= MOST_FIELDS).then(|| self.flow.graph.add(Node::new(Kind::Poison, ty)))?;
                for index in 0..fields {
                    let field = self.part(whole.member(index)?, member(&whole, constant, index)?)?;
                    let index = self.flow.graph.add(Node::constant(Ty::scalar(Scalar::Int(32)), index.into()));
                    tuple = self.flow.graph.add(Node::op(Op::InsertValue, Flags::empty(), ty, [tuple, field, index]));
                }
                Some(tuple)
            }
            // Patterns take `undef` for zero, and the `undef` lanes of a vector for another of its lanes.
            (Constant::Undef, _) => Some(self.flow.graph.add(Node::constant(ty, 0))),
            (Constant::Aggregate(lanes), _) if lanes.iter().all(is_simple) => {
                let filler = lanes.iter().find_map(number).or(Some(0));
                Some(
                    self.flow
                        .graph
                        .add_lanes(ty, &lanes.iter().map(|lane| number(lane).or(filler)).collect::<Vec<_>>()),
                )
            }
            (&Constant::Global(id), _) if matches!(module.globals[id].kind, GlobalKind::Variable { .. }) => {
                self.flow.graph.setting_mut().objects.insert(value);
                None
            }
            (Constant::Expr(expr), _) if expr.in_range.is_none() && ty.lanes == 0 => {
                let first = self.part(&expr.args[0].0, expr.args[0].1.clone())?;
                let node = match expr.opcode {
                    Opcode::Op(op @ (Op::PtrToInt | Op::IntToPtr)) if expr.flags.is_empty() => {
                        Node::op(op, expr.flags, ty, [first])
                    }
                    _ => {
                        let (bytes, offset) =
                            (expression_offset(&module.layout, expr)?, Ty::of(&self.index_type(value)?));
                        let [bytes, one] =
                            [bytes, 1].map(|number| self.flow.graph.add(Node::constant(offset, number as u128)));
                        Node::op(Op::Gep, expr.flags, ty, [first, bytes, one])
                    }
                };
                Some(self.flow.graph.add(node))
            }
            _ => None,
        }
    }

    pub(super) fn part(&mut self, ty: &Type, constant: Constant) -> Option<Id> {
        let value = self.body.constant(ty.clone(), constant);
        (self.ty(value) != Ty::OPAQUE).then(|| self.operand(value))
    }

    /// The result of a hint about a constant.
    pub(super) fn settled_hint(&mut self, value: Value) -> Option<Value> {
        let inst = self.body.inst(value);
        let (name, &subject) = (self.context.module.intrinsic(self.body, inst)?, inst.args.get(1)?);
        let is_plain_call = matches!(&inst.opcode, Opcode::Call(site) if site.bundles.is_empty());
        match (name, self.body.as_constant(subject).filter(|_| is_plain_call)?) {
            ("expect", _) => Some(subject),
            ("is.constant", Constant::Bits(_)) => Some(self.integer(&Type::BOOL, 1)),
            _ => None,
        }
    }

    /// Gives a `with.overflow` call the constant that it is, if facts settle both of its results.
    pub(super) fn fold_pair(&mut self, value: Value) -> Option<()> {
        let (result, overflow, &[a, b]) = self.context.with_overflow(self.body, value)? else { return None };
        let [a, b] = [a, b].map(|arg| self.operand(arg)).map(|class| *self.flow.graph.facts(class));
        let only = |op, scalar| {
            Facts::of_op(op, Flags::empty(), Ty { scalar, ..a.ty }, &[&a, &b]).only_value().map(Constant::Bits)
        };
        let fields = [only(result, a.ty.scalar).filter(|_| a.ty.lanes == 0)?, only(overflow, Scalar::BOOL)?];
        let pair = self.part(&self.body.ty(value).clone(), Constant::Aggregate(fields.into()))?;
        self.flow.define(value, pair);
        Some(())
    }
}
