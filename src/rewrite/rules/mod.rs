//! Takes the text of rule files and returns a [`RuleSet`]: well-typed rules, indexed by the operation at their root.
//!
//! Target descriptions are written in the same expressions, and are matched by the same matcher.

mod apply;
mod arms;
mod closed_form;
#[cfg(test)]
mod evaluation;
mod index;
mod instantiate;
mod lexer;
mod masks;
mod matcher;
mod pattern;
mod placement;
mod query;
mod resolve;
mod syntax;

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};

pub(crate) use apply::Application;
pub(crate) use closed_form::STEP_BITS;
pub(crate) use index::{Filter, Index};
pub(crate) use instantiate::{is_conversion, is_well_typed, may_trap};
pub(crate) use lexer::{Bindings, Token, TokenKind};
pub(crate) use matcher::{Binding, Match, Site};
pub(crate) use pattern::*;
pub(crate) use resolve::{KEPT_FLAGS, Resolver, scalar_named};
use smallvec::SmallVec;
pub(crate) use syntax::{Expr, ExprKind, Parser};

use crate::ir::{Effect, Flags, Op};
use crate::rewrite::node::summary::HEADS;
use crate::rewrite::node::{Id, Kind, Node, Terms};
use crate::support::arena::{Arena, Map, key};
use crate::support::diagnostic::{Error, Result, Source, Span};
use crate::support::shipped::RULES;

key!(pub(crate) RuleId);

/// The command that rules run under.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum)]
pub(crate) enum Purpose {
    Opt,
    Compile,
}

#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub name: String,
    pub pattern: Pattern,
    pub result: Term,
    /// Each side refines the other, poison included. Otherwise only the result refines the pattern.
    pub is_equality: bool,
    pub only: Option<Purpose>,
    /// It leads to no simpler form, only to one in which other rules may match, so it is for an e-graph alone.
    pub explores: bool,
    /// It applies to an operation that the machine lacks, if the machine has all of its result.
    pub lowers: bool,
    /// An e-graph tries it in the first round alone, since it would find no end to what it and others make.
    pub is_for_input: bool,
    /// It speaks of add recurrences, exit tests or invariants.
    pub is_for_loops: bool,
    /// It matches, makes or computes arithmetic on floats that the denormal mode bears on.
    pub needs_ieee: bool,
    /// Its result has a `demand`; and it is otherwise the pattern, so that it is of use only if one of those is met.
    has_goals: bool,
    pub only_descends: bool,
    /// It has a goal, or its guard follows a condition, so it looks at much more than its pattern.
    pub searches_far: bool,
    /// How many levels below its root a change can give it a new match.
    depth: u8,
    /// Its guard asks about values, and its result is shorter and safe to run anywhere.
    serves_arms: bool,
    pub source: Arc<Source>,
    /// Of the name.
    pub span: Span,
}

impl Rule {
    /// All terms of its pattern, its result and its guards.
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        [&self.pattern.root, &self.result].into_iter().chain(&self.pattern.guards).flat_map(Term::walk)
    }

    /// Whether its guard mentions `one_use`.
    pub fn counts_uses(&self) -> bool {
        let mut terms = self.pattern.guards.iter().flat_map(Term::walk);
        terms.any(|term| matches!(term.kind, TermKind::Fact(Fact::OneUse, _)))
    }
}

/// What a section can say of its rules, after the command.
const KINDS: [&str; 3] = ["explore", "lower", "once"];

/// Rewrite rules, each with a name of its own.
#[derive(Clone, Debug, Default)]
pub struct RuleSet {
    pub(crate) rules: Arena<RuleId, Arc<Rule>>,
    by_name: Map<String, RuleId>,
    by_root: [Map<Op, Index<RuleId>>; 2],
}

impl RuleSet {
    /// The rules that glair ships.
    pub fn standard() -> Self {
        Self::standard_for(None)
    }

    /// Most of the standard rules are for `opt` alone, and to read them takes longer than a small file takes to compile.
    pub(crate) fn standard_for(purpose: Option<Purpose>) -> Self {
        Self::shipped(purpose, |name| is_rule_file(Path::new(name)))
    }

    pub(crate) fn shipped(purpose: Option<Purpose>, is_wanted: impl Fn(&str) -> bool) -> Self {
        /// Several sets have the lowering rules.
        type Files = Map<(&'static str, Option<Purpose>), Vec<Arc<Rule>>>;
        static READ: LazyLock<Mutex<Files>> = LazyLock::new(Mutex::default);
        let (mut rules, mut read) = (Self::default(), READ.lock().expect("the standard rules are well formed"));
        for (&name, &contents) in RULES.iter().filter(|(name, _)| is_wanted(name)) {
            let file = read.entry((name, purpose)).or_insert_with(|| {
                let file =
                    Source::from_bytes(format!("rules/{name}"), contents.into()).and_then(|it| read_rules(purpose, it));
                file.unwrap_or_else(|error| unreachable!("the standard rules are well formed: {error}"))
            });
            if let Err(error) = file.iter().try_for_each(|rule| rules.insert(rule.clone())) {
                unreachable!("the standard rules have distinct names: {error}");
            }
        }
        rules
    }

    /// Adds the rules in a file, or in the `.rules` files of a folder.
    pub fn load(&mut self, path: impl AsRef<Path>) -> Result<()> {
        rule_files(path.as_ref())?.iter().try_for_each(|file| self.add(Source::read(file)?))
    }

    /// Adds the rules in a text.
    pub fn add(&mut self, source: Source) -> Result<()> {
        read_rules(None, source)?.into_iter().try_for_each(|rule| self.insert(rule))
    }

    pub(crate) fn named(&self, name: &str) -> Option<RuleId> {
        self.by_name.get(name).copied()
    }

    pub(crate) fn insert(&mut self, rule: Arc<Rule>) -> Result<()> {
        if let Some(&first) = self.by_name.get(&rule.name) {
            let message = format!("{} already has a rule named `{}`", self.rules[first].source.name, rule.name);
            return Err(rule.source.error(rule.span.clone(), message));
        }
        let (name, only, op) = (rule.name.clone(), rule.only, rule.pattern.root.op());
        let id = self.rules.push(rule);
        self.by_name.insert(name, id);
        for purpose in [Purpose::Opt, Purpose::Compile] {
            if let Some(op) = op.filter(|_| only.is_none_or(|only| only == purpose)) {
                self.by_root[purpose as usize].entry(op).or_default().push(id);
            }
        }
        Ok(())
    }

    /// Reports each member of `class` with each rule that is worth trying on it, in the rules' order.
    /// `unchanged` says for how many levels, from a member down, all has been searched before, or else that it is skipped.
    pub(crate) fn sites(
        &self,
        purpose: Purpose,
        graph: &impl Terms,
        class: Id,
        mut unchanged: impl FnMut(&Node) -> Option<u8>,
        mut found: impl FnMut(RuleId, &Site<'_>),
    ) {
        let setting = graph.setting();
        for node in graph.nodes(class) {
            let Kind::Op(op) = node.kind else { continue };
            if !self.by_root[purpose as usize].contains_key(&op) || graph.is_non_minimal(class, node, true) {
                continue;
            }
            let Some(unchanged) = unchanged(node) else { continue };
            let is_only_a_not = op == Op::Xor && graph.is_non_minimal(class, node, false);
            let mut site = Site::new(class, node);
            site.skips_non_minimal = true;
            for rule in self.at(purpose, graph, node) {
                let Rule { pattern, lowers, depth, .. } = &*self.rules[rule];
                let is_lacking = || setting.repertoire.as_ref().is_some_and(|machine| machine.lacks(graph, node));
                if *depth >= unchanged && (!is_only_a_not || pattern.root.is_not()) && (!lowers || is_lacking()) {
                    found(rule, &site);
                }
            }
        }
        let exit = (!setting.exits.is_empty()).then(|| setting.exits.get(&graph.earliest(class).block)).flatten();
        for &address in exit.filter(|exit| graph.find(exit.test) == class).iter().flat_map(|exit| &exit.addresses) {
            // An address that was rewritten in place may be gone.
            let Some(address) = graph.lookup(graph.nodes(graph.find(address))[0].clone()) else { continue };
            let node = Node::op(Op::Ends, Flags::empty(), graph.facts(class).ty, [class, address]);
            let site = Site::new(class, &node);
            self.at(purpose, graph, &node).into_iter().for_each(|rule| found(rule, &site));
        }
    }

    /// Adds the result of the first rule that applies to an e-node and needs no type that the machine lacks.
    pub(crate) fn first_result(&self, graph: &mut impl Terms, class: Id, node: &Node) -> Option<Id> {
        self.matching(Purpose::Compile, graph, node).into_iter().find_map(|id| {
            let Rule { pattern, result, .. } = &*self.rules[id];
            let found = pattern.first_match(graph, class, node).filter(|it| pattern.suits(result, graph, it, true))?;
            pattern.instantiate(result, graph, &found, &[])
        })
    }

    /// Adds the first result of each wanted rule that applies to an e-node, in the rules' order.
    pub(crate) fn results(
        &self,
        graph: &mut impl Terms,
        at: (Id, &Node),
        is_wanted: impl Fn(&Rule) -> bool,
    ) -> Vec<Id> {
        let rules = self.at(Purpose::Compile, graph, at.1).into_iter().map(|id| &*self.rules[id]);
        let result = |Rule { pattern, result, .. }: &Rule| {
            let found = pattern.first_match(graph, at.0, at.1)?;
            pattern.instantiate(result, graph, &found, &[])
        };
        rules.filter(|rule| is_wanted(rule)).filter_map(result).collect()
    }

    /// The rules that may match at an e-node.
    fn matching(&self, purpose: Purpose, graph: &impl Terms, node: &Node) -> SmallVec<[RuleId; 16]> {
        let index = if let Kind::Op(op) = node.kind { self.by_root[purpose as usize].get(&op) } else { None };
        let filter = |id| Filter::new(&self.rules[id].pattern, |_| HEADS);
        index.map(|index| index.at_node(graph, node, filter)).unwrap_or_default()
    }

    /// Those of them that hold in the function's denormal mode.
    fn at(&self, purpose: Purpose, graph: &impl Terms, node: &Node) -> SmallVec<[RuleId; 16]> {
        let mut rules = self.matching(purpose, graph, node);
        if graph.setting().flushes_denormals {
            rules.retain(|&mut rule| !self.rules[rule].needs_ieee);
        }
        rules
    }
}

/// The `.rules` files of a folder in order, or else the path itself.
pub(crate) fn rule_files(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let entries = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<_> = entries.map_err(|error| Error::new(format!("cannot read {}: {error}", path.display())))?;
    files.retain(|file| is_rule_file(file));
    if files.is_empty() {
        return Err(Error::new(format!("{} has no .rules files", path.display())));
    }
    files.sort();
    Ok(files)
}

/// Editors and file managers leave hidden files beside the user's own.
fn is_rule_file(path: &Path) -> bool {
    let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    !is_hidden && path.extension().is_some_and(|extension| extension == "rules")
}

/// With a purpose, the sections for the other are passed over.
fn read_rules(purpose: Option<Purpose>, source: Source) -> Result<Vec<Arc<Rule>>> {
    let source = Arc::new(source);
    let skipped = purpose.map(|purpose| if purpose == Purpose::Compile { "opt" } else { "compile" });
    let mut parser = Parser::without_section(&source, skipped)?;
    let (mut rules, mut only, mut kind) = (Vec::new(), None, None);
    while parser.peek(0).is_some() || only.is_some() {
        if parser.at_label() {
            let [explores, lowers, is_for_input] = KINDS.map(|name| kind == Some(name));
            let rule = Rule { only, explores, lowers, is_for_input, ..read_rule(&mut parser, &source)? };
            if let Some(term) =
                rule.terms().find(|term| term.op().is_some_and(|op| !op.is_for_compile()) && !term.is_constant)
                && only == Some(Purpose::Compile)
            {
                return Err(
                    source.error(term.span.clone(), "legalization leaves no such operation, so it is for `opt`")
                );
            }
            if rule.is_for_loops && only != Some(Purpose::Compile) {
                return Err(source.error(rule.span, "a rule about loops belongs in `only compile`"));
            }
            if let Some(term) = rule.terms().find(|term| term.op().is_some_and(Op::is_for_vectors))
                && only != Some(Purpose::Compile)
            {
                return Err(source.error(term.span.clone(), "a rule with this operation belongs in `only compile`"));
            }
            rules.push(Arc::new(rule));
        } else if parser.eat("define") {
            parser.definition()?;
        } else if only.is_some() && parser.eat("}") {
            (only, kind) = (None, None);
        } else if only.is_none() && parser.eat("only") {
            let purposes = [("opt", Purpose::Opt), ("compile", Purpose::Compile)];
            let named = purposes.into_iter().find(|(name, _)| parser.eat(name));
            only = Some(named.ok_or_else(|| parser.expected("`opt` or `compile`"))?.1);
            kind = KINDS
                .into_iter()
                .filter(|&it| it != "lower" || only == Some(Purpose::Compile))
                .find(|it| parser.eat(it));
            parser.expect("{")?;
        } else {
            return Err(parser.expected(if only.is_some() {
                "a rule or `}`"
            } else {
                "a rule, as in `name: x + 0 <=> x`"
            }));
        }
    }
    Ok(rules)
}

fn read_rule(parser: &mut Parser<'_>, source: &Arc<Source>) -> Result<Rule> {
    let name = parser.token(TokenKind::Name, "a name")?;
    parser.expect(":")?;
    let left = parser.expr()?;
    let is_equality = parser.eat("<=>");
    if !is_equality && !parser.eat("=>") {
        return Err(parser.expected("`<=>` for an equality or `=>` for a refinement"));
    }
    let right = parser.expr()?;
    let clauses = parser.clauses()?;

    let mut resolver = Resolver::new(source, None);
    let root = resolver.pattern(&parser.substitute(left, &clauses.values)?)?;
    if root.op().is_none() {
        return Err(source.error(root.span, "a rule's pattern has an operation at its root"));
    }
    let mut result = [resolver.replacement(&parser.substitute(right, &clauses.values)?, &root)?];
    if let Some(guard) = &clauses.guard {
        resolver.guard(guard)?;
    }
    let pattern = resolver.finish(root, &mut result)?;
    let [result] = result;
    if let Some((term, message)) = placement::misplaced(&pattern, &result, is_equality) {
        return Err(source.error(term.span.clone(), message));
    }
    let has_goals = result.has(Op::is_context);
    let is_fact = |term: &Term| matches!(term.kind, TermKind::Fact(..) | TermKind::Query(..));
    let follows_condition = |term: &Term| matches!(term.kind, TermKind::Query(Query::Implies | Query::SameIfEqual, _));
    let is_query = |term: &Term| matches!(term.kind, TermKind::Query(..));
    let guards = || pattern.guards.iter().flat_map(Term::walk);
    let serves_arms = pattern.is_lanewise
        && guards().any(is_fact)
        && result.operations() < pattern.root.operations()
        && !result.walk().any(|term| !term.is_constant && term.op().is_some_and(|op| op.effect() != Effect::Pure));
    let needs_ieee =
        [&pattern.root, &result].into_iter().chain(&pattern.guards).any(|term| term.has(Op::heeds_denormal_mode));
    Ok(Rule {
        name: name.text,
        only_descends: has_goals && has_same_shape(&pattern.root, &result),
        searches_far: has_goals || guards().any(follows_condition),
        is_for_loops: pattern.root.has(Op::is_for_loops) || result.has(Op::is_for_loops),
        depth: if has_goals || guards().any(is_query) { u8::MAX } else { pattern.root.depth() },
        lowers: false,
        is_for_input: false,
        serves_arms: serves_arms && !has_goals,
        pattern,
        result,
        is_equality,
        only: None,
        explores: false,
        needs_ieee,
        has_goals,
        source: source.clone(),
        span: name.span,
    })
}

/// Whether two terms are the same operations on the same variables, apart from flags and `demand`s.
fn has_same_shape(a: &Term, b: &Term) -> bool {
    let (a, b) = (a.uncovered(), b.uncovered());
    let operands = || a.args().iter().zip(b.args()).all(|(a, b)| has_same_shape(a, b));
    let is_literal = |term: &Term| term.is_constant && term.var().is_none();
    is_literal(b) && a.is_constant || (a.op(), a.var()) == (b.op(), b.var()) && operands()
}
