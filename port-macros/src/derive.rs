//! `#[derive(Layout)]`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Attribute, Data, DeriveInput, Error, Fields, LitStr, Type, parse_quote};

pub(crate) fn expand(input: TokenStream) -> syn::Result<TokenStream> {
    let mut input: DeriveInput = syn::parse2(input)?;
    let Data::Struct(data) = &input.data else {
        return Err(Error::new(input.ident.span(), "`Layout` can be derived only for a struct"));
    };
    let members = members(&data.fields)?;
    let kernel_types: Vec<Type> = options(&input.attrs, "matches")?;
    if !kernel_types.is_empty() && !input.generics.params.is_empty() {
        return Err(Error::new(
            input.generics.span(),
            "a generic struct has no one layout to match",
        ));
    }
    let checks: Vec<TokenStream> =
        kernel_types.iter().map(|kernel| matching(&input, &data.fields, kernel)).collect();

    for parameter in input.generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(::port_rt::Layout));
    }
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    let (ident, name) = (&input.ident, input.ident.unraw().to_string());
    Ok(quote! {
        impl #generics ::port_rt::Layout for #ident #arguments #bounds {
            const SHAPE: &'static ::port_rt::Shape =
                &::port_rt::Shape::record::<Self>(#name, &[#(#members),*]);
        }
        #(#checks)*
    })
}

fn members(fields: &Fields) -> syn::Result<Vec<TokenStream>> {
    let describe = |(field, member): (&syn::Field, syn::Member)| {
        let name = match (options::<LitStr>(&field.attrs, "rename")?.last(), &field.ident) {
            (Some(renamed), _) => renamed.value(),
            (None, Some(ident)) => ident.unraw().to_string(),
            (None, None) => member.to_token_stream().to_string(),
        };
        let ty = &field.ty;
        let shape = quote_spanned!(ty.span()=> <#ty as ::port_rt::Layout>::SHAPE);
        Ok(quote! {
            ::port_rt::support::Member::new(#name, ::core::mem::offset_of!(Self, #member), #shape)
        })
    };
    fields.iter().zip(fields.members()).map(describe).collect()
}

/// One constant for each fault, so that rustc reports them all, each on its own field.
fn matching(input: &DeriveInput, fields: &Fields, kernel: &Type) -> TokenStream {
    let ident = &input.ident;
    let check = |span: Span, question: TokenStream| {
        let report = quote_spanned!(span=> ::core::panic!("{}", fault.as_str()));
        quote! {
            const _: () = {
                let pair = ::port_rt::support::Pair::of::<#ident, #kernel>();
                if let ::core::option::Option::Some(fault) = pair.#question { #report }
            };
        }
    };
    let field_checks = fields.iter().enumerate().map(|(index, field)| {
        let span = field.ident.as_ref().map_or_else(|| field.ty.span(), syn::Ident::span);
        check(span, quote!(field(#index)))
    });
    let struct_checks = [quote!(missing()), quote!(size())].map(|it| check(ident.span(), it));
    // `for<'a>` defers the bound, so that a struct which is not `Pod` is still checked.
    let is_pod = quote!(where for<'a> #ident: ::port_rt::bytemuck::Pod);
    quote! {
        #(#field_checks)*
        #(#struct_checks)*
        // A hand-written `Layout` can say anything, and memory safety rests on the size.
        const _: () = ::core::assert!(
            ::port_rt::support::Pair::of::<#ident, #kernel>().size().is_some()
                || ::core::mem::size_of::<#ident>() == ::core::mem::size_of::<#kernel>(),
            "the two types differ in size, whatever their `Layout` says",
        );
        // SAFETY: the constants above have compared the two layouts.
        unsafe impl ::port_rt::Matches<#kernel> for #ident #is_pod {}
        impl ::port_rt::PassesFor<#kernel> for #ident #is_pod {
            fn bytes(&self) -> ::std::borrow::Cow<'_, [::core::primitive::u8]> {
                ::port_rt::bytemuck::bytes_of::<#ident>(self).into()
            }
        }
        impl ::port_rt::PassesFor<#kernel> for &#ident #is_pod {
            fn bytes(&self) -> ::std::borrow::Cow<'_, [::core::primitive::u8]> {
                ::port_rt::bytemuck::bytes_of::<#ident>(self).into()
            }
        }
    }
}

/// The values of `#[port(key = value)]`, the only key that may stand here.
fn options<T: syn::parse::Parse>(attributes: &[Attribute], key: &str) -> syn::Result<Vec<T>> {
    let mut values = Vec::new();
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("port")) {
        attribute.parse_nested_meta(|option| {
            if !option.path.is_ident(key) {
                return Err(option.error(format!("expected `{key} = ..`")));
            }
            values.push(option.value()?.parse()?);
            Ok(())
        })?;
    }
    Ok(values)
}
