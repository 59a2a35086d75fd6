//! Files and fat binaries, through the loads that take no options.

use super::*;

const PTX: &str =
    ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry work()\n{\nret;\n}\n";
const FOR_SM_90: &str = "--image3=kind=ptx,sm=90,file=bare.ptx";

struct Loader {
    sandbox: Sandbox,
    program: String,
}

impl Loader {
    fn new(ptx: &str) -> Self {
        let sandbox = Sandbox::new();
        std::fs::write(sandbox.path("bare.ptx"), ptx).unwrap();
        let program = sandbox.compile("compilers/load.c", &[]);
        Self { sandbox, program }
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.sandbox.path(name)).unwrap()
    }

    /// Writes `own.fatbin` with NVIDIA's tool.
    fn pack(&self, words: &[&str]) -> Vec<u8> {
        let mut packer = self.sandbox.command("fatbinary");
        packer.args(["-64", "--create=own.fatbin"]).args(words);
        packer.succeeds();
        self.read("own.fatbin")
    }

    fn record(&self, way: &str, name: &str) -> Command {
        std::fs::remove_dir_all(self.sandbox.path("profile")).ok();
        let mut command = self.sandbox.record(&[&self.program, way, name]);
        command.env("STANDIN_LAST_IMAGE", "given");
        command
    }

    /// What the driver is given in the end.
    fn given(&self, way: &str, name: &str) -> Vec<u8> {
        self.record(way, name).succeeds();
        self.read("given")
    }

    #[track_caller]
    fn assert_has_ptx_lines(&self) {
        let report = self.sandbox.report(&[]);
        let line = &report.kernel("work")["lines"][0];
        assert_eq!((&line["line"], &line["text"]), (&6.into(), &"ret;".into()));
    }
}

#[test]
fn a_ptx_file_gets_lines_and_stays_as_it_is() {
    let loader = Loader::new(PTX);
    loader.record("file", "bare.ptx").succeeds();
    loader.assert_has_ptx_lines();
    assert_eq!(loader.read("bare.ptx"), PTX.as_bytes());
    let mut off = loader.record("file", "bare.ptx");
    off.env("GPUPROF_JIT_INFO", "off").succeeds();
    assert_eq!(loader.read("given"), PTX.as_bytes());
}

#[test]
fn a_file_that_is_missing_or_bad_fails_with_its_own_error() {
    let loader = Loader::new(&format!("{PTX}STANDIN_INVALID_PTX"));
    for (name, status) in [("bare.ptx", 218), ("missing.ptx", 301 % 256)] {
        let ran = loader.record("file", name).run();
        assert_eq!(ran.status.code(), Some(status));
    }
}

#[test]
fn a_pipe_and_a_limit_on_file_sizes_cost_only_the_lines() {
    let loader = Loader::new(&format!("{PTX}{}", "\n".repeat(4 << 20)));
    for script in [
        "cat bare.ptx | ./load file /dev/stdin",
        "ulimit -f 2048; ./load file bare.ptx",
    ] {
        std::fs::remove_dir_all(loader.sandbox.path("profile")).ok();
        loader.sandbox.record(&["sh", "-c", script]).succeeds();
        let report = loader.sandbox.report(&[]);
        assert_eq!(report.kernel("work")["line_kind"], "none", "{script}");
    }
}

#[test]
#[ignore = "needs fatbinary: run tests/run-heavy"]
fn a_copy_that_is_refused_gives_way_to_the_original() {
    let loader = Loader::new(&format!("{PTX}.global .u8 STANDIN_FAILS_WITH_LINES;\n"));
    loader.pack(&["--compress=false", FOR_SM_90]);
    for (way, name) in [
        ("file", "bare.ptx"),
        ("data", "own.fatbin"),
        ("fat", "own.fatbin"),
    ] {
        assert_eq!(loader.given(way, name), loader.read(name));
        let report = loader.sandbox.report(&[]);
        assert!(report.has_note("jit_refused") && report.launches("work") == 1);
    }
}

#[test]
#[ignore = "needs fatbinary: run tests/run-heavy"]
fn a_fat_binary_of_ptx_gets_lines_however_it_is_loaded() {
    let loader = Loader::new(PTX);
    loader.pack(&["--compress=false", FOR_SM_90]);
    for way in ["file", "data", "fat", "wrapped"] {
        loader.record(way, "own.fatbin").succeeds();
        loader.assert_has_ptx_lines();
    }
}

#[test]
#[ignore = "needs fatbinary: run tests/run-heavy"]
fn the_copy_is_what_nvidias_tool_writes_for_line_info() {
    let loader = Loader::new(&bare_ptx());
    let second = FOR_SM_90.replace("90", "120");
    for (own, packing) in [
        ("", vec!["--compress=false"]),
        ("", vec!["--compress-mode=speed", "--ident=a name"]),
        ("-O2 -m64", vec!["--compress-mode=size", &second]),
        ("-maxrregcount=40", vec!["--ident=eight.cu"]),
    ] {
        let pack = |options: &str| {
            let options = format!("--cmdline={}", options.trim());
            loader.pack(&[&[&*options], &packing[..], &[FOR_SM_90]].concat())
        };
        let wanted = pack(&format!("{own} --generate-line-info"));
        assert!(pack(own) != wanted);
        assert!(loader.given("data", "own.fatbin") == wanted, "{packing:?}");
    }
}

#[test]
#[ignore = "needs fatbinary and nvlink: run tests/run-heavy"]
fn the_real_compiler_gives_the_copy_lines_and_the_same_machine_code() {
    let loader = Loader::new(&bare_ptx());
    loader.pack(&["--device-c", FOR_SM_90]);
    let given = loader.given("fat", "own.fatbin");
    std::fs::write(loader.sandbox.path("given.fatbin"), given).unwrap();
    let [plain, ours] = ["own.fatbin", "given.fatbin"].map(|image| {
        let mut linker = loader.sandbox.command("nvlink");
        linker
            .args(["-arch=sm_90", image, "-o", "out.cubin"])
            .succeeds();
        Cubin(loader.read("out.cubin"))
    });
    ours.assert_is_with_lines(&plain);
}

#[test]
#[ignore = "needs fatbinary and ptxas: run tests/run-heavy"]
fn machine_code_and_the_programs_own_debug_info_are_left_alone() {
    let loader = Loader::new(PTX);
    let mut assembler = loader.sandbox.command("ptxas");
    assembler.args(["-arch=sm_90", "bare.ptx", "-o", "own.cubin"]);
    assembler.succeeds();
    assert!(loader.given("file", "own.cubin") == loader.read("own.cubin"));
    for more in ["--image3=kind=elf,sm=90,file=own.cubin", "--cmdline= -g "] {
        let own = loader.pack(&[more, FOR_SM_90]);
        for way in ["file", "data"] {
            assert!(loader.given(way, "own.fatbin") == own, "{more} {way}");
        }
    }
}
