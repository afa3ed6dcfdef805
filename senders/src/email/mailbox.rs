//! Reading `Name <address>`.

use lettre::Address;
use lettre::message::Mailbox;
use outboxd_shared::EmailAddress;

/// Well under the 998 bytes that a header line may have.
const MAX_HEADER_CHARACTERS: usize = 500;

/// The address is what stands in the last angle brackets. All before them is the name, whatever it holds,
/// so that a customer's name can never add a recipient.
pub(super) fn mailbox(text: &str) -> Result<Mailbox, String> {
    let text = text.trim();
    let (name, address) =
        text.strip_suffix('>').and_then(|text| text.rsplit_once('<')).unwrap_or(("", text));
    let EmailAddress { user, domain } = EmailAddress::parse(address.trim())
        .ok_or("must be one email address, or Name <address>")?;
    let name = one_line(name);
    let name = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')).unwrap_or(&name);
    let name = (!name.is_empty()).then(|| name.to_owned());
    Ok(Mailbox::new(name, Address::new_dangerous(user, domain)))
}

/// For text that an admin wrote: `mailbox` would take all but the last address of a list for a name.
///
/// `outlines` is the text itself or, for a template, what each of its branches would print.
pub(super) fn refuse_list(outlines: &[impl AsRef<str>]) -> Result<(), String> {
    let is_list = |text: String| {
        // Branches that exclude each other can look like addresses side by side, but have no comma between them.
        has_separate_addresses(&text) || outlines.len() == 1 && bracketed_addresses(&text) > 1
    };
    if outlines.iter().map(|outline| without_quoted(outline.as_ref())).any(is_list) {
        return Err("must be one address, not a list: make a destination for each recipient".into());
    }
    Ok(())
}

/// `Lovelace, Ada <ada@example.com>` has two parts, but only one of them ends in an address.
fn has_separate_addresses(text: &str) -> bool {
    let parts = text.split([',', ';']).map(str::trim).filter(|part| !part.is_empty());
    let ends_in_address = |part: &&str| {
        part.ends_with('>') || part.rsplit([' ', '>']).next().is_some_and(|word| word.contains('@'))
    };
    parts.filter(|part| !text.contains('<') || ends_in_address(part)).count() > 1
}

fn bracketed_addresses(text: &str) -> usize {
    text.split('<').skip(1).filter(|rest| rest.contains('>')).count()
}

fn without_quoted(text: &str) -> String {
    let text = text.replace("\\\"", "");
    let is_balanced = text.matches('"').count().is_multiple_of(2);
    if is_balanced { text.split('"').step_by(2).collect() } else { text }
}

pub(super) fn one_line(text: &str) -> String {
    let words = text
        .split(|character: char| character.is_control() || character == ' ')
        .filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").chars().take(MAX_HEADER_CHARACTERS).collect()
}
