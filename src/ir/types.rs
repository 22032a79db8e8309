//! Types. They are plain values, with no context to intern them in, so that functions compile in parallel.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum FloatKind {
    Half,
    BFloat,
    Float,
    Double,
    X86Fp80,
    Fp128,
    PpcFp128,
}

impl FloatKind {
    pub fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double => 64,
            Self::X86Fp80 => 80,
            Self::Fp128 | Self::PpcFp128 => 128,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Void,
    Int(u32),
    Float(FloatKind),
    /// A pointer into an address space. The reader turns typed pointers into these.
    Ptr(u32),
    Vector(Arc<VectorType>),
    Array(Arc<ArrayType>),
    Struct(Arc<StructType>),
    Named(Arc<NamedType>),
    Function(Arc<FunctionType>),
    /// `label`, `metadata`, `token`, `x86_amx` or `target(...)`, by its spelling.
    Other(Arc<String>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct VectorType {
    pub element: Type,
    pub lanes: u32,
    pub scalable: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ArrayType {
    pub element: Type,
    pub len: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct StructType {
    pub fields: Vec<Type>,
    pub packed: bool,
}

/// A struct that is known by its name. The body is set once its definition is read, and never if it is opaque.
#[derive(Debug)]
pub(crate) struct NamedType {
    /// As it is spelled after the `%`, with quotes if it needs them.
    pub name: String,
    pub body: OnceLock<StructType>,
}

impl PartialEq for NamedType {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for NamedType {}

impl Hash for NamedType {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FunctionType {
    pub result: Type,
    pub params: Vec<Type>,
    pub variadic: bool,
}

impl Type {
    pub const BOOL: Self = Self::Int(1);
    pub const PTR: Self = Self::Ptr(0);

    pub fn vector(element: Self, lanes: u32) -> Self {
        Self::Vector(Arc::new(VectorType { element, lanes, scalable: false }))
    }

    pub fn array(element: Self, len: u64) -> Self {
        Self::Array(Arc::new(ArrayType { element, len }))
    }

    pub fn structure(fields: Vec<Self>) -> Self {
        Self::Struct(Arc::new(StructType { fields, packed: false }))
    }

    /// The type of a vector's lanes, and of anything else the type itself.
    pub fn scalar(&self) -> &Self {
        match self {
            Self::Vector(vector) => &vector.element,
            _ => self,
        }
    }

    /// This type with `element` in each lane; for a scalar, `element` itself.
    pub fn with_scalar(&self, element: Self) -> Self {
        match self {
            Self::Vector(vector) => Self::Vector(Arc::new(VectorType { element, ..**vector })),
            _ => element,
        }
    }

    /// The type that `extractvalue` finds at these indices.
    pub fn member_at(&self, path: &[u32]) -> Option<&Self> {
        path.iter().try_fold(self, |ty, &index| match ty {
            Self::Array(array) if u64::from(index) < array.len => Some(&array.element),
            _ => ty.as_struct()?.fields.get(index as usize),
        })
    }

    /// Whether this is the [`Type::Other`] with this spelling.
    pub fn is(&self, spelling: &str) -> bool {
        matches!(self, Self::Other(own) if **own == spelling)
    }

    pub fn has_vector(&self) -> bool {
        match self {
            Self::Vector(_) => true,
            Self::Array(array) => array.element.has_vector(),
            _ => self.as_struct().is_some_and(|body| body.fields.iter().any(Self::has_vector)),
        }
    }

    /// The fields of a literal or named struct.
    pub fn as_struct(&self) -> Option<&StructType> {
        match self {
            Self::Struct(body) => Some(body),
            Self::Named(named) => named.body.get(),
            _ => None,
        }
    }

    /// The type of a struct's field, an array's element or a vector's lane.
    pub fn member(&self, index: u64) -> Option<&Self> {
        match self {
            Self::Array(array) => Some(&array.element),
            Self::Vector(vector) => Some(&vector.element),
            _ => self.as_struct()?.fields.get(usize::try_from(index).ok()?),
        }
    }
}

impl FunctionType {
    /// Whether a call may pass arguments of these types.
    pub fn accepts<'a>(&self, mut args: impl Iterator<Item = &'a Type>) -> bool {
        self.params.iter().all(|param| args.next() == Some(param)) && (self.variadic || args.next().is_none())
    }
}
