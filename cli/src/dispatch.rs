//! Runs the command that the arguments name.

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::CommandFactory;

use crate::arguments::{Arguments, Command};
use crate::commands::{build, inspect, merge, plan, query, uniq, update};
use crate::output::print;

pub fn run_command(command: Command) -> Result<ExitCode> {
    match command {
        Command::Query(arguments) => return query::query_keys(&arguments),
        Command::Verify(arguments) => return inspect::verify_file(&arguments),
        Command::Build(arguments) => build::build_filter(&arguments)?,
        Command::Create(arguments) => build::create_filter(&arguments)?,
        Command::Add(arguments) => update::add_keys(&arguments)?,
        Command::Remove(arguments) => update::remove_keys(&arguments)?,
        Command::Uniq(arguments) => uniq::drop_repeats(&arguments)?,
        Command::Merge(arguments) => merge::merge_filters(&arguments)?,
        Command::Info(arguments) => inspect::print_info(&arguments)?,
        Command::Plan(arguments) => plan::print_plan(&arguments)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "cuckoo", &mut script);
            print(script)?;
        }
        Command::ManPages { output_directory } => {
            clap_mangen::generate_to(Arguments::command(), &output_directory)
                .with_context(|| output_directory.display().to_string())?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
