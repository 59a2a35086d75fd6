//! The flags of `gpuprof record`, made from the table of recording options.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

use anyhow::{anyhow, bail};
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint, value_parser};
use gpuprof_record::job::RUN_VARIABLE;
use gpuprof_record::options::{Options, TABLE};

#[derive(Clone, Default)]
pub struct Args {
    /// The options given as flags, by the names of their variables.
    flags: BTreeMap<String, OsString>,
    pub command: Vec<OsString>,
}

impl Args {
    pub fn new(command: Vec<OsString>) -> Self {
        Self {
            flags: BTreeMap::new(),
            command,
        }
    }

    /// Sets the option of this name as its flag would. A switch takes `1`.
    pub fn with(mut self, name: &str, value: impl Into<OsString>) -> Self {
        let spec = TABLE
            .iter()
            .find(|spec| spec.name == name)
            .expect("the option is in the table");
        self.flags.insert(spec.variable(), value.into());
        self
    }

    /// Every option that is set, by flag or else by variable.
    pub fn variables(&self) -> BTreeMap<String, OsString> {
        // Inside another gpuprof, the output variable is that run's.
        let nested = std::env::var_os(RUN_VARIABLE).is_some();
        let specs = TABLE
            .iter()
            .filter(|spec| !(nested && spec.name == "output"));
        let inherited =
            specs.filter_map(|spec| Some((spec.variable(), std::env::var_os(spec.variable())?)));
        inherited.chain(self.flags.clone()).collect()
    }

    pub fn options(&self) -> anyhow::Result<Options> {
        for spec in TABLE {
            if let Some(value) = self.flags.get(&spec.variable()) {
                (spec.apply)(&mut Options::default(), value)
                    .map_err(|error| anyhow!("--{} {value:?}: {error}", spec.name))?;
            }
        }
        let variables = self.variables();
        let (options, errors) = Options::from_variables(|name| variables.get(name).cloned());
        if !errors.is_empty() {
            bail!("{}", errors.join("; "));
        }
        if options.no_pc_sampling && (options.exact || options.period.is_some()) {
            bail!(
                "--exact and --period set up PC sampling, which --no-pc-sampling turns off; drop one of them"
            );
        }
        if options.gpu_counters && (options.exact || options.period.is_some()) {
            bail!(
                "--exact and --period set up PC sampling, which --gpu-counters replaces; drop one of them"
            );
        }
        if options.counter_interval.is_some() && !options.gpu_counters {
            bail!("--counter-interval sets up --gpu-counters; add that, or drop it");
        }
        if let Some(event) = &options.event {
            if options.no_host {
                bail!("--event sets up host sampling, which --no-host turns off; drop one of them");
            }
            // What this machine refuses is no mistake: the profile notes it, and a clock stands in.
            let _refusal =
                gpuprof_counters::sampling_event(event, &gpuprof_counters::Machine::here())
                    .map_err(crate::gpu_names::redirect)?;
        }
        Ok(options)
    }
}

impl clap::Args for Args {
    fn augment_args(command: Command) -> Command {
        let flags = TABLE.iter().map(|spec| {
            let flag = Arg::new(spec.name)
                .long(spec.name)
                .short(spec.short)
                .help(spec.help);
            match spec.value {
                Some(value) => flag
                    .value_name(value)
                    .value_parser(value_parser!(OsString))
                    .action(ArgAction::Append),
                None => flag.action(ArgAction::SetTrue),
            }
        });
        let program = Arg::new("command")
            .value_name("PROGRAM")
            .help("The program and its arguments")
            .value_parser(value_parser!(OsString))
            .value_hint(ValueHint::CommandWithArguments)
            .num_args(1..)
            .trailing_var_arg(true)
            .required(true);
        command.args(flags).arg(program).after_help("Each option is also a variable: --jit-info is GPUPROF_JIT_INFO, and a switch is set with 1.")
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Args {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let values = |name| {
            matches
                .get_many::<OsString>(name)
                .into_iter()
                .flatten()
                .cloned()
                .collect::<Vec<_>>()
        };
        let mut args = Self::new(values("command"));
        for spec in TABLE {
            let value = match spec.value {
                None => matches.get_flag(spec.name).then(|| "1".into()),
                Some(_) if ["source-map", "communication"].contains(&spec.name) => {
                    Some(values(spec.name).join(OsStr::new("\n"))).filter(|rules| !rules.is_empty())
                }
                Some(_) => values(spec.name).pop(),
            };
            if let Some(value) = value {
                args = args.with(spec.name, value);
            }
        }
        Ok(args)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
