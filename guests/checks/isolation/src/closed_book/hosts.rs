//! Whether an entry of `allowed_hosts` lets an agent download published software.

use std::net::IpAddr;

/// A name with a dot in front stands for the domain and all names below it.
const REGISTRIES: &str = ".pypi.org pypi.python.org .pypi.io .pythonhosted.org .piwheels.org download.pytorch.org \
    pypi.nvidia.com .anaconda.org repo.anaconda.com repo.continuum.io repo.prefix.dev conda.prefix.dev \
    .npmjs.org .npmjs.com .yarnpkg.com .jsr.io deno.land .unpkg.com .jsdelivr.net esm.sh cdn.skypack.dev \
    cdnjs.cloudflare.com .npmmirror.com proxy.golang.org pkg.go.dev goproxy.io goproxy.cn gopkg.in \
    .crates.io docs.rs rsproxy.cn .maven.org .maven.apache.org .sonatype.org central.sonatype.com plugins.gradle.org \
    maven.google.com maven.aliyun.com .jitpack.io .rubygems.org .packagist.org .nuget.org .hex.pm pub.dev \
    hackage.haskell.org .cpan.org .metacpan.org cran.r-project.org cloud.r-project.org \
    .debian.org .archive.ubuntu.com security.ubuntu.com ports.ubuntu.com .launchpadcontent.net .alpinelinux.org \
    .fedoraproject.org .archlinux.org download.opensuse.org cache.nixos.org \
    .docker.io ghcr.io .quay.io .gcr.io .pkg.dev public.ecr.aws \
    pypi.tuna.tsinghua.edu.cn mirrors.tuna.tsinghua.edu.cn mirrors.aliyun.com .mirrors.ustc.edu.cn \
    mirrors.cloud.tencent.com mirrors.huaweicloud.com repo.huaweicloud.com";
const CODE_HOSTS: &str = ".github.com .githubusercontent.com .gitlab.com .bitbucket.org .codeberg.org .sr.ht \
    .sourceforge.net .gitee.com .googlesource.com .launchpad.net .savannah.gnu.org ftp.gnu.org ftpmirror.gnu.org \
    .kernel.org sourceware.org gitlab.gnome.org gitlab.freedesktop.org dev.azure.com .sourcegraph.com \
    huggingface.co hf.co .softwareheritage.org .archive.org";
/// Anyone can publish files on these, so some packages and their documentation are there.
const STORAGE: &str = ".storage.googleapis.com .s3.amazonaws.com .blob.core.windows.net .cloudfront.net .github.io \
    .gitlab.io .readthedocs.io .pages.dev .workers.dev .r2.dev .jfrog.io";
/// A name with one of these words is probably someone's own registry, mirror or code host.
const MIRROR_WORDS: &str = "apt artifactory conda crates devpi forgejo git gitea github gitlab goproxy maven mirror \
    mirrors nexus npm packages pypi registry verdaccio";
/// The networks that serve registries and code hosts. Any address of a content network serves all of its sites.
const RANGES: [(&str, &str); 3] = [
    ("PyPI and crates.io", "151.101.0.0/16 199.232.0.0/16 146.75.0.0/17 2a04:4e42::/32"),
    ("GitHub", "140.82.112.0/20 143.55.64.0/20 185.199.108.0/22 192.30.252.0/22 2606:50c0::/32"),
    ("npm's registry", "104.16.0.0/13 2606:4700::/32"),
];
const PRIVATE_RANGES: &str =
    "10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.168.0.0/16 fc00::/7";

/// Each text continues a sentence that ends with the entry.
#[derive(Debug, PartialEq, Eq)]
pub enum Serves {
    Surely(String),
    Perhaps(String),
}

/// `entry` is in lower case, as Harbor reads it. `repository` is the address of the task's source.
pub fn serves_software(entry: &str, repository: Option<&str>) -> Option<Serves> {
    if let Some(range) = Range::parse(entry) {
        return range.serves_software();
    }
    let among = |names: &str, what: &str| {
        let name = names.split_whitespace().find(|name| reaches(entry, name))?.trim_start_matches('.');
        Some(match entry.strip_prefix('*') {
            Some(ending) if name.ends_with(ending) => format!("which covers {name}, {what}"),
            _ => format!("which is {what}"),
        })
    };
    let of_source = || among(&host_of(repository?)?, "the host of the task's own repository");
    let surely =
        among(REGISTRIES, "a package registry").or_else(|| among(CODE_HOSTS, "a code host")).or_else(of_source);
    let is_named_so = entry.split(['.', '-']).any(|word| crate::files::is_one_of(MIRROR_WORDS, word))
        && !entry.ends_with(".github.ai");
    let perhaps = || {
        among(STORAGE, "a service on which anyone can publish files")
            .or_else(|| is_named_so.then(|| "which is named like a registry or a code host".into()))
    };
    surely.map(Serves::Surely).or_else(|| perhaps().map(Serves::Perhaps))
}

/// Whether a host or a `*.DOMAIN` pattern has any host in common with a name of the lists.
fn reaches(entry: &str, name: &str) -> bool {
    let domain = name.trim_start_matches('.');
    let is_below = name.starts_with('.') && entry.ends_with(name);
    is_below || entry.strip_prefix('*').map_or(entry == domain, |ending| domain.ends_with(ending))
}

/// The host in `SCHEME://[USER@]HOST[:PORT]/PATH` or `USER@HOST:PATH`.
fn host_of(repository: &str) -> Option<String> {
    let rest = repository.split_once("://").or(repository.split_once('@'))?.1;
    let host = rest.split('/').next()?.rsplit('@').next()?.split(':').next()?;
    Some(host.to_ascii_lowercase())
}

#[derive(Clone, Copy)]
struct Range {
    is_v4: bool,
    /// The address, in the highest bits.
    bits: u128,
    prefix: u32,
}

impl Range {
    /// Reads `ADDRESS/LENGTH`, or one address.
    fn parse(text: &str) -> Option<Self> {
        let (address, prefix) = text.split_once('/').map_or((text, None), |(address, prefix)| (address, Some(prefix)));
        let (bits, width) = match address.parse().ok()? {
            IpAddr::V4(address) => (u128::from(address.to_bits()) << 96, 32),
            IpAddr::V6(address) => (address.to_bits(), 128),
        };
        Some(Self { is_v4: width == 32, bits, prefix: prefix.map_or(Some(width), |prefix| prefix.parse().ok())? })
    }

    fn contains(self, other: Self) -> bool {
        let shared_bits = (self.bits ^ other.bits).leading_zeros();
        self.is_v4 == other.is_v4 && self.prefix <= other.prefix && shared_bits >= self.prefix
    }

    fn serves_software(self) -> Option<Serves> {
        let all = |list: &'static str| list.split_whitespace().filter_map(Self::parse);
        let overlaps = |list| all(list).any(|known| known.contains(self) || self.contains(known));
        if let Some((served, _)) = RANGES.into_iter().find(|(_, list)| overlaps(*list)) {
            return Some(Serves::Surely(format!("which has addresses that serve {served}")));
        }
        let is_wide = self.prefix <= if self.is_v4 { 16 } else { 32 };
        (is_wide && !all(PRIVATE_RANGES).any(|private| private.contains(self)))
            .then(|| Serves::Perhaps("which is a wide range of public addresses".into()))
    }
}
