//! Attributes and calling conventions.

use super::Parser;
use super::lexer::Token;
use crate::ir::{Attribute, Attributes};
use crate::support::diagnostic::Result;

/// LLVM's own limit, in bytes.
const MAX_ALIGN: u64 = 1 << 32;

fn takes_type(word: &str) -> bool {
    matches!(word, "byval" | "byref" | "sret" | "inalloca" | "preallocated" | "elementtype")
}

/// Only a list can tell an attribute from the type, value or instruction that follows it.
#[rustfmt::skip]
fn is_attribute(word: &str) -> bool {
    matches!(
        word,
        "align" | "alignstack" | "allocalign" | "allockind" | "allocptr" | "allocsize" | "alwaysinline" | "argmemonly"
        | "builtin" | "captures" | "cold" | "convergent" | "coro_elide_safe" | "coro_only_destroy_when_complete"
        | "dead_on_return" | "dead_on_unwind" | "dereferenceable" | "dereferenceable_or_null"
        | "disable_sanitizer_instrumentation" | "fn_ret_thunk_extern" | "hot" | "hybrid_patchable" | "immarg"
        | "inaccessiblemem_or_argmemonly" | "inaccessiblememonly" | "initializes" | "inlinehint" | "inreg"
        | "jumptable" | "memory" | "minsize" | "mustprogress" | "naked" | "nest" | "noalias" | "nobuiltin"
        | "nocallback" | "nocapture" | "nocf_check" | "nocreateundeforpoison" | "nodivergencesource" | "noduplicate"
        | "noext" | "nofpclass" | "nofree" | "noimplicitfloat" | "noinline" | "nomerge" | "nonlazybind" | "nonnull"
        | "nooutline" | "noprofile" | "norecurse" | "noredzone" | "noreturn" | "nosanitize_bounds"
        | "nosanitize_coverage" | "nosync" | "noundef" | "nounwind" | "null_pointer_is_valid" | "optdebug"
        | "optforfuzzing" | "optnone" | "optsize" | "presplitcoroutine" | "range" | "readnone" | "readonly"
        | "returned" | "returns_twice" | "safestack" | "sanitize_address" | "sanitize_alloc_token"
        | "sanitize_hwaddress" | "sanitize_memory" | "sanitize_memtag" | "sanitize_numerical_stability"
        | "sanitize_realtime" | "sanitize_realtime_blocking" | "sanitize_thread" | "sanitize_type" | "shadowcallstack"
        | "signext" | "skipprofile" | "speculatable" | "speculative_load_hardening" | "ssp" | "sspreq" | "sspstrong"
        | "strictfp" | "swiftasync" | "swifterror" | "swiftself" | "uwtable" | "vscale_range" | "willreturn"
        | "writable" | "writeonly" | "zeroext"
    )
}

impl Parser<'_> {
    pub(super) fn attributes(&mut self) -> Result<Attributes> {
        let mut attributes = Vec::new();
        loop {
            attributes.push(match self.token {
                Token::AttributeGroup => Attribute::Group(self.group_number()?),
                Token::Word if takes_type(self.text()) => {
                    Attribute::Typed(self.advance().into(), self.parenthesized(Self::any_type)?)
                }
                Token::Word if is_attribute(self.text()) => self.plain_attribute()?,
                Token::String => self.plain_attribute()?,
                _ => return Ok(Attributes(attributes)),
            });
        }
    }

    fn plain_attribute(&mut self) -> Result<Attribute> {
        let value = if self.token == Token::String { Token::String } else { Token::Integer };
        let name = self.advance();
        let start = self.start();
        let rest = if self.eat(Token::Equals) {
            format!("={}", self.expect(value)?).into()
        } else if name == "align" {
            let is_call = self.token == Token::OpenParen;
            return Ok(Attribute::Align(if is_call {
                self.parenthesized(Self::alignment)?
            } else {
                self.alignment()?
            }));
        } else if self.token == Token::OpenParen {
            self.skip_group()?;
            self.text_between(start, self.consumed)
        } else {
            Box::default()
        };
        Ok(Attribute::Plain(name.into(), rest))
    }

    fn group_number(&mut self) -> Result<u32> {
        let start = self.start();
        self.expect(Token::AttributeGroup)?[1..]
            .parse()
            .map_err(|_| self.error_since(start, "this number is too large"))
    }

    /// What follows the keyword `attributes`.
    pub(super) fn attribute_group(&mut self) -> Result<()> {
        let number = self.group_number()?;
        self.expect(Token::Equals)?;
        self.expect(Token::OpenBrace)?;
        let attributes = self.attributes()?;
        if !self.eat(Token::CloseBrace) {
            return Err(self.expected("an attribute or `}`"));
        }
        self.module.attribute_groups.entry(number).or_default().0.extend(attributes.0);
        Ok(())
    }

    /// The number after `align`.
    pub(super) fn alignment(&mut self) -> Result<u64> {
        let start = self.start();
        let bytes: u64 = self.number()?;
        if !bytes.is_power_of_two() || bytes > MAX_ALIGN {
            return Err(self.error_since(start, format!("an alignment is a power of two, up to {MAX_ALIGN}")));
        }
        Ok(bytes)
    }

    /// Nothing for C's.
    pub(super) fn convention(&mut self) -> Result<Option<Box<str>>> {
        let (word, start) = (self.word(), self.start());
        let is_convention = word.ends_with("cc")
            || ["cc", "ptx_", "spir_", "amdgpu_", "aarch64_"].iter().any(|prefix| word.starts_with(prefix));
        if !is_convention {
            return Ok(None);
        }
        self.advance();
        if word == "cc" {
            self.expect(Token::Integer)?;
        } else if self.token == Token::OpenParen {
            self.skip_group()?;
        }
        Ok(Some(self.text_between(start, self.consumed)).filter(|text| !matches!(&**text, "ccc" | "cc 0" | "cc0")))
    }
}
