//! Holds each standard rule to evaluation at small widths, poison and `undef` included. It goes through the matcher
//! and the instantiation that the engines use, and needs no solver.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rayon::prelude::*;
use smallvec::smallvec;

use super::*;
use crate::ir::{Effect, Flags, FloatKind, Value};
use crate::rewrite::analysis::Facts;
use crate::rewrite::node::{Forest, Lanes, Node, Scalar, Ty, float_literal, fold_lanes, lanes_of, mask};

/// Expressions whose leaves take either of two values at each use, as partly `undef` ones do.
#[derive(Default)]
struct World {
    forest: Forest,
    leaves: Map<Id, [Lanes; 2]>,
}

enum Stop {
    Undefined,
    /// Folding does not say what the result is, as for a NaN.
    Open,
}

impl World {
    fn values(&self, class: Id) -> [Lanes; 2] {
        let lanes = lanes_of(&self.forest, class).unwrap_or(smallvec![None]);
        self.leaves.get(&class).cloned().unwrap_or([lanes.clone(), lanes])
    }

    /// Each use of a leaf with two values takes a bit of `choices`.
    fn evaluate(&self, class: Id, choices: &mut impl FnMut() -> usize) -> Result<Lanes, Stop> {
        let node = &self.forest.nodes(class)[0];
        let Kind::Op(op) = node.kind else {
            let values = self.values(class);
            return Ok(values[if values[0] == values[1] { 0 } else { choices() }].clone());
        };
        let mut args =
            node.args.iter().map(|&arg| self.evaluate(arg, choices).map(Some)).collect::<Result<Vec<_>, _>>()?;
        let operand = self.forest.facts(node.args[usize::from(op == Op::Select)]).ty;
        if op.effect() != Effect::Traps {
            return fold_lanes(op, node.flags, node.ty, operand, &args).ok_or(Stop::Open);
        }
        // A dividend that is poison may be the least integer.
        let is_poison = args[0].as_deref() == Some(&[None]);
        if is_poison {
            args[0] = Some(smallvec![Some(1 << (operand.bits() - 1))]);
        }
        let result = fold_lanes(op, node.flags, node.ty, operand, &args).ok_or(Stop::Undefined)?;
        Ok(if is_poison { smallvec![None] } else { result })
    }

    fn outcomes(&self, class: Id) -> Result<Vec<Lanes>, Stop> {
        let (mut outcomes, mut uses) = (Vec::new(), 0);
        while outcomes.len() < 1 << uses {
            let choices = outcomes.len();
            uses = 0;
            outcomes.push(self.evaluate(class, &mut || {
                uses += 1;
                choices >> (uses - 1) & 1
            })?);
        }
        Ok(outcomes)
    }

    fn refines(&self, source: Id, target: Id) -> bool {
        let covers = |a: &Lanes, b: &Lanes| {
            (0..a.len().max(b.len())).all(|lane| a[lane % a.len()].is_none_or(|bits| b[lane % b.len()] == Some(bits)))
        };
        match (self.outcomes(source), self.outcomes(target)) {
            (Err(_), _) | (_, Err(Stop::Open)) => true,
            (_, Err(Stop::Undefined)) => false,
            (Ok(source), Ok(target)) => target.iter().all(|b| source.iter().any(|a| covers(a, b))),
        }
    }
}

/// One random instance of a pattern.
struct Trial<'a> {
    pattern: &'a Pattern,
    random: &'a mut TestRng,
    world: World,
    scalars: Vec<Option<Scalar>>,
    vars: Vec<Option<Id>>,
    /// `compile` gives each `undef` one value before any rule runs.
    has_undef: bool,
}

impl Trial<'_> {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.next_u32() as usize % items.len()]
    }

    fn ty(&mut self, ty: TypeVars) -> Ty {
        let open = self.pattern.scalars[ty.scalar];
        while self.scalars[ty.scalar].is_none() {
            let int = Scalar::Int(self.pick(&[1, 2, 2, 3, 3, 3, 4, 4, 4, 4, 5, 6, 8, 8, 16, 32, 64]));
            let float = Scalar::Float(self.pick(&[FloatKind::Half, FloatKind::Float, FloatKind::Double]));
            let fixed = if let ScalarVar::Fixed(fixed) = open { fixed } else { int };
            self.scalars[ty.scalar] = [fixed, float, Scalar::Ptr(0)].into_iter().find(|&scalar| open.admits(scalar));
        }
        let lanes = if self.pattern.shapes[ty.shape] == Shape::Vector { 2 } else { 0 };
        Ty { scalar: self.scalars[ty.scalar].unwrap(), lanes }
    }

    fn number(&mut self, ty: Ty) -> u128 {
        let (bits, any) = (ty.bits(), u128::from(self.random.next_u64()));
        let bit = 1u128 << (any % u128::from(bits));
        let number = match ty.scalar {
            Scalar::Float(kind) => {
                let values = [0.0, -0.0, 1.0, -1.0, 2.0, -3.5, f64::INFINITY];
                float_literal(self.pick(&values), kind).filter(|_| any % 8 > 0).unwrap_or(u128::MAX)
            }
            // It may be the mask of a shuffle.
            _ if ty.lanes > 0 => any % 4,
            _ => self.pick(&[
                any,
                any,
                any,
                any % 3,
                bit,
                bit - 1,
                !(bit - 1),
                any % u128::from(bits + 1),
                (bits - 1).into(),
            ]),
        };
        number & mask(bits)
    }

    /// A leaf, with facts that hold of it but need not be the sharpest.
    fn leaf(&mut self, ty: Ty) -> Id {
        let lanes = |trial: &mut Self| -> Lanes {
            (0..ty.lanes.max(1))
                .map(|_| Some(trial.number(ty)).filter(|_| !trial.random.next_u32().is_multiple_of(12)))
                .collect()
        };
        let first = lanes(self);
        let values = [
            first.clone(),
            if self.random.next_u32().is_multiple_of(6) && self.has_undef { lanes(self) } else { first },
        ];
        let others: Vec<_> = (0..self.pick(&[0, 1, 1, 2, 5])).map(|_| self.number(ty)).collect();
        let possible = values.iter().flatten().flatten().chain(&others);
        let mut facts = Facts::of_lanes(ty, possible.map(|&bits| Facts::of_constant(ty, bits)));
        facts.never_poison = values.iter().flatten().all(Option::is_some);
        facts.never_undef = values[0] == values[1];
        let leaf = self.world.forest.add_with(Node::new(Kind::Leaf, ty), facts);
        self.world.leaves.insert(leaf, values);
        leaf
    }

    fn build(&mut self, term: &Term) -> Option<Id> {
        let ty = self.ty(term.ty);
        let node = match &term.kind {
            &TermKind::Var(var) => {
                if self.vars[var].is_none() {
                    let constant = Node::constant(ty, self.number(ty));
                    self.vars[var] =
                        Some(if term.is_constant { self.world.forest.add(constant) } else { self.leaf(ty) });
                }
                return self.vars[var];
            }
            &TermKind::Op(op, flags, ref args) => {
                if op == Op::ShuffleVector
                    && let TermKind::Var(mask) = args[2].kind
                    && self.vars[mask].is_none()
                {
                    let ty = self.ty(args[2].ty);
                    let constant = Node::constant(ty, self.number(ty));
                    self.vars[mask] = Some(self.world.forest.add(constant));
                }
                let args = args.iter().map(|arg| self.build(arg)).collect::<Option<Vec<_>>>()?;
                is_well_typed(op, self.world.forest.facts(args[0]).ty, ty).then_some(())?;
                Node {
                    anchor: (op.effect() == Effect::Traps).then(Value::default),
                    ..Node::op(op, flags - Flags::SAME, ty, args)
                }
            }
            TermKind::Poison => Node::new(Kind::Poison, ty),
            _ => Node::constant(ty, term.number(ty.scalar)?),
        };
        let forest = &mut self.world.forest;
        Some(forest.lookup(node.clone()).unwrap_or_else(|| forest.add(node)))
    }
}

/// Returns how often the rule applied in one instance, or what is wrong with it.
fn try_once(rule: &Rule, random: &mut TestRng) -> Result<usize, String> {
    let pattern = &rule.pattern;
    let (scalars, vars) = (vec![None; pattern.scalars.len()], vec![None; pattern.vars.len()]);
    let mut trial = Trial {
        pattern,
        random,
        world: World::default(),
        scalars,
        vars,
        has_undef: rule.only != Some(Purpose::Compile),
    };
    let Some(root) = trial.build(&pattern.root) else { return Ok(0) };
    let (mut world, mut matches, mut applied) = (trial.world, Vec::new(), 0);
    pattern.search_class(&world.forest, root, &mut 1000, &mut |found| matches.push(found.clone()));
    for found in matches {
        let Some(result) = pattern.instantiate(&rule.result, &mut world.forest, &found, &[]) else { continue };
        applied += 1;
        let fault = match world.refines(root, result) {
            false => "its result does not refine its pattern",
            true if rule.is_equality && found.is_exact && !world.refines(result, root) => "it is no equality",
            true => continue,
        };
        let values = pattern.vars.iter().enumerate().map(|(index, var)| {
            let class = pattern.class_of(index, &found);
            let [a, b] = world.values(class);
            format!(
                "{}:{} = {a:?}{}",
                var.name,
                world.forest.facts(class).ty.scalar,
                if a == b { String::new() } else { format!(" or {b:?}") }
            )
        });
        return Err(format!("{fault}: {}", values.collect::<Vec<_>>().join(", ")));
    }
    Ok(applied)
}

fn check(rule: &Rule) -> Result<(), String> {
    let mut random = TestRng::from_seed(RngAlgorithm::XorShift, b"glair rule seeds");
    let (mut applied, mut trials) = (0, 0);
    while applied < 200 && (trials < 1000 || applied == 0) {
        applied += try_once(rule, &mut random)?;
        trials += 1;
        if trials == 300_000 {
            return Err("it never applies".into());
        }
    }
    Ok(())
}

/// Folding knows no pointers, tuples or memory, and makes no choices. A question about a condition is never answered
/// for leaves, and only an engine folds a mask that a result computes. `opt --verify` holds the engines to the
/// other rules, and the random programs on vectors to those for the pieces of `compile`.
fn is_evaluated(rule: &Rule) -> bool {
    let is_beyond = |term: &Term| match term.kind {
        TermKind::Op(op, ..) => op.is_for_opt() || op.is_for_loops() || matches!(op, Op::PtrToInt | Op::IntToPtr),
        ref kind => matches!(kind, TermKind::Undef | TermKind::Query(..)),
    };
    let computes_mask = |term: &Term| term.op() == Some(Op::ShuffleVector) && term.args()[2].op().is_some();
    let is_for_pieces = rule.only == Some(Purpose::Compile) && rule.pattern.shapes.contains(&Shape::Vector);
    !is_for_pieces
        && !rule.terms().any(is_beyond)
        && !rule.result.has(|op| op == Op::Freeze)
        && !rule.result.walk().any(computes_mask)
}

#[test]
fn the_standard_rules_hold_at_small_widths() {
    let mut rules = RuleSet::default();
    rules.load("rules").unwrap_or_else(|error| panic!("{error}"));
    let faults: Vec<_> = rules
        .rules
        .values()
        .as_slice()
        .par_iter()
        .filter(|rule| is_evaluated(rule))
        .filter_map(|rule| Some(format!("{}: {}", rule.name, check(rule).err()?)))
        .collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn wrong_rules_are_caught() {
    for (text, fault) in [
        ("x - y => y - x", "does not refine"),
        ("x + y => add.nsw(x, y)", "does not refine"),
        ("x + x => x << 1", "does not refine"),
        ("x * 2 => x + x", "does not refine"),
        ("x - x <=> 0", "no equality"),
    ] {
        let mut rules = RuleSet::default();
        rules.add(Source::new("wrong.rules", format!("wrong: {text}"))).unwrap();
        assert!(check(rules.rules.values().next().unwrap()).is_err_and(|said| said.contains(fault)), "{text}");
    }
}
