//! What a function's `denormal-fp-math` attributes say of the floating-point environment that it runs in.

use super::{Family, FloatKind, Function, Module, Op, Signature};

/// What arithmetic makes of a denormal number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Denormals {
    Ieee,
    /// A zero of the same sign.
    PreserveSign,
    PositiveZero,
    /// Any of these, as the program sets it.
    Dynamic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DenormalMode {
    pub results: Denormals,
    pub operands: Denormals,
}

impl DenormalMode {
    const IEEE: Self = Self { results: Denormals::Ieee, operands: Denormals::Ieee };

    fn parse(text: &str) -> Self {
        let named = |name| match name {
            "" | "ieee" => Denormals::Ieee,
            "preserve-sign" => Denormals::PreserveSign,
            "positive-zero" => Denormals::PositiveZero,
            _ => Denormals::Dynamic,
        };
        let (results, operands) = text.split_once(',').unwrap_or((text, text));
        Self { results: named(results), operands: named(operands) }
    }
}

impl Module {
    pub(crate) fn denormal_mode(&self, function: &Function, kind: FloatKind) -> DenormalMode {
        let value = |wanted| self.pairs(&function.attributes).find(|&(name, _)| name == wanted).map(|(_, value)| value);
        let own = (kind == FloatKind::Float).then(|| value("denormal-fp-math-f32")).flatten();
        own.or_else(|| value("denormal-fp-math")).map_or(DenormalMode::IEEE, DenormalMode::parse)
    }

    /// Whether a function's arithmetic may take a denormal of some type for zero.
    pub(crate) fn flushes_denormals(&self, function: &Function) -> bool {
        [FloatKind::Float, FloatKind::Double]
            .iter()
            .any(|&kind| self.denormal_mode(function, kind) != DenormalMode::IEEE)
    }
}

impl Op {
    /// Whether the result depends on the denormal mode. Operations on the sign only copy bits, and a conversion to or
    /// from an integer gives the same in every mode.
    pub(crate) fn heeds_denormal_mode(self) -> bool {
        !matches!(self, Self::FNeg | Self::FAbs | Self::CopySign)
            && matches!(
                self.signature(),
                Signature::Same(Family::Float, _)
                    | Signature::Test(Family::Float)
                    | Signature::Convert(Family::Float, Family::Float)
            )
    }
}
