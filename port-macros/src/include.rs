//! `include_kernel!`: from names to artifacts.

use port_model::{Artifact, EXTENSION};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use std::path::{Path, PathBuf};
use std::{env, fs, io};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Error, LitStr, Token};

pub(crate) fn expand(input: TokenStream) -> syn::Result<TokenStream> {
    let names = Punctuated::<LitStr, Token![,]>::parse_terminated.parse2(input)?;
    if names.is_empty() {
        return Err(Error::new(Span::call_site(), "name a kernel: `include_kernel!(\"name\")`"));
    }
    let open = |name: &LitStr| open(&name.value()).map_err(|why| Error::new(name.span(), why));
    let artifacts: Vec<Artifact> = names.iter().map(open).collect::<syn::Result<_>>()?;
    let modules = port_codegen::modules(&artifacts)
        .map_err(|clash| Error::new(names[clash.kernel].span(), clash.message))?;
    // This tells compiler caches what the expansion depends on.
    let files = names.iter().map(|name| format!("/port/{}.{EXTENSION}", name.value()));
    Ok(quote! {
        #(const _: &[::core::primitive::u8] =
            ::core::include_bytes!(::core::concat!(::core::env!("OUT_DIR"), #files));)*
        #modules
    })
}

fn open(name: &str) -> Result<Artifact, String> {
    let remedy = format!("`port_build::Kernel::new({name:?}).file(..).compile()` in build.rs");
    let out_dir = env::var_os("OUT_DIR")
        .ok_or_else(|| format!("this package has no build script: call {remedy}"))?;
    let folder = PathBuf::from(out_dir).join("port");
    let known = kernels(&folder).unwrap_or_default();
    if !known.iter().any(|kernel| kernel == name) {
        return Err(match known.is_empty() {
            true => format!("build.rs built no kernel: call {remedy}"),
            false => {
                format!("there is no kernel `{name}`; build.rs built `{}`", known.join("`, `"))
            }
        });
    }
    let path = folder.join(format!("{name}.{EXTENSION}"));
    let read = || Ok::<_, Box<dyn std::error::Error>>(Artifact::from_bytes(&fs::read(&path)?)?);
    read().map_err(|error| format!("cannot read `{}`: {error}", path.display()))
}

fn kernels(folder: &Path) -> io::Result<Vec<String>> {
    let ending = format!(".{EXTENSION}");
    let name =
        |entry: fs::DirEntry| Some(entry.file_name().to_str()?.strip_suffix(&ending)?.into());
    let mut names: Vec<String> = fs::read_dir(folder)?.flatten().filter_map(name).collect();
    names.sort();
    Ok(names)
}
