//! eBPF in the running kernel.
#![cfg(target_os = "linux")]

/// Declares tests that need root, and may use `?`.
macro_rules! privileged {
    ($(fn $name:ident() $body:block)*) => {$(
        #[test]
        fn $name() -> Result<(), Box<dyn std::error::Error>> {
            let _turn = crate::TURN.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
            if test_support::linux::privileged() $body
            Ok(())
        }
    )*};
}

/// Declares tests that hook the whole kernel. `machines` runs them.
macro_rules! in_guest {
    ($(fn $name:ident() $body:block)*) => {$(
        #[test]
        #[ignore = "it runs under QEMU"]
        fn $name() -> Result<(), Box<dyn std::error::Error>> {
            assert!(crate::is_guest(), "this test is only for a virtual machine");
            $body
            Ok(())
        }
    )*};
}

mod attach;
mod deployments;
mod exact;
mod externs;
mod guest;
mod hooks;
mod loading;
#[cfg(target_arch = "x86_64")]
mod machines;
mod maps;
mod more_maps;
mod records;

/// Tests take turns: until its `exec`, one's child process would keep another's dropped link attached.
static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());

fn is_guest() -> bool {
    std::env::var_os("PORT_TEST_GUEST").is_some()
}

const PACKET: &[u8] = &[0; 60];
