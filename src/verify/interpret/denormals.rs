//! Runs arithmetic in the denormal mode that the running function states.

use super::machine::{Machine, Operands};
use super::operations::over_choices;
use super::{Datum, Outcome, float};
use crate::ir::{DenormalMode, Denormals, Type};

/// Of the classes of `llvm.is.fpclass`.
const NEGATIVE_DENORMAL: u32 = 16;
const POSITIVE_DENORMAL: u32 = 128;

impl Machine<'_> {
    /// Gives `work` its operands as the mode has them, and does the same to its result. A dynamic mode is IEEE's, since
    /// no program that runs here can set another.
    pub(super) fn in_denormal_mode(
        &self,
        args: &[(&Type, Datum)],
        ty: &Type,
        work: impl FnOnce(&[(&Type, Datum)]) -> Outcome,
    ) -> Outcome {
        let flushed = args.iter().map(|(ty, arg)| Ok((*ty, self.flushed(arg, ty, |mode| mode.operands)?)));
        self.flushed(&work(&flushed.collect::<Outcome<Operands<'_>>>()?)?, ty, |mode| mode.results)
    }

    fn flushed(&self, datum: &Datum, ty: &Type, side: fn(DenormalMode) -> Denormals) -> Outcome {
        let &Type::Float(kind) = ty.scalar() else { return Ok(datum.clone()) };
        if let Datum::Members(lanes) = datum {
            return lanes.iter().map(|lane| self.flushed(lane, ty, side)).collect();
        }
        over_choices(std::slice::from_ref(datum), |value| {
            let class = float::class(&value[0], kind)?;
            let running = self.frames.last().filter(|_| matches!(class, NEGATIVE_DENORMAL | POSITIVE_DENORMAL));
            let function = running.and_then(|frame| self.module.globals[frame.function].as_function());
            Ok(match function.map(|function| side(self.module.denormal_mode(function, kind))) {
                Some(Denormals::PreserveSign) => {
                    Datum::Bits(u128::from(class == NEGATIVE_DENORMAL) << (kind.bits() - 1))
                }
                Some(Denormals::PositiveZero) => Datum::Bits(0),
                _ => value[0].clone(),
            })
        })
    }
}
