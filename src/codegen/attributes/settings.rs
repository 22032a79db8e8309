//! What a function's attributes ask for on any target.

use super::triple::GuardHome;
use super::{Calls, Unit, is_off};
use crate::ir::GlobalId;
use crate::support::arena::OrderedMap;
use crate::support::diagnostic::{Error, Result};

/// The least size of a guard page.
const PAGE_BYTES: u32 = 4096;
/// LLVM's default for `"stack-protector-buffer-size"`.
const BUFFER_BYTES: u64 = 8;

#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub objective: Objective,
    pub frame_pointer: FramePointer,
    /// Where the function sets no frame pointer, the register still holds its caller's.
    pub reserves_frame_pointer: bool,
    /// It has no prologue and no epilogue.
    pub is_naked: bool,
    pub avoids_red_zone: bool,
    /// The stack may grow by only this many bytes before it is touched.
    pub probe_interval: Option<u32>,
    pub protector: Option<(Protector, Guard)>,
    /// The alignment that callers give the stack, and that callees expect, where those are not the convention's.
    pub incoming_stack_align: Option<u64>,
    pub outgoing_stack_align: Option<u64>,
    pub avoids_jump_tables: bool,
    pub avoids_tail_calls: bool,
    /// Float registers hold only what the IR says is a float or a vector.
    pub avoids_implicit_floats: bool,
    /// No two calls become one, and none becomes two.
    pub keeps_calls_apart: bool,
    /// The return address is signed even where it never leaves its register.
    pub signs_leaves: bool,
    /// No indirect call leads to it, or none that is checked.
    pub omits_landing_pad: bool,
    /// A word of its inline assembly may stand for any number of instructions.
    pub may_use_macros: bool,
}

/// What code is chosen for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Objective {
    #[default]
    Speed,
    /// `optsize`: few bytes, unless that is very slow.
    Size,
    /// `minsize`.
    LeastSize,
}

/// Which functions set a frame pointer, beside those that need one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum FramePointer {
    #[default]
    None,
    NonLeaf,
    All,
}

/// Which frames get a stack protector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Protector {
    /// `ssp`: those with an array of at least this many characters, or a dynamic `alloca`.
    Buffers(u64),
    /// `sspstrong`: those with any array, or with a variable whose address is taken.
    Strong,
    /// `sspreq`.
    Always,
}

/// Where the stack protector's guard value is.
#[derive(Clone, Debug)]
pub(crate) struct Guard {
    /// Whether it is in the thread's control block, if the module says. Else it is there if the target has a place.
    pub is_per_thread: Option<bool>,
    pub offset: Option<i32>,
    pub symbol: Option<String>,
}

impl Settings {
    pub(super) fn new(unit: &Unit, id: GlobalId, attributes: &OrderedMap<&str, &str>, calls: &Calls) -> Result<Self> {
        let value = |name: &str| attributes.get(name).copied();
        let has = |name: &str| value(name).is_some_and(|value| !is_off(value));
        let attribute = |name: &str| number(name, value(name));
        let is_naked = has("naked");
        let policy = value("frame-pointer").unwrap_or("none");
        let frame_pointer = match policy {
            "all" => FramePointer::All,
            "non-leaf" | "non-leaf-no-reserve" => FramePointer::NonLeaf,
            "none" | "reserved" => FramePointer::None,
            _ => return Err(Error::new(format!("the attribute `frame-pointer={policy}` is not supported"))),
        };
        let probe_interval = match attribute("stack-probe-size")? {
            _ if !has("probe-stack") => None,
            Some(size) if size < PAGE_BYTES.into() => {
                return Err(Error::new(format!("a stack-probe-size below {PAGE_BYTES} is not supported")));
            }
            _ => Some(PAGE_BYTES),
        };
        let protector = match () {
            _ if is_naked => None,
            _ if has("sspreq") => Some(Protector::Always),
            _ if has("sspstrong") => Some(Protector::Strong),
            _ if has("ssp") => {
                Some(Protector::Buffers(attribute("stack-protector-buffer-size")?.unwrap_or(BUFFER_BYTES)))
            }
            _ => None,
        };
        let alignment = |name, value| match number::<u64>(name, value)? {
            None | Some(0) => Ok(None),
            Some(bytes) if bytes.is_power_of_two() && bytes <= PAGE_BYTES.into() => Ok(Some(bytes)),
            Some(bytes) => Err(Error::new(format!("an `{name}` of {bytes} is not supported"))),
        };
        let overridden = alignment("override-stack-alignment", unit.flag("override-stack-alignment"))?;
        let forced = alignment("alignstack", value("alignstack"))?;
        let has_pads = has("branch-target-enforcement") || unit.flag("cf-protection-branch").is_some();
        Ok(Self {
            objective: match () {
                _ if has("minsize") => Objective::LeastSize,
                _ if has("optsize") => Objective::Size,
                _ => Objective::Speed,
            },
            frame_pointer: if is_naked { FramePointer::None } else { frame_pointer },
            reserves_frame_pointer: matches!(policy, "all" | "non-leaf" | "reserved"),
            is_naked,
            avoids_red_zone: has("noredzone"),
            probe_interval,
            protector: protector.map(|protector| Guard::new(unit).map(|guard| (protector, guard))).transpose()?,
            incoming_stack_align: if forced.is_some() || has("stackrealign") { Some(1) } else { overridden },
            outgoing_stack_align: forced.max(overridden),
            avoids_jump_tables: has("no-jump-tables"),
            avoids_tail_calls: has("disable-tail-calls"),
            avoids_implicit_floats: has("noimplicitfloat"),
            keeps_calls_apart: calls.keeps_apart,
            signs_leaves: value("sign-return-address") == Some("all") && !is_naked,
            omits_landing_pad: has("nocf_check") || has_pads && !unit.may_be_called_indirectly(id),
            may_use_macros: calls.has_assembly && unit.defines_macros(),
        })
    }
}

impl Guard {
    fn new(unit: &Unit) -> Result<Self> {
        let is_per_thread = match (unit.flag("stack-protector-guard"), unit.triple.guard) {
            (Some(kind), _) => Some(kind != "global"),
            (None, GuardHome::Linux) => None,
            (None, GuardHome::Global) => Some(false),
            (None, GuardHome::Other) => {
                return Err(Error::new("a stack protector with the guard of this triple's system is not supported"));
            }
        };
        let offset = number("stack-protector-guard-offset", unit.flag("stack-protector-guard-offset"))?;
        Ok(Self { is_per_thread, offset, symbol: unit.flag("stack-protector-guard-symbol").map(String::from) })
    }
}

fn number<T: std::str::FromStr>(name: &str, value: Option<&str>) -> Result<Option<T>> {
    let parse = |value: &str| value.parse().map_err(|_| Error::new(format!("`{name}` is `{value}`, not a number")));
    value.map(parse).transpose()
}
