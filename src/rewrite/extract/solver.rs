//! Runs the solver behind good_lp under a limit on its work. good_lp itself offers only limits in seconds.

#[cfg(feature = "highs")]
use good_lp::highs as backend;
#[cfg(not(feature = "highs"))]
use good_lp::microlp as backend;
use good_lp::{Constraint, Expression, IntoAffineExpression, ProblemVariables, SolverModel};

pub(super) struct Verdict {
    /// The best assignment found, in the order in which the variables were made.
    pub values: Option<Vec<f64>>,
    /// No assignment has a lower objective. Infinite if there is none.
    pub bound: f64,
    pub optimal: bool,
}

impl Verdict {
    const UNKNOWN: Self = Self { values: None, bound: 0.0, optimal: false };
    const INFEASIBLE: Self = Self { values: None, bound: f64::INFINITY, optimal: false };
}

/// About how many pivots the first relaxation takes for each row.
const PIVOTS_PER_ROW: usize = 3;

/// Minimises an objective that is never negative, and takes what that cost from `work`. A pivot costs one for each
/// coefficient of the model. May stop once the bound is `enough`: a row that said so would slow every pivot.
pub(super) fn minimise(
    variables: ProblemVariables,
    objective: &Expression,
    constraints: &[Constraint],
    enough: f64,
    work: &mut usize,
) -> Verdict {
    let size = 1 + constraints.iter().map(|row| row.expression().linear_coefficients().count()).sum::<usize>();
    // The first relaxation cannot be interrupted, so it is started only if the work is likely to cover it.
    if *work / size < constraints.len() * PIVOTS_PER_ROW {
        return Verdict::UNKNOWN;
    }
    let model = variables.minimise(objective).using(backend).with_all(constraints.iter().cloned());
    let (verdict, pivots) = run(model, *work / size, enough);
    *work = work.saturating_sub((pivots + constraints.len()).saturating_mul(size));
    verdict
}

/// Stops after about so many `pivots`, and also returns how many it made.
#[cfg(not(feature = "highs"))]
fn run(model: good_lp::solvers::microlp::MicroLpProblem, pivots: usize, enough: f64) -> (Verdict, usize) {
    let mut options = microlp::SolveOptions::default();
    // The search pauses after each node, so that its pivots can be counted.
    options.node_limit = Some(1);
    let mut progress = model.as_inner().solve_with(options);
    let mut made = 0;
    loop {
        let outcome = match progress {
            Ok(outcome) => outcome,
            Err(microlp::Error::Infeasible) => return (Verdict::INFEASIBLE, made),
            Err(_) => return (Verdict::UNKNOWN, made),
        };
        let stats = outcome.stats();
        made = (made + 1).max(stats.lp_iterations as usize);
        let bound = stats.best_bound.unwrap_or(0.0);
        if outcome.is_optimal() || made >= pivots || bound >= enough {
            let values = outcome.solution().map(|solution| solution.iter().map(|(_, value)| value).collect());
            return (Verdict { values, bound, optimal: outcome.is_optimal() }, made);
        }
        progress = outcome.resume();
    }
}

/// Stops after about so many `pivots`, and also returns how many it made.
#[cfg(feature = "highs")]
fn run(model: good_lp::solvers::highs::HighsProblem, pivots: usize, _enough: f64) -> (Verdict, usize) {
    use highs::{HighsModelStatus, HighsSolutionStatus};

    /// HiGHS can limit a search only by its nodes.
    const PIVOTS_PER_NODE: usize = 100;

    let solved = model.try_into_inner().ok().and_then(|mut model| {
        // One thread makes the search repeatable. The feasibility jump takes longer than a small part's whole search.
        model.try_set_option("threads", 1).ok()?;
        model.try_set_option("mip_rel_gap", 0.0).ok()?;
        model.try_set_option("mip_heuristic_run_feasibility_jump", false).ok()?;
        model.try_set_option("mip_max_nodes", i32::try_from(pivots / PIVOTS_PER_NODE + 1).unwrap_or(i32::MAX)).ok()?;
        model.try_solve().ok()
    });
    let Some(solved) = solved else { return (Verdict::UNKNOWN, 0) };
    let verdict = match solved.status() {
        HighsModelStatus::Infeasible | HighsModelStatus::UnboundedOrInfeasible => Verdict::INFEASIBLE,
        status @ (HighsModelStatus::Optimal | HighsModelStatus::ReachedSolutionLimit) => Verdict {
            values: (solved.primal_solution_status() == HighsSolutionStatus::Feasible)
                .then(|| solved.get_solution().columns().to_vec()),
            bound: solved.double_info_value(c"mip_dual_bound").unwrap_or(0.0),
            optimal: status == HighsModelStatus::Optimal,
        },
        _ => Verdict::UNKNOWN,
    };
    (verdict, usize::try_from(solved.simplex_iteration_count()).unwrap_or(0))
}
