//! Whose fault a mail server's refusal is.
//!
//! Neither the step nor the status says: Postfix reports a refused greeting, sender or login at RCPT, and Gmail a
//! spent quota after the message, all as 5xx. So this goes by the enhanced status code (RFC 3463) and, since Exim,
//! SES and SendGrid give none, by the words.

use outboxd_outbox::Verdict;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Step {
    /// From the greeting to MAIL FROM, when the server knows nothing of the message yet.
    Session,
    Recipient,
    /// DATA, and the end of the message.
    Content,
}

#[derive(Clone, Copy, PartialEq)]
enum About {
    /// This recipient, or this message.
    Message,
    /// The same, but it passes, whatever the status says.
    MessageForNow,
    /// How fast we send.
    Pace,
    /// Our account, login, sender or address, or the server itself.
    Us,
}

/// What a reply is about, if it has one of these enhanced codes (less their first digit; `3.` is all that begin
/// so) or a word that begins with one of these phrases. The first rule that fits decides.
#[rustfmt::skip]
const RULES: &[(About, &[&str], &[&str])] = &[
    // Postfix greylists under any of its headings.
    (About::MessageForNow, &[], &["greylist", "graylist", "grey list", "receiving mail", "recipient thread"]),
    // These come with codes that otherwise mean the recipient. Microsoft's full mailbox is the sender's own.
    (About::Us, &["4.5"], &["daily", "per day", "relay limit", "sender address rejected", "helo command rejected",
        "sender verif", "sender throttled", "sendasdenied", "submissionquota", "quotaexceededexception", "outboundspam"]),
    (About::MessageForNow, &["2.2"], &["mailbox full", "mailbox is full", "mailbox quota", "out of storage"]),
    (About::Message, &["1.1", "1.2", "1.3", "1.4", "1.6", "1.10", "2.1", "2.3", "3.4", "6."],
        &["user unknown", "unknown user", "no such", "suppress", "invalidrecipient", "size", "too large", "too big"]),
    (About::Pace, &["7.28"], &["rate", "ratelimit", "throttl", "too many", "too much", "too fast", "too quick",
        "too frequent", "slow down", "concurrent", "thread limit", "busy"]),
    // Microsoft's unknown recipient, which also says "Access denied".
    (About::Message, &["4.1"], &[]),
    (About::Us, &["1.7", "1.8", "3."], &["quota", "limit", "credit", "billing", "your account", "suspended", "paused",
        "sandbox", "authenticat", "unauthenticated", "authoriz", "unauthoriz", "login", "log in", "tls", "starttls",
        "relay", "access denied", "not allowed to send", "sender", "sending", "from address", "not verified", "unverified",
        "helo", "ehlo", "client host", "your ip", "ip address", "reputation", "blacklist", "black list", "blocklist",
        "block list", "dnsbl", "rbl", "spamhaus", "reverse", "ptr", "spf", "dkim", "dmarc", "configuration",
        "local problem", "service unavailable", "administrative prohibition"]),
    (About::Message, &[], &["recipient", "mailbox", "spam", "unsolicited", "virus", "malware", "content", "attachment"]),
];

/// `text` must be free of the addresses that it quotes, or a customer's could sway the verdict.
pub(super) fn verdict(step: Step, status: u16, text: &str) -> Verdict {
    let is_permanent = status >= 500;
    // Closing the connection, a command that is not taken, or a login that is missing or refused.
    let is_about_session =
        step == Step::Session || matches!(status, 421 | 454 | 502 | 503 | 530..=538);
    match about(step, is_permanent, text) {
        About::Pace if !is_permanent => Verdict::Throttled,
        About::Pace | About::Us => Verdict::Unavailable,
        _ if is_about_session => Verdict::Unavailable,
        About::Message if is_permanent => Verdict::Rejected,
        About::Message | About::MessageForNow => Verdict::Refused,
    }
}

fn about(step: Step, is_permanent: bool, text: &str) -> About {
    let code = text.split_whitespace().find_map(enhanced_code).unwrap_or_default();
    let words = words(text);
    let fitting = RULES.iter().find(|(_, codes, phrases)| {
        codes.iter().any(|&known| code == known || known.ends_with('.') && code.starts_with(known))
            || phrases.iter().any(|phrase| words.contains(&format!(" {phrase}")))
    });
    match (fitting, code.split_once('.')) {
        // Gmail's "server busy" shares its code with the daily quota.
        (_, Some(("4", "5"))) if !is_permanent && words.contains(" busy") => About::Pace,
        (Some((about, ..)), _) => *about,
        // A policy that lets us name a recipient, and then objects, has read the message.
        (None, Some(("7", "0" | "1"))) if step == Step::Content && is_permanent => About::Message,
        (None, Some(("7", _))) => About::Us,
        (None, _) if step == Step::Content && !is_permanent => About::Us,
        (None, _) => About::Message,
    }
}

/// `7.1` of `5.7.1`, `#5.7.1` or `(#5.7.1)`.
fn enhanced_code(word: &str) -> Option<&str> {
    let word = word.trim_matches(|c: char| c.is_ascii_punctuation());
    let code = word.strip_prefix("4.").or(word.strip_prefix("5."))?;
    let (subject, detail) = code.split_once('.')?;
    (subject.parse::<u8>().is_ok() && detail.parse::<u16>().is_ok()).then_some(code)
}

/// Each word in lower case after one space, less links.
fn words(text: &str) -> String {
    let prose = text.split_whitespace().filter(|word| !word.contains("://"));
    let words = prose.flat_map(|word| word.split(|c: char| !c.is_ascii_alphanumeric()));
    words
        .filter(|word| !word.is_empty())
        .flat_map(|word| [" ", word])
        .collect::<String>()
        .to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::Step::*;
    use super::*;

    #[track_caller]
    fn assert_all(expected: Verdict, replies: &[(Step, &str)]) {
        for (step, reply) in replies {
            assert_eq!(
                verdict(*step, reply[..3].parse().unwrap(), &reply[4..]),
                expected,
                "{reply}"
            );
        }
    }

    #[test]
    #[rustfmt::skip]
    fn a_lasting_refusal_of_this_recipient_or_this_message_is_final() {
        assert_all(Verdict::Rejected, &[
            (Recipient, "550 5.1.1 The email account that you tried to reach does not exist."),
            (Recipient, "550 5.1.1 <>: Recipient address rejected: User unknown in relay recipient table"),
            (Recipient, "550 5.2.1 The email account that you tried to reach is disabled."),
            (Recipient, "550 5.4.1 Recipient address rejected: Access denied. AS(201806281)"),
            (Recipient, "504 5.5.2 <>: Recipient address rejected: need fully-qualified address"),
            (Recipient, "501 5.1.3 Bad recipient address syntax"),
            (Recipient, "550 Unrouteable address"),
            (Recipient, "550 Requested action not taken: mailbox unavailable"),
            (Content, "552 5.3.4 Your message exceeded Google's message size limits."),
            (Content, "552 Message size exceeds maximum permitted"),
            (Content, "552 5.7.0 This message was blocked because its content presents a potential security issue."),
            (Content, "550 5.7.1 Our system has detected that this message is likely unsolicited mail."),
            (Content, "550 5.7.1 Command rejected"),
            (Content, "554 Transaction failed: Illegal address"),
        ]);
    }

    #[test]
    #[rustfmt::skip]
    fn one_that_may_pass_is_retried() {
        assert_all(Verdict::Refused, &[
            (Recipient, "450 4.2.0 <>: Recipient address rejected: Greylisted, see http://postgrey.example/help"),
            (Recipient, "450 4.1.2 <>: Recipient address rejected: Domain not found"),
            (Recipient, "450 4.2.1 The user you are trying to contact is receiving mail too quickly."),
            (Recipient, "452 4.2.2 The email account that you tried to reach is over quota."),
            (Recipient, "552 5.2.2 Mailbox full"),
            (Recipient, "451 try later"),
        ]);
    }

    #[test]
    #[rustfmt::skip]
    fn a_request_to_slow_down_is_told_apart() {
        assert_all(Verdict::Throttled, &[
            (Session, "421 Too many concurrent SMTP connections"),
            (Session, "421 4.4.5 Server busy, try again later."),
            (Session, "450 4.7.1 Error: too much mail from 192.0.2.1"),
            (Content, "454 Throttling failure: Maximum sending rate exceeded"),
            (Content, "432 4.3.2 Concurrent connections limit exceeded."),
            (Content, "421 4.7.28 Gmail has detected an unusual rate of unsolicited mail."),
        ]);
    }

    #[test]
    #[rustfmt::skip]
    fn a_refusal_of_us_or_a_fault_of_the_server_is_never_final() {
        assert_all(Verdict::Unavailable, &[
            (Session, "535 5.7.8 Username and Password not accepted."),
            (Session, "550 no such user"),
            (Session, "451 Authentication failed: Maximum credits exceeded"),
            (Recipient, "504 5.5.2 <web1>: Helo command rejected: need fully-qualified hostname"),
            (Recipient, "550 5.1.0 <>: Sender address rejected: User unknown in virtual mailbox table"),
            (Recipient, "554 5.7.1 <>: Relay access denied"),
            (Recipient, "554 5.7.1 <>: Recipient address rejected: Access denied"),
            (Recipient, "554 5.7.1 <>: Recipient address rejected: You have exceeded your quota"),
            (Recipient, "554 5.7.1 Service unavailable; Client host [192.0.2.1] blocked using zen.spamhaus.org"),
            (Recipient, "550 5.7.64 TenantAttribution; Relay Access Denied"),
            (Recipient, "550 5.7.1 Not permitted"),
            (Recipient, "550 relay not permitted"),
            (Recipient, "550 Sender verify failed"),
            (Recipient, "450 4.2.1 Peak SMTP relay limit exceeded for customer."),
            (Recipient, "451 Temporary local problem - please try later"),
            (Recipient, "452 4.3.1 Insufficient system storage"),
            (Content, "550 5.4.5 Daily user sending limit exceeded."),
            (Content, "550 5.4.5"),
            (Content, "550 5.7.26 This mail has been blocked because the sender is unauthenticated."),
            (Content, "550 5.7.1 This message is likely suspicious due to the very low reputation of the domain."),
            (Content, "550 5.1.8 Access denied, bad outbound sender"),
            (Content, "554 5.2.0 STOREDRV.Submission.Exception:SendAsDeniedException.MapiExceptionSendAsDenied"),
            (Content, "554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException"),
            (Content, "554 5.2.2 mailbox full; STOREDRV.Submission.Exception:QuotaExceededException"),
            (Content, "550 5.2.255 Sender throttled due to continuous invalid recipients errors."),
            (Content, "554 Message rejected: Email address is not verified."),
            (Content, "554 Message rejected: Sending paused for this account."),
            (Content, "454 Throttling failure: Daily message quota exceeded"),
            (Content, "550 The from address does not match a verified Sender Identity."),
            (Content, "451 Temporary service failure"),
        ]);
    }
}
