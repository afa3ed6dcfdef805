//! Looking inside the errors of network libraries.

use std::error::Error;

type Cause<'a> = &'a (dyn Error + 'static);

/// The error itself, then what caused it, down to the root.
pub(crate) fn causes(error: Cause<'_>) -> impl Iterator<Item = Cause<'_>> {
    std::iter::successors(Some(error), |&error| {
        // `io::Error::source` skips the error that it wraps.
        match error.downcast_ref::<std::io::Error>().and_then(std::io::Error::get_ref) {
            Some(wrapped) => Some(wrapped as Cause),
            None => error.source(),
        }
    })
}

pub(crate) fn is_about_tls(error: Cause<'_>) -> bool {
    causes(error).any(|cause| cause.is::<rustls::Error>())
}
