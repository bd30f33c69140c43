//! `demo`.

use std::{
    io::{self, IsTerminal},
    process::ExitCode,
};

use anyhow::Result;
use runtime::Caller;

use super::{Context, follow::Inputs, open::tunnel_advice, plans::PlanFile, run};
use crate::browser;

const PLAN: &str = include_str!("../../../examples/demo.yaml");

pub fn demo(context: &Context, detach: bool) -> Result<ExitCode> {
    let client = context.client()?;
    let scratch = runtime::scratch_folder(context.home.path());
    std::fs::create_dir_all(&scratch)?;
    let folder = tempfile::Builder::new().prefix("demo-").tempdir_in(scratch)?.keep();
    std::fs::write(folder.join("plan.yaml"), PLAN)?;

    let caller =
        Caller { workspace: Some(folder.to_string_lossy().into_owned()), ..client.caller() };
    let inputs = (!detach).then(Inputs::catch_interrupts).transpose()?;
    let id = PlanFile::new("demo".to_owned(), PLAN.as_bytes(), &plan::Options::default())?
        .send(&client, true, caller)?
        .run_id;
    let signs_in = client.sign_in_link(Some(&id));
    context
        .out
        .say(format!("The demo works in {}; its plan is plan.yaml there.", folder.display()));
    // Only a person gets the link that signs in.
    let link = match io::stdout().is_terminal() && !context.out.json {
        true => signs_in.clone(),
        false => format!("{}\n`orca-dag open` signs a browser in.", client.link(&id)),
    };
    browser::open(&signs_in, &context.workspace);
    run::attend(context, &client, &id, &(link + &tunnel_advice(&client)), inputs)
}
