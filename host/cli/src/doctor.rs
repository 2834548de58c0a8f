//! `hookcell doctor`.

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, _: &crate::policy::Flags) -> anyhow::Result<std::process::ExitCode> {
    anyhow::bail!("this command is not built yet")
}
