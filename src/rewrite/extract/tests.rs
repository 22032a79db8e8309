//! Holds every method and budget to brute force.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::support::arena::{Arena, Key};

fn choice(cost: f64, operands: &[usize]) -> Choice {
    Choice { cost, operands: operands.iter().map(|&operand| Need::new(operand)).collect(), ..Choice::default() }
}

fn problem(needs: Vec<Vec<Choice>>, roots: &[usize]) -> Problem {
    Problem {
        needs: needs.into_iter().collect(),
        roots: roots.iter().map(|&root| Need::new(root)).collect(),
        accesses: 4,
    }
}

/// Costs `choices` by the problem's definition alone. Fails with a need that has no candidate yet, or with none if they
/// are invalid.
fn evaluate(problem: &Problem, choices: &Arena<Need, Option<u32>>) -> Result<f64, Option<Need>> {
    let (mut reached, mut pending) = (Vec::new(), problem.roots.clone());
    while let Some(need) = pending.pop() {
        if reached.iter().all(|&(other, _)| other != need) {
            let choice = &problem.needs[need][choices[need].ok_or(Some(need))? as usize];
            reached.push((need, choice));
            pending.extend(&choice.operands);
        }
    }
    let cost = reached.iter().map(|(_, choice)| choice.cost).sum();
    let made: Vec<_> = reached.iter().flat_map(|(_, choice)| choice.folds.iter().chain(&choice.owns)).collect();
    let made_once = graph::sorted_set(made.clone()).len() == made.len();
    let mut done = Vec::new();
    while let Some(ready) =
        reached.iter().position(|(_, choice)| choice.operands.iter().all(|used| done.contains(used)))
    {
        done.push(reached.swap_remove(ready).0);
    }
    if made_once && reached.is_empty() { Ok(cost) } else { Err(None) }
}

fn brute_force(problem: &Problem, choices: &mut Arena<Need, Option<u32>>) -> f64 {
    let need = match evaluate(problem, choices) {
        Ok(cost) => return cost,
        Err(None) => return f64::INFINITY,
        Err(Some(need)) => need,
    };
    let mut best = f64::INFINITY;
    for index in 0..problem.needs[need].len() {
        choices[need] = Some(index as u32);
        best = best.min(brute_force(problem, choices));
    }
    choices[need] = None;
    best
}

/// Most operands point forward, so that most problems have a solution; the others make cycles.
fn problems() -> impl Strategy<Value = Problem> {
    let operand = (0..64_usize, prop::bool::weighted(0.2));
    let choice = (0..7_u8, vec(operand, 0..4), 0..20_usize, vec(0..30_usize, 0..3));
    let costs = prop::sample::select(vec![1.0, 1.37, 9.3]);
    (vec(vec(choice, 1..4), 2..11), vec(0..4_usize, 1..4), costs).prop_map(|(needs, roots, base): (_, _, f64)| {
        let count = needs.len();
        let access = |index: usize| (index < 4).then(|| Access::new(index));
        let needs = needs.into_iter().enumerate().map(|(need, choices)| {
            let target = |(index, anywhere): (usize, bool)| match count - need - 1 {
                _ if anywhere => Some(Need::new(index % count)),
                0 => None,
                later => Some(Need::new(need + 1 + index % later)),
            };
            let choices = choices.into_iter().map(|(cost, operands, owns, folds)| Choice {
                cost: f64::from(cost) * base.powi(i32::from(cost) - 3),
                operands: operands.into_iter().filter_map(target).collect(),
                owns: access(owns),
                folds: folds.into_iter().filter_map(access).collect(),
            });
            choices.collect()
        });
        problem(needs.collect(), &roots.iter().map(|root| root % count).collect::<Vec<_>>())
    })
}

/// Budgets that lead down each path, and whether they suffice for the optimum.
fn budgets() -> [(Budget, bool); 6] {
    let usual = Budget::default;
    [
        (usual(), true),
        (Budget { search: 0, ..usual() }, true),
        (Budget { search: 0, bounding: 0, lookahead: 0, passes: 0, ..usual() }, true),
        (Budget { search: 0, solving: 0, ..usual() }, false),
        (Budget { search: 1, bounding: 60, solving: 600, reach: 2, ..usual() }, false),
        (
            Budget { passes: 0, reach: 0, lookahead: 0, search: 0, restarts: 0, bounding: 0, solving: 0, ..usual() },
            false,
        ),
    ]
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    /// Presolve leaves little of a small problem, so the later steps also get it whole.
    #[test]
    fn each_step_agrees_with_brute_force(problem in problems()) {
        let optimum = brute_force(&problem, &mut Arena::filled(None, problem.needs.len()));
        let (graph, _) = Graph::of(&problem);
        let landmarks = landmarks::Landmarks::of(&graph, 1, &mut { usize::MAX });
        prop_assert!(landmarks.bound <= optimum * (1.0 + 1e-9));
        let sets: Vec<_> = landmarks.sets.iter().map(<[_]>::to_vec).collect();
        let solved = |sets| ilp::solve(&graph, sets, f64::INFINITY, &mut { usize::MAX });
        for answer in [frontier::search(&graph, &Order::of(&graph), usize::MAX).unwrap(), solved(&[]), solved(&sets)] {
            for found in [answer.bound, answer.cost, recost(&graph, &answer).cost] {
                prop_assert!(found == optimum || (found / optimum - 1.0).abs() < 1e-6, "{answer:?}, {optimum}");
            }
        }
    }

    #[test]
    fn agrees_with_brute_force(problem in problems()) {
        let optimum = brute_force(&problem, &mut Arena::filled(None, problem.needs.len()));
        let close = |one: f64, other: f64| (one - other).abs() <= 1e-6 * other;
        for (budget, suffices) in budgets() {
            let [greedy, ilp] = [Method::Greedy, Method::Ilp].map(|method| extract(&problem, method, &budget));
            prop_assert_eq!([greedy.is_ok(), ilp.is_ok()], [optimum.is_finite(); 2]);
            let (Ok(greedy), Ok(ilp)) = (greedy, ilp) else { continue };
            for Extraction { solution, stats } in [&greedy, &ilp] {
                prop_assert!(evaluate(&problem, &solution.choices).is_ok_and(|cost| close(cost, solution.cost)));
                prop_assert!(stats.bound <= optimum || close(stats.bound, optimum), "{stats:?}, {optimum}");
            }
            let (stats, alone) = (ilp.stats, extract(&problem, Method::Ilp, &Budget { compares: false, ..budget }));
            prop_assert_eq!(alone.map(|it| it.solution.choices), Ok(ilp.solution.choices));
            prop_assert!(stats.cost <= greedy.stats.cost || close(stats.cost, greedy.stats.cost));
            prop_assert_eq!(stats.greedy_cost, greedy.stats.cost);
            prop_assert_eq!(stats.parts, stats.optimal_parts + stats.exhausted_parts);
            if suffices || stats.exhausted_parts == 0 {
                prop_assert!(close(stats.cost, optimum) && stats.bound == stats.cost, "{stats:?}, {optimum}, {budget:?}");
            }
        }
    }
}

#[test]
fn ilp_beats_greedy_where_two_users_must_change_together() {
    // Need 3 pays off only for both roots at once. Need 2 looks better, since unused needs seem to share it.
    let user = || vec![choice(4.0, &[]), choice(0.0, &[3]), choice(2.0, &[2]), choice(9.0, &[4])];
    let needs = vec![user(), user(), vec![choice(3.0, &[])], vec![choice(6.5, &[])], vec![choice(0.0, &[2])]];
    let problem = problem(needs, &[0, 1]);
    let stats = extract(&problem, Method::Ilp, &Budget::default()).unwrap().stats;
    assert_eq!((stats.cost, stats.bound), (6.5, 6.5));
    assert!(stats.greedy_cost > 6.5, "{stats:?}");
}

#[test]
fn names_the_deepest_need_that_cannot_be_met() {
    let needs =
        vec![vec![choice(1.0, &[3, 1])], vec![choice(1.0, &[2]), choice(0.0, &[0])], vec![], vec![choice(1.0, &[])]];
    let error = extract(&problem(needs, &[0]), Method::Ilp, &Budget::default()).unwrap_err();
    assert_eq!(error.need, Need::new(2));
}

#[test]
fn a_long_ladder_is_solved_without_recursion() {
    // Each rung is reached twice, so that the cost as a tree overflows, and can be computed from the rung above.
    const RUNGS: usize = 50_000;
    let rung = |index: usize| vec![choice(1.0, &[index + 1, index + 2]), choice(0.0, &[index.saturating_sub(1)])];
    let needs = (0..RUNGS).map(rung).chain([vec![choice(0.0, &[])], vec![choice(0.0, &[])]]).collect();
    let stats = extract(&problem(needs, &[0]), Method::Ilp, &Budget::default()).unwrap().stats;
    assert_eq!((stats.cost, stats.bound), (RUNGS as f64, RUNGS as f64));
}

fn serialized(nodes: &str, root: &str) -> Result<serde_json::Value, String> {
    let source = crate::Source::new("g.json", format!(r#"{{"nodes": {{{nodes}}}, "root_eclasses": ["{root}"]}}"#));
    let report = extract_serialized(&source, Method::Ilp, &Budget::default()).map_err(|error| error.to_string())?;
    Ok(serde_json::from_str(&report).unwrap())
}

#[test]
fn extracts_from_serialized_egraphs() {
    let nodes = r#""s": {"op": "s", "eclass": "a", "cost": 0, "subsumed": true},
        "f": {"op": "f", "eclass": "a", "children": ["x", "x"]}, "y": {"op": "y", "eclass": "a", "cost": 4},
        "x": {"op": "x", "eclass": "b", "cost": 2}, "g": {"op": "g", "eclass": "b", "children": ["f"], "cost": 0}"#;
    let expected = serde_json::json!({"choices": {"a": "f", "b": "x"}, "cost": 3.0, "bound": 3.0, "optimal": true});
    assert_eq!(serialized(nodes, "a"), Ok(expected));
}

#[test]
fn says_what_is_wrong_with_a_serialized_egraph() {
    for (fields, root, message) in [
        (r#""cost": 1"#, "b", "the root class `b` has no node"),
        (r#""cost": -1"#, "a", "node `n` has the cost -1"),
        (r#""children": ["m"]"#, "a", "the child `m`, which is not a node"),
        (r#""children": ["n"]"#, "a", "class `a`, which has no term without a cycle"),
        ("\n\"cost\": é", "a", "g.json:2:9"),
    ] {
        let error = serialized(&format!(r#""n": {{"op": "n", "eclass": "a", {fields}}}"#), root).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}
