//! Rules of SPIR-V and of Vulkan that only modules from other compilers put to the test.

use hlsl_tests::{Frontend::Builtin, Project, assemble, bytes_of, disassemble};
use port_model::ParameterKind;

const COMPUTE: &str =
    "OpEntryPoint GLCompute %main \"main\"\nOpExecutionMode %main LocalSize 1 1 1";
const BUFFER: &str = "OpName %v \"v\"\nOpDecorate %block Block\nOpMemberDecorate %block 0 Offset 0";

/// The sections of a module with one function, `%main`.
#[derive(Default)]
struct Text<'a> {
    capabilities: &'a str,
    /// Entry points, names and decorations.
    head: &'a str,
    globals: &'a str,
    code: &'a str,
}

impl Text<'_> {
    fn assemble(&self) -> Vec<u8> {
        let Self { capabilities, head, globals, code } = self;
        let text = format!(
            "OpCapability Shader\nOpCapability Linkage\n{capabilities}
            OpMemoryModel Logical GLSL450\n{head}
            %void = OpTypeVoid\n%function = OpTypeFunction %void\n%uint = OpTypeInt 32 0
            %float = OpTypeFloat 32\n%subgroup = OpConstant %uint 3\n{globals}
            %main = OpFunction %void None %function\n%start = OpLabel\n{code}\nOpReturn\nOpFunctionEnd"
        );
        assemble(text.as_bytes())
    }

    fn project(&self) -> Project {
        Project::new(Builtin).file("a.spv", self.assemble())
    }
}

fn linked(project: &Project) -> String {
    disassemble(&project.build().spirv("main").unwrap())
}

/// The linker's output for a valid kernel, before `spirv-opt` drops the values that nothing uses.
fn unoptimised(project: &Project) -> String {
    project.build();
    let modules = project.unlinked();
    let modules: Vec<_> = modules.iter().map(Vec::as_slice).collect();
    disassemble(&port_build::spirv::link(&modules).unwrap())
}

fn words_of(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// The globals of [`BUFFER`], after `types`, for a buffer that holds one `ty`.
fn buffer_of(ty: &str, types: &str) -> String {
    format!(
        "{types}\n%block = OpTypeStruct {ty}\n%whole = OpTypePointer StorageBuffer %block
        %part = OpTypePointer StorageBuffer {ty}\n%zero = OpConstant %uint 0
        %v = OpVariable %whole StorageBuffer"
    )
}

/// A library that defines `f`.
fn library(linkage: &str, head: &str, globals: &str, code: &str) -> Vec<u8> {
    let head = &format!("OpDecorate %main LinkageAttributes \"f\" {linkage}\n{head}");
    Text { capabilities: "OpExtension \"SPV_KHR_linkonce_odr\"", head, globals, code }.assemble()
}

/// An entry point that calls `f`.
fn caller(head: &str, globals: &str, code: &str) -> Project {
    let head = &format!("{COMPUTE}\nOpDecorate %f LinkageAttributes \"f\" Import\n{head}");
    let globals = &format!("{globals}\n%f = OpFunction %void None %function\nOpFunctionEnd");
    let code = &format!("{code}\n%call = OpFunctionCall %void %f");
    Text { head, globals, code, ..Text::default() }.project()
}

#[test]
fn a_subgroup_barrier_keeps_its_capability() {
    let text = Text {
        capabilities: "OpCapability GroupNonUniform",
        head: COMPUTE,
        globals: "%semantics = OpConstant %uint 264",
        code: "OpControlBarrier %subgroup %subgroup %semantics",
    };
    assert!(linked(&text.project()).contains("OpCapability GroupNonUniform"));
}

#[test]
fn only_link_once_functions_may_repeat() {
    let pair = |first, second| {
        let project = caller("", "", "").file("b.spv", library(first, "", "", ""));
        project.file("c.spv", library(second, "", "", ""))
    };
    assert!(!linked(&pair("LinkOnceODR", "LinkOnceODR")).contains("OpExtension"));
    pair("Export", "LinkOnceODR").assert_fails(&["defined twice", "b.spv", "c.spv"]);
    pair("LinkOnceODR", "Export").assert_fails(&["defined twice", "b.spv", "c.spv"]);
}

#[test]
fn a_decoration_of_a_local_value_keeps_its_id() {
    let library = library(
        "Export",
        "OpDecorateId %sum UniformId %subgroup",
        "%one = OpConstant %uint 1",
        "%sum = OpIAdd %uint %one %one",
    );
    assert!(unoptimised(&caller("", "", "").file("b.spv", library)).contains("UniformId %uint_3"));
}

#[test]
fn decoration_groups_and_types_decorated_by_id_are_refused() {
    for (decoration, cause) in [
        ("%group = OpDecorationGroup", "OpDecorationGroup"),
        ("OpDecorateId %uint AlignmentId %subgroup", "OpDecorateId on a type"),
    ] {
        let head = &format!("{COMPUTE}\n{decoration}");
        Text { head, ..Text::default() }.project().assert_fails(&["a.spv", cause]);
    }
}

#[test]
fn outputs_that_no_code_sets_stay() {
    let text = Text {
        head: "OpEntryPoint Vertex %main \"main\" %outputs %size\nOpMemberName %block 1 \"fog\"
            OpDecorate %size BuiltIn PointSize\nOpDecorate %block Block
            OpMemberDecorate %block 0 Location 2\nOpMemberDecorate %block 1 Location 5",
        globals: "%block = OpTypeStruct %uint %float\n%whole = OpTypePointer Output %block
            %outputs = OpVariable %whole Output\n%two = OpConstant %float 2
            %single = OpTypePointer Output %float\n%size = OpVariable %single Output %two",
        ..Text::default()
    };
    let artifact = text.project().build();
    assert!(disassemble(&artifact.spirv("main").unwrap()).contains("PointSize"));
    let outputs = &artifact.interface.entry_points[0].outputs;
    let outputs: Vec<_> = outputs.iter().map(|it| (it.name.as_str(), it.location)).collect();
    assert_eq!(outputs, [("member0", 2), ("fog", 5)]);
}

#[test]
fn a_built_in_has_one_variable() {
    let head = "OpDecorate %index BuiltIn LocalInvocationIndex";
    let globals = |ty| {
        format!(
            "%int = OpTypeInt 32 1\n%input = OpTypePointer Input {ty}\n%index = OpVariable %input Input"
        )
    };
    let code = |ty| format!("%value = OpLoad {ty} %index");
    let project = |ty| {
        caller(head, &globals("%uint"), &code("%uint"))
            .file("b.spv", library("Export", head, &globals(ty), &code(ty)))
    };
    assert_eq!(unoptimised(&project("%uint")).matches("BuiltIn").count(), 1);
    project("%int").assert_fails(&["`LocalInvocationIndex`", "a.spv", "b.spv"]);
}

#[test]
fn a_promise_about_a_buffer_holds_only_if_each_file_makes_it() {
    let head = |promises: &[&str]| {
        let promises: String = promises.iter().map(|it| format!("OpDecorate %v {it}\n")).collect();
        format!("{BUFFER}\n{promises}")
    };
    let globals = &buffer_of("%uint", "");
    let (read, write) = (
        "%at = OpAccessChain %part %v %zero\n%value = OpLoad %uint %at",
        "%at = OpAccessChain %part %v %zero\nOpStore %at %zero",
    );
    let pair = |promises, code| {
        caller(&head(&["NonWritable", "Restrict"]), globals, read)
            .file("b.spv", library("Export", &head(promises), globals, code))
    };
    let text = linked(&pair(&["NonReadable", "Aliased"], write));
    let promises = ["NonWritable", "NonReadable", "Restrict", "Aliased"];
    assert_eq!(promises.map(|it| text.contains(it)), [false, false, false, true], "{text}");
    assert!(linked(&pair(&["NonWritable"], read)).contains("NonWritable"));
}

#[test]
fn a_copy_between_types_that_become_one_stays_valid() {
    let text = Text {
        head: COMPUTE,
        globals: "%first = OpTypeStruct %uint\n%second = OpTypeStruct %uint
            %value = OpConstantComposite %first %subgroup",
        code: "%copy = OpCopyLogical %second %value",
        ..Text::default()
    };
    assert!(unoptimised(&text.project()).contains("OpCopyObject"));
}

#[test]
fn a_pointers_stride_pads_no_struct() {
    // A pointer's first operand is its class, which may equal the id of any type.
    for spare in 0..12 {
        let strings: String = (0..spare).map(|n| format!("%s{n} = OpString \"\"\n")).collect();
        let text = Text {
            capabilities: "OpCapability VariablePointers",
            head: &format!(
                "{COMPUTE}\n{strings}{BUFFER}\nOpMemberDecorate %item 0 Offset 0\nOpDecorate %part ArrayStride 64"
            ),
            globals: &buffer_of("%item", "%item = OpTypeStruct %uint"),
            code: "%at = OpAccessChain %part %v %zero",
        };
        let interface = port_build::inspect(&text.assemble()).unwrap();
        let ParameterKind::Buffer(element, _) = &interface.entry_points[0].parameters[0].kind
        else {
            panic!("{interface:?}");
        };
        assert_eq!(element.stride, 4, "after {spare} other ids");
    }
}

#[test]
fn a_float_of_another_encoding_is_not_taken_for_a_half() {
    let text = Text {
        capabilities: "OpCapability Float16",
        head: &format!("{COMPUTE}\n{BUFFER}"),
        globals: &buffer_of("%half", "%half = OpTypeFloat 16"),
        code: "%at = OpAccessChain %part %v %zero",
    };
    // Older assemblers lack `BFloat16KHR`, which is a last operand of zero.
    let mut words = words_of(&text.assemble());
    let at = words.windows(3).position(|it| it[0] == 3 << 16 | 22 && it[2] == 16).unwrap();
    words[at] += 1 << 16;
    words.insert(at + 3, 0);
    Project::new(Builtin).file("a.spv", bytes_of(&words)).assert_fails(&["`v`", "BFloat16KHR"]);
}

#[test]
fn entry_points_of_one_function_give_its_modes_once() {
    let head = &format!("OpEntryPoint GLCompute %main \"other\"\n{COMPUTE}");
    let words = words_of(&Text { head, ..Text::default() }.assemble());
    let text = disassemble(&port_build::spirv::link(&[&words]).unwrap());
    assert_eq!(text.matches("OpExecutionMode").count(), 1, "{text}");
}

#[test]
fn an_interface_must_fit_one_instruction() {
    let each = |line: fn(u32) -> String| (0..33_000).map(line).collect::<String>();
    let variables = each(|n| format!("%v{n} = OpVariable %private Private\n"));
    let globals = format!("%private = OpTypePointer Private %uint\n{variables}");
    let code = each(|n| format!("OpStore %v{n} %subgroup\n"));
    caller("", &globals, &code)
        .file("b.spv", library("Export", "", &globals, &code))
        .assert_fails(&["`main` uses more than the 65530 variables", "a.spv"]);
}

#[test]
fn two_names_for_one_written_resource_are_aliased() {
    for (ty, index) in [("RWStructuredBuffer<float>", "0"), ("RWTexture2D<float>", "uint2(0, 0)")] {
        let source = format!(
            "[[vk::binding(0)]] {ty} a;\n[[vk::binding(0)]] {ty} b;
            [numthreads(1, 1, 1)] void main() {{ a[{index}] = 1; b[{index}] = b[{index}] + 1; }}"
        );
        let text = linked(&Project::new(Builtin).file("a.hlsl", source));
        assert_eq!(text.matches("Aliased").count(), 2, "{text}");
    }
}
