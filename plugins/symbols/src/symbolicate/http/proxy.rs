//! Chooses a proxy from the environment. ureq's own choice would put `ALL_PROXY` first.

use ureq::Proxy;

use super::BaseUrl;

/// The proxy for a server and for wherever it redirects. `variable` reads the environment.
pub fn for_server(url: &BaseUrl, variable: impl Fn(&str) -> Option<String>) -> Option<Proxy> {
    let values =
        |name: &str| [variable(&name.to_lowercase()), variable(name)].into_iter().flatten();
    let names = match url.is_https() {
        true => ["HTTPS_PROXY", "ALL_PROXY", "HTTP_PROXY"],
        false => ["HTTP_PROXY", "ALL_PROXY", "HTTPS_PROXY"],
    };
    let named = names.into_iter().flat_map(values).find_map(|value| Proxy::new(&value).ok())?;

    // Only the builder takes exceptions.
    let mut proxy = Proxy::builder(named.protocol()).host(named.host()).port(named.port());
    if let Some(username) = named.username() {
        proxy = proxy.username(username);
    }
    if let Some(password) = named.password() {
        proxy = proxy.password(password);
    }
    let listed = values("NO_PROXY").collect::<Vec<_>>().join(",");
    let exceptions = (listed.split(',').map(str::trim).filter(|host| !host.is_empty()))
        .chain(["localhost", "127.0.0.1", "[::1]"])
        .chain(url.is_loopback().then(|| url.host()));
    exceptions.fold(proxy, |proxy, host| proxy.no_proxy(host)).build().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(url: &str, environment: &str) -> Option<String> {
        let variable = |name: &str| {
            let mut pairs = environment.split(';').filter_map(|pair| pair.split_once('='));
            pairs.find(|pair| pair.0 == name).map(|pair| pair.1.to_owned())
        };
        let proxy = for_server(&BaseUrl::parse(url, "").unwrap(), variable)?;
        (!proxy.is_no_proxy(&url.parse().unwrap())).then(|| proxy.uri().to_string().to_lowercase())
    }

    #[test]
    fn the_variable_of_the_scheme_comes_first() {
        let all = "ALL_PROXY=socks5h://all:1;https_proxy=http://me:pw@secure:2;HTTP_PROXY=plain:3";
        assert_eq!(chosen("https://a.example", all).unwrap(), "http://me:pw@secure:2/");
        assert_eq!(chosen("http://a.example", all).unwrap(), "http://plain:3/");
        let socks = "HTTPS_PROXY=;ALL_PROXY=socks5h://all:1";
        assert_eq!(chosen("https://a.example", socks).unwrap(), "socks5h://all:1/");
    }

    #[test]
    fn loopback_and_listed_hosts_are_asked_directly() {
        for url in ["http://127.8.0.1", "http://[::1]:1", "https://a.example", "https://b.test"] {
            assert_eq!(chosen(url, "ALL_PROXY=all:1;no_proxy=b.test, .example"), None, "{url}");
        }
    }
}
