//! From a process's flags and variables to its kinds of destination.

use outboxd_outbox::destinations::Kind;

/// The default is a kind that is not set up: it can show destinations, and sends nothing.
pub trait SetUp: Kind + Default {
    /// The flags and variables that only this kind reads.
    type Flags: clap::Args + Clone;

    /// `authorities` is the content of `OUTBOXD_CA_FILE`. This opens no connection.
    fn set_up(flags: &Self::Flags, authorities: Option<&[u8]>) -> anyhow::Result<Self>;
}

macro_rules! register {
    ($($module:ident::$kind:ident,)*) => {
        use std::sync::Arc;

        use anyhow::Context;
        use outboxd_outbox::destinations::{Kind, Kinds};

        use crate::set_up::SetUp;

        #[derive(Clone, clap::Args)]
        #[command(next_help_heading = "Sending")]
        pub struct SendingFlags {
            $(#[command(flatten)] pub $module: <$module::$kind as SetUp>::Flags,)*

            /// A PEM file of private certificate authorities to trust, beside the system's
            #[arg(long, env = "OUTBOXD_CA_FILE", value_name = "FILE")]
            ca_file: Option<std::path::PathBuf>,
        }

        /// Every kind, with network clients of its own.
        pub fn for_sending(flags: &SendingFlags) -> anyhow::Result<Kinds> {
            let authorities = flags.ca_file.as_ref().map(|path| {
                std::fs::read(path).with_context(|| format!("cannot read OUTBOXD_CA_FILE {}", path.display()))
            });
            let authorities = authorities.transpose()?;
            Ok(Kinds::new([
                $(Arc::new($module::$kind::set_up(&flags.$module, authorities.as_deref())?) as Arc<dyn Kind>),*
            ]))
        }

        /// Every kind, for a command that only shows and controls destinations.
        pub fn for_reading() -> Kinds {
            Kinds::new([$(Arc::new($module::$kind::default()) as Arc<dyn Kind>),*])
        }
    };
}
pub(crate) use register;
