//! Named numbers.

use super::names::{self, Namer};
use super::types;
use port_model::{Artifact, Number, Scalar};
use proc_macro2::{Literal, TokenStream};
use quote::quote;

pub(super) fn generate(artifact: &Artifact) -> TokenStream {
    let constants: Vec<_> = artifact.fixed_constants().collect();
    let idents = Namer::new(&[]).all(constants.iter().map(|constant| constant.name.as_str()));
    let items = constants.iter().zip(idents).map(|(constant, ident)| {
        let place = names::declared_at(constant.location.as_ref());
        let doc = format!("The source's `{}`.{place}", names::text(&ident));
        let (ty, value) = number(constant.value);
        quote!(#[doc = #doc] pub const #ident: #ty = #value;)
    });
    items.collect()
}

/// The type and the value of a number. A `Bool` is a real `bool` here.
pub(crate) fn number(Number { scalar, bits }: Number) -> (TokenStream, TokenStream) {
    let ty = types::scalar(scalar);
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
    let spare = 64_u64.saturating_sub(8 * scalar.size());
    let value = match scalar {
        Scalar::Bool => {
            return (
                quote!(::core::primitive::bool),
                quote::ToTokens::into_token_stream(bits != 0),
            );
        }
        Scalar::F32 if single.is_finite() => Literal::f32_unsuffixed(single),
        Scalar::F64 if double.is_finite() => Literal::f64_unsuffixed(double),
        Scalar::F16 | Scalar::F32 | Scalar::F64 => {
            let bits = Literal::u64_unsuffixed(bits);
            return (ty.clone(), quote!(#ty::from_bits(#bits)));
        }
        _ if scalar.is_signed() => Literal::i64_unsuffixed((bits << spare).cast_signed() >> spare),
        _ => Literal::u64_unsuffixed(bits),
    };
    (ty, quote!(#value))
}
