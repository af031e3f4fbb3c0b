//! One compilation through glslang's C interface. The safe `glslang` crate cannot keep uncalled
//! functions, which is all that a library has.

use glslang_sys as sys;
use port_model::Stage;
use std::ffi::{CStr, CString, c_char};
use std::sync::Once;

pub(super) struct Job {
    /// Preprocessed HLSL.
    pub text: String,
    pub entry: String,
    pub stage: Stage,
}

/// Returns the module, which is empty on failure, and the log.
pub(super) fn compile(job: &Job) -> (Vec<u32>, String) {
    static INITIALISE: Once = Once::new();
    // SAFETY: it has no precondition, and runs before any other use of glslang.
    INITIALISE.call_once(|| unsafe { _ = sys::glslang_initialize_process() });
    let (Ok(text), Ok(entry)) = (CString::new(&*job.text), CString::new(&*job.entry)) else {
        return (Vec::new(), "the source has a null character".to_owned());
    };
    let limits = limits();
    let input = input(job, &text, &limits);
    let mut options = options();

    // SAFETY: `input` and all that it points to outlive the shader, which outlives the program.
    // Each step runs only if the one before succeeded, and results are copied before their owner
    // is deleted, once.
    unsafe {
        let shader = sys::glslang_shader_create(&input);
        let program = sys::glslang_program_create();
        sys::glslang_shader_set_entry_point(shader, entry.as_ptr());
        sys::glslang_shader_set_preprocessed_code(shader, text.as_ptr());
        let is_parsed = sys::glslang_shader_parse(shader, &input) != 0;
        let mut log = copy_text(sys::glslang_shader_get_info_log(shader));
        let mut words = Vec::new();
        if is_parsed {
            sys::glslang_program_add_shader(program, shader);
            if sys::glslang_program_link(program, input.messages.0) != 0 {
                sys::glslang_program_SPIRV_generate_with_options(
                    program,
                    input.stage,
                    &mut options,
                );
                words.resize(sys::glslang_program_SPIRV_get_size(program), 0);
                sys::glslang_program_SPIRV_get(program, words.as_mut_ptr());
            }
            log += &copy_text(sys::glslang_program_get_info_log(program));
            // The generator notes what it left out, and carries on.
            let omissions = copy_text(sys::glslang_program_SPIRV_get_messages(program));
            if omissions.contains("Missing functionality") || omissions.contains("error:") {
                (words, log) = (Vec::new(), omissions);
            }
        }
        sys::glslang_program_delete(program);
        sys::glslang_shader_delete(shader);
        (words, log)
    }
}

/// # Safety
///
/// `text` is null or a live C string.
unsafe fn copy_text(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: it is not null, so the caller vouches for it.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

fn input(job: &Job, text: &CStr, limits: &sys::glslang_resource_t) -> sys::glslang_input_t {
    use sys::glslang_messages_t as Messages;
    let rules = Messages::SPV_RULES
        | Messages::VULKAN_RULES
        | Messages::READ_HLSL
        | Messages::HLSL_LEGALIZATION;

    sys::glslang_input_t {
        language: sys::glslang_source_t::HLSL,
        stage: match job.stage {
            Stage::Vertex => sys::glslang_stage_t::Vertex,
            Stage::Fragment => sys::glslang_stage_t::Fragment,
            _ => sys::glslang_stage_t::Compute,
        },
        client: sys::glslang_client_t::Vulkan,
        client_version: sys::glslang_target_client_version_t::Vulkan1_1,
        target_language: sys::glslang_target_language_t::SPIRV,
        target_language_version: sys::glslang_target_language_version_t::SPIRV1_3,
        code: text.as_ptr(),
        default_version: 100,
        default_profile: sys::glslang_profile_t::None,
        force_default_version_and_profile: 0,
        forward_compatible: 0,
        // To glslang, a function that only an initialiser calls is uncalled too.
        messages: rules | Messages::KEEP_UNCALLED | Messages::CASCADING_ERRORS,
        resource: limits,
        callbacks: sys::glsl_include_callbacks_t {
            include_system: None,
            include_local: None,
            free_include_result: None,
        },
        callbacks_ctx: std::ptr::null_mut(),
    }
}

/// Limits are the device's business, and for HLSL glslang looks at hardly any.
fn limits() -> sys::glslang_resource_t {
    // SAFETY: the struct holds only integers and booleans, for which zero is valid.
    let mut limits: sys::glslang_resource_t = unsafe { std::mem::zeroed() };
    limits.limits = sys::glslang_limits_t::default();
    limits
}

fn options() -> sys::glslang_spv_options_t {
    // SAFETY: the struct holds only booleans and pointers that may be null.
    let nothing: sys::glslang_spv_options_t = unsafe { std::mem::zeroed() };
    sys::glslang_spv_options_t { generate_debug_info: true, disable_optimizer: true, ..nothing }
}
