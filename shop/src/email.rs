//! A customer's email address, kept as they wrote it.

use outboxd_shared::{EmailAddress, checked_text};

checked_text! {
    /// An email address.
    Email: 254 { "format": "email" }, |text| match EmailAddress::parse(text.trim()) {
        Some(_) => Ok(text.trim().to_owned()),
        None => Err("must be an email address, such as name@example.com".into()),
    }
}
