//! The `fourpass` program: the editor, and the command line over the same library calls.

mod check;
mod export;
mod import;
mod mesh;
mod new;
mod picture;
mod session;
mod summary;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// A node-graph material editor for classic games. With no command, it opens the editor.
#[derive(Parser)]
#[command(name = "fourpass", version, args_conflicts_with_subcommands = true)]
#[command(
    after_help = "Examples:\n  fourpass water.mat.ron\n  fourpass export water.mat.ron --target quake3 -o baseq3"
)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Materials or game files to edit; without any, the built-in samples
    files: Vec<PathBuf>,
    /// An installed game, whose folders and archives are searched for images
    #[arg(long, value_name = "DIR")]
    game: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Check),
    Shader(picture::Shader),
    Bake(picture::Bake),
    Render(picture::Render),
    Export(export::Export),
    Convert(export::Convert),
    Import(import::Import),
    New(new::New),
    /// Print a completion script for a shell
    #[command(
        after_help = "Example:\n  fourpass completions bash > ~/.local/share/bash-completion/completions/fourpass"
    )]
    Completions {
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    match arguments.command {
        Some(Command::Check(command)) => command.run(),
        Some(Command::Shader(command)) => command.run(),
        Some(Command::Bake(command)) => command.run(),
        Some(Command::Render(command)) => command.run(),
        Some(Command::Export(command)) => command.run(),
        Some(Command::Convert(command)) => command.run(),
        Some(Command::Import(command)) => command.run(),
        Some(Command::New(command)) => command.run(),
        Some(Command::Completions { shell }) => {
            clap_complete::generate(shell, &mut Arguments::command(), "fourpass", &mut std::io::stdout());
            ExitCode::SUCCESS
        }
        None => fourpass_editor::run(arguments.files, arguments.game)
            .map_or_else(|error| session::fail(&error), |()| ExitCode::SUCCESS),
    }
}
