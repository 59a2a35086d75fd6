//! `gpuprof gpu-tests`: hands over to the GPU tests, a program that the packages install too.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::Context;

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    /// Names of tests, and options such as --quick and --require-gpu; --help lists them all
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    arguments: Vec<OsString>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let gpuprof = std::env::current_exe()?;
    let runner = ["../libexec/gpuprof/gpu-tests", "gpu-tests"]
        .map(|place| gpuprof.with_file_name(place))
        .into_iter()
        .find(|path| path.is_file())
        .context(
            "the GPU tests are not installed beside this gpuprof. The wheel and the tarball have them; \
             with cargo, also install the packages gpu-tests, known and matrix-mul",
        )?;
    let error = Command::new(&runner)
        .args(args.arguments)
        .env("GPUPROF_BIN", &gpuprof)
        .exec();
    Err(error).with_context(|| format!("cannot run {}", runner.display()))
}
