//! eBPF in the running kernel.
#![cfg(target_os = "linux")]

/// Declares tests that need root, and may use `?`.
macro_rules! privileged {
    ($(fn $name:ident() $body:block)*) => {$(
        #[test]
        fn $name() -> Result<(), Box<dyn std::error::Error>> {
            if test_support::linux::privileged() $body
            Ok(())
        }
    )*};
}

mod attach;
mod exact;
mod libbpf;
mod loading;
mod maps;
mod records;

const PACKET: &[u8] = &[0; 60];
