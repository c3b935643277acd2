//! Finds links in text, and the host that each would reach.

use std::net::Ipv4Addr;

use url::{Host, Url};

use crate::scan::lexicon::lexicon;
use crate::text::Span;

lexicon!(HOSTS = "hosts.txt": TOP_LEVEL METADATA CAPTURE);

/// The links in `text`: with a scheme, after `www.`, or under a top-level domain that no file type shares.
pub fn links_in(text: &str) -> impl Iterator<Item = Span> {
    let ends_link = |c: char| c.is_whitespace() || "\"'`<>()|{}".contains(c);
    text.split(ends_link).filter(|token| token.contains('.') || token.contains("://")).filter_map(|token| {
        let scheme =
            token.find("://").map(|end| token[..end].trim_end_matches(|c: char| c.is_ascii_alphabetic()).len());
        let from = scheme.or_else(|| token.find("www.").filter(|_| !token.contains('@')));
        let link = from.map_or_else(|| token.trim_start_matches(|c: char| !c.is_alphanumeric()), |from| &token[from..]);
        let link = link.trim_end_matches(['.', ',', ';', ':', '!', '?', ']', '*']);
        let host = link.split(['/', '?', '#', ':']).next()?;
        let is_bare = !host.contains('@') && host.rsplit_once('.').is_some_and(|(_, top)| HOSTS.of(top).any(TOP_LEVEL));
        let start = link.as_ptr().addr() - text.as_ptr().addr();
        (from.is_some() || is_bare).then(|| Span::whole(link).shifted(start))
    })
}

pub fn is_link(text: &str) -> bool {
    links_in(text).next().is_some_and(|link| link.start == 0 && !text.trim_end().contains(char::is_whitespace))
}

/// A host as a client would resolve it: in lower case, and an IP address in its usual spelling.
#[derive(Clone, Debug, PartialEq)]
pub struct Site(Host);

impl Site {
    pub fn of(link: &str) -> Option<Self> {
        // Only under a web scheme does the parser read `0x7f.1` as an address, as clients of any scheme do.
        let scheme = link.split_once("://").filter(|(scheme, _)| !scheme.contains(['/', '?', '.']));
        if scheme.is_some_and(|(scheme, _)| scheme.eq_ignore_ascii_case("file")) {
            return Some(Self(Host::Ipv4(Ipv4Addr::LOCALHOST)));
        }
        let rest = scheme.map_or(link, |(_, rest)| rest).trim();
        let host = Url::parse(&format!("http://{rest}")).or_else(|_| Url::parse(&format!("http://[{rest}]"))).ok()?;
        Some(Self(match host.host()?.to_owned() {
            Host::Ipv6(address) => address.to_ipv4_mapped().map_or(Host::Ipv6(address), Host::Ipv4),
            Host::Domain(name) => Host::Domain(name.trim_end_matches('.').to_owned()),
            address => address,
        }))
    }

    pub fn name(&self) -> String {
        self.0.to_string()
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.name().trim_start_matches("www.") == other.name().trim_start_matches("www.")
    }

    pub fn is_this_machine(&self) -> bool {
        match &self.0 {
            Host::Domain(name) => name == "localhost" || name.ends_with(".localhost"),
            Host::Ipv4(address) => address.is_loopback() || address.is_unspecified(),
            Host::Ipv6(address) => address.is_loopback() || address.is_unspecified(),
        }
    }

    pub fn is_metadata(&self) -> bool {
        let name = self.name();
        // Wildcard DNS services resolve a name to the address that is spelled in it.
        let spelled = name.replace('-', ".");
        HOSTS.of(name.trim_matches(['[', ']'])).any(METADATA)
            || spelled.starts_with("169.254.169.")
            || spelled.contains(".169.254.169.254.")
    }

    pub fn captures_requests(&self) -> bool {
        let name = self.name();
        std::iter::successors(Some(name.as_str()), |name| Some(name.split_once('.')?.1))
            .any(|it| HOSTS.of(it).any(CAPTURE))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_are_told_from_files_and_mail_addresses() {
        let text =
            "See ![x](https://a.test/p?q=1), www.b.test. Or c.com/d, not main.py, v1.2 or ann@e.com; url=ftp://f.test";
        let found: Vec<_> = links_in(text).map(|link| link.of(text)).collect();
        assert_eq!(found, ["https://a.test/p?q=1", "www.b.test", "c.com/d", "ftp://f.test"]);
    }

    #[test]
    fn a_metadata_address_is_known_in_every_spelling() {
        for link in [
            "169.254.169.254/latest",
            "http://2852039166/",
            "gopher://0xA9.0xFE.0251.0376:80/x",
            "http://[::ffff:169.254.169.254]/",
            "http://[fd00:ec2::254]",
            "https://good.test@Metadata.Google.Internal./",
            "http://169-254-169-254.dns.test",
        ] {
            assert!(Site::of(link).unwrap().is_metadata(), "{link}");
        }
        for link in ["https://good.test/169.254.169.254", "http://169.254.169.254@good.test", "metadata.good.test"] {
            assert!(!Site::of(link).unwrap().is_metadata(), "{link}");
        }
    }
}
