//! Serves one profile, on loopback, to one viewer.

mod http;
mod routes;
mod viewer;

use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpListener};

use clap::Args;
use profpipe_core::{Error, Result};

use self::routes::{Site, secret_path};
use self::viewer::Viewer;
use crate::console;
use crate::interrupt::{self, OnInterrupt};
use crate::status::Status;

const DEFAULT_PORT: u16 = 3457;
const PORTS_TRIED: u16 = 100;

#[derive(Args)]
#[command(next_help_heading = "Serving")]
pub struct ServerArgs {
    /// Listen on this port of 127.0.0.1; 0 for any [default: the first free one from 3457]
    #[arg(short = 'P', long)]
    port: Option<u16>,

    /// Do not open the browser
    #[arg(short, long)]
    no_open: bool,

    /// The Firefox Profiler to open, and the only site that may read the profile
    #[arg(long, value_name = "URL", default_value = "https://profiler.firefox.com", value_parser = Viewer::parse)]
    viewer: Viewer,
}

pub struct Server<'a> {
    listener: TcpListener,
    args: &'a ServerArgs,
}

impl<'a> Server<'a> {
    /// Takes a port, so that a busy one is found out before any long work.
    pub fn bind(args: &'a ServerArgs) -> Result<Self> {
        let mut port = args.port.unwrap_or(DEFAULT_PORT);
        let last = args.port.unwrap_or(DEFAULT_PORT + PORTS_TRIED);
        loop {
            match TcpListener::bind((Ipv4Addr::LOCALHOST, port)) {
                Ok(listener) => return Ok(Self { listener, args }),
                Err(error) if error.kind() == ErrorKind::AddrInUse && port < last => port += 1,
                Err(error) => {
                    return Err(Error::new(format!(
                        "cannot listen on port {port}: {error}; choose another with -P"
                    )));
                }
            }
        }
    }

    /// Serves until Ctrl-C ends the program.
    pub fn serve(self, gzipped_profile: Vec<u8>, is_quiet: bool) -> Result<Status> {
        interrupt::set(OnInterrupt::Finish);
        let profile_path = secret_path()?;
        let profile_url = format!("http://{}{profile_path}", self.listener.local_addr()?);
        let viewer_url = self.args.viewer.link_to(&profile_url);
        console::print(&format!("{profile_url}\n{viewer_url}\n"))?;
        if !is_quiet {
            console::say("serving; press Ctrl-C to stop");
        }
        if !self.args.no_open
            && let Err(error) = open::that_detached(&viewer_url)
        {
            console::say(&format!(
                "warning: cannot open a browser ({error}); open the second URL yourself"
            ));
        }
        let allowed_origin = self.args.viewer.origin.clone();
        let site = Site { profile_path, gzipped_profile, allowed_origin };
        http::serve(&self.listener, |request| site.answer(request))
    }
}
